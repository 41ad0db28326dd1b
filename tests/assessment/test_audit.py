import io
import json

import pandas as pd
import pytest
import typer
from assessment.tables import drawn, from_counts
from report.artifacts import cohort, results, write_study
from typer.testing import CliRunner

from fairrefuse.assessment.assess import assess
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cli.audit import audit as command
from fairrefuse.report.terminal import print_audit
from fairrefuse.steps.audit import audit

PLAIN = ["label", "prediction", "group"]
WITHIN, UNDECIDED = (900, 100, 500, 500), (9, 1, 5, 5)


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(command)

    def run(table, *options):
        table.to_csv(tmp_path / "model.csv", index=False)
        return CliRunner().invoke(app, [str(tmp_path / "model.csv"), *options], catch_exceptions=False)

    return run


def figures(found):
    return {key: found[key] for key in (*RATIOS, "performance", "people")}


def test_json_has_the_ratios_under_the_users_names_and_reference(run):
    table = from_counts(F=(34, 7, 5, 5), M=(67, 15, 5, 5))[PLAIN].set_axis(["PHQ", "Said", "Sex"], axis=1)
    options = ["--label", "PHQ", "--prediction", "Said", "--group", "Sex", "--json"]
    ratio = json.loads(run(table, *options).stdout)["equal_opportunity"]
    assert (ratio["low"], ratio["high"]) == pytest.approx((0.8257, 1.1966), abs=1e-4)
    assert (ratio["group"], ratio["reference"], ratio["verdict"]) == ("female", "male", "within")
    swapped = json.loads(run(table, *options, "--reference", "F").stdout)["equal_opportunity"]
    assert swapped["value"] == pytest.approx(1 / ratio["value"], abs=1e-5)


def test_it_gives_the_reports_figures_from_the_studys_own_table(tmp_path):
    root = write_study(tmp_path, cohort(), folds=5, seeds=(0, 1))
    reported = results(root, report={"tracked": ["stacking"]})["methods"]["stacking"]
    audited = audit(root / paths.PREDICTIONS, where={"method": "stacking", "split": "test"})
    assert figures(audited) == figures(reported)
    with pytest.raises(FairReFuseError, match=r"several methods.*--where method=fairrefuse"):
        audit(root / paths.PREDICTIONS)


@pytest.mark.parametrize(
    ("other", "options", "status"),
    [
        ((300, 700, 500, 500), [], 0),
        ((300, 700, 500, 500), ["--gate"], 1),
        ((300, 700, 500, 500), ["--gate-on", "false_positive_parity"], 0),
        ((300, 700, 500, 500), ["--gate-on", "false_positive_parity", "--gate-on", "equal_opportunity"], 1),
        (UNDECIDED, ["--gate"], 0),
        (UNDECIDED, ["--strict"], 1),
        ((0, 0, 500, 500), ["--gate"], 0),
        ((0, 0, 500, 500), ["--strict"], 1),
        (WITHIN, ["--strict"], 0),
    ],
)
def test_the_gate_sets_the_exit_code_and_leaves_the_json_whole(run, other, options, status):
    done = run(from_counts(a=WITHIN, b=other)[PLAIN], "--json", *options)
    assert (done.exit_code, "gate failed" in done.stderr) == (status, bool(status))
    assert set(RATIOS) < set(json.loads(done.stdout))


def test_the_gate_covers_every_named_attribute_and_refuses_an_unknown_ratio(run):
    table = from_counts(a=WITHIN, b=(300, 700, 500, 500))
    table["site"] = table.index % 2
    assert run(table, "--group", "site", "--gate").exit_code == 0
    assert "by group is outside" in run(table, "--group", "site", "--group", "group", "--gate").stderr
    with pytest.raises(FairReFuseError, match="the ratios are statistical_parity"):
        run(table, "--gate-on", "odds")


def test_the_terminal_and_the_page_show_names_as_text_and_reasons(run, tmp_path):
    table = from_counts(**{"<script>": (5, 2, 0, 9), "[b]\x1b[2J": (5, 2, 3, 4)})
    shown = run(table, "--html", str(tmp_path / "page.html")).stdout
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "the false-positive rate of <script> is zero ([b]\\x1b[2J: 3/7, <script>: 0/9)" in shown
    assert "the false-positive rate of &lt;script&gt; is zero" in page
    assert "<script" not in page
    assert "\x1b" not in page + shown


def test_a_terminal_that_lacks_a_character_gets_its_code(monkeypatch):
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    table = drawn(groups=("M\u0101ori", "other"))
    print_audit(assess(table, table))
    assert rb"M\u0101ori" in terminal.buffer.getvalue()


