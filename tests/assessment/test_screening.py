"""No published number describes a few people, even after subtracting the shown parts from their total."""

import json

import numpy as np
import pandas as pd
import pytest
from assessment.tables import drawn, from_counts

from fairrefuse.assessment.assess import assess
from fairrefuse.assessment.composition import shares_of
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.screening import screen
from fairrefuse.cohort.disclosure import large_groups, shown_groups
from fairrefuse.steps.audit import audit, gate_failures

LARGE = (900, 100, 500, 500)


def test_a_group_of_one_changes_nothing_but_the_count_of_groups_not_judged():
    two = {"a": (88, 18, 6, 17), "b": (16, 8, 2, 5)}
    without, found = audit(from_counts(**two)), audit(from_counts(**two, lone=(0, 0, 1, 0)))
    assert "lone" not in json.dumps(found)
    assert found["equalised_odds"] == without["equalised_odds"] | {"groups_not_judged": 1}
    assert (found["performance"], found["groups"]) == (without["performance"], without["groups"])
    assert (found["groups_too_small"], found["people_left_out"]) == (1, 1)
    assert "By group, 1 group is too small to judge" in " ".join(found["notes"])


def test_small_groups_that_hide_each_other_stay_in_the_overall_results():
    found = audit(table := from_counts(a=LARGE, b=LARGE, c=(2, 1, 1, 2), d=(2, 1, 1, 2)))
    assert (found["people"], list(found["groups"]), found["groups_too_small"]) == (4012, ["a", "b"], 2)
    assert (found["equalised_odds"]["verdict"], found["equalised_odds"]["groups_not_judged"]) == ("within", 2)
    assessment = assess(table, table)
    assert gate_failures(assessment, ["equalised_odds"], strict=True)
    assert not gate_failures(assessment, ["equalised_odds"], strict=False)


def test_a_small_group_that_is_much_of_the_cohort_takes_the_next_one_with_it():
    found = audit(from_counts(a=(4, 2, 2, 4), b=(2, 2, 2, 2)))
    assert (found["people"], found["groups"], found["groups_withheld"]) == (20, {}, 2)
    assert found["performance"]["recall"]["value"] == 0.6


def test_a_rate_of_a_few_is_withheld_with_all_that_would_give_it_away():
    found = audit(from_counts(a=(6, 2, 4, 12), b=(2, 1, 6, 10)))
    for group in found["groups"].values():
        shown = [name for name, cell in group.items() if isinstance(cell, dict) and cell["value"] is not None]
        assert set(shown) <= {"false_positive_rate", "false_positive_parity"}
    assert found["false_positive_parity"]["value"] == 1.5
    assert found["worst_group_recall"]["value"] is None
    assert found["curves"]["b"] == {"roc": None, "calibration": None}


def test_a_third_groups_few_negatives_do_not_hide_a_gap_between_the_other_two():
    found = audit(from_counts(a=(100, 20, 30, 60), b=(60, 20, 4, 96), c=(11, 0, 1, 2)))
    assert (found["equalised_odds"]["verdict"], found["equalised_odds"]["group"]) == ("outside", "b")
    assert (found["people"], found["groups"]["c"]["people"]) == (401, 14)
    assert found["groups"]["c"]["recall"]["value"] == 1
    assert found["groups"]["c"]["accuracy"]["value"] is None


def test_a_test_set_of_47_people_is_reported_whole():
    found = audit(from_counts(women=(4, 3, 5, 12), men=(5, 2, 4, 12)))
    assert found["equal_opportunity"]["value"] == 1.25
    assert all(cell["value"] is not None for cell in found["performance"].values())
    assert found["auc_within_groups"]["value"] is not None
    assert (found["groups_withheld"], found["people_left_out"]) == (0, 0)


def test_a_handful_of_people_gets_no_result():
    found = audit(from_counts(a=(2, 1, 1, 2)))
    assert all(cell["value"] is None for cell in found["performance"].values())


def test_a_models_shares_do_not_move_with_a_lone_persons_label():
    table = drawn(100)
    table.loc[0, "group"] = "lone"
    flipped = table.assign(label=table["label"].mask(table.index == 0, 1 - table["label"]))
    assert shares_of(table) == shares_of(flipped) == shares_of(table[1:])


def test_a_table_with_a_total_shows_fewer_groups_than_a_sentence_may_name():
    groups = pd.Series(["a"] * 30 + ["b"] * 20 + ["c"] * 10 + ["d"] * 12, dtype="str")
    people = pd.Series([*range(60), *[60] * 12])
    assert (large_groups(groups, people), shown_groups(groups, people)) == (["a", "b", "c"], ["a", "b"])


@pytest.mark.parametrize("seed", range(40))
def test_no_sum_or_difference_of_the_shown_totals_isolates_a_few_people(seed):
    random = np.random.default_rng(seed)
    people = int(random.integers(20, 400))
    table = drawn(people, seed)
    for name, levels in (("first", 3), ("second", 5)):
        table[name] = random.choice(list("vwxyz"[:levels]), people, p=random.dirichlet(np.ones(levels)))
    screened = screen(table, {name: Grouping.of(table, name) for name in ("first", "second")})
    kept = screened.samples
    assert len(kept) >= 0.8 * people
    for label, fewest in ((None, 10), (False, 5), (True, 5)):
        side = np.ones(len(kept), bool) if label is None else kept["label"].to_numpy() == label
        for name, grouping in screened.attributes.items():
            shown = [
                side & (grouping.codes.to_numpy() == code)
                for code, group in enumerate(grouping.names)
                if label not in grouping.withheld_labels.get(group, ())
            ]
            assert not any(0 < rows.sum() < fewest for rows in shown)
            if not any(rows.any() for rows in shown):
                continue
            margins = [side] + [
                side & (margin.codes.to_numpy() == code)
                for parent, margin in screened.attributes.items()
                for code, group in enumerate(margin.names)
                if parent in name.split(" & ") and parent != name
                if label not in margin.withheld_labels.get(group, ())
            ]
            rest = ~np.logical_or.reduce(shown)
            assert not any(0 < (margin & rest).sum() < fewest for margin in margins)
