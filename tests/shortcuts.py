"""What a test may change inside a stage, in its own process or in a warm one."""

import json
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import yaml


def blank_figures():
    """A patch that draws no figure. Drawing is most of a report's time, and tests/report covers it."""
    return mock.patch("fairrefuse.report.page.render", lambda _, formats, **__: dict.fromkeys(formats, b""))


def quick_lock_file():
    """DVC rewrites all of dvc.lock after each stage in pure Python, which takes longer than a tiny stage."""
    import dvc.dvcfile

    modify_yaml = dvc.dvcfile.modify_yaml

    @contextmanager
    def modify_lock(path):
        lock = (yaml.load(path.read_text(), yaml.CSafeLoader) if path.exists() else None) or {}
        yield lock
        # Through JSON, as the content has DVC's own kinds of mapping.
        path.write_text(yaml.dump(json.loads(json.dumps(lock)), Dumper=yaml.CSafeDumper, sort_keys=False))

    dvc.dvcfile.modify_yaml = lambda path, fs: (
        modify_lock(Path(path)) if str(path).endswith("dvc.lock") else modify_yaml(path, fs=fs)
    )


def die_before_first_output():
    """`kill -9` of the process group, when a first draft is written and about to take its real name."""

    def watch(event, arguments):
        if event == "os.rename" and str(arguments[0]).endswith(".partial"):
            os.killpg(0, signal.SIGKILL)

    sys.addaudithook(watch)
