"""Today's default study against an earlier commit's, taking turns on the same cores.

    python benchmarks/against_release.py nhanes
    python benchmarks/against_release.py table FOLDER --label-column sad
    python benchmarks/against_release.py install

The arguments are those of `init`. The release gets five folds, so that both test everyone.
`install` compares the bytes that `make repro` leaves in .venv instead.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from timed_study import ROOT, Cost, check_out, print_stages, time_study


def installed_megabytes(project: Path) -> float:
    subprocess.run(["make", "repro"], cwd=project, check=True, capture_output=True)
    files = (file for file in (project / ".venv").rglob("*") if not file.is_symlink())
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--release", default="68d1bbf")
    parser.add_argument("--turns", type=int, default=2, help="the quickest of each side's runs is shown")
    options, source = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        release = check_out(options.release, folder / "release")
        if source == ["install"]:
            before, now = map(installed_megabytes, [release, check_out("HEAD", folder / "head")])
            print(f"{options.release}: {before:,.0f} MB. HEAD: {now:,.0f} MB. Ratio: {now / before:.2f}.")
            return
        sides = {options.release: (release, {"folds": 5}), "Today": (ROOT, {})}
        costs: dict[str, list[Cost]] = {side: [] for side in sides}
        for turn in range(options.turns):
            for side, (project, settings) in sides.items():
                costs[side].append(
                    time_study(folder / f"{side}-{turn}", source, settings, project, memory=False)
                )
    print_stages({side: min(own, key=lambda cost: cost.seconds.total()) for side, own in costs.items()})


if __name__ == "__main__":
    main()
