"""Keeping the names of a user's files and folders out of the report, as they may be people's names."""

import re
from collections.abc import Collection, Mapping
from typing import Any

# Names that say what a file holds. A modality's name is one too, and params.yaml already shows it.
_DESCRIPTIVE = {"subjects", "samples", "clips", "labels", "metadata", "participants", "patients", "people"}
_DESCRIPTIVE |= {"demographics", "readme", "codebook", "license", "audio", "video", "recordings", "segments"}
_SUFFIXES = re.compile(r"(\.(csv|tsv|txt|md|pdf|parquet|xlsx?|sav|dta|xpt|arff|npy|json|gz|zip))*/?$")


def without_file_names(findings: Mapping[str, Any], modalities: Collection[str]) -> dict[str, Any]:
    """The content of findings.json, with a number in place of each name that the account holds.

    Args:
        findings: As the checks stored them. Their `account` lists the files, folders and sheets.
        modalities: The study's. A file that is named for one keeps its name.
    """
    harmless = _DESCRIPTIVE | {name.lower() for name in [*modalities, findings["source"]]}
    stand_ins: dict[str, str] = {}
    for use in findings.get("account", ()):
        for name in [use["source"], *(use["names"] if use["unit"] in ("file", "sheet") else ())]:
            stem = _SUFFIXES.sub("", name.lower(), count=1).replace(" ", "_")
            if name not in ("", "(cohort)", "(the folder)") and stem not in harmless:
                kind = "folder" if name.endswith("/") else "file"
                stand_ins.setdefault(name, f"[{kind} {len(stand_ins) + 1}]")
    if not stand_ins:
        return dict(findings)
    longest_first = "|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True)))
    names = re.compile(rf"(?<!\w)(?:{longest_first})(?:(?<=/)|(?!\w))")

    def hidden(cell: Any) -> Any:
        return names.sub(lambda match: stand_ins[match[0]], cell) if isinstance(cell, str) else cell

    def reworded(key: str) -> list[dict[str, Any]]:
        return [entry | {"message": hidden(entry["message"])} for entry in findings.get(key, ())]

    note = "Files and folders are numbered, as their names may be people's. `fairrefuse check` names them."
    return {
        **findings,
        "findings": [*reworded("findings"), {"kind": "numbered_files", "message": note, "warning": False}],
        "overrides": reworded("overrides"),
        "tables": [
            table | {"rows": [list(map(hidden, row)) for row in table["rows"]]}
            for table in findings["tables"]
        ],
    }
