"""A scan without the leaks that a first pass finds: leaking columns go, and copies become one person."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import matching, name_key
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.checks.duplicates import join_copies
from fairrefuse.cohort.checks.leaks import REASONS, Leak, column_of, find_leaks
from fairrefuse.cohort.choices import require_settled
from fairrefuse.cohort.cohort import Cohort, Readings
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.scan import Scan, scan_cohort
from fairrefuse.config import Params

LEAKING_MODALITY = "leaking_modality"
_QUICK_BYTES, _QUICK_FILES = 50_000_000, 5000


def is_quick_to_read(params: Params) -> bool:
    """Whether a source is files that take seconds to read whole, so that it can be read more than once."""
    place = params.data.path
    if params.extract or place == paths.NO_PATH or not place.exists():
        return False
    files = list(islice(place.rglob("*"), _QUICK_FILES + 1)) if place.is_dir() else [place]
    return (
        len(files) <= _QUICK_FILES
        and sum(file.stat().st_size for file in files if file.is_file()) <= _QUICK_BYTES
    )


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
    source = cohort.account[0].source if cohort.account else params.data.source
    account = Account(source, cohort.account, cohort.findings)
    dropped = _set_aside(find_leaks(scan), scan, params, account)
    people = join_copies(scan, params.reading.accept, account)
    if (not dropped and people.equals(listed["person_id"])) or any(
        finding.stops and finding.kind not in params.reading.accept for finding in cohort.findings
    ):
        return scan
    counted = list(cohort.account)
    mended = replace(cohort, read=partial(_without, cohort.read, dropped))
    scan = scan_with(mended, listed.assign(person_id=people))
    cohort.account[:] = counted  # the second pass has counted the same cells again
    return scan


def _set_aside(leaks: list[Leak], scan: Scan, params: Params, account: Account) -> dict[str, set[str]]:
    """The columns to drop, by modality. A modality cannot be left empty, so that stops the run instead."""
    keep, dropped = params.reading.keep, {}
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
            columns = {leak.column: None for leak in own[name] if leak.kind == kind}
            if aside := account.of(source).set_aside_unless_kept(kind, columns, reason, keep):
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
        # A bare array of separable classes is how scikit-learn's tools try an estimator.
        account.warn("label_copy", f"{message} They are used, as there are no others.")
    else:
        raise FairReFuseError(
            f"{message} Nothing else is left to learn from. Add other features or, to use these all the "
            "same, name them in `reading.keep` (--keep)."
        )


def _source_of(modality: str, scan: Scan) -> str:
    """The file or folder under which the account lists a modality."""
    sources = (use.source for use in scan.cohort.account if use.used)
    return next(
        (source for source in sources if name_key(source.split(".")[0]) == name_key(modality)), modality
    )


def _no_longer_features(columns: Collection[str], account: Account) -> None:
    uses = []
    for use in account.uses:
        if use.used and use.unit == "column" and use.source == account.source and use.names:
            names = tuple(name for name in use.names if name not in columns)
            uses += [replace(use, names=names, count=len(names))] if names else []
        else:
            uses.append(use)
    account.uses[:] = uses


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
