"""Whether `dvc push` uploads the model. DVC takes no parameter for this, so dvc.yaml itself changes."""

from pathlib import Path

from fairrefuse.core.errors import FairReFuseError

PIPELINE = "dvc.yaml"
PRIVATE = b"- data/model: {push: false}"
SHARED = b"- data/model: {push: true}"


def is_shared(study: Path) -> bool:
    return (study / PIPELINE).exists() and SHARED in (study / PIPELINE).read_bytes()


def share_model(study: Path, *, shared: bool) -> None:
    from fairrefuse.core.storage import write_text

    if not (study / PIPELINE).exists():
        raise FairReFuseError(f"There is no {PIPELINE} here. Run this in a study's folder.")
    text = (study / PIPELINE).read_bytes().replace(SHARED, PRIVATE)
    if PRIVATE not in text:
        raise FairReFuseError(
            f"{PIPELINE} has no line `{PRIVATE.decode()}`. Set `push` on data/model by hand."
        )
    write_text(text.replace(PRIVATE, SHARED if shared else PRIVATE).decode(), study / PIPELINE)
