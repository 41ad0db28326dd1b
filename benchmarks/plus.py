"""Every table of docs/plus.md.

    pip install oxonfair==0.3
    python benchmarks/plus.py [--nhanes-2005 FOLDER] [--only PART ...]

FOLDER is NHANES 2005-2006 in the `table` layout; without it, those tables are left out.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import plus_fresh
from cohorts import TrainedCohort, open_cohort
from plus_folds import ABLATIONS, METHODS, Entry, print_table

PARTS = ("real", "ablation", "simulated", "small", "frozen")
RUNS = {"folds": 5, "seeds": [0, 1, 2]}
NHANES = {"modalities": ["exam", "lifestyle"], **RUNS}
NO_GENDER = {"gender_base_rate": 0, "gender_shift": 0, "gender_signal": 0}
PAPER_AND_OURS = {"fairrefuse": {"method": "fairrefuse"}, "fairrefuse_plus": {}}


def real_cohorts(folder: Path | None) -> dict[str, TrainedCohort]:
    cohorts = {"nhanes": open_cohort("nhanes", data={"source": "nhanes"}, **NHANES)}
    if folder:
        data = {"source": "table", "path": folder.resolve()}
        whole = open_cohort("nhanes-2005", data=data, modalities=["activity", "labs", "sleep"], **RUNS)
        without_sleep = replace(whole, pooled={name: whole.pooled[name] for name in ("activity", "labs")})
        cohorts |= {"NHANES 2005": whole, "NHANES 2005, activity + labs": without_sleep}
    return cohorts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nhanes-2005", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    parts = arguments.only
    if {"real", "ablation"} & set(parts):
        entries = {"fairrefuse": METHODS["fairrefuse"]}
        if "real" in parts:
            entries = {**METHODS, "fairrefuse_plus": Entry(with_rivals=True)}
        for title, cohort in real_cohorts(arguments.nhanes_2005).items():
            print_table(title, cohort, entries | (ABLATIONS if "ablation" in parts else {}))
    if "simulated" in parts:
        print_table(
            "3,000 simulated people", open_cohort("simulated", simulated={"people": 3000}, **RUNS), METHODS
        )
        cohort = open_cohort("simulated-no-gender", simulated=NO_GENDER, **RUNS)
        print_table("961 simulated people, no gender effect", cohort, METHODS)
    if "small" in parts:
        cross_fitted = {"with cross-fitting": {"settings": {"train": {"cross_fit": True}}}}
        plus_fresh.print_table(189, range(1, 21), 99, PAPER_AND_OURS | cross_fitted)
    if "frozen" in parts:
        by_age = open_cohort("nhanes-age", data={"source": "nhanes", "attribute": "age_band"}, **NHANES)
        print_table("nhanes by age_band", by_age, METHODS)
        plus_fresh.print_table(961, range(101, 106), 199, PAPER_AND_OURS)


if __name__ == "__main__":
    main()
