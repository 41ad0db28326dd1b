"""The settings that can be typed as options of `init`, `use`, `check`, `predict` and `evaluate`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairrefuse.config.data import DataSettings
from fairrefuse.config.extract import ExtractSettings
from fairrefuse.config.reading import ReadingSettings
from fairrefuse.config.reference import description
from fairrefuse.config.types import Settings


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Option:
    """How one key of params.yaml is typed on a command line.

    Args:
        key: The key, which also names the option.
        metavar: The form of its value, for the help.
        typed: The type of what is typed. An option that takes a list can be repeated.
        parse: From what was typed to the key's value. It raises `ValueError` with the form to use.
        write: From the key's value back to what is typed.
        block: The block of params.yaml that holds the key and describes it.
        name: The option's name, where it is not the key's.
    """

    key: str
    metavar: str
    typed: Any = str
    parse: Callable[[Any], Any] = _unchanged
    write: Callable[[Any], Any] = _unchanged
    block: type[Settings] = ReadingSettings
    name: str = ""

    @property
    def flag(self) -> str:
        return "--" + (self.name or self.key).replace("_", "-")

    @property
    def help(self) -> str:
        return description(self.block, self.key).replace("`null`:", "Default:")


def _pairs(entries: list[str]) -> dict[str, str]:
    if any("=" not in entry for entry in entries):
        raise ValueError("each entry needs an =, as in 1=male or visit=1")
    return {name.strip(): value.strip() for name, _, value in (entry.partition("=") for entry in entries)}


def _write_pairs(pairs: Mapping[str, Any]) -> list[str]:
    return [f"{name}={value}" for name, value in pairs.items()]


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ValueError("write numbers between commas, as in 40,60") from None


def _write_numbers(numbers: list[float]) -> str:
    return ",".join(f"{number:g}" for number in numbers)


def _groups(entries: list[str]) -> dict[str, dict[str, str]]:
    groups: dict[str, dict[str, str]] = {}
    for entry in entries:
        column, names = entry.split(":", 1) if ":" in entry.partition("=")[0] else ("", entry)
        groups.setdefault(column, {}).update(_pairs(names.split(",")))
    return groups


def _write_groups(groups: Mapping[str, Mapping[str, str]]) -> list[str]:
    return [f"{column}:{pair}" for column, names in groups.items() for pair in _write_pairs(names)]


def _bands(entries: list[str]) -> dict[str, list[float]]:
    return {column: _numbers(edges) for column, _, edges in (entry.rpartition(":") for entry in entries)}


def _write_bands(bands: Mapping[str, list[float]]) -> list[str]:
    return [f"{column}:{_write_numbers(edges)}" for column, edges in bands.items()]


def _names(entries: list[str]) -> list[str]:
    return [name.strip() for entry in entries for name in entry.split(",") if name.strip()]


def _modalities(entries: list[str]) -> dict[str, list[str]]:
    modalities: dict[str, list[str]] = {}
    for name, _, columns in (entry.partition("=") for entry in entries):
        if not _names([columns]):
            raise ValueError("give a name and its columns, as in sleep=bed*,naps")
        modalities.setdefault(name.strip(), []).extend(_names([columns]))
    return modalities


def _write_modalities(modalities: Mapping[str, list[str]]) -> list[str]:
    return [f"{name}={','.join(columns)}" for name, columns in modalities.items()]


def _codes(entries: list[str]) -> list[str]:
    parts = [entry.rpartition("=") for entry in entries]
    return [f"{column}{sign}{code.strip()}" for column, sign, codes in parts for code in codes.split(",")]


def _absolute(path: Path) -> str:
    return path.expanduser().resolve().as_posix()


_REPEATED = list[str]
OPTIONS = {
    option.key: option
    for option in (
        Option("attribute", "COL", block=DataSettings),
        Option("subjects_file", "NAME"),
        Option("id_column", "COL"),
        Option("person_column", "COL"),
        Option("visit_column", "COL"),
        Option(
            "modality_columns", "NAME=COLUMNS", _REPEATED, _modalities, _write_modalities, name="modality"
        ),
        Option("text_model", "MODEL"),
        Option("long_columns", "TYPE,VALUE", str, lambda text: _names([text]), ",".join),
        Option("label_column", "COL"),
        Option("label_items", "COLUMNS", _REPEATED, _names, ",".join),
        Option("reversed_items", "COLUMNS", _REPEATED, _names, ",".join),
        Option("prorate", "ITEMS", int),
        Option("positive_label", "VALUE"),
        Option("cutoff", "SCORE", float),
        Option("score_range", "LOW,HIGH", str, _numbers, _write_numbers),
        Option("groups", "[COL:]CODE=NAME,...", _REPEATED, _groups, _write_groups),
        Option("female_code", "CODE"),
        Option("bands", "[COL:]EDGE,...", _REPEATED, _bands, _write_bands),
        Option("missing", "[COL=]CODE,...", _REPEATED, _codes),
        Option("not_missing", "[COL=]VALUE,...", _REPEATED, _codes),
        Option("categories", "COL", _REPEATED, name="category"),
        Option("ignore", "NAME", _REPEATED),
        Option("keep", "COLUMNS", _REPEATED, _names),
        Option("accept", "KIND,...", _REPEATED, _names),
        Option("where", "COL=VALUE", _REPEATED, _pairs, _write_pairs),
        Option("time_column", "COL"),
        Option("time_format", "FORMAT"),
        Option("label_time", "COL"),
        Option("window", "DURATION"),
        Option("gap", "DURATION"),
        Option("time_zone", "NAME"),
        Option("usual_level", "", bool),
        Option("array_rate", "RATE", float),
        Option("trim_padding", "", bool),
        Option("segments", "[MODALITY=]NAME", _REPEATED, block=ExtractSettings),
        Option("channel", "[MODALITY=]NUMBER", _REPEATED, block=ExtractSettings),
        Option("track", "[MODALITY=]NUMBER", _REPEATED, block=ExtractSettings),
        Option("participants", "[MODALITY=]NAME", _REPEATED, block=ExtractSettings),
        Option("speaker", "[MODALITY=]NAME", _REPEATED, block=ExtractSettings),
        Option("encoding", "NAME"),
        Option("decimal", "MARK"),
        Option("gender_file", "FILE", Path, _absolute),
    )
}


def as_options(settings: Mapping[str, Any]) -> Iterator[str]:
    """The words of a command line that give these settings. None is left for the user to fill in."""
    for key, value in settings.items():
        option = OPTIONS[key]
        typed = None if value is None else option.write(value)
        for item in typed if isinstance(typed, list) else [typed]:
            yield option.flag
            if item is None:
                yield "VALUE"
            elif item is not True:
                yield f"{item:g}" if isinstance(item, float) else str(item)
