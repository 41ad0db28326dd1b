"""Whether recordings were made, and could be extracted, alike in every group and for both labels."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from fairrefuse.base.wording import count
from fairrefuse.cohort.checks import Cell, Observations, Table
from fairrefuse.cohort.checks.separation import by_person, separation
from fairrefuse.cohort.disclosure import large_groups, shown_groups, too_few
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.ids import match_ids
from fairrefuse.cohort.samples import attributes_of
from fairrefuse.cohort.scan import Scan
from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.decoding import SEVERAL_TRACKS
from fairrefuse.recordings.interviewer import CLIP_SECONDS
from fairrefuse.recordings.media import SEGMENTS_PAST_END, SEVERAL_FACES

# Over all the measures of one modality.
SIGNIFICANCE = 0.01
LEAST_AUC = 0.55
LEAST_FAILURE_GAP = 0.05
MOST_GROUPS_SHOWN = 6
# From these AUCs on, the equipment stops the run. A speaker has some part in noise and clipping.
STOPPING_AUC_OF_FORMAT, STOPPING_AUC_OF_LEVEL = 0.6, 0.8
# Notes after which the features may be someone else's: the kind of stop, and the way out.
_STOPPING_NOTES = {
    SEVERAL_FACES: ("several_faces", "If that is not always the participant's, crop the videos."),
    SEVERAL_TRACKS: ("several_tracks", "If that is not the participant's, choose their `track` (--track)."),
    SEGMENTS_PAST_END: ("segments_past_end", "Give the times in seconds from the recording's start."),
}

_MEASURES = {
    "seconds": "duration",
    "used_share": "share that was used",
    "speech_share": "share of speech",
    "clipped_share": "share of clipped samples",
    "speech_db": "speech level",
    "noise_db": "noise level",
    "face_share": "share of frames with a face",
    "others_seconds": "others' time of talk",
    "recorded_hours": "time recorded",
    "worn_hours": "time worn",
    "worn_share": "share of the time worn",
    "words": "number of words",
}
# By the last word of a measure's key: the unit in the table, and the factor to it.
_UNITS = {"seconds": (", seconds", 1), "share": (", %", 100), "db": (", dB", 1), "hours": (", hours", 1)}
_FORMATS = {
    "sample_rate": "sampling rate",
    "channels": "number of channels",
    "resolution": "resolution",
    "codec": "codec",
}
_NOT_MEASURES = ["error", "notes", "digest", *_FORMATS]
# The speaker changes the other measures too.
_OF_EQUIPMENT = (*_FORMATS, "noise_db", "clipped_share")
_LABELS = {0: "not depressed", 1: "depressed"}


def describe_extractors(scan: Scan) -> dict[str, Any]:
    """The settings, with pinned revisions, for data/findings.json. Nothing for a study of tables."""
    found = {
        name: extraction.settings.model_dump(exclude_none=True)
        for name, extraction in scan.cohort.extractions.items()
    }
    return {"extractors": found} if found else {}


def check_recordings(scan: Scan) -> Observations:
    """The quality of extracted modalities and wrist devices. Failures count; test labels are not seen."""
    listed, tested = scan.listed, scan.samples["sample_id"][scan.sides == "test"]
    extractions = scan.cohort.extractions
    files = {
        name: _by_sample(_by_owner(extraction.files, extraction.owners), listed)
        for name, extraction in extractions.items()
    }
    for name, own in (files | dict(_wear(scan))).items():
        samples = listed.set_index("sample_id", drop=False).loc[own.index]
        samples = samples.assign(label=samples["label"].mask(samples["sample_id"].isin(tested)).map(_LABELS))
        if own.empty:
            continue
        if name in extractions:
            yield from _notes(name, own)
            yield from _single_channels(name, own, extractions[name].settings)
        yield from _label_findings(name, own, samples, training=scan.training)
        yield from _failures(name, own, samples)
        if not too_few(samples["person_id"].to_numpy()):
            yield _table(name, own, samples)


def _wear(scan: Scan) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each modality of wrist devices, how long each sample's was recording, and worn."""
    for name, pooled in scan.pooled.items():
        if epoch := scan.cohort.plan.get("modalities", {}).get(name, {}).get("epoch"):
            epochs = {"recorded_hours": pooled.frames, "worn_hours": pooled.observed}
            hours = (
                pd.DataFrame(epochs, index=scan.samples["sample_id"].tolist())[pooled.present] * epoch / 3600
            )
            unusable = pd.DataFrame({"error": "unusable"}, index=list(scan.unreadable(name)))
            share = hours["worn_hours"] / hours["recorded_hours"]
            yield name, pd.concat([hours.assign(worn_share=share), unusable])


