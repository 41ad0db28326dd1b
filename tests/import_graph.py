"""Which of the package's files a script imports, read from the source."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def files_of(name):
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        stem = ROOT.joinpath("src", *parts[:depth])
        yield from (file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file())


def reachable(*scripts):
    """The scripts and all that they import. An `__init__.py` is not followed: it imports nothing eagerly."""
    found, pending = set(), list(scripts)
    while pending:
        file = pending.pop()
        if file not in found:
            found.add(file)
            if file.name != "__init__.py":
                pending += [it for name in imported_names(file) for it in files_of(name)]
    return found
