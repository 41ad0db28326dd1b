"""The options that `init`, `use` and `check` share, and the command that supplies a missing one."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from fairrefuse.data.choices import ChoiceNeededError, with_command

SOURCES = "simulated, nhanes, table, dvlog, daic-woz, e-daic, lmvd, or a source of your own."
DataPath = Annotated[Path | None, typer.Argument(help="The data's folder, if the source reads files.")]


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


@dataclass(frozen=True)
class Choices:
    """Keys of `reading`, but for `attribute`, and the keys of `extract` that say who speaks."""

    attribute: Annotated[
        str | None, _option("COL", "The attribute to debias and audit. Default: gender or sex.")
    ] = None
    subjects_file: Annotated[str | None, _option("NAME", "The folder's table of labels and groups.")] = None
    id_column: Annotated[str | None, _option("COL", "The column of the samples' ids.")] = None
    person_column: Annotated[str | None, _option("COL", "The column that says whose each sample is.")] = None
    label_column: Annotated[str | None, _option("COL", "The column of labels or scores.")] = None
    positive_label: Annotated[str | None, _option("VALUE", "The label that means depressed.")] = None
    cutoff: Annotated[float | None, _option("SCORE", "The lowest score that counts as depressed.")] = None
    score_range: Annotated[
        str | None, _option("LOW,HIGH", "The possible scores. Default: the instrument's.")
    ] = None
    groups: Annotated[
        list[str] | None, _option("[COL:]CODE=NAME,...", "Names for coded groups, as in 1=male,2=female.")
    ] = None
    female_code: Annotated[str | None, _option("CODE", "Which of two numbers means female.")] = None
    bands: Annotated[
        list[str] | None, _option("[COL:]EDGE,...", "Bands for a numeric attribute, as in age:40,60.")
    ] = None
    missing: Annotated[
        list[str] | None, _option("[COL=]CODE,...", "Codes for missing values, as in -99 or phq9=99.")
    ] = None
    not_missing: Annotated[
        list[str] | None, _option("[COL=]VALUE,...", "Values that only look like such codes, as in age=99.")
    ] = None
    categories: Annotated[
        list[str] | None, _option("COL", "A feature whose values are categories.", "--category")
    ] = None
    ignore: Annotated[
        list[str] | None, _option("NAME", "A column or file to leave unused. * is any text.")
    ] = None
    keep: Annotated[
        list[str] | None, _option("COLUMNS", "Use columns that a check sets aside, as in 'gad*,mood'.")
    ] = None
    accept: Annotated[
        list[str] | None,
        _option("KIND,...", "Go on despite a finding that stops the run. The report says so."),
    ] = None
    where: Annotated[
        list[str] | None, _option("COL=VALUE", "Keep only these rows, as of one REDCap event.")
    ] = None
    time_column: Annotated[str | None, _option("COL", "The column that orders a sample's rows.")] = None
    time_format: Annotated[
        str | None, _option("FORMAT", "How times are written, as in '%d/%m/%Y %H:%M'.")
    ] = None
    array_rate: Annotated[float | None, _option("RATE", "Rows a second in files without times.")] = None
    trim_padding: Annotated[
        bool | None, typer.Option("--trim-padding", help="Cut rows of zeros from the ends of recordings.")
    ] = None
    segments: Annotated[
        list[str] | None,
        _option("[MODALITY=]NAME", "The table or folder, within the data, that says who speaks when."),
    ] = None
    channel: Annotated[
        list[str] | None, _option("[MODALITY=]NUMBER", "The participant's sound channel, from 1.")
    ] = None
    speaker: Annotated[
        list[str] | None,
        _option("[MODALITY=]NAME", "The participant's name, speaks-most, or null if nobody else speaks."),
    ] = None
    encoding: Annotated[str | None, _option("NAME", "The encoding of text tables. Default: utf-8.")] = None
    decimal: Annotated[str | None, _option("MARK", "The decimal mark: point or comma.")] = None
    gender_file: Annotated[Path | None, _option("FILE", "lmvd: your table of sample_id and gender.")] = None

    def reading(self) -> dict[str, Any]:
        """The keys that were given, as params.yaml holds them."""
        keys = {key: value for key, value in vars(self).items() if value is not None and key != "attribute"}
        return {key: _PARSERS.get(key, lambda it: it)(value) for key, value in keys.items()}

    @contextmanager
    def asking(self, *command: object) -> Iterator[None]:
        """A choice that is needed in this block ends with the `command` that makes it."""
        try:
            yield
        except ChoiceNeededError as error:
            given = {"attribute": self.attribute, **self.reading()}
            suggested = error.added_to(given)
            kept = {
                key: value for key, value in vars(self).items() if value is not None and key not in suggested
            }
            raise with_command(error, command, kept | suggested) from None


def _pairs(entries: list[str], flag: str) -> dict[str, str]:
    if any("=" not in entry for entry in entries):
        raise typer.BadParameter("each entry needs an =, as in 1=male or visit=1", param_hint=flag)
    return {name.strip(): value.strip() for name, _, value in (entry.partition("=") for entry in entries)}


def _numbers(text: str, flag: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise typer.BadParameter("write numbers between commas, as in 40,60", param_hint=flag) from None


def _groups(entries: list[str]) -> dict[str, dict[str, str]]:
    groups: dict[str, dict[str, str]] = {}
    for entry in entries:
        column, names = entry.split(":", 1) if ":" in entry.partition("=")[0] else ("", entry)
        groups.setdefault(column, {}).update(_pairs(names.split(","), "--groups"))
    return groups


def _names(entries: list[str]) -> list[str]:
    return [name.strip() for entry in entries for name in entry.split(",") if name.strip()]


def _codes(entries: list[str]) -> list[str]:
    parts = [entry.rpartition("=") for entry in entries]
    return [f"{column}{sign}{code.strip()}" for column, sign, codes in parts for code in codes.split(",")]


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "score_range": lambda text: _numbers(text, "--score-range"),
    "groups": _groups,
    "bands": lambda entries: {
        it.rpartition(":")[0]: _numbers(it.rpartition(":")[2], "--bands") for it in entries
    },
    "missing": _codes,
    "not_missing": _codes,
    "keep": _names,
    "accept": _names,
    "where": lambda entries: _pairs(entries, "--where"),
    "gender_file": lambda path: path.expanduser().resolve().as_posix(),
}


def with_choices(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer an option for each field of `Choices`, in place of the command's parameter `choices`."""

    @wraps(command)
    def with_options(*arguments: Any, **keywords: Any) -> None:
        given = {it.name: keywords.pop(it.name) for it in fields(Choices) if it.name in keywords}
        command(*arguments, choices=Choices(**given), **keywords)

    own = [it for it in inspect.signature(command).parameters.values() if it.name != "choices"]
    options = [it.replace(kind=it.KEYWORD_ONLY) for it in inspect.signature(Choices).parameters.values()]
    with_options.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
    with_options.__annotations__ = {it.name: it.annotation for it in (*own, *options)}
    return with_options
