"""The extract stage: one modality's recordings into the cache that ingest reads."""

from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.spreadsheet import write_csv
from fairrefuse.base.storage import atomically
from fairrefuse.base.wording import count
from fairrefuse.config import Params
from fairrefuse.recordings.cache import study_cache
from fairrefuse.recordings.extraction import Extraction
from fairrefuse.recordings.pretrained import record_pins


def extract(name: str, params: Params) -> None:
    """Write `data/extracted/<name>`: the settings, a row for each file, and Whisper's transcripts."""
    with atomically(paths.EXTRACTED / name) as draft:
        draft.mkdir()
        if name not in params.modalities:
            print(f"{name} is not in `modalities`, so nothing is extracted.")
            return
        extraction = Extraction(name, params, study_cache())
        files = extraction.run()
        errors = files["error"].dropna()
        if len(errors) == len(files) and not extraction.lacks_a_speaker:  # ingest asks for that
            raise FairReFuseError(
                f"No file gives {name} features. Correct them, or remove it from `modalities`. "
                f"The first: {errors.iloc[0]}"
            )
        record_pins(params.extract[name], extraction.settings, draft)
        _write_account(extraction, draft)
    share = ""
    if params.extract[name].segments and "used_share" in files:
        share = f" The share used is {files['used_share'].min():.0%} to {files['used_share'].max():.0%}."
    print(
        f"{name}: {count(len(files), 'file')}, {extraction.extracted:,} newly extracted, "
        f"{len(errors):,} unusable.{share} See {paths.EXTRACTED / name}/files.csv."
    )


def _write_account(extraction: Extraction, folder: Path) -> None:
    files = extraction.files.assign(notes=extraction.files["notes"].str.join("; "))
    last = ["notes", "error", "digest"]
    files = (
        files.reindex(columns=[*files.columns.difference(last, sort=False), *last])
        .rename_axis("sample_id")
        .reset_index()
    )
    write_csv(
        list(files), files.astype(object).where(files.notna(), None).to_numpy().tolist(), folder / "files.csv"
    )
    if extraction.transcripts:
        rows = [
            (key, turn.start, turn.end, turn.text)
            for key, turns in extraction.transcripts.items()
            for turn in turns
        ]
        write_csv(["sample_id", "start", "end", "text"], rows, folder / "transcripts.csv")
