"""The one error that users see, and the one place that turns it into an exit code."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

EXIT_ERROR = 2
EXIT_INTERRUPTED = 130


class FairReFuseError(Exception):
    """A fault that the user can mend. The message names the file or key, and the fix."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    """Show the user's faults as one message; leave our own bugs their traceback."""
    try:
        yield
    except (FairReFuseError, OSError) as error:
        print(f"error: {_describe(error)}", file=sys.stderr)
        raise SystemExit(EXIT_ERROR) from None
    except KeyboardInterrupt:
        raise SystemExit(EXIT_INTERRUPTED) from None


def printable(text: str) -> str:
    """Control characters in a user's text must not drive their terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def warn(message: str) -> None:
    """Print one line of warning, with the user's text made harmless."""
    print(f"warning: {printable(message)}", file=sys.stderr)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"the disk is full while writing {error.filename or 'an output'}. Free space and run again."
    return "\n".join(map(printable, str(error).split("\n")))
