"""The model card that travels with a model."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairrefuse.base.storage import write_text
from fairrefuse.base.wording import count

_CARD = """\
# Model card: {method}

For research only. This is not a diagnostic device, and no score from it may decide anyone's care.

## Which fit this is

- Encoders: `{variant}`. Fusion: `{rule}`. A score from {threshold:.4f} is called positive.
- {which_fit}
- Data: {data}
- Modalities: {modalities}. model.json lists their features.
- Made by fairrefuse {version}, in model format {format}.

## What it relies on

{reliance}

## What it holds of participants

{holdings}

## Limits

- The study's report describes people like those it was tested on. It says nothing of another
  population, language, device or feature extractor. Audit it again wherever it is used.
- It needs no group label to predict.{inference}
{cautions}"""
_UNCORRECTED = """
- It applies no correction between groups. Either `fusion.plus.strength` was 0, or no two groups
  had 10 people each."""
_NO_ROWS = """\
It holds no ids, and no row for any person: only weights and statistics of the whole cohort. As with any
fitted model, someone who has a person's features and label may get a hint that they took part, above all
in a small cohort with many features. Share it only as the data's licence and consent allow."""
_ROWS = """\
It holds a row for each training sample, with its prediction, but without id, label or group.
**Anyone who has the model can recover participants' features from these rows**: often exactly for a table,
and approximately for a recording's summaries. Share it only with those who may see the data itself."""
_GROUP_MEANS = """
Its encoders also hold each group's size and mean embedding, which for a group of one are that person's."""


def describe_holdings(*, holds_rows: bool, variant: str) -> str:
    """What a model's folder tells of the people that it was fitted on."""
    return (_ROWS if holds_rows else _NO_ROWS) + (_GROUP_MEANS if variant.startswith("cid") else "")


def write_card(details: Mapping[str, Any], path: Path) -> None:
    """Write the card for the content of a model.json."""
    data = f"`{details['source']}`" if details["source"] else "given in Python"
    if details["source"] == "simulated":
        data += ", so it has never seen a real person"
    if details["attribute"]:
        data += f". The groups are by {_quoted(details['attribute'])}"
    inference = ""
    if details["corrected"]:
        names = ", ".join(map(_quoted, details["corrected"]))
        inference = f" It does infer {names} from the features, to even the groups' error rates."
    elif details["rule"] == "plus":
        inference = _UNCORRECTED
    text = _CARD.format(
        **details,
        which_fit=_which_fit(details),
        data=f"{data}.",
        modalities=", ".join(
            f"`{name}` ({count(len(own), 'feature')})" for name, own in details["features"].items()
        ),
        reliance=_reliance(details),
        holdings=describe_holdings(holds_rows=details["holds_rows"], variant=details["variant"]),
        inference=inference,
        cautions="".join(f"- {warning}\n" for warning in details["warnings"]),
    )
    write_text(text, path)


def _reliance(details: Mapping[str, Any]) -> str:
    if not (auc := details["test_auc"]):
        return "This was not measured, as no test people with both labels were scored."
    measured = (
        "On the study's test people, the method's AUC is {value:.3f} (95% interval {low:.3f} to {high:.3f})."
    )
    if auc["low"] <= 0.5:
        return f"**It cannot be told from chance.** {measured.format(**auc)} Do not rely on its scores."
    if not details["relies_on"]:
        return f"{measured.format(**auc)}\nNo single input stands out beyond chance."
    inputs = ", ".join(map(_quoted, details["relies_on"]))
    return f"{measured.format(**auc)}\nShuffling these inputs lowers it most: {inputs}."


def _which_fit(details: Mapping[str, Any]) -> str:
    seed, runs = details["seed"], details["runs"]
    people = "{train} training and {validation} validation people".format(**details["people"])
    if details["refitted"]:
        return (
            f"Fitted on everyone, {people}, at seed {seed}, by the recipe of each fold.\n"
            "- Nobody is left to test this fit. The report's figures are cross-validated: they are those of "
            "the folds' fits."
        )
    which = "the only run" if runs == 1 else f"the first of {runs} runs, not the best; the report pools them"
    return f"Seed {seed}, fold {details['fold']}: {which}.\n- Fitted on {people}. No test person took part."


def _quoted(name: str) -> str:
    return f"`{json.dumps(name).replace('`', '')}`"
