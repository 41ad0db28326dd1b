"""The names that the manual shows are imported on first use, so a stale home would fail only then."""

import pytest

import fairrefuse
import fairrefuse.plugin


@pytest.mark.parametrize("module", [fairrefuse, fairrefuse.plugin])
def test_every_public_name_is_there(module):
    assert [getattr(module, name).__name__ for name in module.__all__] == module.__all__
