"""`fairrefuse verify`."""

from pathlib import Path
from typing import Annotated

import typer


def verify(
    lock_only: Annotated[bool, typer.Option("--lock-only", help="Only check dvc.lock; run nothing.")] = False,
) -> None:
    """Check that this study reproduces. Exits 1 if it does not."""
    from fairrefuse.study.verify import verify_study

    failed = False
    for claim, faults in verify_study(Path.cwd(), lock_only=lock_only):
        print(f"{'FAILED' if faults else 'ok'}: {claim}", *faults, sep="\n  ", flush=True)
        failed = failed or bool(faults)
    if failed:
        print("Run `dvc repro`, then commit dvc.lock and metrics/.")
        print("For metrics that other CPUs reproduce, run `FAIRREFUSE_PORTABLE=1 dvc repro --force`.")
        raise typer.Exit(1)
