"""The 25 low-level descriptors of eGeMAPS v02, which D-Vlog holds. openSMILE allows no commercial use."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.averaging import average_frames
from fairrefuse.recordings.media import Media

READS = "audio"
LIBRARIES, EXTRA = ("opensmile",), "egemaps"
PIECE_SECONDS = 120.0
_SHORTEST_SECONDS = 0.1
# openSMILE takes 16-bit samples, and a louder one would wrap around.
_LOUDEST = 32767 / 32768


@cache
def _smile() -> Any:
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.LowLevelDescriptors)


def extract(media: Media, settings: ExtractSettings) -> Recording:
    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start, samples in media.audio(PIECE_SECONDS):
            if len(samples) >= _SHORTEST_SECONDS * media.sample_rate:
                table = _smile().process_signal(samples.clip(-1, _LOUDEST), media.sample_rate)
                yield (
                    start + table.index.get_level_values("start").total_seconds().to_numpy(),
                    table.to_numpy(),
                )

    return average_frames(_smile().feature_names, blocks(), settings.rate)
