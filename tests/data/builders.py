"""Small corpora of invented values, in the layouts of the real downloads."""

import io
import tarfile
import zipfile

import numpy as np

PEOPLE = 24


def label_of(number):
    return number % 2


def is_female(number):
    return number % 4 < 2


def side_of(number, validation="validation"):
    return "train" if number < 16 else validation if number < 20 else "test"


def lines(rows, separator=",", end="\n"):
    return "".join(separator.join(str(cell) for cell in row) + end for row in rows)


def npy(values):
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return stream.getvalue()


def table_rows():
    """Person n has `steps` of n + t/4 at the times t = 0, 1, 2, and an `iron` of n + 0.5."""
    people = range(PEOPLE)
    return {
        "subjects.csv": [
            ["sample_id", "label", "gender", "site"],
            *([f"p{n}", label_of(n), "female" if is_female(n) else "male", "AB"[n % 3 == 0]] for n in people),
        ],
        "activity.csv": [
            ["sample_id", "time", "steps", "light"],
            *([f"p{n}", t, n + t / 4, 1000 * t + 0.5] for n in people for t in range(3)),
        ],
        "labs.csv": [["sample_id", "iron", "zinc"], *([f"p{n}", n + 0.5, n or ""] for n in people)],
    }


def table_files():
    return {name: lines(rows) for name, rows in table_rows().items()}


def dvlog_files():
    random = np.random.default_rng(0)
    rows = [["index", "label", "duration", "gender", "fold"]]
    files = {}
    for n in range(PEOPLE):
        rows.append([n, ["normal", "depression"][label_of(n)], 12.5, "mf"[is_female(n)], side_of(n, "valid")])
        files[f"dvlog-dataset/{n}/{n}_acoustic.npy"] = npy(random.normal(label_of(n), size=(12, 25)))
        files[f"dvlog-dataset/{n}/{n}_visual.npy"] = npy(random.normal(size=(12, 136)))
    return files | {"dvlog-dataset/labels.csv": lines(rows)}
