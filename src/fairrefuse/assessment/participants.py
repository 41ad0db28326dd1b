"""Who took part: the flow from the source to the analysis, and the first table of a paper."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from fairrefuse.assessment.attributes import SEVERITY
from fairrefuse.assessment.descriptions import Characteristic, FlowStep, Participants
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.screening import Screened, screen
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, too_few


def describe_participants(
    samples: pd.DataFrame,
    attributes: Mapping[str, Grouping],
    evaluated: Screened,
    parts: Mapping[str, pd.DataFrame],
    left_out: Sequence[FlowStep],
    present: Mapping[str, np.ndarray],
) -> Participants:
    """Describe the whole cohort, of which only the `evaluated` samples were screened so far.

    `parts` are the subsets of `samples` in each analysis, and `present` marks those that have each modality.
    """
    in_small_groups = samples["sample_id"].isin(evaluated.in_small_groups)
    cohort = screen(samples[samples["label"].notna() & ~in_small_groups], attributes, pairs=False)
    described = ~(in_small_groups | samples["sample_id"].isin(cohort.in_small_groups))
    # The flow counts everyone, so its labels would give away those of the people who were left out.
    by_label = (
        bool(described.all())
        and not evaluated.people_left_out
        and next(iter(evaluated.attributes.values())).may_show(None)
        and not any(too_few(rows["person_id"].to_numpy()) for rows in parts.values())
    )
    lacking = {name: pd.Series(~has, samples.index)[described] for name, has in present.items()}
    return Participants(
        _flow(samples, parts, left_out, by_label=by_label),
        list(_characteristics(samples[described], attributes, cohort.attributes, lacking)),
    )


def _flow(
    samples: pd.DataFrame, parts: Mapping[str, pd.DataFrame], left_out: Sequence[FlowStep], *, by_label: bool
) -> list[FlowStep]:
    source = FlowStep(
        "in the source",
        "",
        people=_people(samples) + sum(step.people for step in left_out),
        positive_people=None,
        samples=len(samples) + sum(step.samples for step in left_out),
    )
    analysed = [
        FlowStep(name, "", _people(rows), _people(_labelled(rows, 1)) if by_label else None, len(rows))
        for name, rows in {"analysed": samples, **parts}.items()
    ]
    return [source, *left_out, *analysed]


def _characteristics(
    samples: pd.DataFrame,
    attributes: Mapping[str, Grouping],
    shown: Mapping[str, Grouping],
    lacking: Mapping[str, pd.Series],
) -> Iterator[Characteristic]:
    if _people(samples) < FEWEST_IN_A_GROUP:
        return
    columns = (samples, _labelled(samples, 0), _labelled(samples, 1))
    labels_shown = next(iter(shown.values())).may_show(None)

    def share(characteristic: str, level: str, chosen: pd.Series, *, by_label: bool) -> Characteristic:
        counts = [(_people(rows[chosen[rows.index]]), _people(rows)) for rows in columns]
        cells = [f"{count:,} ({count / total:.1%})" if total else "" for count, total in counts]
        return Characteristic(
            characteristic, level, *(cells if by_label and labels_shown else [cells[0], "", ""])
        )

    def is_large(chosen: pd.Series) -> bool:
        return not too_few(samples["person_id"][chosen].to_numpy())

    yield Characteristic("people", "n", *(f"{_people(rows):,}" for rows in columns))
    if len(samples) > _people(samples):
        yield Characteristic("samples", "n", *(f"{len(rows):,}" for rows in columns))
        medians = (_median(rows["person_id"].value_counts()) for rows in columns)
        yield Characteristic("samples a person", "median (IQR)", *medians)
    for name, grouping in shown.items():
        levels = attributes[name].of_samples(samples["sample_id"])
        for level in grouping.names:
            yield share(name, level, levels == level, by_label=not grouping.stand_ins)
        if (rest := ~levels.isin(grouping.names)).any() and not grouping.stand_ins:
            level = "withheld or unknown" if levels[rest].notna().any() else "unknown"
            yield share(name, level, rest, by_label=is_large(rest))
    if SEVERITY in samples:
        medians = (_median(rows.groupby("person_id")[SEVERITY].mean()) for rows in columns)
        yield Characteristic("symptom score", "median (IQR)", *medians)
    for name, lacks in lacking.items():
        yield share("lacks a modality", name, lacks, by_label=is_large(lacks) and is_large(~lacks))


def _labelled(samples: pd.DataFrame, label: int) -> pd.DataFrame:
    return samples[samples["label"].eq(label).fillna(False)]


def _people(samples: pd.DataFrame) -> int:
    return samples["person_id"].nunique()


def _median(values: pd.Series) -> str:
    if values.count() < FEWEST_IN_A_GROUP:
        return ""
    return "{:.4g} ({:.4g} to {:.4g})".format(*values.quantile([0.5, 0.25, 0.75]))
