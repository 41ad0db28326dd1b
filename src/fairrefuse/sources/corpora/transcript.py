"""When the participant speaks in a DAIC-WOZ interview. The prompts alone predict the label."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.reading.delimited import open_delimited
from fairrefuse.reading.files import File
from fairrefuse.reading.frames import Spans
from fairrefuse.reading.numbers import parse_numbers
from fairrefuse.reading.subjects import require_column

# Seconds to add to the transcripts that are out of step with their recordings.
OFFSETS = {"318": 34.32, "321": 3.84, "341": 6.19, "362": 16.86}
# Someone else is in the room. Two accounts of 373 differ, so this covers both.
INTERRUPTIONS = {"373": (352.0, 428.0), "444": (286.0, 387.0)}
_NOT_SPEECH = r"[<\[]?\s*scrubbed_entry\s*[>\]]?|[<\[]\s*sync\w*\s*[>\]]"


def participant_spans(file: File, participant: str) -> Spans:
    """The participant's turns, without the times at which anyone else talks over them."""
    table = open_delimited(file, ["start_time"], "Download it again.")
    # As released, speech is unquoted text between tabs, where a quotation mark may stand alone.
    unquoted = table.separator == "\t" and b'"start_time"' not in table.data
    turns = (replace(table, quote="\0") if unquoted else table).text()
    start, stop, speaker, words = (
        turns[require_column(turns, file.where, name)]
        for name in ("start_time", "stop_time", "speaker", "value")
    )
    cells = pd.concat([start, stop])
    seconds = parse_numbers(cells, lambda cell: f"{file.where}, line {cells.index[cell]}")
    intervals = seconds.reshape(2, -1).T + OFFSETS.get(participant, 0.0)
    timed = intervals[:, 0] < intervals[:, 1]
    own = (speaker.str.lower() == "participant").to_numpy()
    spoken = own & ~words.str.lower().str.fullmatch(_NOT_SPEECH).to_numpy()
    if not (spoken & timed).any():
        raise FairReFuseError(f"{file.where} has no turn of the speaker Participant. Download it again.")
    interruptions = np.reshape(INTERRUPTIONS.get(participant, ()), (-1, 2))
    return Spans(intervals[spoken & timed], np.vstack([intervals[~own & timed], interruptions]))
