"""The artifacts that the report stage reads, made without training anything."""

from contextlib import nullcontext
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from fairrefuse.assessment.study import assess_study
from fairrefuse.base import paths
from fairrefuse.base.storage import read_json, read_table, write_json, write_table
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import MODEL_SETTINGS, Params, parse_params
from fairrefuse.steps.report import write_report

# variant, rule, and how far apart the classes' scores lie
METHODS = {
    "fairrefuse": ("cid", "refnet", 2.0),
    "stacking": ("plain", "stacking", 2.0),
    "ensemble": ("plain", "ensemble", 0.5),
    "constant": (None, "constant", 0),
}


def cohort(people=300, groups=("female", "male")):
    rng = np.random.default_rng(0)
    ids = [f"person-{row:05}" for row in range(people)]
    group = pd.array(rng.choice(groups, people), dtype="str")
    label = pd.array(rng.random(people) < 0.4, dtype="Int8")
    age = rng.choice(["old", "young"], people)
    return pd.DataFrame(
        {"sample_id": ids, "person_id": ids, "label": label, "group": group, "gender": group, "age": age}
    )


def splits_of(samples, folds=0):
    """Of every five samples, the first is for testing and the second for validation; folds rotate that."""
    names = np.array(["test", "validation", "train", "train", "train"])
    ids = samples[["sample_id", "person_id"]]
    place = np.arange(len(samples))
    return pd.concat(ids.assign(fold=fold, split=names[(place - fold) % 5]) for fold in range(folds or 1))


def write_diagnostics(root):
    """A probe that finds the group in `audio` only, and `fairrefuse` with its logit lowered by 1 or by 0."""
    rows = read_table(root / paths.PREDICTIONS).query("method == 'fairrefuse' and split == 'test'")
    keys = rows[["seed", "fold", "sample_id"]]
    probes = [
        keys.assign(variant="cid", modality=modality, target=target, score=(rows["group"] == target) * gain)
        for modality, gain in [("audio", 1.0), ("visual", 0.0)]
        for target in rows["group"].dropna().unique()
    ]
    write_table(pd.concat(probes), root / paths.EVALUATION / "probe.parquet")
    withheld = [
        keys.assign(method="fairrefuse", modality=modality, score=expit(logit(rows["score"]) - shift))
        for modality, shift in [("audio", 1), ("visual", 0)]
    ]
    table = pd.concat(withheld).assign(prediction=lambda table: (table["score"] >= 0.5).astype("int8"))
    write_table(table, root / paths.EVALUATION / "without_modality.parquet")
    return root


def write_model(root, method, *, variant="plain", rule="stacking", **more):
    """The part of an exported model that the report reads."""
    manifest = {"format": 2, "method": method, "variant": variant, "rule": rule, "threshold": 0.5, "runs": 1}
    settings = Params().model_dump(mode="json", include=set(MODEL_SETTINGS))
    features = {name: ["x", "y"] for name in ("audio", "visual")}
    manifest |= {"people": {"train": 60, "validation": 20}, "features": features, "settings": settings}
    write_json(manifest | more, root / paths.MODEL / "model.json")
    return root


def write_importance(root, method):
    """`pitch` carries both the label and the attribute, `pauses` the label, and `depth` the attribute."""
    drops = {None: (0.3, 0.4), "pauses": (0.2, 0), "pitch": (0.1, 0.3), "depth": (0, 0.1)}
    drops |= {f"noise{number}": (0.001, 0.001) for number in range(30)}
    rows = [
        {"modality": "audio", "feature": feature}
        | {
            target: {"value": drop, "low": drop - 0.02, "high": drop + 0.02}
            for target, drop in zip(("label", "attribute"), pair, strict=True)
        }
        for feature, pair in drops.items()
    ]
    write_json({"format": 1, "method": method, "rows": rows}, root / paths.EVALUATION / "importance.json")


def assessed(root, **params):
    return assess_study(parse_params(Params, params, origin="params.yaml"), root)


def results(root, **params):
    report(root, **params)
    return read_json(root / paths.REPORTS / "results.json")


def write_study(root, samples, *, folds=0, seeds=(0,), methods=METHODS, source="simulated", truth=None):
    """Scores follow the labels of `truth`, so that a test can change `samples` and keep the predictions."""
    rng = np.random.default_rng(1)
    splits = splits_of(samples, folds)
    rows = splits.merge(samples[["sample_id", "label", "group"]])
    signal = splits.merge(samples if truth is None else truth, on="sample_id")["label"].to_numpy(float) - 0.5
    tables = []
    for method, (_, rule, gap, *_) in methods.items():
        for seed in seeds:
            score = 1 / (1 + np.exp(-gap * signal - rng.normal(size=len(rows))))
            score = np.ones_like(score) if rule == "constant" else score
            tables.append(
                rows.assign(method=method, seed=seed, score=score, prediction=(score >= 0.5).astype("int8"))
            )
    write_table(pd.concat(tables), root / paths.PREDICTIONS)
    write_table(samples, root / paths.SAMPLES)
    write_table(splits, root / paths.SPLITS)
    ones = np.ones(len(samples), dtype=int)
    for modality in ("audio", "visual"):
        pooled = Pooled(("x", "y"), rng.normal(size=(len(samples), 2)), ones, ones)
        pooled.save(root / paths.modality_table(paths.POOLED, modality), samples["sample_id"])
    usual = {
        "modality": None,
        "k": None,
        "strength": None,
        "sweep": False,
        "needs_group": False,
        "fitting_positives": 25,
    }
    details = {
        name: {"variant": variant, "rule": rule, **usual, **(extra[0] if extra else {})}
        for name, (variant, rule, _, *extra) in methods.items()
    }
    write_json({"format": 1, "methods": details}, root / paths.EVALUATION / "methods.json")
    findings = {"source": source, "official_split": "none", "excluded": 0, "findings": [], "tables": []}
    write_json({"format": 1, **findings}, root / paths.FINDINGS)
    return root


def report(root, *, page=False, **params):
    """Drawing the page is most of the stage's time, so it is left to the tests that look at it."""
    with nullcontext() if page else mock.patch("fairrefuse.report.folder.write_page"):
        write_report(parse_params(Params, params, origin="params.yaml"), root)
    return {
        name: read_json(root / paths.METRICS / f"{name}.json")
        for name in ("performance", "fairness", "validation")
    }


def with_details(assessment, **changes):
    """The assessment, with other details for its main method."""
    main = replace(assessment.main_result, details=replace(assessment.main_result.details, **changes))
    return replace(assessment, methods=assessment.methods | {assessment.main: main})
