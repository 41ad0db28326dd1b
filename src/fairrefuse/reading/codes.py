"""Telling a code for a missing value, such as -99 or 999, from a measurement."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.reading.missing import MissingCodes

# Surveys' codes, then the ends of the integers in which devices store their readings.
_USUAL_CODE = re.compile(
    r"-[1-9]|-?(9+|7+|8+|9+[678]|6{3,}|5{3,})|-9+\.9+|9{2,}\.9+|-100+|-3276[78]|32767|65535"
)
_MOST_CODES_AT_AN_END = 5
# Codes that are also sought among the measurements, as 999 is among daily steps.
_NINES = (-9999.0, -999.0, -99.0, 99.0, 999.0, 9999.0)
_LEAST_SPIKE = 10


class Verdict(IntEnum):
    MEASUREMENT = 0
    UNCLEAR = 1
    CODE = 2


class _Distribution(NamedTuple):
    values: np.ndarray  # distinct and increasing
    counts: np.ndarray

    def part(self, which: slice | np.ndarray) -> "_Distribution":
        return _Distribution(self.values[which], self.counts[which])

    def mirrored(self) -> "_Distribution":
        return _Distribution(-self.values[::-1], self.counts[::-1])


def is_usual_code(value: float) -> bool:
    return bool(_USUAL_CODE.fullmatch(f"{value:.7g}"))


def decide_codes(
    column: str, values: np.ndarray, measurements: Sequence[str], account: Account, *, strict: bool = False
) -> list[float]:
    """The values of a column that are clearly codes. The account names them, and unclear ones stop the run.

    `measurements` is `reading.not_missing`. `strict` is as in `judge_values`.
    """
    return record_verdicts(column, judge_values(values, strict=strict), measurements, account)


def record_verdicts(
    column: str, verdicts: dict[float, Verdict], measurements: Sequence[str], account: Account
) -> list[float]:
    """As `decide_codes`, for values that have been judged."""
    overruled = [code for code in verdicts if MissingCodes(measurements, account).lists(column, code)]
    clear, unclear = (
        sorted(code for code, found in verdicts.items() if found == verdict and code not in overruled)
        for verdict in (Verdict.CODE, Verdict.UNCLEAR)
    )
    if overruled:
        message = f"`{column}` keeps {_listed(overruled)} as a value, though it looks like a missing code."
        account.overridden("missing_code", message, "reading.not_missing")
    if clear:
        account.use("column", [column], f"{_listed(clear)} taken as missing", "reading.not_missing")
    if unclear:
        account.stop(
            "missing_code",
            f"`{column}` holds {_listed(unclear)}, apart from its other values, which may mean missing.",
            detail="List it in `reading.missing` (--missing) or in `reading.not_missing` (--not-missing).",
            missing=[f"{column}={code:.7g}" for code in unclear],
        )
    return clear


def _listed(codes: Sequence[float]) -> str:
    return abridge([f"{code:.7g}" for code in codes])


def judge_values(values: np.ndarray, *, strict: bool = False) -> dict[float, Verdict]:
    """The values of one column that are codes, or may be.

    With `strict`, for a questionnaire's total, one value of 77 or more after a gap is enough for doubt.
    """
    column = _Distribution(*np.unique(values[np.isfinite(values)], return_counts=True))
    if len(column.values) < 2:
        return {}
    # Each end is measured against the body of the column, without the other end's codes.
    body = len(column.values) - sum(
        value >= 77 for value in _codes_at_the_top(column.values, sign=1) if value > 2 * _middle(column)
    )
    verdicts = {-code: found for code, found in _judge_end(column.part(slice(body)).mirrored(), -1).items()}
    verdicts |= _judge_end(column.part(~np.isin(column.values, list(verdicts))), 1, strict=strict)
    rest = column.part(~np.isin(column.values, list(verdicts)))
    return verdicts | dict.fromkeys(_spikes(rest), Verdict.UNCLEAR)


def _middle(column: _Distribution) -> float:
    return float(column.values[(len(column.values) - 1) // 2])


def _codes_at_the_top(values: np.ndarray, sign: int) -> list[float]:
    """The run of usual codes that ends `values`, highest first. With a `sign` of -1, they are mirrored."""
    found = []
    for value in values[:0:-1][:_MOST_CODES_AT_AN_END].tolist():
        if value <= 0 or not is_usual_code(sign * value):
            break
        found.append(value)
    return found


def _judge_end(column: _Distribution, sign: int, *, strict: bool = False) -> dict[float, Verdict]:
    """Codes come in clusters, such as 77 and 99, so each run of them is set against all that lies below."""
    verdicts: dict[float, Verdict] = {}
    for size in range(1, len(_codes_at_the_top(column.values, sign)) + 1):
        rest, cluster = column.part(slice(-size)), column.part(slice(-size, None))
        if sign < 0 and rest.values[-1] <= 0:
            verdict = _judge_negative(cluster.mirrored(), rest.mirrored())
        elif cluster.values[0] >= 10:
            verdict = _judge_distant(cluster, rest, strict=strict)
        elif cluster.values[0] >= 7:
            verdict = _judge_digits(cluster, rest)
        else:
            continue
        for code in cluster.values.tolist() if verdict else ():
            verdicts[code] = max(verdict, verdicts.get(code, verdict))
    if not verdicts and _is_far_and_repeated(column, sign):
        verdicts[float(column.values[-1])] = Verdict.UNCLEAR
    return verdicts


def _judge_negative(cluster: _Distribution, rest: _Distribution) -> Verdict:
    """Negative codes in a column that is otherwise never negative."""
    nearest, lowest, highest = cluster.values[-1], rest.values[0], rest.values[-1]
    repeated = cluster.counts.sum() > 1
    if nearest <= -77:
        return Verdict.CODE
    if nearest <= -7:
        return Verdict.CODE if repeated or lowest - nearest >= (highest - lowest) / 2 else Verdict.UNCLEAR
    # -1 and -2 are also the low end of a scale around 0, or the tail of a change.
    if len(rest.values) < 4 or highest <= -2 * cluster.values[0]:
        return Verdict.MEASUREMENT
    if lowest - nearest >= (highest - lowest) / 2:
        return Verdict.CODE
    if cluster.counts.max() < 2:
        return Verdict.MEASUREMENT
    if (rest.values % 1 != 0).mean() > 0.5 or highest >= 100:
        return Verdict.CODE if cluster.counts.sum() >= 5 else Verdict.UNCLEAR
    spike = cluster.counts.max() >= max(3, 2 * rest.counts[:3].max())
    starts_abruptly = rest.counts[0] >= max(10, rest.counts[1]) and highest >= -5 * cluster.values[0]
    return Verdict.UNCLEAR if spike or starts_abruptly else Verdict.MEASUREMENT


def _judge_distant(cluster: _Distribution, rest: _Distribution, *, strict: bool) -> Verdict:
    """Codes of two digits or more. A real 99 lies close to its neighbours, and is about as common."""
    nearest, times = cluster.values[0], cluster.counts.max()
    gap = nearest - rest.values[-1]
    if gap < nearest / 8:
        return Verdict.MEASUREMENT
    ranges = gap / max(rest.values[-1] - rest.values[0], 1e-9)
    if ranges >= (0.5 if times >= 3 else 2 if times == 2 or strict else 5):
        return Verdict.CODE
    spike = times >= 3 and times > 3 * np.median(rest.counts[-5:])
    if ranges >= (0.1 if spike else 0.25 if strict else 0.5 if times > 1 else 2):
        return Verdict.UNCLEAR
    return Verdict.MEASUREMENT


def _judge_digits(cluster: _Distribution, rest: _Distribution) -> Verdict:
    """7, 8 and 9 are codes only beyond a short scale. Hours of sleep and counts reach them without a gap."""
    lowest, highest = rest.values[0], rest.values[-1]
    is_a_scale = lowest <= 1 and highest <= 5 and np.array_equal(rest.values, np.arange(lowest, highest + 1))
    if not is_a_scale or lowest % 1 or len(rest.values) < 2:
        return Verdict.MEASUREMENT
    has_nine, gap = 9 in cluster.values, cluster.values[0] - highest
    if not has_nine and gap < 4:  # as in days a week
        return Verdict.MEASUREMENT
    # How many values a count's tail would have put just past the scale, where there is none.
    expected = rest.counts[-1] * min(1, rest.counts[-1] / rest.counts[-2])
    if expected >= 10 and (has_nine or lowest == 1):
        return Verdict.CODE
    times = cluster.counts.max()
    if rest.counts[-1] < rest.counts.max() / 20:  # a count that has thinned out has gaps of its own
        return Verdict.UNCLEAR if expected >= 7 or times > rest.counts.sum() / 20 else Verdict.MEASUREMENT
    doubtful = expected >= 7 or (times > 1 and lowest == 1) or times > 2 * rest.counts[-1]
    return Verdict.UNCLEAR if doubtful else Verdict.MEASUREMENT


def _is_far_and_repeated(column: _Distribution, sign: int) -> bool:
    """A laboratory's own code, such as 255 among counts up to 9. A ceiling lies nearer."""
    if len(column.values) < 6:
        return False
    lowest, highest, value = column.values[[0, -2, -1]]
    repeated = column.counts[-1] >= max(3, column.counts.sum() / 100)
    negative = sign < 0 and highest <= 0 < value and value > (highest - lowest) / 2
    return bool(value and repeated and (negative or value - highest > 20 * (highest - lowest)))


def _spikes(column: _Distribution) -> list[float]:
    """Nines that are ten times as common as any of their neighbours."""
    found = []
    for place in np.flatnonzero(np.isin(column.values, _NINES)) if len(column.values) > 10 else ():
        around = np.delete(column.counts[max(place - 5, 0) : place + 6], min(int(place), 5))
        if column.counts[place] >= _LEAST_SPIKE * around.max():
            found.append(float(column.values[place]))
    return found
