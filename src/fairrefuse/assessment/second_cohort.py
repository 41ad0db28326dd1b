"""The assessment of a frozen model on another cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairrefuse.assessment.assess import Context, Questions, assess
from fairrefuse.assessment.attributes import groupings, other_attributes
from fairrefuse.assessment.descriptions import MethodDetails
from fairrefuse.assessment.from_stages import Stored, describe_data, describe_model, people_left_out
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.plain import rounded
from fairrefuse.assessment.results import Assessment, ShiftRow
from fairrefuse.config import ReportSettings


def assess_second_cohort(
    predictions: pd.DataFrame,
    samples: pd.DataFrame,
    *,
    model: Stored,
    findings: Stored,
    attribute: str = "gender",
    reference: str | None = None,
    name: str = "",
    settings: ReportSettings | None = None,
    shift: Sequence[ShiftRow] = (),
    present: Mapping[str, np.ndarray] | None = None,
) -> Assessment:
    """Assess a model's predictions for people whom it has not seen.

    Args:
        predictions: `sample_id`, `score` and `prediction`, one row a sample.
        samples: The cohort's samples table.
        model: The content of the model's model.json.
        findings: The checks on the cohort, as data/findings.json holds them.
        attribute: What the `group` column describes.
        reference: The reference group. By default, the largest.
        name: What the page calls the cohort.
        settings: Gives the other `attributes` to audit, and the stated `prevalence`.
        shift: The differences from the training cohort.
        present: For each modality, which rows of `samples` have it.
    """
    settings, method, scale = settings or ReportSettings(), model["method"], findings.get("severity") or {}
    main = Grouping.of(samples, reference=reference).require_reference("The reference group")
    others = other_attributes(samples, settings.attributes, findings.get("attributes"))
    scored = samples["sample_id"].isin(predictions["sample_id"]) & samples["label"].notna()
    context = Context(
        details={method: MethodDetails(variant=model["variant"], rule=model["rule"])},
        instrument=scale.get("instrument"),
        cutoff=scale.get("cutoff"),
        parts={"scored": samples[scored]},
        left_out=people_left_out(findings),
        present=present or {},
    )
    assessment = assess(
        predictions.assign(method=method),
        samples,
        groupings(samples, attribute, main, others),
        Questions(prevalence=settings.prevalence),
        context,
    )
    return replace(
        assessment,
        kind="cohort",
        source=findings["source"],
        name=name,
        model=rounded(describe_model(model)),
        shift=rounded(list(shift)),
        data=rounded(describe_data(findings, model["features"])),
    )
