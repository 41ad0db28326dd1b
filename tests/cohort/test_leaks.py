"""Features that give the answer away are set aside, and strong or ordinary ones are not."""

import numpy as np
import pandas as pd
import pytest
from data.noise import People, kinds, scanned

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.checks.item_sums import find_items
from fairrefuse.cohort.checks.scales import is_symptom_scale

PEOPLE = People()
NOISE, ITEMS, LABEL = PEOPLE.noise(2), PEOPLE.items, PEOPLE.table["label"]
WORDS = np.array(["never", "some days", "most days", "always"])
LEAKS = {
    "items": ITEMS,
    "items and their total": ITEMS.assign(sum=PEOPLE.score),
    "items from 1, one reversed": (ITEMS + 1).assign(Q3_4=4 - ITEMS["Q3_4"]),
    "items with gaps and refusals": ITEMS.mask(PEOPLE.noise(9).to_numpy() > 2).mask(
        PEOPLE.noise(9).to_numpy() > 2, 9
    ),
    "standardised items": (ITEMS - ITEMS.mean()) / ITEMS.std(),
    "seven of nine items": ITEMS.iloc[:, :7],
    "items as words": pd.get_dummies(ITEMS.map(lambda answer: WORDS[int(answer)]), prefix_sep="="),
    "rescaled total": pd.DataFrame({"wellbeing": 100 - PEOPLE.score / 0.27}),
    "diagnosis": pd.get_dummies(LABEL.map({0: "well", 1: "MDD"}), prefix="dx", prefix_sep="="),
    "another scale": pd.DataFrame({"GAD7tot": PEOPLE.answers(7, "g").sum(axis=1)}),
    "the attribute": pd.DataFrame({"is_f": PEOPLE.table["gender"] == "female"}),
}


@pytest.mark.parametrize("scores", [PEOPLE.score, None], ids=["score", "label"])
@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_set_aside_and_the_rest_is_kept(leak, scores):
    scan = scanned(PEOPLE.table, scores=scores, survey=NOISE.join(LEAKS[leak]))
    assert scan.pooled["survey"].features == ("x0", "x1")
    assert [use.parameter for use in scan.cohort.findings if not use.used and use.unit == "column"][-1:] == [
        "reading.keep"
    ]


def test_items_are_found_across_tables_and_among_other_answers():
    sleep = PEOPLE.answers(12, "sleep", loading=0.25)
    scan = scanned(
        PEOPLE.table,
        scores=PEOPLE.score,
        one=sleep.join(ITEMS.iloc[:, :4]),
        two=NOISE.join(ITEMS.iloc[:, 4:]),
    )
    assert (scan.pooled["one"].features, scan.pooled["two"].features) == (tuple(sleep), ("x0", "x1"))


def test_keep_overrides_by_pattern_and_is_recorded():
    table = NOISE.assign(gad7=ITEMS["Q3_1"], K10_total=ITEMS["Q3_2"])
    scan = scanned(PEOPLE.table, reading={"keep": ["GAD[0-9]"]}, survey=table)
    assert scan.pooled["survey"].features == ("x0", "x1", "gad7")
    (override,) = (finding for finding in scan.cohort.findings if finding.overridden_by == "reading.keep")
    assert "gad7" in override.message


def test_a_strong_measurement_and_a_related_questionnaire_are_no_copies():
    strong = 3 * LABEL + PEOPLE.noise(1)["x0"]
    table = PEOPLE.answers(10, "sleep", loading=0.25).assign(strong=strong)
    scan = scanned(PEOPLE.table, scores=PEOPLE.score, survey=table)
    assert (scan.pooled["survey"].features, kinds(scan)) == (tuple(table), set())


@pytest.mark.parametrize("size", [24, 60])
def test_many_unrelated_answers_of_few_people_add_up_to_nothing(size):
    for seed in range(3):
        people = People(size, seed)
        answers = people.answers(100, "q", loading=0)
        assert find_items(answers, people.score) == find_items(answers, people.table["label"]) == []


def test_a_modality_of_nothing_but_leaks_stops():
    scan = scanned(PEOPLE.table, sensors=NOISE, gad7=PEOPLE.answers(7, "q", loading=0.3))
    assert [finding.kind for finding in scan.cohort.findings if finding.stops] == ["leaking_modality"]
    with pytest.raises(FairReFuseError, match="Nothing else is left"):
        scanned(PEOPLE.table, survey=ITEMS)


def test_scales_are_told_from_measurements_with_like_names():
    whole, measured = np.arange(20.0), np.linspace(-2, 2, 20)
    scales = (
        "gad7 GAD-7 GAD7tot gad_3 DPQ100 BDI-II baseline_cesd HADS_A dass21 PSS10 HowOftenDoYouFeelDepressed"
    )
    assert [name for name in scales.split() if not is_symptom_scale(name, whole)] == []
    assert not any(
        is_symptom_scale(name, whole) for name in ["GAD65", "k6", "scl", "SLQ050", "stairs", "depth"]
    )
    assert not any(is_symptom_scale(name, measured) for name in ["bmi_sds", "BAI", "liwc_anxiety"])
