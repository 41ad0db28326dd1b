"""Which of the package's files a stage imports. Run as `make deps`, it writes them into dvc.yaml."""

import ast
import re
import textwrap
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/fairrefuse"
# Registry entries are imported by name, which the source does not show. data/plan tracks the variants.
ENTRIES = {
    "extract": "data/extractors",
    "ingest": "data/sources",
    "train": "encoders",
    "embed": "encoders",
    "cross_attention": "encoders",
    "refnet": "fusion/rules",
    "probe": "fusion/rules",
    "export": "fusion/rules",
    "evaluate": "fusion/rules",
}


@cache
def imported_names(file):
    return list(_imported_names(file))


def _imported_names(file):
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


def code_of(stage):
    entries = (PACKAGE / ENTRIES[stage]).glob("*.py") if stage in ENTRIES else []
    return reachable(ROOT / f"stages/{stage}.py", *entries)


def code_deps(stage):
    """The stage's files. A folder stands for them where the stage imports most of it."""
    code = {file for file in code_of(stage) if file.name != "__init__.py"}
    if any("fairrefuse.__version__" in imported_names(file) for file in code):
        code.add(PACKAGE / "__init__.py")
    if stage == "validate":  # it hashes the entries in use
        code |= {*PACKAGE.glob("data/sources/*.py"), *PACKAGE.glob("encoders/*.py")}
        code |= {*PACKAGE.glob("data/extractors/*.py")}
        code |= {*PACKAGE.glob("debiasing/variants/*.py"), *PACKAGE.glob("fusion/rules/*.py")}

    def cover(path):
        if path.is_file():
            return [path] * (path in code)
        files = set(path.rglob("[!_]*.py"))
        if path != PACKAGE and path.name != "pipeline" and len(files & code) > len(files) / 2:
            return [path]
        return [it for child in sorted(path.iterdir()) for it in cover(child)]

    return [f"stages/{stage}.py", "stages/run", *(it.relative_to(ROOT).as_posix() for it in cover(PACKAGE))]


def with_code_deps(pipeline):
    def rewrite(found):
        before, stage, indent, deps = found.groups()
        data = [dep for dep in re.split(r",\s+", deps) if not dep.startswith(("src/", "stages/"))]
        line = f"{indent}deps: [{', '.join(data + code_deps(stage))}]"
        return before + textwrap.fill(line, 135, subsequent_indent=f"{indent}  ", break_on_hyphens=False)

    return re.sub(r"(?ms)(cmd: sh stages/run (\w+).*?)^( +)deps: \[(.*?)\]", rewrite, pipeline)


if __name__ == "__main__":
    (ROOT / "dvc.yaml").write_text(with_code_deps((ROOT / "dvc.yaml").read_text()))