def test_other_spellings_give_the_same_figures(tmp_path):
    table = drawn()
    expected = figures(audit(table))
    words = {0: "mild", 1: "severe"}
    respelled = [
        (table.astype({"label": bool, "prediction": float}), {}),
        (table.replace({"label": words, "prediction": words}), {"positive_label": "severe"}),
        (table.assign(label=1 - table["label"], prediction=1 - table["prediction"]), {"positive_label": 0}),
        (table.assign(label=table["label"] * 3 + 7), {"cutoff": 10}),
        (table.drop(columns="prediction"), {"prediction": "score", "threshold": 0.5}),
        (table.set_index("group"), {}),
    ]
    for frame, options in respelled:
        assert figures(audit(frame, **options)) == expected
    table.to_csv(tmp_path / "excel.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    assert figures(audit(tmp_path / "excel.csv")) == expected


def test_a_persons_rows_count_once_and_seeds_need_no_ids():
    table = drawn()[["person_id", *PLAIN]].rename(columns={"person_id": "who"})
    expected = figures(audit(table))
    assert figures(audit(pd.concat([table] * 3), person="who")) == expected
    assert audit(pd.concat([table] * 3), person="none")["people"] == 900
    seeded = audit(pd.concat(table[PLAIN].assign(run=run) for run in "xy"), seed="run")
    assert (seeded["seeds"], seeded["equalised_odds"]["low"]) == (2, expected["equalised_odds"]["low"])


def test_a_missing_label_is_left_out_and_a_missing_group_is_kept():
    table = from_counts(a=(4, 4, 4, 4), b=(4, 4, 4, 4)).astype({"label": float})
    table.loc[0, "label"], table.loc[1, "group"] = None, None
    found = audit(table)
    assert (found["people"], found["groups"]["a"]["recall"]["value"]) == (31, pytest.approx(2 / 6, abs=1e-6))
    assert [note[-3:] for note in found["notes"][-2:]] == [" 1.", " 1."]


def test_a_questionnaires_score_is_not_taken_for_the_models():
    table = drawn()
    found = audit(table.assign(score=table["label"] * 12))
    assert found["performance"]["auc"]["value"] is None
    assert "name it with --score" in found["notes"][1]


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda table: table[:0], {}, "has no rows"),
        (lambda table: table, {"group": "sex"}, "no column `sex`, only .*--group"),
        (lambda table: table, {"group": "sample_id"}, "300 different values"),
        (lambda table: table, {"reference": "c"}, "--reference is 'c', which names no group"),
        (lambda table: table, {"where": {"fold": 3}}, "no row whose `fold` is 3, only 0"),
        (lambda table: table, {"prediction": "score"}, "give a --threshold"),
        (lambda table: table, {"positive_label": "yes!"}, "^the positive label is 'yes!'"),
        (lambda table: table.assign(label=table["label"] + 1), {}, "'2' is not a label.*--positive-label"),
        (lambda table: table.assign(group=""), {}, "no known group"),
        (lambda table: table.assign(label=None), {}, "has no label"),
        (lambda table: table.assign(prediction=table["prediction"][1:]), {}, "line 1, .* is a missing value"),
        (lambda table: table.assign(score=float("inf")), {"score": "score"}, "not a finite number"),
        (lambda table: pd.concat([table, table[1:].assign(seed=1)]), {}, "`seed` hold different samples"),
        (lambda table: pd.concat([table, table.assign(seed=1, label=1)]), {}, "differs from this sample's"),
    ],
)
def test_bad_input_is_refused_with_its_cause(spoil, options, message):
    with pytest.raises(FairReFuseError, match=message):
        audit(spoil(drawn()), **options)


def test_a_broken_file_or_a_page_over_the_input_is_refused(tmp_path):
    (tmp_path / "cut.parquet").write_bytes(b"PAR1")
    with pytest.raises(FairReFuseError, match="not a whole Parquet file"):
        audit(tmp_path / "cut.parquet")
    drawn().to_csv(tmp_path / "model.csv")
    with pytest.raises(FairReFuseError, match="would overwrite"):
        audit(tmp_path / "model.csv", html=tmp_path / "model.csv")


def test_people_are_found_by_any_usual_name_and_in_any_case():
    table = drawn()[["person_id", *PLAIN]].astype({"person_id": "str"})
    table["person_id"] = "s" + table["person_id"]
    twice = pd.concat([table, table.assign(person_id=table["person_id"].str.upper())])
    assert figures(audit(twice.rename(columns={"person_id": "Speaker"}))) == figures(audit(table))
    talkers = pd.concat([table] * 2).rename(columns={"person_id": "talker"})
    with pytest.raises(FairReFuseError, match="--person talker"):
        audit(talkers)
    assert [audit(talkers, person=name)["people"] for name in ("talker", "none")] == [300, 600]


def test_training_rows_are_not_audited_with_held_out_ones():
    table = drawn().assign(split=["Train", "dev", "Test"] * 100)
    with pytest.raises(FairReFuseError, match="--where split=Test"):
        audit(table)
    assert audit(table, where={"split": "test"})["people"] == 100


def test_depressed_is_the_positive_word():
    table = drawn()
    words = {0: "healthy", 1: "depressed"}
    assert figures(audit(table.replace({"label": words, "prediction": words}))) == figures(audit(table))
    assert figures(audit(table.assign(score=1 - table["score"]))) == figures(audit(table))


def test_a_score_of_the_other_class_is_reversed_with_the_positive_label():
    table = drawn()
    flipped = table.assign(**{name: 1 - table[name] for name in ("label", "prediction", "score")})
    auc = [
        audit(*it[:1], **it[1])["performance"]["auc"]["value"]
        for it in ((table, {}), (flipped, {"positive_label": 0}))
    ]
    assert auc[0] == auc[1] > 0.5


def test_two_models_under_any_column_are_refused():
    table = drawn().drop(columns="method", errors="ignore")
    with pytest.raises(FairReFuseError, match="--where Model=a"):
        audit(pd.concat([table.assign(Model=name) for name in "ab"])[[*PLAIN, "Model"]])
    with pytest.raises(FairReFuseError, match="--where arch=VALUE"):
        audit(pd.concat([table.assign(arch=name) for name in "ab"]))


def test_a_cutoff_needs_scores_and_a_code_is_not_one():
    table = drawn()
    with pytest.raises(FairReFuseError, match="leave --cutoff out"):
        audit(table, cutoff=10)
    coded = table.assign(label=(table["label"] * 10 + table.index % 9).mask(table.index < 2, 99))
    with pytest.raises(FairReFuseError, match="'99' is not a score"):
        audit(coded, cutoff=10)
    assert figures(audit(coded, cutoff=10, missing=[99])) == figures(audit(table[2:]))
