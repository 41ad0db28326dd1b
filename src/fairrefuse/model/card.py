"""The model card that travels with a model."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairrefuse.core.storage import write_text

_CARD = """\
# Model card: {method}

For research only. This is not a diagnostic device, and no score from it may decide anyone's care.

## Which fit this is

- Encoders: `{variant}`. Fusion: `{rule}`. A score from {threshold:.4f} is called positive.
- {which_fit}
- Data: {data}
- Modalities: {modalities}. model.json lists their features.
- Made by fairrefuse {version}, in model format {format}.

## What it holds of participants

It holds no ids, and nobody's label or group: only their shares, in groups of 10 people or more.
It does hold rows that derive from single participants: a neighbour
bank with each training sample's embedding (or scaled mean features) and prediction in every modality.
{extra_bank}Someone who has a person's features could tell that they took part,
and what was predicted for them. Share it only as the data's licence and consent allow.

## Limits

- The study's report describes people like those it was tested on. It says nothing of another
  population, language, device or feature extractor. Audit it again wherever it is used.
- It needs no group label to predict.{inference}
{cautions}"""
_UNCORRECTED = """
- It applies no correction between groups. Either `fusion.plus.strength` was 0, or the training people's
  gap could not be told from chance, or the features did not reveal the group."""
_SMOOTHING_BANK = "To smooth scores, it also keeps fitted samples' scaled mean features and scores.\n"


def write_card(details: Mapping[str, Any], path: Path) -> None:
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
        modalities=", ".join(f"`{name}` ({len(it)} features)" for name, it in details["features"].items()),
        extra_bank=_SMOOTHING_BANK * details["smoothed"],
        inference=inference,
        cautions="".join(f"- {warning}\n" for warning in details["warnings"]),
    )
    write_text(text, path)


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
