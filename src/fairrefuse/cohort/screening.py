"""A scan without the leaks that a first pass finds: leaking columns go, and copies become one person."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import matching, name_key
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.checks.duplicates import join_copies
from fairrefuse.cohort.checks.leaks import REASONS, Leak, column_of, find_leaks
from fairrefuse.cohort.choices import require_settled
from fairrefuse.cohort.cohort import Cohort, Readings
from fairrefuse.cohort.finding import ACCOUNT
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.scan import Scan, scan_cohort
from fairrefuse.config import Params

LEAKING_MODALITY = "leaking_modality"


def scan_source(params: Params, cohort: Cohort, listed: pd.DataFrame) -> Scan:
    """The cohort as ingest would store it, with nothing written."""
    return screened_scan(partial(scan_cohort, params=params), cohort, listed, params)


def screened_scan(
    scan_with: Callable[[Cohort, pd.DataFrame], Scan],
    cohort: Cohort,
    listed: pd.DataFrame,
    params: Params,
) -> Scan:
    """`scan_with` reads the cohort. It is called a second time only if there is something to mend."""
    try:
        scan = scan_with(cohort, listed)
    except FairReFuseError:
        require_settled(cohort.findings, params.reading.accept)  # an open stop is the likelier cause
        raise
    account = Account.resumed(cohort.findings, params.data.source)
    dropped = _set_aside(find_leaks(scan), scan, params, account)
    people = join_copies(scan, params.reading.accept, account)
    if (not dropped and people.equals(listed["person_id"])) or any(
        finding.stops and finding.kind not in params.reading.accept for finding in cohort.findings
    ):
        return scan
    counted = list(cohort.findings)
    mended = replace(cohort, read=partial(_without, cohort.read, dropped))
    scan = scan_with(mended, listed.assign(person_id=people))
    cohort.findings[:] = counted  # the second pass has counted the same cells again
    return scan


def _set_aside(leaks: list[Leak], scan: Scan, params: Params, account: Account) -> dict[str, set[str]]:
    """The columns to drop, by modality. A modality cannot be left empty, so that stops the run instead."""
    keep = params.reading.keep
    dropped: dict[str, set[str]] = {}
    own = {name: [leak for leak in leaks if leak.modality == name] for name in scan.pooled}
    emptied = [
        name
        for name, pooled in scan.pooled.items()
        if (columns := {leak.column for leak in own[name]}) >= set(map(column_of, pooled.features))
        and not matching(columns, keep)
    ]
    for name in scan.pooled:
        source = _source_of(name, scan)
        if name in emptied:
            _refuse_modality(own[name], account.of(source), alone=len(emptied) == len(scan.pooled))
            continue
        for kind, reason in REASONS.items():
            found = [leak.column for leak in own[name] if leak.kind == kind]
            if aside := account.of(source).set_aside_unless_kept(kind, found, reason, keep):
                dropped.setdefault(name, set()).update(aside)
        _no_longer_features(dropped.get(name, ()), account.of(source))
    return dropped


def _refuse_modality(leaks: list[Leak], account: Account, *, alone: bool) -> None:
    name, columns = leaks[0].modality, [leak.column for leak in leaks]
    reasons = " or ".join(dict.fromkeys(REASONS[leak.kind] for leak in leaks))
    message = f"Every feature of {name} is {reasons}: {abridge(columns, 12)}."
    if not alone:
        detail = "Take it out of `modalities`, or name its columns in `reading.keep` (--keep)."
        account.stop(LEAKING_MODALITY, message, [name], detail=detail, ignore=[account.source.rstrip("/")])
    elif all(column.isdecimal() for column in columns):
        # A bare array, as scikit-learn's tools pass to try an estimator.
        account.warn("label_copy", f"{message} They are used, as there are no others.")
    else:
        raise FairReFuseError(
            f"{message} Nothing else is left to learn from. Add other features or, to use these all the "
            "same, name them in `reading.keep` (--keep)."
        )


def _source_of(modality: str, scan: Scan) -> str:
    """The file or folder under which the account lists a modality."""
    sources = (line.source for line in scan.cohort.findings if line.kind == ACCOUNT and line.used)
    return next(
        (source for source in sources if name_key(source.split(".")[0]) == name_key(modality)), modality
    )


def _no_longer_features(columns: Collection[str], account: Account) -> None:
    """Take the columns out of the account's lines that call them features."""
    findings = []
    for line in account.findings:
        if line.used and line.unit == "column" and line.source == account.source and line.names:
            if names := tuple(name for name in line.names if name not in columns):
                findings.append(replace(line, names=names, count=len(names)))
        else:
            findings.append(line)
    account.findings[:] = findings


def _without(read: Callable[[str], Readings], dropped: Mapping[str, set[str]], sample_id: str) -> Readings:
    readings = dict(read(sample_id))
    for name, columns in dropped.items():
        if isinstance(recording := readings.get(name), Recording):
            kept = [
                index for index, feature in enumerate(recording.features) if column_of(feature) not in columns
            ]
            features = tuple(recording.features[index] for index in kept)
            readings[name] = replace(
                recording, features=features, values=np.asarray(recording.values)[:, kept]
            )
    return readings
