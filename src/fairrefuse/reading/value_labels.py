"""What the words that SPSS and Stata attach to codes say about them."""

import re
from collections.abc import Mapping
from typing import Any

_NO_ANSWER = re.compile(
    r"(refus\w*|declined?)( to \w+)?|(do ?n.?t|do not) know|dk|unknown|missing( \w+)?|no (answer|response)"
    r"|not (applicable|answered|asked|ascertained|available|stated|reported|known)|inapplicable|n/a"
    r"|prefer not to \w+|skip(ped)?",
    re.IGNORECASE,
)
_DENIES = re.compile(
    r"\b(no|not|non|never|without|below|under|absent|false|neg|negative|controls?|healthy|hc|normal|none)\b"
    r"|\b(non|not|un)depress|<",
    re.IGNORECASE,
)
_AFFIRMS = re.compile(
    r"depress|\b(mdd|mde|cases?|patients?|yes|true|present|above|pos|positive)\b|>|\u2265", re.IGNORECASE
)


def means_missing(label: str) -> bool:
    """Whether a value label, such as `9. Refused`, marks an answer that was not given."""
    return bool(_NO_ANSWER.fullmatch(re.sub(r"^[-\d]+\W+", "", label).strip(" .")))


def depressed_code(labels: Mapping[Any, str], codes: set[Any]) -> Any | None:
    """Which of a label's two `codes` means depressed, or None if their words do not say."""
    words = {code: labels.get(code, "").replace("_", " ") for code in codes}
    denied = {code for code in codes if _DENIES.search(words[code])}
    affirmed = {code for code in codes - denied if _AFFIRMS.search(words[code])}
    candidates = affirmed or codes - denied
    return candidates.pop() if len(candidates) == 1 else None
