"""One person's visits and copies stay together, and different people stay apart."""

import numpy as np
import pandas as pd
import pytest
from data.noise import People, kinds, scanned

from fairrefuse.cohort.cohort import Cohort
from fairrefuse.config import Params
from fairrefuse.reading.samples import build_samples

PEOPLE = People(60)
PERSON, VISIT = np.divmod(np.arange(180), 3)


def built(table, **reading):
    cohort = Cohort(table.reset_index(drop=True), dict)
    samples = build_samples(cohort, Params.model_validate({"reading": reading}))
    return samples, [finding for finding in cohort.findings if finding.kind != "account"]


def visits(spelling, people=PEOPLE.table):
    ids = [
        spelling.format(p=p + 1, v=v + 1, word=["ANG", "NEU", "SAD"][v])
        for p, v in zip(PERSON, VISIT, strict=True)
    ]
    return people.iloc[PERSON].assign(sample_id=ids, label=np.random.default_rng(0).integers(0, 2, 180))


@pytest.mark.parametrize(
    "spelling",
    [
        *("P{p:03}V{v}", "visit{v}_P{p}", "sub-{p:03}_ses-{v}", "10{p:02}_IEO_{word}", "P{p}_2024-0{v}-1{v}"),
        *("{word}-{p}", "1{p:02}{v}", "{p}.{v}", "north_{p}_{word}.wav", "{v}{p:03}"),
    ],
)
def test_visits_are_joined_under_any_spelling(spelling):
    people = built(visits(spelling))[0]["person_id"]
    assert pd.factorize(people)[0].tolist() == PERSON.tolist()


def test_visits_are_joined_when_people_are_numbered_by_gender_or_only_two_return():
    assert built(visits("s{p}{word}", PEOPLE.table.sort_values("gender")))[0]["person_id"].nunique() == 60
    again = PEOPLE.table[:2].assign(sample_id=["p000_followup", "P1-v2"])
    assert built(pd.concat([PEOPLE.table, again]))[0]["person_id"].nunique() == 60


N = np.arange(240)
ORDINARY = {
    "numbered": [f"p{n:03}" for n in N],
    "numbers": [str(1001 + n) for n in N],
    "by site": [f"{'ABCD'[n // 60]}-{n % 60:03}" for n in N],
    "many sites": [f"site{n // 12:02}_{n % 12}" for n in N],
    "villages": [f"V{n // 40}_{n % 40}" for n in N],
    "site as a digit": [str(1000 * (1 + n // 60) + n % 60) for n in N],
    "enrolled on": [f"{n}_2024-03-{1 + n % 28:02}" for n in N],
}


@pytest.mark.parametrize("ids", ORDINARY)
def test_ordinary_ids_are_different_people(ids):
    samples, findings = built(People(240).table.assign(sample_id=ORDINARY[ids]))
    assert (samples["person_id"].is_unique, findings) == (True, [])


@pytest.mark.parametrize("ids", ["numbered", "numbers", "by site", "site as a digit"])
@pytest.mark.parametrize(
    "women", [N < 100, N % 4 < 2, N % 60 < 30], ids=["first", "in turn", "first in a site"]
)
def test_ids_that_were_given_out_by_gender_are_different_people(ids, women):
    table = pd.DataFrame({"sample_id": ORDINARY[ids], "label": N % 2, "gender": np.where(women, "f", "m")})
    assert built(table)[0]["person_id"].is_unique


def test_matched_controls_are_different_people():
    ids = [f"{arm}_{n}" for arm in ("case", "control") for n in range(60)]
    table = pd.concat([PEOPLE.table.assign(label=label) for label in (1, 0)]).assign(sample_id=ids)
    assert built(table)[0]["person_id"].is_unique


def test_the_user_can_overrule_the_join():
    samples, (finding,) = built(visits("P{p}V{v}"), accept=["repeated_people"])
    assert (samples["person_id"].is_unique, finding.overridden_by) == (True, "reading.accept")


def test_a_column_that_repeats_like_a_person_stops_and_others_do_not():
    table = visits("{p}_{v}").assign(sample_id=[f"r{n}" for n in range(180)])
    (stop,) = built(table.assign(talker=(PERSON + 100).astype(str)))[1]
    assert (stop.stops, stop.settings) == (True, {"person_column": "talker"})
    random = np.random.default_rng(0)
    others = {"zip_code": random.integers(0, 40, 180).astype(str), "task": VISIT.astype(str)}
    assert built(table.assign(**others))[1] == []


@pytest.mark.parametrize(
    ("features", "change"),
    [(30, np.copy), (8, lambda rows: rows.round(2)), (200, lambda rows: rows + np.sin(1000 * rows) / 3)],
    ids=["exact", "rounded", "another visit"],
)
def test_copies_count_as_one_person(features, change):
    people = People(150)
    table = pd.concat(
        [people.table, people.table[:40].assign(sample_id=[f"r{n * 7919 % 1000}x" for n in range(40)])]
    )
    values = people.noise(features).to_numpy()
    voice = pd.DataFrame(np.vstack([values, change(values[:40])])).add_prefix("f")
    scan = scanned(table.reset_index(drop=True), voice=voice)
    assert pd.factorize(scan.samples["person_id"])[0].tolist() == [*range(150), *range(40)]
    sides = scan.splits.query("fold == 0")["split"].to_numpy()
    assert (sides[:40] == sides[150:]).all()


def test_no_activity_equal_answers_and_few_features_are_not_copies():
    people = People(300)
    calls = people.noise(30)
    calls[:15] = np.linspace(0, 1, 30)
    counts = pd.DataFrame(people.random.poisson(0.3, (300, 12))).add_prefix("n")
    answers, sleep = people.answers(6, "a", loading=0), people.noise(2).round(1)
    scan = scanned(people.table, calls=calls, counts=counts, answers=answers, sleep=sleep)
    assert scan.samples["person_id"].is_unique
    assert kinds(scan) == {"shared_values"}
