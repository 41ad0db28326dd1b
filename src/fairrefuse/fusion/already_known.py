"""What is known of a sample without its measurements: the inputs of a reviewer's baselines."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.samples import AGE, attributes_of

_EQUIPMENT = re.compile(
    r"(^|[\W_])(site|cent(re|er)|clinic|hospital|device|phone|platform|os|microphone|camera|scanner|watch)($|[\W_])",
    re.IGNORECASE,
)
_VISIT = re.compile(
    r"(^|[\W_])(visit|wave|session|time_?point|week|round|occasion|event)(_?(no|num|number|id))?$",
    re.IGNORECASE,
)
_VISIT_IN_ID = r"(?i)(?:(?<![a-z])(?:v|visit|w|wave|t|ses|session|week|day)[-_ ]?(\d+))$"


@dataclass(frozen=True)
class Known:
    """One baseline's inputs."""

    columns: pd.DataFrame  # numbers, one row a sample
    described: list[str]  # what they are, in words
    applies: np.ndarray  # [sample], whether the baseline has anything to go on

    def as_modality(self) -> Pooled:
        ones = np.ones(len(self.columns), dtype=np.int64)
        return Pooled(tuple(map(str, self.columns)), self.columns.to_numpy(np.float32), ones, ones)


def demographics(samples: pd.DataFrame, attributes: Sequence[str]) -> Known | None:
    """The groups of the `attributes`, and age as a number. Sites, devices and visits describe no person."""
    main, *others = attributes
    others = [name for name in others if not _EQUIPMENT.search(name) and not _VISIT.search(name)]
    columns = {main: _indicators(samples["group"])} | {name: _indicators(samples[name]) for name in others}
    if AGE in samples:
        columns = {"age band" if name == "age" else name: own for name, own in columns.items()}
        columns["age as a number"] = samples[[AGE]]
    return _varying(columns)


def conditions(samples: pd.DataFrame, pooled: Mapping[str, Pooled]) -> Known | None:
    """How much was recorded and how much is missing in each modality, and with what and where."""
    lengths, missing = {}, {}
    for name, modality in pooled.items():
        frames = np.where(modality.present, modality.frames, np.nan)
        lengths[name] = np.log(frames)
        missing[name] = ~modality.present
        missing[f"{name} frames"] = 1 - modality.observed / frames
        missing[f"{name} features"] = np.where(
            modality.present, np.isnan(modality.means).mean(axis=1), np.nan
        )
    columns = {"length": pd.DataFrame(lengths), "missing data": pd.DataFrame(missing)}
    columns |= {
        name: _indicators(samples[name]) for name in attributes_of(samples) if _EQUIPMENT.search(name)
    }
    return _varying(columns)


def last_score(samples: pd.DataFrame) -> Known | None:
    """The score, or else the label, of the person's latest earlier sample.

    There is none without an order of visits, or if nobody's outcome changes: then it is one label, repeated.
    A forecast may use only what had been answered when its window closed.
    """
    scored = "severity" in samples and samples["severity"].notna().any()
    outcome = samples["severity" if scored else "label"].astype(float)
    taken = _order_of_visits(samples)
    if taken is None or outcome.groupby(samples["person_id"]).nunique().max() < 2:
        return None
    visits = pd.DataFrame({"person": samples["person_id"], "taken": taken, "outcome": outcome})
    closed = samples["window_end"] if {"label_time", "window_end"} <= set(samples) else taken
    asked = visits[["person"]].assign(until=taken.where(taken < closed, closed), row=np.arange(len(samples)))
    matched = pd.merge_asof(
        asked.dropna().astype({"until": taken.dtype}).sort_values("until"),
        visits.dropna().sort_values("taken"),
        left_on="until",
        right_on="taken",
        by="person",
        allow_exact_matches=False,
    )
    previous = matched.set_index("row")["outcome"].reindex(range(len(samples)))
    if previous.nunique() < 2:
        return None
    described = f"the person's previous {'score' if scored else 'label'}"
    return Known(previous.to_frame(), [described], previous.notna().to_numpy())


def _order_of_visits(samples: pd.DataFrame) -> pd.Series | None:
    """The labels' times, or the number in a column of visits, or that at the end of each id."""
    if "label_time" in samples:
        return samples["label_time"]
    visits = [
        samples[name].astype("str").str.lower() for name in attributes_of(samples) if _VISIT.search(name)
    ]
    candidates = [
        cells.mask(cells.str.startswith("baseline"), "0").str.extract(r"(\d+)")[0] for cells in visits
    ]
    candidates.append(samples["sample_id"].str.extract(_VISIT_IN_ID)[0])
    return next((numbers.astype(float) for numbers in candidates if numbers.notna().all()), None)


def _indicators(groups: pd.Series) -> pd.DataFrame:
    return pd.get_dummies(groups.astype("str"))


def _varying(parts: Mapping[str, pd.DataFrame]) -> Known | None:
    varying = {
        name: table.loc[:, table.nunique() > 1].reset_index(drop=True) for name, table in parts.items()
    }
    if not (varying := {name: table for name, table in varying.items() if not table.empty}):
        return None
    columns = pd.concat(varying, axis=1).astype(float)
    return Known(columns, list(varying), np.ones(len(columns), dtype=bool))
