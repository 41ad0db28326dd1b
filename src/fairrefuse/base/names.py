"""Finding a column by its name, however that is spelled."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import lru_cache

from fairrefuse.base import limits


@lru_cache(maxsize=2 * limits.COLUMNS)
def name_key(name: str) -> str:
    """`Sample ID`, `sample-id` and `SampleId` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_column(columns: Collection[str], *names: str) -> str | None:
    for name in names:
        if name in columns:
            return name
        for column in columns:
            if name_key(column) == name_key(name):
                return column
    return None


def named(columns: Collection[str], names: Collection[str]) -> list[str]:
    """The columns that `names` lists. `*` in a name stands for any text."""
    exact = {find_column(columns, name) for name in names if "*" not in name}
    patterns = [".*".join(map(re.escape, name.split("*"))) for name in names if "*" in name]
    return [
        column
        for column in columns
        if column in exact or any(re.fullmatch(pattern, column, re.IGNORECASE) for pattern in patterns)
    ]


def matching(columns: Collection[str], patterns: Collection[str]) -> list[str]:
    """The columns that `patterns` lists, by name or as a shell pattern, in any letter case."""
    names = {name_key(pattern) for pattern in patterns if not set(pattern) & set("*?[")}
    return [
        column
        for column in columns
        if column in patterns
        or name_key(column) in names
        or any(fnmatchcase(column.casefold(), pattern.casefold()) for pattern in patterns)
    ]
