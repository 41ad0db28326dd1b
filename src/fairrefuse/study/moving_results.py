"""What an upgrade does to a study's results: which will move and why, and a copy of the earlier ones."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.storage import atomically
from fairrefuse.config import Params

RESULTS = (paths.MODEL, paths.PREDICTIONS, paths.METRICS, paths.REPORTS)


@dataclass(frozen=True)
class Change:
    """A change in `version` that moves the results of the older studies that it `applies` to."""

    version: str
    what_and_why: str
    applies: Callable[[Params], object] = lambda params: True


def _has_plus(params: Params) -> bool:
    return any("plus" in rules for rules in params.methods.values())


CHANGES = (
    Change("0.2.0", "All metrics of fairrefuse_plus: it blends linear models with the encoders.", _has_plus),
    Change("0.2.0", "Intervals, where people have several samples: those samples now add information."),
    Change(
        "0.3.0",
        "Metrics of the `logistic` baseline: it gets the inputs, people and tuning of fairrefuse_plus.",
        lambda params: "logistic" in params.baselines,
    ),
    Change(
        "0.3.0",
        "Intervals, and the verdicts that follow from them: they now allow for the people whom folds share.",
        lambda params: params.cross_validated,
    ),
    Change(
        "0.3.0",
        "All metrics of fairrefuse_plus: it learns from the score behind the label, blends in trees, and "
        "corrects small cohorts further.",
        _has_plus,
    ),
    Change("0.3.0", "Ratios and verdicts, if a group has under 10 people: it is no longer judged or shown."),
    Change(
        "0.3.0",
        "All metrics, if the data hold missing codes, copies of the label or of people, other symptom scales "
        "or padding: these are now set aside, or stop the run. `fairrefuse check` shows whether they do.",
        lambda params: params.data.source != "simulated",
    ),
    Change(
        "0.3.0",
        "All metrics, if a modality is a sequence: a length that predicts the label is weighted away.",
    ),
    Change(
        "0.3.0",
        "All metrics, if a text model has a pooling of its own or Whisper met silence: both were misread.",
        lambda params: any(settings.extractor == "text" for settings in params.extract.values()),
    ),
    Change(
        "0.3.0",
        "Features of recordings whose channels cancel, that are mirrored or joined end to end, or whose "
        "segments name speakers by `tier` or in brackets: they were misread.",
        lambda params: params.extract,
    ),
)


def changes_since(version: str, params: Params) -> list[str]:
    """Which results of a study made with `version` will move when it runs again, each with the reason."""
    return [
        change.what_and_why
        for change in CHANGES
        if _numbers(change.version) > _numbers(version) and change.applies(params)
    ]


def keep_results(folder: Path, version: str) -> Path | None:
    """Copy the study's results into a new subfolder of `folder`, and return it. None if it has no results."""
    present = [result for result in RESULTS if result.exists()]
    if not present:
        return None
    release = ".".join(map(str, _numbers(version)))
    names = chain([f"results-{release}"], (f"results-{release}-{number}" for number in count(2)))
    target = next(folder / name for name in names if not (folder / name).exists())
    with atomically(target) as draft:
        for result in present:
            (draft / result).parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if result.is_dir() else shutil.copy
            copy(result, draft / result)
    return target


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdecimal())
