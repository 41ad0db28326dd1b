"""The import paths that the first release's manual shows."""

import importlib

import pytest

from fairrefuse import CID, RefNet, aliases, plugin


@pytest.mark.parametrize(
    ("module", "now"),
    [
        ("features.recording", plugin.Recording),
        ("ingest.cohort", plugin.Cohort),
        ("models.head", plugin.Head),
        ("models.cid", CID),
        ("fusion.referee", RefNet),
        ("roster", plugin.Targets),
        ("errors", plugin.FairReFuseError),
    ],
)
def test_an_old_path_gives_the_same_class(module, now):
    assert getattr(importlib.import_module(f"fairrefuse.{module}"), now.__name__) is now


def test_every_alias_leads_somewhere_and_no_other_name_does():
    for old in [*aliases.MOVED, "models.transformer", "features.neighbours", "rules.refnet", "rules.plus"]:
        assert importlib.import_module(f"fairrefuse.{old}").__name__ == f"fairrefuse.{old}"
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("fairrefuse.models.absent")
