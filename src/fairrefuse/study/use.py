"""Point a study at other data, by rewriting params.yaml."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.base import paths, registry
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import write_text
from fairrefuse.cohort.choices import ChoiceNeededError, Outcome, asking_once, require_settled
from fairrefuse.cohort.cohort import Cohort, Finding
from fairrefuse.cohort.screening import LEAKING_MODALITY, scan_source
from fairrefuse.config import Params
from fairrefuse.reading.links import find_linked_folders
from fairrefuse.reading.samples import build_samples
from fairrefuse.recordings import interviewer
from fairrefuse.recordings.presets import modality_name
from fairrefuse.sources import open_source
from fairrefuse.steps.check import gather_findings, is_quick_to_read
from fairrefuse.study.outputs import require_apart_from_outputs, require_no_user_files
from fairrefuse.study.params_file import Key, assign, leaves, validate
from fairrefuse.study.sizing import fit_to_size
from fairrefuse.study.yaml_file import dump, load

_ALWAYS_RESET: list[Key] = [("modalities",), ("data", "attribute"), ("data", "reference")]


def use_source(
    source: str | None,
    path: Path | None,
    *,
    attribute: str | None = None,
    reading: Mapping[str, Any] | None = None,
    params_file: Path = paths.PARAMS,
) -> Params:
    """Undo the earlier source's settings and write this one's. The file changes only if nothing stops.

    `reading` holds keys of that section; those that are None stay as they are. With no source, the study
    keeps its source and every other setting.
    """
    if path is not None:
        require_apart_from_outputs(params_file.parent, path)
    require_no_user_files(params_file.parent)
    document = load(params_file)
    _rewrite(document, source, path, attribute, reading)
    cohort, samples = _settle(document, reading or {}, params_file, _check_if_quick)
    if source is not None:
        fit_to_size(document, cohort, samples, _source_settings(source, path), params_file)
    write_text(dump(document), params_file)
    for message in dict.fromkeys(finding.message for finding in cohort.findings if finding.warning):
        warn(message)
    return validate(document, params_file)


def preview_source(
    source: str | None, path: Path | None, *, attribute: str | None, reading: Mapping[str, Any]
) -> dict[str, Any]:
    """The findings that ingest would store after `use_source`, even outside a study. No source is its own."""
    document = load(paths.PARAMS) if source is None or paths.PARAMS.exists() else {}
    _rewrite(document, source, path, attribute, reading)
    return _settle(document, reading, paths.PARAMS, _check_whole)[2]


def _absolute(path: Path) -> Path:
    return path.expanduser().resolve()


def _rewrite(
    document: Any,
    source: str | None,
    path: Path | None,
    attribute: str | None,
    reading: Mapping[str, Any] | None,
) -> None:
    if source is None:
        if attribute not in (None, document.setdefault("data", {}).setdefault("attribute", "gender")):
            assign(document, ("data", "attribute"), attribute)
            assign(document, ("data", "reference"), None)
        return
    defaults = dict(leaves(Params().model_dump(mode="json")))
    changes = {key: defaults[key] for key in [*_ALWAYS_RESET, *_earlier_preset(document)] if key in defaults}
    settings = _source_settings(source, path)
    changes["extract",] = settings.pop("extract", {})  # whole, so that no earlier modality stays
    changes |= leaves(settings)
    same_data = all(
        (document.get("data") or {}).get(key) == changes["data", key] for key in ("source", "path")
    )
    if same_data and document.get("extract") and any(map((reading or {}).get, interviewer.OPTIONS)):
        del changes["extract",], changes["modalities",]  # the user's own extractors stay
    if attribute is not None and attribute != changes["data", "attribute"]:
        # The preset's reference is a group of the preset's attribute.
        changes |= {("data", "attribute"): attribute, ("data", "reference"): None}
    for key, value in changes.items():
        assign(document, key, value)


def _given(reading: Mapping[str, Any], attribute: str) -> dict[str, Any]:
    """Groups and bands under the empty name are the attribute's."""
    given = {
        key: value for key, value in reading.items() if value is not None and key not in interviewer.OPTIONS
    }
    for key in given.keys() & {"groups", "bands"}:
        given[key] = {column or attribute: own for column, own in given[key].items()}
    return given


