"""Identical recordings under different people's ids."""

from fairrefuse.data.checks.result import Result
from fairrefuse.data.cohort import Finding
from fairrefuse.data.scan import Scan
from fairrefuse.data.wording import count


def find_duplicates(scan: Scan) -> Result:
    findings = []
    for name, stats in scan.stats.items():
        samples = scan.samples[["sample_id", "person_id"]].assign(digest=stats["digest"]).dropna()
        shared = samples[samples.groupby("digest")["person_id"].transform("nunique") > 1]
        placed = scan.splits.merge(shared[["sample_id", "digest"]])
        across = placed["sample_id"][placed.groupby(["fold", "digest"])["split"].transform("nunique") > 1]
        leaking = shared["sample_id"].isin(across)
        for kind, where, rows in (
            ("duplicates_across_splits", "on both sides of a split, which inflates the results", leaking),
            ("duplicates", "under different people's ids", ~leaking),
        ):
            if named := tuple(shared["sample_id"][rows]):
                message = (
                    f"Identical {name} recordings are {where}: {count(len(named), 'sample')}. "
                    "Remove the copies, or give them one `person_id`."
                )
                findings.append(Finding(kind, message, samples=named))
    return Result(findings)
