"""A study's params.yaml while `use` rewrites it for a source and the user's options."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairrefuse.base import paths, registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import Params
from fairrefuse.reading.plan import ReadPlan, read_plan
from fairrefuse.recordings import interviewer
from fairrefuse.recordings.presets import modality_name, turns_preset
from fairrefuse.study.params_file import Key, assign, leaves, validate

_ALWAYS_RESET: list[Key] = [
    ("modalities",),
    ("reading", "modality_columns"),
    ("data", "attribute"),
    ("data", "reference"),
]


class Draft:
    """The document of `params_file`, changed in memory only.

    Attributes:
        preset: The settings of the source that it was switched to.
        kept_plan: The study's plan, with the user's edits, for as long as the data is the same.
    """

    def __init__(self, document: Any, params_file: Path = paths.PARAMS) -> None:
        self.document, self.params_file = document, params_file
        self.plan_file = params_file.with_name(paths.READ_PLAN.name)
        self.preset: dict[str, Any] = {}
        self._same_data = True

    @property
    def params(self) -> Params:
        """The parameters as the stages would read them."""
        return validate(self.document, self.params_file)

    @property
    def kept_plan(self) -> ReadPlan | None:
        return read_plan(self.plan_file) if self._same_data else None

    def switch_source(self, source: str, path: Path | None, options: Mapping[str, Any]) -> None:
        """Undo the earlier source's settings, and write this one's."""
        self.preset = _source_settings(source, path)
        defaults = dict(leaves(Params().model_dump(mode="json")))
        undone = [*_ALWAYS_RESET, *_earlier_preset(self.document)]
        changes = {key: defaults[key] for key in undone if key in defaults}
        changes["extract",] = self.preset.get("extract", {})  # whole, so that no earlier modality stays
        changes |= leaves({key: value for key, value in self.preset.items() if key != "extract"})
        earlier = self.document.get("data") or {}
        self._same_data = all(earlier.get(key) == changes["data", key] for key in ("source", "path"))
        if self._same_data and self.document.get("extract") and any(map(options.get, interviewer.OPTIONS)):
            del changes["extract",], changes["modalities",]  # the user's own extractors stay
        for key, value in changes.items():
            assign(self.document, key, value)

    def choose(self, options: Mapping[str, Any]) -> None:
        """Write the options, and what the source can decide once they are known.

        They are `attribute`, keys of `reading`, and those that say who speaks. None changes nothing.
        """
        given = {key: value for key, value in options.items() if value is not None}
        attribute = (self.document.get("data") or {}).get("attribute", Params().data.attribute)
        if given.get("attribute", attribute) != attribute:
            attribute = given["attribute"]
            assign(self.document, ("data", "attribute"), attribute)
            assign(self.document, ("data", "reference"), None)  # it was a group of the other attribute
        if "label_column" in given and "label_items" not in given:
            assign(self.document, ("reading", "label_items"), [])  # which would overrule it
        for key, value in given.items():
            if key in ("groups", "bands"):  # those under the empty name are the attribute's
                value = {column or attribute: own for column, own in value.items()}
            if key not in ("attribute", *interviewer.OPTIONS):
                assign(self.document, ("reading", key), value)
        self._choose_participant(given)
        params = self.params
        if refine := getattr(registry.load("sources", params.data.source), "refine", None):
            found = refine(params)
            assign(self.document, ("modalities",), found["modalities"])
            for name, entry in found.get("extract", {}).items():
                extract = dict(self.document.get("extract") or {})
                assign(self.document, ("extract",), extract | {name: {**extract.get(name, {}), **entry}})
            if found["attribute"] != attribute:
                self.choose(given | {"attribute": found["attribute"]})
            elif found["bands"] != params.reading.bands:
                assign(self.document, ("reading", "bands"), found["bands"])

    def drop_modalities(self, names: Collection[str]) -> None:
        kept = [name for name in self.document["modalities"] if name not in names]
        assign(self.document, ("modalities",), kept)

    def _choose_participant(self, options: Mapping[str, Any]) -> None:
        extract = self.document.get("extract") or {}
        for (name, key), value in interviewer.chosen_settings(extract, options).items():
            assign(self.document, ("extract", name, key), value)
            # A table that says who speaks is no modality.
            if (
                key in ("segments", "participants")
                and value
                and (table := modality_name(Path(value).stem)) not in extract
            ):
                self.drop_modalities([table])
        if options.get("segments"):
            for name, block in turns_preset(self.params.data.path, extract).items():
                assign(self.document, ("extract", name), block)
                assign(self.document, ("modalities",), [*self.document["modalities"], name])


def _source_settings(source: str, path: Path | None) -> dict[str, Any]:
    module = registry.load("sources", source)
    if path is not None:
        path = path.expanduser().resolve()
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
