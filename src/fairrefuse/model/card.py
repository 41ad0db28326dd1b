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
- Seed {seed}, fold {fold}: {which_run}.
- Fitted on {train} training and {validation} validation people. No test person took part.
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
"""
_PLUS_BANK = (
    "Its fusion step also keeps each training and validation sample's scaled mean features and score.\n"
)
_PLUS_INFERENCE = " It does infer the group from the features, in order to offset it."


def write_card(details: Mapping[str, Any], path: Path) -> None:
    plus, runs = details["rule"] == "plus", details["runs"]
    data = f"`{details['source']}`" if details["source"] else "given in Python"
    if details["source"] == "simulated":
        data += ", so it has never seen a real person"
    if details["attribute"]:
        data += f". The groups are by `{json.dumps(details['attribute']).replace('`', '')}`"
    text = _CARD.format(
        **details,
        **details["people"],
        which_run="the only run"
        if runs == 1
        else f"the first of {runs} runs, not the best; the report pools them",
        data=f"{data}.",
        modalities=", ".join(f"`{name}` ({len(it)} features)" for name, it in details["features"].items()),
        extra_bank=_PLUS_BANK * plus,
        inference=_PLUS_INFERENCE * plus,
    )
    write_text(text, path)
