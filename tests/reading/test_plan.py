"""The plan: what it decides, how a user corrects it, and that new people are read by it alone."""

import numpy as np
import pandas as pd
import pytest
from data.builders import write_files
from data.lab import IDS, N, folder, labs
from data.outputs import params_for
from numpy.testing import assert_array_equal

from fairrefuse.reading.plan import ReadPlan, read_plan, write_plan
from fairrefuse.sources import open_source

DAYS = ["02/03/2024", "03/03/2024", "13/03/2024"]


@pytest.fixture
def opened(tmp_path):
    def open_folder(files, reading=None, **plans):
        place = write_files(tmp_path / f"lab{len(list(tmp_path.iterdir()))}", files)
        return open_source(
            params_for("table", place, reading=reading), labelled="trained" not in plans, **plans
        )

    return open_folder


def lab(**columns):
    watch = pd.DataFrame({"sample_id": np.repeat(IDS, 3), "date": DAYS * 24, "steps": np.arange(72) + 0.5})
    job = np.select([N < 11, N < 22], ["nurse", "clerk"], "astronaut")
    return folder(labs=labs(zinc=np.where(N < 3, -99, N), job=job, **columns), watch=watch)


def edited(cohort, tmp_path, old, new):
    write_plan(ReadPlan.model_validate(cohort.plan), path := tmp_path / "reading.yaml")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return read_plan(path)


def kinds(cohort):
    return {finding.kind for finding in cohort.findings if "plan" in finding.kind}


def test_the_plan_holds_the_decisions_and_no_person(opened, tmp_path):
    plan = ReadPlan.model_validate(opened(lab()).plan)
    assert plan.modalities["labs"].features == ["iron", "zinc", "job=clerk", "job=nurse"]
    assert plan.modalities["labs"].missing == {"zinc": [-99]}
    assert (plan.modalities["watch"].time, plan.modalities["watch"].time_format) == (["date"], "day first")
    write_plan(plan, path := tmp_path / "reading.yaml")
    assert read_plan(path) == plan
    assert not any(word in path.read_text() for word in ("astronaut", "p1", ".csv"))


def test_one_new_person_is_read_as_the_cohort_was(opened):
    trained = ReadPlan.model_validate(opened(lab()).plan)
    watch = pd.DataFrame({"sample_id": "new", "date": DAYS[:2], "steps": [1, 2]})
    row = pd.DataFrame({"sample_id": ["new"], "iron": -99, "zinc": -99, "job": "clerk"})
    found = opened(folder(subjects=None, labs=row, watch=watch), trained=trained).read("new")
    assert found["watch"].times.tolist() == [0, 86400]
    assert_array_equal(found["labs"].values, [[-99, np.nan, 1, 0]])


def test_an_edit_overrules_and_is_named(opened, tmp_path):
    kept = edited(opened(lab()), tmp_path, "[iron, zinc,", "[zinc,")
    cohort = opened(lab(), kept=kept)
    assert cohort.read("p5")["labs"].features == ("zinc", "job=clerk", "job=nurse")
    assert [finding.overridden_by for finding in cohort.findings if finding.overridden_by] == ["reading.yaml"]
    rewritten = opened(lab(), kept=ReadPlan.model_validate(cohort.plan))
    assert rewritten.plan == cohort.plan

    kept = edited(opened(lab()), tmp_path, "zinc: [-99.0]", "zinc: [-99, 5]")
    assert np.isnan(opened(lab(), kept=kept).read("p5")["labs"].values[0, 1])


def test_a_plan_of_other_data_is_never_used_silently(opened, tmp_path):
    first = opened(lab())
    assert kinds(opened(lab(), kept=ReadPlan.model_validate(first.plan))) == set()
    changed = opened(lab(copper=N), kept=ReadPlan.model_validate(first.plan))
    assert ("copper" in changed.read("p5")["labs"].features, kinds(changed)) == (True, {"outdated_plan"})
    stale = opened(lab(copper=N), kept=edited(first, tmp_path, "[iron, zinc,", "[zinc,"))
    assert [finding.kind for finding in stale.findings if finding.stops] == ["stale_plan"]