def _by_owner(files: pd.DataFrame, owners: Mapping[str, str]) -> pd.DataFrame:
    """A person's dated files count as one, with the mean of each measure. It is unusable if any file is."""
    if not owners:
        return files
    ways: dict[str, Any] = {column: "first" if column in _NOT_MEASURES else "mean" for column in files}
    return files.groupby(dict(owners)).agg(ways | {"notes": lambda notes: sorted(set(notes.sum()))})


def _by_sample(files: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Files that are named for people count for each of the person's samples, as in the `table` source."""
    for key in ("sample_id", "person_id"):
        if matches := match_ids(files.index, listed[key]):
            break
    spelling = listed[key].map({own: found for found, own in matches.items()})
    return files.loc[spelling.dropna()].set_axis(listed["sample_id"][spelling.notna()].tolist())


def _single_channels(name: str, files: pd.DataFrame, settings: ExtractSettings) -> Iterator[Finding]:
    if settings.channel and settings.speaker and not settings.segments and "channels" in files:
        single = files.index[(files["channels"] == 1) & (files["seconds"] > CLIP_SECONDS)]
        if len(single):
            message = (
                f"Some {name} recordings have only one channel, so they are used whole, with all speakers."
            )
            yield Finding(
                "whole_recordings", message, samples=tuple(single), overridden_by=f"extract.{name}.channel"
            )


def _numbers(files: pd.DataFrame) -> pd.DataFrame:
    return files.drop(columns=_NOT_MEASURES, errors="ignore").astype(float)


def _formats(files: pd.DataFrame) -> pd.DataFrame:
    present = files[[column for column in _FORMATS if column in files]]
    return present.map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell), na_action="ignore")


def _table(name: str, files: pd.DataFrame, samples: pd.DataFrame) -> Table:
    """A column for each label, and for the largest groups of the attribute that is trained on."""
    titles, parts = ["everyone"], [files]
    for column in ("label", "group"):
        people = samples.groupby(column)["person_id"].nunique()
        largest = people.nlargest(MOST_GROUPS_SHOWN).index
        for value in shown_groups(samples[column].where(samples[column].isin(largest)), samples["person_id"]):
            titles.append(value)
            parts.append(files[samples[column] == value])
    rows: list[list[Cell]] = [
        ["files", *map(len, parts)],
        ["unusable files", *(int(part["error"].count()) for part in parts)],
    ]
    for measure in _numbers(files):
        unit, factor = _UNITS.get(measure.rpartition("_")[2], ("", 1))
        means = [factor * float(part[measure].astype(float).mean()) for part in parts]
        rows.append(
            [
                _MEASURES.get(measure, measure) + unit,
                *(None if pd.isna(mean) else round(mean, 1) for mean in means),
            ]
        )
    rows += [[_FORMATS[kind], *(_mix(_formats(part)[kind]) for part in parts)] for kind in _formats(files)]
    return Table(f"Quality of {name}", ["mean or count", *titles], rows)


def _mix(values: pd.Series) -> str | None:
    shares = values.value_counts(normalize=True).sort_index().sort_values(ascending=False, kind="stable")
    if len(shares) < 2:
        return next(iter(shares.index), None)
    return ", ".join(f"{value} {share:.0%}" for value, share in shares.head(3).items())


