"""YAML that would exhaust the stack or the memory is refused by every reader of it."""

import pytest

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_json
from fairrefuse.base.yaml_limits import read_yaml
from fairrefuse.study import yaml_file


def chain(links, copies):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * copies)}]" for n in range(1, links)]
    return "\n".join(["a0: &a0 [x]", *lines])


@pytest.mark.parametrize("read", [read_yaml, yaml_file.load])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: " + "{b: " * 3000 + "}" * 3000, "line 1, is nested more than 30"),
        ("".join(" " * level + "a:\n" for level in range(900)), "line 31, is nested"),
        (chain(2000, 1), "is nested"),
        (chain(20, 4), "aliases"),
        ("a: &a [*a]", "aliases"),
        ("a: " + "x" * 4_000_000, "larger than 4 MB"),
        ("a: 2024-13-45", "not valid YAML"),
    ],
    ids=range(7),
)
def test_it_is_refused_with_the_cause(tmp_path, read, text, cause):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(FairReFuseError, match=f"params.yaml.*{cause}"):
        read(tmp_path / "params.yaml")


def test_ordinary_aliases_are_read(tmp_path):
    (tmp_path / "params.yaml").write_text("a: &rules {x: [1, 2]}\nb: *rules\nc: {<<: *rules, y: 3}")
    assert read_yaml(tmp_path / "params.yaml") == {
        "a": {"x": [1, 2]},
        "b": {"x": [1, 2]},
        "c": {"x": [1, 2], "y": 3},
    }


def test_deep_json_is_called_damaged(tmp_path):
    (tmp_path / "model.json").write_text("[" * 100_000)
    with pytest.raises(FairReFuseError, match=r"model\.json is truncated or damaged"):
        read_json(tmp_path / "model.json")
