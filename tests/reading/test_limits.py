"""Oversized and unsafe input is refused before it is loaded, and archives never reach the disk."""

import io
import tarfile
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest
from data.builders import lines, npy, table_files, tarred, write_files, zipped
from data.corpora import daic_members, edaic_members, smile_rows
from data.outputs import ingested, read_one

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import UnreadableSampleError
from fairrefuse.reading.archives import in_tar, in_zip
from fairrefuse.reading.files import File, on_disk
from fairrefuse.reading.npy import read_npy


def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(limits.LimitError, match=r"huge\.csv holds 2,147,483,649 bytes"):
        on_disk(tmp_path / "huge.csv").read()


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2_000_001, 1), "2,000,001 frames"),
        ((1, 10_001), "10,001 columns"),
        ((10**6, 300), "300,000,000 cells"),
    ],
)
def test_an_array_is_judged_by_its_header(shape, message):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    with pytest.raises(limits.LimitError, match=message):
        read_npy(File("a.npy", "a.npy", header.getvalue))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the pickle was loaded",)


def test_a_pickled_array_is_never_loaded():
    with pytest.raises(FairReFuseError, match="pickled objects"):
        read_npy(File("a.npy", "a.npy", lambda: npy(np.array([Trap()]))))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("wide.csv", "sample_id" + ",a" * 10_000, "wide.csv has 10,001 columns"),
        ("voice/p1.csv", lines(smile_rows("a"), ";"), "p1.csv has 300 frames"),
        (
            "long.parquet",
            pd.DataFrame({"sample_id": "p1", "time": range(300), "a": 1}).to_parquet(),
            "300 frames",
        ),
    ],
    ids=["columns", "frames of a file", "frames of a table"],
)
def test_a_limit_stops_the_run_rather_than_drop_a_person(name, content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FRAMES", 100)
    with pytest.raises(limits.LimitError, match=message):
        ingested("table", table_files() | {name: content}, tmp_path)


def test_an_archive_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 1000)
    members = {"filler": bytes(10**6), "a.csv": "1"}
    write_files(tmp_path, {"a.zip": zipped(members), "a.tar.gz": tarred(members)})
    filler, small = in_zip(tmp_path / "a.zip")
    assert small.read() == b"1"
    for read in (filler.read, lambda: in_tar(tmp_path / "a.tar.gz", ["a.csv"])):
        with pytest.raises(limits.LimitError, match="over the limit of 100 times"):
            read()


@pytest.mark.parametrize(
    ("source", "name", "pack", "members"),
    [("daic-woz", "300_P.zip", zipped, daic_members), ("e-daic", "300_P.tar.gz", tarred, edaic_members)],
)
def test_no_member_is_written_anywhere(source, name, pack, members, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    escaping = {f"../{member}": content for member, content in members(300).items()} | {
        f"{tmp_path}/out": "x"
    }
    assert list(read_one(source, {name: pack(escaping)}, tmp_path, "300")) == ["audio", "visual"]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [name]
    assert not list(tmp_path.parent.glob("300_*"))


def test_a_link_in_a_tar_is_not_followed(tmp_path):
    link = tarfile.TarInfo("a.csv")
    link.type, link.linkname = tarfile.SYMTYPE, str(write_files(tmp_path, {"other": "1"}) / "other")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    assert in_tar(tmp_path / "a.tar", ["a.csv"]) == []


def test_a_packed_member_is_checked_against_its_checksum(tmp_path):
    archive = zipped({"a.csv": "1,2,3"}).replace(
        *(zlib.crc32(text).to_bytes(4, "little") for text in (b"1,2,3", b""))
    )
    with pytest.raises(FairReFuseError, match="Bad CRC"):
        in_zip(write_files(tmp_path, {"a.zip": archive}) / "a.zip")[0].read()


def test_a_changed_digit_inside_a_zip_is_caught_and_unneeded_members_are_not_read(tmp_path):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in daic_members(300).items():
            archive.writestr(name, content)
    assert "audio" in read_one(
        "daic-woz", {"300_P.zip": stream.getvalue().replace(b"RIFF", b"JUNK")}, tmp_path, "300"
    )
    changed = {"300_P.zip": stream.getvalue().replace(b"200,1,7,", b"200,1,8,")}
    with pytest.raises(UnreadableSampleError, match="Bad CRC"):
        read_one("daic-woz", changed, tmp_path, "300")