def _notes(name: str, files: pd.DataFrame) -> Iterator[Finding]:
    notes = files["notes"].explode().dropna()
    for note, having in notes.groupby(notes):
        message = f"A {name} recording {note}: {count(len(having), 'sample')}."
        if note in _STOPPING_NOTES:
            kind, advice = _STOPPING_NOTES[note]
            yield Finding(kind, message, samples=tuple(having.index), consequence="stops", detail=advice)
        else:
            yield Finding("recording_note", message, samples=tuple(having.index))


def _compared(measures: pd.DataFrame, marked: pd.Series, people: pd.Series) -> pd.DataFrame:
    """The AUC is that of the samples. In `p`, a person counts once on each side that they are on."""
    sides = by_person(measures.assign(marked=marked), people + marked.map({True: "+", False: "-"}))
    found = separation(measures.astype(float), marked)
    return found.assign(p=separation(sides.drop(columns="marked"), sides["marked"] > 0)["p"])


def _label_findings(
    name: str, files: pd.DataFrame, samples: pd.DataFrame, *, training: bool
) -> Iterator[Finding]:
    samples = samples.dropna(subset="label")
    files, positive = files.loc[samples.index], samples["label"] == _LABELS[1]
    formats = _formats(files)
    kinds = {
        f"{column}={value}": (formats[column] == value).where(formats[column].notna())
        for column in formats
        for value in sorted(formats[column].dropna().unique())
    }
    found = _compared(_numbers(files).assign(**kinds), positive, samples["person_id"])
    found["measure"] = [key.partition("=")[0] for key in found.index]
    clear = found[(found["strength"] >= LEAST_AUC) & (found["p"] * found["measure"].nunique() < SIGNIFICANCE)]
    for row in (
        clear.sort_values("strength", ascending=False, kind="stable").drop_duplicates("measure").itertuples()
    ):
        side = _LABELS[int(row.auc >= 0.5)]
        if row.measure in _FORMATS:
            what, how = _FORMATS[row.measure], f"{row.Index.partition('=')[2]} is more common"
        else:
            what, how = _MEASURES.get(row.measure, row.measure), "it is higher"
        cause = (
            "That may be behaviour, or how they were recorded."
            if row.measure not in _OF_EQUIPMENT
            else "The device or the room may differ with the label, and a model may learn that."
        )
        message = (
            f"In {name}, the {what} alone predicts the label with an AUC of {row.strength:.2f}: "
            f"{how} in samples labelled {side}. {cause}"
        )
        stopping = STOPPING_AUC_OF_FORMAT if row.measure in _FORMATS else STOPPING_AUC_OF_LEVEL
        if training and row.measure in _OF_EQUIPMENT and row.strength >= stopping:
            advice = (
                "Use people who were recorded alike. Converting the files does not remove a device's traces."
            )
            yield Finding("device_predicts_label", message, consequence="stops", detail=advice)
        else:
            yield Finding("recording_predicts_label", message)


def _failures(name: str, files: pd.DataFrame, samples: pd.DataFrame) -> Iterator[Finding]:
    """A file that fails, and a frame without a face, both leave the model with less to go on."""
    lost = pd.DataFrame({"of files are unusable": files["error"].notna()})
    if "face_share" in files:
        lost["of frames have no face"] = 1 - files["face_share"]
    if "worn_share" in files:
        lost["of the time is not worn"] = 1 - files["worn_share"]
    for column in ["label", *attributes_of(samples)]:
        groups = samples[column].dropna()
        people = samples["person_id"][groups.index]
        for value in large_groups(groups, people):
            own, marked = lost.loc[groups.index], groups == value
            if too_few(people[~marked].to_numpy()):
                continue
            for row in _compared(own, marked, people).itertuples():
                inside, outside = own[row.Index][marked].mean(), own[row.Index][~marked].mean()
                # Only the worse side of each comparison is reported, so `p` is halved.
                significant = row.auc > 0.5 and row.p / 2 * groups.nunique() < SIGNIFICANCE
                if significant and inside - outside >= LEAST_FAILURE_GAP:
                    message = (
                        f"Extracting {name} fails more where {column} is {value}: {inside:.0%} {row.Index}, "
                        f"against {outside:.0%} for the others. A model has less to go on for these people."
                    )
                    yield Finding("extraction_gap", message)
