"""What a test may change inside a stage, in its own process or in a warm one."""

import os
import signal
import sys
from unittest import mock


def blank_figures():
    """A patch that draws no figure. Drawing is most of a report's time, and tests/report covers it."""
    return mock.patch("fairrefuse.report.page.render", lambda _, formats, **__: dict.fromkeys(formats, b""))


def die_before_first_output():
    """`kill -9` of the process group, when a first draft is written and about to take its real name."""

    def watch(event, arguments):
        if event == "os.rename" and str(arguments[0]).endswith(".partial"):
            os.killpg(0, signal.SIGKILL)

    sys.addaudithook(watch)
