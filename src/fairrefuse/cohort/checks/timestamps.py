"""Dates and times that were saved as numbers, and so look like measurements."""

import re

import numpy as np

# The years from 1995 to 2050 in forms that no measurement shares: seconds to nanoseconds since 1970,
# YYYYMMDD with and without the time, SPSS's seconds, and .NET's ticks.
_UNMISTAKABLE = (
    *((7.9e8 * scale, 2.53e9 * scale) for scale in (1, 1e3, 1e6, 1e9)),
    *((1995.01 * scale, 2050.13 * scale) for scale in (1e4, 1e8, 1e10)),
    (1.3e10, 1.48e10),
    (6.29e17, 6.47e17),
)
# With a name too: days since 1970 or 1960, a spreadsheet's, MATLAB's, YYYYMM, and seconds since 2001.
_WITH_A_NAME = ((9131, 33000), (34700, 54800), (728_660, 748_750), (199_501, 205_012), (2e8, 1.6e9))
_DATE_NAME = re.compile(
    r"(?<![a-z])(date|datum|dt|dob|timestamp|datetime|ts|enrol[a-z]*|created|modified|updated|submitted)(?![a-z])"
    r"|(?<!up|li|di)date$|_(at|on)$"
)
_YEAR_NAME = re.compile(r"(?<![a-z])(year|yr)(?![a-z])")
_LEAST_SHARE = 0.9  # the rest may be zeros for a moment that never came


def is_timestamp(name: str, values: np.ndarray) -> bool:
    """Whether a feature is a date, from its name and each sample's mean."""
    known = values[np.isfinite(values) & (values != 0)]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold()
    spans = [*_UNMISTAKABLE, *(_WITH_A_NAME if _DATE_NAME.search(words) else ())]
    if _YEAR_NAME.search(words) and not re.search("birth|born", words):  # that one is an age
        spans.append((1995, 2050))
    if not len(known):
        return False
    middle = np.median(known)
    return any(
        ((known >= low) & (known <= high)).mean() >= _LEAST_SHARE
        for low, high in spans
        if low <= middle <= high
    )