def _settle(
    document: Any, reading: Mapping[str, Any], params_file: Path, check: Callable[[Any, Path], Outcome]
) -> Outcome:
    """Write the user's choices, and those that the source can make from them. One error asks for the rest."""

    def attempt(suggested: Mapping[str, Any]) -> Outcome:
        if "attribute" in suggested:
            assign(document, ("data", "attribute"), suggested["attribute"])
        chosen = {**reading, **{key: value for key, value in suggested.items() if key != "attribute"}}
        _refine(document, chosen, params_file)
        return check(document, params_file)

    given = {key: value for key, value in reading.items() if value is not None}
    return asking_once(attempt, validate(document, params_file).reading.model_dump() | given)


def _check_whole(document: Any, params_file: Path) -> tuple[Cohort, pd.DataFrame, dict[str, Any]]:
    """The cohort, its samples and its findings. A modality of nothing but leaks leaves `modalities`."""
    params = validate(document, params_file)
    cohort = open_source(params, labelled=True)
    scan = scan_source(params, cohort, build_samples(cohort, params))
    if leaking := [stop for stop in cohort.findings if stop.kind == LEAKING_MODALITY]:
        for stop in leaking:
            warn(f"{stop.message} It is left out of `modalities`, unless --keep names its columns.")
        names = [stop.samples[0] for stop in leaking]
        assign(document, ("modalities",), [name for name in params.modalities if name not in names])
        return _check_whole(document, params_file)
    findings = gather_findings(scan)
    return cohort, scan.listed, findings


def _check_if_quick(document: Any, params_file: Path) -> tuple[Cohort, pd.DataFrame]:
    """The cohort and its samples. A large source is only opened, and ingest checks the rest."""
    params, obstacle = validate(document, params_file), None
    if is_quick_to_read(params):
        try:
            return _check_whole(document, params_file)[:2]
        except ChoiceNeededError:
            raise
        except FairReFuseError as error:
            obstacle = error
    cohort = open_source(params, labelled=True)
    samples = build_samples(cohort, params)
    require_settled([*cohort.findings, *find_linked_folders(params)], params.reading.accept)
    if obstacle:  # data may still be coming in, so the study is set up all the same
        cohort.findings.append(Finding("untrainable", f"Training would stop: {obstacle}"))
    return cohort, samples


def _refine(document: Any, reading: Mapping[str, Any], params_file: Path) -> None:
    for key, value in _given(reading, document["data"]["attribute"]).items():
        assign(document, ("reading", key), value)
    _choose_participant(document, reading)
    params = validate(document, params_file)
    if refine := getattr(registry.load("sources", params.data.source), "refine", None):
        found = refine(params)
        assign(document, ("modalities",), found["modalities"])
        if found["attribute"] != params.data.attribute:
            assign(document, ("data", "attribute"), found["attribute"])
            _refine(document, reading, params_file)
        elif found["bands"] != params.reading.bands:
            assign(document, ("reading", "bands"), found["bands"])


def _choose_participant(document: Any, options: Mapping[str, Any]) -> None:
    """A table that is named as the segments is no modality."""
    for (name, key), value in interviewer.chosen_settings(document.get("extract") or {}, options).items():
        assign(document, ("extract", name, key), value)
        if (
            key == "segments"
            and value
            and (table := modality_name(Path(value).stem)) not in document["extract"]
        ):
            assign(document, ("modalities",), [other for other in document["modalities"] if other != table])


def _source_settings(source: str, path: Path | None) -> dict[str, Any]:
    module = registry.load("sources", source)
    if path is not None:
        path = _absolute(path)
        if not path.exists():
            raise FairReFuseError(f"{path} does not exist. Give the place of the {source} data.")
    settings = module.preset(path)
    place = {"source": source, "path": (path or paths.NO_PATH).as_posix()}
    return {**settings, "data": place | settings.get("data", {})}


def _earlier_preset(document: Any) -> list[Key]:
    data = document.get("data")
    if isinstance(data, Mapping):
        path = Path(str(data.get("path")))
        # Its files or its plugin may be gone, which is a good reason to switch.
        with suppress(FairReFuseError, OSError):
            preset = registry.load("sources", str(data.get("source"))).preset
            return [key for key, _ in leaves(preset(None if path == paths.NO_PATH else path))]
    return []
