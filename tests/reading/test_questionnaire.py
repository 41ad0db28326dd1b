"""A score from a questionnaire's items."""

import numpy as np
import pandas as pd
import pytest
from data.noise import People

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.questionnaire import label_columns, proposed_items, with_item_total

PEOPLE = People(80)
WORDS = ["Not at all", "Several days", "More than half the days", "Nearly every day"]


def answers(prefix="phq9_", spell=str):
    table = PEOPLE.items.astype(int).map(spell).astype("str")
    return table.set_axis([f"{prefix}{number}" for number in range(1, 10)], axis=1)


def summed(table, items="phq*", account=None, **reading):
    settings = ReadingSettings(label_items=[items], **reading)
    table, settings = with_item_total(table, settings, "survey.csv", account or Account())
    return pd.to_numeric(table[settings.label_column])


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda points: f"{points + 1}",
        lambda points: f"{points or 5.397605e-79}",
        lambda points: WORDS[points].upper(),
        lambda points: f"{points + 1}. {WORDS[points]}",
        lambda points: f"{points} - {['fine', 'low', 'sad', 'hopeless'][points]}",
    ],
    ids=["numbers", "from 1", "SAS zeros", "texts", "numbered texts", "a lab's own texts"],
)
def test_every_spelling_gives_the_same_sum(spell):
    table = answers(spell=spell).assign(phq9_10="2", phq9_total="0", phq9_complete="2")
    assert summed(table).tolist() == PEOPLE.score.tolist()


def test_a_refusal_leaves_no_score_unless_it_may_be_prorated():
    table = answers()
    table.iloc[:4] = [list("222222227"), list("300000099"), [*"1111", "Refused", *"1112"], [""] * 9]
    assert summed(table).isna().tolist() == [True] * 4 + [False] * 76
    # 16 * 9/8 is 18, and 9 * 9/8 rounds to 10.
    account = Account()
    np.testing.assert_array_equal(summed(table, account=account, prorate=1)[:4], [18, np.nan, 10, np.nan])
    assert [finding.overridden_by for finding in account.findings if finding.overridden_by] == [
        "reading.prorate"
    ]


def test_seven_and_nine_are_answers_on_a_long_scale():
    table = pd.DataFrame({f"mood{n}": (np.arange(44) + n) % 11 for n in (1, 2)})
    assert summed(table.astype("str"), "mood?").tolist() == table.sum(axis=1).tolist()


def test_unnamed_items_from_one_need_their_range():
    table = answers("Q3_", lambda points: f"{points + 1}")
    with pytest.raises(ChoiceNeededError) as error:
        summed(table, "Q3_*")
    assert error.value.suggested == {"score_range": [0, 27]}
    assert summed(table, "Q3_*", score_range=[0, 27]).tolist() == PEOPLE.score.tolist()
    assert summed(table, "Q3_*", score_range=[9, 36]).tolist() == (PEOPLE.score + 9).tolist()


def test_a_reversed_item_stops_until_it_is_listed():
    table, account = answers("q").assign(q4=(3 - PEOPLE.items["Q3_4"]).astype("str")), Account()
    summed(table, "q?", account)
    assert [finding.settings for finding in account.findings if finding.stops] == [{"reversed_items": ["q4"]}]
    assert summed(table, "q?", reversed_items=["q4"]).tolist() == PEOPLE.score.tolist()


@pytest.mark.parametrize(("cell", "fault"), [("5", "score from 0 to 3"), ("Sevral days", "'Sevral days'")])
def test_a_stray_answer_is_named_with_its_place(cell, fault):
    table = answers(spell=str if cell == "5" else WORDS.__getitem__)
    table.loc[7, "phq9_2"] = cell
    with pytest.raises(FairReFuseError, match=f"survey.csv, line 7, column `phq9_2`.*{fault}"):
        summed(table)


def test_the_depression_questionnaire_is_proposed_and_no_other():
    anxiety = answers("Q4_", WORDS.__getitem__).iloc[:, :7]
    assert proposed_items(anxiety) == proposed_items(answers("sleep")) == {}
    assert proposed_items(anxiety.join(answers("Q7_", WORDS.__getitem__))) == {
        "label_items": ["Q7_[1-9]"],
        "cutoff": 10,
    }
    cdc = (
        answers().set_axis([f"DPQ0{number}0" for number in range(1, 10)], axis=1).assign(DPQ100="1", SEQN="1")
    )
    assert proposed_items(cdc)["label_items"] == ["DPQ0[1-9]0"]
    assert label_columns(list(cdc), ReadingSettings(label_items=["DPQ0[1-9]0"])) == list(cdc)[:-1]
