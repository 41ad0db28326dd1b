"""One process that imports the large libraries for all the stages of a DVC command, and forks for each.

Importing torch, pandas and SciPy takes longer than most stages' work. Each fork reads params.yaml and plugins
afresh, and imports fairrefuse again if any file of it has changed, so a stage runs just what DVC recorded.
The process ends with the DVC command that it serves.
"""

import atexit
import gc
import hashlib
import importlib
import json
import os
import runpy
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

# In the order in which the stages need them. A waiting stage is served between two imports.
MODULES = (
    "numpy", "fairrefuse.config", "pandas", "pyarrow.dataset", "pyarrow.pandas_compat",
    "fairrefuse.steps.ingest", "pandas.core.arrays.arrow.extension_types", "fairrefuse.steps.train", "joblib",
    "rich.emoji", "multiprocessing.popen_fork", "fairrefuse.steps.consistency", "fairrefuse.steps.fuse",
    "fairrefuse.fusion.rules.plus", "sklearn.tree", "fairrefuse.steps.probe", "fairrefuse.steps.refit",
    "fairrefuse.steps.report", "pandas.io.formats.style", "matplotlib.pyplot",
    "matplotlib.backends.backend_svg", "matplotlib.backends.backend_pdf", "fontTools.subset",
)  # fmt: skip
POLL_SECONDS = 0.2
_STREAMS = [0, 1, 2]
# These differ from stage to stage, and no library reads them.
_OF_ONE_STAGE = ("DVC_STAGE", "_")


def run_warm(module: str) -> int | None:
    """Run `python -m module`, with this process's arguments, in a fork of the warm process.

    Returns:
        The exit status. None if the caller should do the work itself: outside DVC, off Linux, where forking
        is not safe, and in a command's first stage, which starts the warm process for those that follow.
    """
    if sys.platform != "linux" or "DVC_STAGE" not in os.environ or os.environ.get("FAIRREFUSE_WARM") == "0":
        return None
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(_address())
        except OSError:
            _start()
            return None
        if not _is_our_user(server):
            return None
        request = {
            "module": module,
            "argv": sys.argv,
            "folder": str(Path.cwd()),
            "environment": dict(os.environ),
        }
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the fork is in our group, and gets it too
        with suppress(ConnectionError):
            socket.send_fds(server, [b"\0"], _STREAMS)
            server.sendall(json.dumps(request).encode() + b"\n")
            if status := server.recv(1):
                return status[0]
    print(
        "error: the stage was killed, most likely for lack of memory. Run again to resume.", file=sys.stderr
    )
    return 1


def _address() -> str:
    """One for each DVC command, interpreter and environment. It is no file, so a crash leaves nothing."""
    environment = sorted(item for item in os.environ.items() if item[0] not in _OF_ONE_STAGE)
    key = repr([os.getuid(), os.getppid(), sys.executable, sys.path, environment])
    return f"\0fairrefuse-{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def _is_our_user(connection: socket.socket) -> bool:
    """Such a socket has no permissions, and a stage's streams and data must not reach another user."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    _, user, _ = struct.unpack("3i", credentials)
    return user == os.getuid()


def _start() -> None:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:  # without it, stages only start slower
        listener.bind(_address())
        listener.listen()
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), str(os.getppid())],
            pass_fds=[listener.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )


def _serve(listener: socket.socket, dvc_process: int) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps the forks
    gc.disable()
    pending, code = list(MODULES), _state_of_code()
    while _is_running(dvc_process):
        if select.select([listener], [], [], 0 if pending else POLL_SECONDS)[0]:
            with listener.accept()[0] as stage:
                gc.freeze()  # or a fork's collector would touch, and so copy, every page
                if _is_our_user(stage) and os.fork() == 0:
                    listener.close()
                    _run_for(stage, code)
        elif pending:
            with suppress(Exception):  # the stage that needs it will show the fault
                importlib.import_module(pending.pop(0))
    os._exit(0)


def _state_of_code() -> dict[str, tuple[int, int]]:
    """Each of fairrefuse's modules, with its size and the time of its last change."""
    files = (f"{folder}/{name}" for folder, _, names in os.walk(Path(__file__).parents[1]) for name in names)
    found = {file: os.stat(file) for file in files if file.endswith(".py")}  # noqa: PTH116
    return {file: (state.st_size, state.st_ctime_ns) for file, state in found.items()}


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def _run_for(stage: socket.socket, imported_code: object) -> NoReturn:
    """In the fork: take the place of the stage's process, and tell it the exit status."""
    status = 1
    try:
        module = _take_over(stage)
        if _state_of_code() != imported_code:
            for name in [name for name in sys.modules if name.partition(".")[0] == "fairrefuse"]:
                del sys.modules[name]
        threading.Thread(target=_end_with, args=[stage], daemon=True).start()
        runpy.run_module(module, run_name="__main__", alter_sys=True)
        status = 0
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        with suppress(OSError):
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
            stage.send(bytes([status % 256]))
        os._exit(status)


def _take_over(stage: socket.socket) -> str:
    """Take the stage's streams, folder, environment and arguments, and give the module that it asks for."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    gc.enable()
    for stream, descriptor in zip(_STREAMS, socket.recv_fds(stage, 1, len(_STREAMS))[1], strict=True):
        os.dup2(descriptor, stream)
        os.close(descriptor)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with stage.makefile() as lines:
        request = json.loads(lines.readline())
    os.chdir(request["folder"])
    os.environ.update(request["environment"], FAIRREFUSE_WARM="0")
    sys.argv = request["argv"]
    importlib.invalidate_caches()
    return request["module"]


def _end_with(stage: socket.socket) -> None:
    """DVC knows only the stage's own process. If that is killed, its work must stop."""
    with suppress(OSError):
        stage.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
