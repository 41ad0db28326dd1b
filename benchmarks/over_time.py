"""How time and memory grow with a study over time: a year of daily data, and weekly labels.

python benchmarks/over_time.py [--people 50 500]

The simulator's people are saved as a lab would have them, and the study has default settings.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from timed_study import print_stages, time_study

from fairrefuse.config import Params
from fairrefuse.sources import simulated

WEEKS = 52
OPTIONS = ["--label-column", "phq9", "--cutoff", 10, "--label-time", "date", "--window", "14d"]


def write_lab(folder: Path, people: int) -> None:
    params = Params(
        simulated={"people": people, "visits": WEEKS}, modalities=["audio"], reading={"window": "14d"}
    )
    cohort = simulated.open_cohort(params)
    subjects = cohort.subjects.assign(phq9=cohort.severity.scores.to_numpy(int))
    days = []
    for first in subjects.drop_duplicates("person_id").itertuples():
        recording = cohort.read(first.sample_id)["audio"]
        dates = pd.to_datetime(recording.origin + recording.times, unit="s")
        table = pd.DataFrame(recording.values, columns=recording.features).add_prefix("phone_")
        days.append(table.assign(person_id=first.person_id, date=dates).dropna())
    folder.mkdir()
    subjects.drop(columns="label").rename(columns={"label_time": "date"}).to_csv(
        folder / "subjects.csv", index=False
    )
    pd.concat(days).to_csv(folder / "phone.csv", index=False, float_format="%.4f")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[50, 500])
    costs = {}
    for people in parser.parse_args().people:
        with tempfile.TemporaryDirectory() as folder:
            write_lab(lab := Path(folder) / "lab", people)
            costs[f"{people} people"] = time_study(Path(folder) / "study", ["table", lab, *OPTIONS], {})
    print_stages(costs)


if __name__ == "__main__":
    main()
