"""dvc.yaml lists what each stage really loads and reads. The stages are run, and watched."""

import importlib
import json
import multiprocessing
import sys

import pytest
import yaml
from media_files import write_voices
from studies import ROOT, Study

from fairrefuse.config import Params
from fairrefuse.study.params_file import leaves

STAGES = {
    name: stage.get("do", stage)
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items()
}
CALLS = [
    ("validate",),
    ("extract", "voice"),
    ("ingest",),
    *[("train", modality, variant) for modality in ("voice", "survey") for variant in ("plain", "cid")],
    *[(stage, modality) for stage in ("embed", "consistency") for modality in ("voice", "survey")],
    ("cross_attention", "plain"),
    ("refnet",),
    ("own_predictions", "mine"),
    ("probe",),
    ("export",),
    ("report",),
    ("evaluate", "other"),
]

pytestmark = [
    pytest.mark.xdist_group("wiring"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def dotted(settings, above=()):
    return {".".join((*above, *key)) for key, _ in leaves(settings)} | {
        ".".join((*above, name)) for name, value in settings.items() if value == {}
    }


def record_reading(read):
    """Make `load_params` give parameters that add each key that is read from them to `read`."""
    config = importlib.import_module("fairrefuse.config")
    settings, load = config.types.Settings, config.load_params
    get, copy, dump = settings.__getattribute__, settings.model_copy, settings.model_dump
    places = {}  # each watched block, by its id, with its key

    def watch(block, place=()):
        places[id(block)] = block, place
        for name, value in vars(block).items():
            if isinstance(value, settings):
                watch(value, (*place, name))
        return block

    def getting(block, name):
        value = get(block, name)
        if id(block) in places and name in type(block).model_fields and not isinstance(value, settings):
            read.add(".".join((*places[id(block)][1], name)))
        return value

    def copying(block, **options):
        made = copy(block, **options)
        if id(block) in places:
            places[id(made)] = made, places[id(block)][1]
        return made

    def dumping(block, **options):
        dumped = dump(block, **options)
        if id(block) in places:
            read.update(dotted(dumped, places[id(block)][1]))
        return dumped

    settings.__getattribute__, settings.model_copy, settings.model_dump = getting, copying, dumping
    config.load_params = lambda *path: watch(load(*path))


def run_watched(study, call, answer):
    """In a fork, which keeps the libraries and forgets our own modules."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "fairrefuse"]:
        del sys.modules[name]
    read = set()
    record_reading(read)
    study.figures = call[0] not in ("report", "evaluate")  # leaving them blank loads the report
    study.stage(*call)
    packages = {name.split(".")[1] for name in sys.modules if name.startswith("fairrefuse.")}
    answer.write_text(json.dumps({"packages": sorted(packages - {"pipeline"}), "keys": sorted(read)}))


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """By stage, the packages and keys that it used in a study with every kind of stage."""
    folder = tmp_path_factory.mktemp("wiring")
    for name in ("lab", "other"):
        write_voices(folder / name, people=40)
        people = (folder / name / "subjects.csv").read_text().splitlines()[1:]
        rows = [
            f"{line.split(',')[0]},{(number * 7.3 + len(name)) % 11}" for number, line in enumerate(people)
        ]
        (folder / name / "survey.csv").write_text("\n".join(["sample_id,sleep", *rows]))
    study = Study.create(folder / "study").use_table(folder / "lab")
    study.set(
        {"extract": {"voice": {"extractor": "voice"}}, "cross_attention": ["plain"], "folds": 2, "epochs": 1}
    )
    study.set(
        {"own_predictions": {"mine": str(folder / "mine.csv")}, "cohorts": {"other": str(folder / "other")}}
    )
    study.set({"reading.accept": ["overlap", "shared_ids"]})
    (folder / "mine.csv").touch()
    found = {stage: {"packages": set(), "keys": set()} for stage in STAGES}
    for call in CALLS:
        if call[0] == "own_predictions":
            study.table("data/predictions.parquet").query("method == 'stacking'").to_csv(
                folder / "mine.csv", index=False
            )
        process = multiprocessing.get_context("fork").Process(
            target=run_watched, args=(study, call, folder / "seen.json")
        )
        process.start()
        process.join()
        assert process.exitcode == 0, call
        for kind, names in json.loads((folder / "seen.json").read_text()).items():
            found[call[0]][kind].update(names)
    return found


def tracks(stage, key):
    return any(f"{key}.".startswith(f"{listed}.") for listed in STAGES[stage].get("params", []))


def test_each_stage_depends_on_the_packages_that_it_loads(seen):
    listed = {
        name: {dep.removeprefix("${code}/") for dep in stage["deps"] if dep.startswith("${code}/")}
        for name, stage in STAGES.items()
    }
    # validate also hashes the entries of registries, without loading them.
    assert seen["validate"]["packages"] <= listed.pop("validate")
    listed["extract"].remove("sources")  # loaded only for a corpus with its own layout of recordings
    assert listed == {stage: seen[stage]["packages"] for stage in listed}


def test_each_stage_tracks_the_keys_that_it_reads(seen):
    assert {"lr", "encoder.width"} <= seen["train"]["keys"]
    untracked = {
        (stage, key)
        for stage in STAGES.keys() - {"validate"}
        for key in seen[stage]["keys"]
        if not tracks(stage, key)
    }
    assert untracked == set()


@pytest.mark.parametrize("stage", ["train", "embed", "cross_attention", "consistency", "refnet"])
def test_a_slow_stage_tracks_no_key_that_it_does_not_read(seen, stage):
    read = {f"{key}." for key in seen[stage]["keys"]}
    assert [
        listed for listed in STAGES[stage]["params"] if not any(key.startswith(f"{listed}.") for key in read)
    ] == []


def test_no_key_is_left_to_validate_alone():
    """`dvc exp run -S` on such a key would change nothing, and say nothing."""
    working = STAGES.keys() - {"validate"}
    assert {
        key for key in dotted(Params().model_dump()) if not any(tracks(stage, key) for stage in working)
    } == {"format"}


def test_resumable_state_is_tied_to_all_that_training_depends_on(seen):
    from fairrefuse.networks.training.resume import TRAINING_CODE, TRAINING_KEYS

    assert seen["train"]["packages"] == set(TRAINING_CODE)
    assert {key.partition(".")[0] for key in seen["train"]["keys"]} == set(TRAINING_KEYS)
