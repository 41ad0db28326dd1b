import os

# Before NumPy loads. Tests run in several processes, so threads would only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings
from studies import Study, write_cohort

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def study(tmp_path):
    """A fresh study of a small simulated cohort, with a tiny encoder."""
    return Study.create(tmp_path / "study")


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory):
    """The default methods, run to the report on `write_cohort` in `../cohort`. Change only a `copy_to`."""
    folder = tmp_path_factory.mktemp("finished")
    return Study.create(folder / "study").use_table(write_cohort(folder / "cohort")).run_stages()


@pytest.fixture
def cohort(tmp_path):
    return write_cohort(tmp_path / "cohort")
