"""The default extractor, against signals whose answers are known and against Praat."""

import numpy as np
import pandas as pd
import parselmouth
import pytest
from media_files import RATE, SHARED, table, voice, write

from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.averaging import average_frames
from fairrefuse.recordings.extractors import voice as extractor
from fairrefuse.recordings.media import Media


def features(path, rate=100, **options):
    return table(extractor.extract(Media(path, **options), ExtractSettings(rate=rate)))


def semitones(hertz):
    return 12 * np.log2(hertz / 27.5)


@pytest.mark.parametrize("hertz", [80, 123, 220, 410])
def test_pitch_voicing_and_pauses_of_a_known_voice(tmp_path, hertz):
    found = features(write(tmp_path / "a.wav", voice(3, hertz, lively=0)))
    into_syllable = (found.index - 0.3) % 0.6
    syllables = found[(into_syllable > 0.04) & (into_syllable < 0.26)]
    gaps = found[(into_syllable > 0.34) & (into_syllable < 0.56)]
    np.testing.assert_allclose(syllables["pitch"], semitones(hertz), atol=0.05)
    assert syllables[["voiced", "pause"]].mean().tolist() == [1, 0]
    assert gaps[["voiced", "pause"]].mean().tolist() == [0, 1]
    # Eight harmonics of amplitude 0.1 / k, over noise with 7/8 of its power below 7 kHz.
    contrast = 10 * np.log10(sum((0.1 / k) ** 2 / 2 for k in range(1, 9)) / (0.001**2 * 7 / 8))
    assert syllables["loudness"].median() == pytest.approx(0, abs=1)
    assert syllables["loudness"].median() - gaps["loudness"].median() == pytest.approx(contrast, abs=0.5)


def test_a_tone_fills_the_mel_band_of_its_frequency(tmp_path):
    tone = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE)
    bands = features(write(tmp_path / "a.wav", tone)).filter(like="mel_").mean()
    mels = np.linspace(*(2595 * np.log10(1 + it / 700) for it in (50, 7000)), 26)[1:-1]
    assert bands.argmax() == np.abs(mels - 1000).argmin()  # 1,000 Hz is 1,000 mel


@pytest.mark.skipif(not SHARED.exists(), reason="the real recordings are not here")
def test_the_pitch_of_real_voices_agrees_with_praat():
    pairs = []
    for file in sorted((SHARED / "audio").iterdir())[::60]:
        sound = np.concatenate([samples for _, samples in Media(file).audio()])
        praat = parselmouth.Sound(sound.astype(float), RATE).to_pitch_ac(0.01, 70, pitch_ceiling=600)
        ours = features(file).query("voiced >= 0.5")["pitch"]
        pairs.append(ours - semitones(np.array([praat.get_value_at_time(time) for time in ours.index])))
    errors = pd.concat(pairs).abs()
    assert errors.notna().mean() > 0.9
    assert (errors.dropna() < 1).mean() > 0.95


@pytest.mark.parametrize("seconds", [0.37, 1.0, 60.0])
def test_features_do_not_depend_on_where_the_pieces_end(tmp_path, monkeypatch, seconds):
    file = write(tmp_path / "a.flac", voice(9.1))
    expected = features(file, rate=3)
    monkeypatch.setattr(extractor, "PIECE_SECONDS", seconds)
    monkeypatch.setattr(extractor, "_HOPS_AT_ONCE", round(100 * seconds))
    pd.testing.assert_frame_equal(features(file, rate=3), expected, atol=1e-4)


def test_gain_container_channels_and_sampling_rate_hardly_matter(tmp_path):
    sound = voice(3)
    expected = features(write(tmp_path / "a.wav", sound), rate=10)
    assert features(write(tmp_path / "a.flac", sound), rate=10).equals(expected)
    assert features(write(tmp_path / "stereo.wav", np.stack([sound, sound])), rate=10).equals(expected)
    for name, other, options in [("cd.wav", sound, {"rate": 44_100}), ("loud.wav", 4 * sound, {})]:
        found = features(write(tmp_path / name, other, **options), rate=10)
        assert (found - expected).abs().mean().max() < 0.05


def test_nothing_outside_the_segments_reaches_the_features(tmp_path):
    own, other = voice(6), voice(6)
    other[2 * RATE : 4 * RATE] = 5 * voice(2, hertz=300)
    first, second = (
        features(write(tmp_path / f"{name}.wav", sound), rate=2, segments=[(0.5, 2), (4, 6)])
        for name, sound in (("own", own), ("other", other))
    )
    assert first.equals(second)
    assert first.index.tolist() == [0.5, 1, 1.5, 4, 4.5, 5, 5.5]


def test_a_step_that_spans_blocks_is_the_mean_of_its_usable_cells():
    blocks = [([0.0, 0.4], [[1.0], [np.nan]]), ([0.6], [[2.0]]), ([0.9, 3.5], [[6.0], [np.nan]])]
    found = average_frames(["x"], [tuple(map(np.array, block)) for block in blocks], rate=1)
    np.testing.assert_equal((found.times, found.values[:, 0]), ([0, 3], [3, np.nan]))
