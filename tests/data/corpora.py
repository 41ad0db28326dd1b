"""DAIC-WOZ, E-DAIC and LMVD in small, with invented values.

In frame number r of person n, every feature is n + r, so a mean can be worked out by hand:
second s of a 100 Hz stream is n + 100 s + 49.5, and of a 30 Hz stream n + 30 s + 14.5.
"""

from functools import cache

import numpy as np
from data.builders import (
    PEOPLE,
    dvlog_files,
    is_female,
    label_of,
    lines,
    npy,
    side_of,
    table_files,
    tarred,
    zipped,
)

LEAD = ["frame", "timestamp", "confidence", "success"]
UNITS = [f"AU{n:02d}_r" for n in (1, 2, 4, 5, 6, 9, 10, 12, 14, 15, 17, 20, 25, 26)]
UNITS += [f"AU{n:02d}_c" for n in (4, 12, 15, 23, 28, 45)]
POSE = ["Tx", "Ty", "Tz", "Rx", "Ry", "Rz"]
CLNF = {
    "CLNF_AUs.txt": UNITS,
    "CLNF_gaze.txt": [f"{axis}_{eye}" for eye in ("0", "1", "h0", "h1") for axis in "xyz"],
    "CLNF_pose.txt": POSE,
    "CLNF_features.txt": [f"{axis}{n}" for axis in "xy" for n in range(68)],
    "CLNF_features3D.txt": [f"{axis}{n}" for axis in "XYZ" for n in range(68)],
}
_INTENSITIES = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
OPENFACE = [
    *(f"pose_{name}" for name in POSE),
    *(f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"),
    "gaze_angle_x",
    "gaze_angle_y",
    *(f"AU{n:02d}_r" for n in _INTENSITIES),
    *(f"AU{n:02d}_c" for n in sorted([*_INTENSITIES, 28])),
]
EGEMAPS = ["F0semitoneFrom27.5Hz_sma3nz", *(f"lld{n}_sma3" for n in range(22))]


def face_rows(names, seconds=3, n=0):
    frames = range(int(30 * seconds))
    return [[*LEAD, *names], *([r + 1, round(r / 30, 3), 0.98, 1, *[n + r] * len(names)] for r in frames)]


def covarep_rows(seconds=3, n=0, pitch=200):
    return [[pitch, 1, *[n + r] * 72] for r in range(int(100 * seconds))]


def smile_rows(names, seconds=3, n=0):
    rows = (["'unknown'", f"{r / 100:.6f}", *[n + r] * len(names)] for r in range(100 * seconds))
    return [["name", "frameTime", *names], *rows]


def transcript(*turns):
    return lines([["start_time", "stop_time", "speaker", "value"], *turns], "\t")


def daic_members(person, n=0, seconds=3):
    members = {name: lines(face_rows(names, seconds, n), ", ") for name, names in CLNF.items()} | {
        "COVAREP.csv": lines(covarep_rows(seconds, n, pitch=(200 if is_female(n) else 110) + n)),
        "FORMANT.csv": lines([n + r + 1] * 5 for r in range(100 * seconds)),
        "TRANSCRIPT.csv": transcript([0, 1, "Ellie", "hi"], [1, seconds, "Participant", "hello"]),
        "AUDIO.wav": b"RIFF",
        "CLNF_hog.bin": b"\xff\x00",
    }
    return {f"{person}_{name}": content for name, content in members.items()}


def _phq(n):
    return [label_of(n), 10 if label_of(n) else 9]


def _of_side(side):
    return [n for n in range(PEOPLE) if side_of(n) == side]


def daic_labels():
    """Person n has the id 460 + n."""
    items = ["NoInterest", "Depressed", "Sleep", "Tired", "Appetite", "Failure", "Concentrating", "Moving"]
    header = ["Participant_ID", "PHQ8_Binary", "PHQ8_Score", "Gender", *(f"PHQ8_{item}" for item in items)]
    train, dev, test = (
        [[460 + n, *_phq(n), int(not is_female(n)), *[1] * 8] for n in _of_side(side)]
        for side in ("train", "validation", "test")
    )
    return {
        "train_split_Depression_AVEC2017.csv": lines([header, *train]),
        "dev_split_Depression_AVEC2017.csv": lines([header, *dev]),
        "test_split_Depression_AVEC2017.csv": lines(
            [["participant_ID", "Gender"], *(r[0:4:3] for r in test)]
        ),
        "full_test_split.csv": lines(
            [["Participant_ID", "PHQ_Binary", "PHQ_Score", "Gender"], *(row[:4] for row in test)],
            end="\r\r\n",
        ),
    }


@cache
def daic_download():
    archives = {f"{460 + n}_P.zip": zipped(daic_members(460 + n, n)) for n in range(PEOPLE)}
    return archives | daic_labels() | {"util.zip": b"?", "documents.zip": b"?"}


def edaic_members(person, n=0):
    features = {
        "OpenSMILE2.3.0_egemaps.csv": lines(smile_rows(EGEMAPS, n=n), ";"),
        "BoVW_openFace_2.1.0_Pose_Gaze_AUs.csv": lines(["x", t, 7, 8] for t in range(3)),
        "OpenFace2.1.0_Pose_gaze_AUs.csv": lines(face_rows(OPENFACE, n=n)),
    }
    return {
        f"{person}_P/{person}_AUDIO.wav": b"RIFF",
        f"{person}_P/{person}_Transcript.csv": "Start_Time,End_Time,Text,Confidence\n900,0.1,um,0.9\n",
    } | {f"{person}_P/features/{person}_{name}": content for name, content in features.items()}


def edaic_labels(end="\n"):
    """Person n has the id 590 + n."""
    header = ["Participant_ID", "Gender", "PHQ_Binary", "PHQ_Score", "PCL-C (PTSD)", "PTSD Severity"]
    return {
        f"labels/{name}_split.csv": lines(
            [
                header,
                *([590 + n, "female" if is_female(n) else "male", *_phq(n), 0, ""] for n in _of_side(side)),
            ],
            end=end,
        )
        for name, side in (("train", "train"), ("dev", "validation"), ("test", "test"))
    }


@cache
def edaic_download():
    archives = {f"data/{590 + n}_P.tar.gz": tarred(edaic_members(590 + n, n)) for n in range(PEOPLE)}
    return archives | {"labels2019.tar.gz": tarred(edaic_labels())}


def lmvd_video(n=0, seconds=2):
    names = [*OPENFACE, "eye_lmk_x_0", *(f"{axis}_{k}" for axis in "xy" for k in range(68))]
    header, *rows = face_rows(names, seconds, n)
    return [[header[0], "face_id", *header[1:]], *([row[0], 0, *row[1:]] for row in rows)]


def lmvd_features():
    """Person n has the id 590 + n, padded to either width."""
    files = {}
    for n in range(PEOPLE):
        files[f"Audio_feature/{590 + n:03d}.npy"] = npy(np.tile(n + np.arange(4.0)[:, None], 128))
        files[f"Video_feature/{590 + n:04d}.csv"] = lines(lmvd_video(n), ", ")
    return files


def lmvd_labels():
    return {f"{590 + n:0{3 + (590 + n > 601)}d}_Depression.csv": f"{label_of(n)}\r\n" for n in range(PEOPLE)}


@cache
def lmvd_download():
    genders = lines([["id", "gender"], *([590 + n, "MF"[is_female(n)]] for n in range(PEOPLE))])
    return {
        "LMVD_Feature.zip": zipped(lmvd_features()),
        "label/label.zip": zipped(lmvd_labels()),
        "gender.csv": genders,
    }


# Every source that reads files, as it is downloaded.
DOWNLOADS = {
    "table": table_files,
    "dvlog": lambda: {"dvlog-dataset.zip": zipped(dvlog_files())},
    "daic-woz": daic_download,
    "e-daic": edaic_download,
    "lmvd": lmvd_download,
}
