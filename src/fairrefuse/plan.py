"""Fingerprints of the registry entries that a study uses.

DVC cannot depend on a file that is either built in or in `plugins/`. A stage depends on the
fingerprint of its own entries instead, so editing one variant retrains that variant alone.
"""

import hashlib
from collections.abc import Iterable

from fairrefuse import layout, registry
from fairrefuse.errors import FairReFuseError
from fairrefuse.params.study import StudyParams
from fairrefuse.storage import atomically, write_text


def write_plan(params: StudyParams) -> None:
    if not params.data.path.exists():
        raise FairReFuseError(
            f"`data.path` is {params.data.path}, which does not exist. Run `fairrefuse use SOURCE PATH`."
        )
    rules = sorted({rule for rules in params.methods.values() for rule in rules})
    with atomically(layout.PLAN) as draft:
        write_text(_fingerprint("sources", [params.data.source]), draft / "source")
        write_text(_fingerprint("rules", rules), draft / "rules")
        for variant in params.methods:
            write_text(_fingerprint("variants", [variant]), draft / "variants" / variant)


def _fingerprint(kind: registry.Kind, names: Iterable[str]) -> str:
    files = {name: registry.locate(kind, name) for name in names}
    return "".join(
        f"{hashlib.sha256(file.read_bytes()).hexdigest()} {name}\n" for name, file in files.items()
    )
