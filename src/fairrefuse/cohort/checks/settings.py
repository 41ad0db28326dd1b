"""Settings that name something which the data does not have."""

import re
from difflib import get_close_matches

from fairrefuse.base.names import named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.checks import Observations
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.scan import Scan


def find_unused_settings(scan: Scan) -> Observations:
    """A mistyped name would otherwise leave a column in use, or a code unread, without a word."""
    if not scan.training:
        return
    settings = scan.params.reading
    seen = {name.rstrip("/") for line in scan.cohort.findings for name in (line.source, *line.names)}
    features = {name for pooled in scan.pooled.values() for name in pooled.features}
    seen |= features
    wanted = {
        "ignore": [name.rstrip("/") for name in settings.ignore if "*" not in name],
        "categories": settings.categories,
        "missing": [entry.rpartition("=")[0] for entry in settings.missing],
        "time_column": [settings.time_column or ""],
    }
    for key, names in wanted.items():
        if not (absent := [name for name in names if name and not named(seen, [name])]):
            continue
        message = f"`reading.{key}` names {abridge(absent)}, which is not in the data."
        if key != "ignore":
            yield Finding("unused_setting", message)
            continue
        # The name may be that of a person's file, so it is for the terminal alone.
        message = "`reading.ignore` names something that is not in the data."
        if meant := _meant(absent, features):
            message += f" A feature with nearly that name is in use: {abridge(meant)}."
            yield Finding("mistyped_setting", message, True, tuple(absent), "stops", {key: meant})
        else:
            yield Finding("unused_setting", message, samples=tuple(absent))


def _meant(absent: list[str], features: set[str]) -> list[str]:
    """The features that the names misspell. One that differs only in a number is another column."""
    return [
        feature
        for name in absent
        for feature in get_close_matches(name, sorted(features), 1, 0.8)
        if re.sub(r"\d", "", name) != re.sub(r"\d", "", feature)
    ]
