"""Free text in some columns of a table, as the input of the `text` extractor."""

from functools import partial
from pathlib import Path

from fairrefuse.base.names import matching
from fairrefuse.config import Params
from fairrefuse.reading.files import on_disk
from fairrefuse.reading.layout import Layout
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.subjects import keyed_text
from fairrefuse.recordings.inputs import Input, Inputs
from fairrefuse.recordings.turns import Turn


def column_inputs(name: str, params: Params, *, new_people: bool) -> tuple[Path, Inputs]:
    """The table that has the columns of the modality `name`, and each sample's words in them."""
    layout = Layout(params.data.path, params.reading, params.modalities)
    path = layout.table_of(name, required=not new_people)
    if path is None:
        return layout.root, {}
    table, ids = keyed_text(on_disk(path), params.reading)
    cells = table[matching(table.columns, params.reading.modality_columns[name])].stack()
    cells = cells[~is_missing(cells)]
    texts = cells.groupby(ids[cells.index.get_level_values(0)].to_numpy(), sort=False).unique()
    return path, {
        sample_id: partial(
            Input, f"{path}, sample {sample_id},", turns=tuple(map(Turn, own)), others=frozenset()
        )
        for sample_id, own in texts.items()
        if sample_id
    }
