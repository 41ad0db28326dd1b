"""What `dvc repro` runs again, in a real repository. Each test leaves it up to date for the next."""

import pandas as pd
import pytest
from studies import Study, write_cohort

pytestmark = pytest.mark.slow
ENCODER_STAGES = ("train@voice-cid", "train@survey-cid", "embed@voice", "embed@survey")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("caching")
    study = Study.create(folder / "study").use_table(write_cohort(folder / "cohort"))
    # The encoders must learn enough to disagree, or no k would change anyone's consistency.
    study.set({"methods": {"cid": ["refnet"]}, "lr": 0.05, "baselines": []})
    study.set({"cohorts": {"clinic": str(write_cohort(folder / "clinic", seed=1))}}).commit()
    assert trained(study.repro()) == {"voice-cid", "survey-cid"}
    return study


def trained(stages):
    return {stage.removeprefix("train@") for stage in stages if stage.startswith("train@")}


def test_a_second_repro_runs_nothing(study):
    assert study.repro() == set()


def test_k_trains_no_encoder(study):
    ran = study.set({"consistency.k": 3}).repro()
    assert {"consistency@voice", "consistency@survey", "refnet", "report"} <= ran
    assert not any(stage.startswith(("ingest", "train", "embed")) for stage in ran)


def test_a_report_template_reruns_only_the_reports(study):
    study.append("src/fairrefuse/report/templates/page.html", "{# edited #}\n")
    assert study.repro() == {"report", "evaluate@clinic"}


def test_a_fusion_rule_retrains_no_encoder_and_reruns_evaluate(study):
    study.append("src/fairrefuse/fusion/rules/refnet.py", "# edited\n")
    assert study.repro() & {"refnet", "evaluate@clinic", "ingest", *ENCODER_STAGES} == {
        "refnet",
        "evaluate@clinic",
    }


def test_one_modalitys_data_retrains_only_its_models(study):
    file = study.root.parent / "cohort/survey.csv"
    pd.read_csv(file).iloc[:-5].assign(a=lambda table: table.a**2).to_csv(file, index=False)
    ran = study.repro()
    assert trained(ran) == {"survey-cid"}
    assert not any("voice" in stage for stage in ran)


def test_an_earlier_lr_comes_back_from_the_cache(study):
    lr, before = study.params["lr"], study.metrics()
    assert trained(study.set({"lr": 0.02}).repro()) == {"voice-cid", "survey-cid"}
    assert study.metrics() != before
    assert study.set({"lr": lr}).repro() <= {"validate", "report", "evaluate@clinic"}
    assert study.metrics() == before


def test_a_new_variant_retrains_no_other(study):
    assert trained(study.set({"methods.plain": ["stacking"]}).repro("train")) == {
        "voice-plain",
        "survey-plain",
    }
    study.set({"methods": {"cid": ["refnet"]}})


def test_learning_curves_are_in_dvc_plots(study):
    shown = study.dvc("plots", "show", "--json")
    assert "data/curves/voice-cid.csv" in shown
    assert '"series": "validation"' in shown
