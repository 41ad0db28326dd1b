"""Any container gives the same sound and pictures, on the file's own clock."""

import av
import numpy as np
import pytest
from media_files import RATE, extraction, voice, write

from fairrefuse.recordings.media import Media


def heard(path, **options):
    return np.concatenate([samples for _, samples in Media(path, **options).audio()])


@pytest.mark.parametrize(
    ("name", "options", "channels"),
    [
        ("a.wav", {"rate": 8000, "codec": "pcm_u8"}, 1),
        ("a.wav", {"rate": 96_000, "codec": "pcm_s24le"}, 8),
        ("a.flac", {"rate": 44_100}, 2),
        ("a.flac", {}, 6),
        ("a.mp3", {"rate": 44_100}, 2),
        ("a.m4a", {"rate": 48_000}, 1),
        ("a.opus", {"rate": 48_000}, 1),
        ("a.mov", {}, 1),
        ("odd: name #1 %d.wav", {}, 1),
    ],
)
def test_every_format_gives_the_sound_that_was_written(tmp_path, name, options, channels):
    sound = voice()
    found = heard(write(tmp_path / name, np.tile(sound, (channels, 1)), **options))
    assert abs(len(found) - len(sound)) < 0.07 * RATE
    assert np.corrcoef(found[: len(sound)], sound[: len(found)])[0, 1] > 0.98
    assert found.std() == pytest.approx(sound.std(), rel=0.05)


def test_a_channel_holds_one_speaker(tmp_path):
    left, right = voice(hertz=110), voice(hertz=240)
    file = write(tmp_path / "voice/a.wav", np.stack([left, right]))
    np.testing.assert_allclose(heard(file, channel=2), right, atol=1e-4)
    assert "has no channel 3" in extraction(tmp_path, channel=3).files["error"]["a"]


def test_a_gap_in_the_timestamps_stays_a_gap(tmp_path):
    file = write(tmp_path / "a.mkv", voice(2), codec="pcm_s16le", gap_after=1)
    assert [(start, len(samples)) for start, samples in Media(file).audio()] == [(0, RATE), (3, RATE)]


def test_pictures_keep_their_times_at_a_variable_frame_rate(tmp_path):
    times = [0, 0.04, 0.08, 1.0, 1.5, 1.52, 4.0]
    pictures = [np.full((32, 48, 3), 30 * index, np.uint8) for index in range(len(times))]
    file = write(tmp_path / "a.mp4", pictures=pictures, times=times)
    found = [(time, round(picture.mean() / 30)) for time, picture in Media(file).pictures(rate=5)]
    assert found == [(0, 0), (1, 3), (1.5, 4), (4, 6)]
    assert [time for time, _ in Media(file, segments=[(0.9, 1.2), (3, 5)]).pictures(rate=5)] == [1, 4]


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_phone_video_is_turned_upright(tmp_path, degrees):
    upright = np.zeros((64, 32, 3), np.uint8)
    upright[:16, :16] = 255
    # The file says how far to turn its picture anticlockwise.
    file = write(tmp_path / "a.mov", pictures=[np.rot90(upright, -degrees // 90)], rotation=degrees)
    ((_, picture),) = Media(file).pictures(rate=1)
    assert np.array_equal(picture > 128, upright > 128)


def test_a_bad_file_is_named_and_costs_only_itself(tmp_path):
    folder = tmp_path / "voice"
    good = write(folder / "good.wav", voice())
    (folder / "empty.wav").touch()
    (folder / "text.mp3").write_text("not a recording")
    (folder / "header.wav").write_bytes(good.read_bytes()[:78])
    (folder / "playlist.mp4").write_text("ffconcat version 1.0\nfile good.wav\n")
    (folder / "dangling.wav").symlink_to("absent.wav")
    write(folder / "silent.flac", np.zeros(RATE))
    write(folder / "short.wav", voice()[6000:6300])
    write(folder / "nan.wav", np.full(RATE, np.nan), codec="pcm_f32le")
    write(folder / "mute.mp4", pictures=[np.zeros((32, 32, 3), np.uint8)])
    write(folder / "twice.wav", voice())
    write(folder / "twice.flac", voice())
    errors = extraction(tmp_path).files["error"].dropna()
    expected = {
        "dangling": "cannot be read",
        "empty": "is empty",
        "header": "holds no sound",
        "mute": "has no sound track",
        "nan": "not numbers",
        "playlist": "cannot be decoded",
        "short": "is too short",
        "silent": "is silent",
        "text": "cannot be decoded",
        "twice": "have the same name",
    }
    assert list(errors.index) == list(expected)
    for name, reason in expected.items():
        assert reason in errors[name]
        assert f"voice/{name}." in errors[name]


def test_a_stream_that_appears_midway_costs_only_its_file(tmp_path):
    file = write(tmp_path / "voice/a.flv", voice(100), rate=44_100, codec="libmp3lame")
    video_tag = bytes([9, 0, 0, 2, 1, 134, 160, 0, 0, 0, 0, 0x12, 0, 0, 0, 0, 13])
    file.write_bytes(file.read_bytes() + video_tag)
    assert "a.flv cannot be decoded" in extraction(tmp_path).files["error"]["a"]


def test_a_file_that_is_cut_short_is_used_with_a_note(tmp_path):
    file = write(tmp_path / "voice/a.flac", voice(8))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    row = extraction(tmp_path).files.loc["a"]
    assert 3 < row["seconds"] < 5
    assert any("cut short" in note for note in row["notes"])


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "m4a", "opus", "mkv"])
def test_random_damage_never_stops_the_run(tmp_path, suffix):
    whole = np.frombuffer(write(tmp_path / f"whole.{suffix}", voice(1), rate=48_000).read_bytes(), np.uint8)
    random = np.random.default_rng(0)
    (tmp_path / "voice").mkdir()
    for number in range(12):
        damaged = whole.copy()
        damaged[random.integers(len(whole) if number % 2 else 100, size=number)] = random.integers(256)
        (tmp_path / f"voice/{number}.{suffix}").write_bytes(damaged.tobytes())
    files = extraction(tmp_path).files
    assert len(files) == 12
    assert files["error"].isna()["0"]


def test_channels_in_opposite_phase_give_the_voice_and_unrelated_ones_their_mean(tmp_path):
    sound, other = voice(1), voice(1, 230, seed=1)
    for second, expected, notes in ((-0.9 * sound, sound, 1), (other, (sound + other) / 2, 0)):
        media = Media(write(tmp_path / "a.wav", np.stack([sound, second])))
        np.testing.assert_allclose(next(media.audio())[1], expected, atol=1e-3)
        assert len(media.quality()["notes"]) == notes


def test_a_wav_that_was_cut_short_is_named(tmp_path):
    file = write(tmp_path / "a.wav", voice(2))
    file.write_bytes(file.read_bytes()[:30_000])
    media = Media(file)
    list(media.audio())
    assert "cut short" in media.quality()["notes"][0]


def test_the_user_chooses_a_sound_track(tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        streams = [container.add_stream("flac", 16_000, layout="mono") for _ in range(2)]
        for stream, hertz in zip(streams, (110, 300), strict=True):
            frame = av.AudioFrame.from_ndarray(voice(1, hertz)[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = 16_000, 0
            container.mux([*stream.encode(frame), *stream.encode()])
    media = Media(tmp_path / "a.mkv", track=2)
    np.testing.assert_allclose(next(media.audio())[1], voice(1, 300), atol=1e-3)
    assert not media.quality()["notes"]


def write_pictures(file, pictures, degrees=0, mirrored=False):
    with av.open(str(file), "w") as container:
        stream = container.add_stream("libx264", 5, width=64, height=32, options={"qp": "0"})
        stream.set_display_rotation(degrees, hflip=mirrored)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return file


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_picture_is_turned_and_mirrored_as_a_player_shows_it(tmp_path, degrees, mirrored):
    picture = np.zeros((32, 64, 3), np.uint8)
    picture[:16, :16] = 255
    ((_, shown),) = Media(write_pictures(tmp_path / "a.mp4", [picture], degrees, mirrored)).pictures(5)
    turned = np.rot90(picture, degrees // 90)
    np.testing.assert_array_equal(shown > 128, (turned[:, ::-1] if mirrored else turned) > 128)


def test_clips_joined_end_to_end_keep_all_their_pictures(tmp_path):
    file = write_pictures(tmp_path / "a.ts", [np.zeros((32, 64, 3), np.uint8)] * 10)
    file.write_bytes(file.read_bytes() * 2)
    assert [time for time, _ in Media(file).pictures(5)] == pytest.approx(np.arange(20) / 5)
