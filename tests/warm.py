"""A stand-in for `python` that starts DVC and the stages in a fraction of the time.

Importing torch, pandas and DVC takes seconds, and `dvc repro` pays that for every stage. So one server
imports the libraries and forks for each command. fairrefuse is not among them: a study runs its own copy.
The fork takes the caller's files, folder, environment and process group, so killing the group kills it too.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import shlex
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import cache

SERVED = ("dvc", "fairrefuse")
LIBRARIES = """
    dvc.cli.parser dvc.repo.experiments dvc.repo.index dvc.repo.reproduce dvc.stage.cache dvc.stage.run
    dvc.api dvc_data.index.checkout scmrepo.git.backend.dulwich scmrepo.git.backend.pygit2 dulwich.porcelain
    networkx omegaconf pygit2 jinja2 joblib matplotlib.backends.backend_pdf matplotlib.backends.backend_svg
    matplotlib.figure pandas pyarrow.csv pyarrow.dataset pyarrow.parquet pydantic.main rich.progress
    rich.table ruamel.yaml safetensors.torch scipy.optimize scipy.stats sklearn.linear_model torch typer yaml
    filelock pydantic.fields safetensors.numpy shortcuts
"""


@cache
def commands():
    """A folder for the PATH, with `python`, `python3`, `dvc` and `fairrefuse`. It starts the server."""
    import shutil
    import subprocess
    import tempfile
    from pathlib import Path

    folder = Path(tempfile.mkdtemp(prefix="warm"))
    atexit.register(shutil.rmtree, folder)
    client = [sys.executable, "-IS", __file__, str(folder)]
    for name in ("python", "python3", *SERVED):
        module = ["-P", "-m", name] if name in SERVED else []
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(client + module)} "$@"\n')
        (folder / name).chmod(0o755)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-c", "import sys, warm; warm.serve(sys.argv[1])", str(listener.fileno())],
            pass_fds=[listener.fileno()],
            cwd=Path(__file__).parent,
            stdin=subprocess.PIPE,  # it ends when this closes, however the tests end
            stdout=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # as stages/run has it
        )
    atexit.register(lambda: (server.stdin.close(), server.kill(), server.wait()))
    return folder


def call(folder, *arguments):
    """Run `python ARGUMENTS`: in a fork of the server if that gives the same result."""
    flag, module, *rest = [*arguments[arguments[:1] == ("-P",) :], "", ""]
    # Libraries choose their kernels as they are imported.
    if flag != "-m" or module.partition(".")[0] not in SERVED or "FAIRREFUSE_PORTABLE" in os.environ:
        os.execv(sys.executable, [sys.executable, *arguments])
    request = {
        "argv": [module, *rest[:-2]],
        "python": f"{folder}/python",
        "folder": os.getcwd(),  # noqa: PTH109
        "environment": dict(os.environ),
        "group": os.getpgrp(),
    }
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(f"{folder}/socket")
        socket.send_fds(server, [b"\0"], [0, 1, 2])
        server.sendall(json.dumps(request).encode() + b"\n")
        sys.exit((server.recv(1) or b"\1")[0])


def serve(descriptor):
    for name in LIBRARIES.split():
        importlib.import_module(name)
    sys.path.remove("")  # as with `python -P`
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=int(descriptor))
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as caller:
            if os.fork() == 0:
                status = 1
                try:
                    listener.close()
                    status = run_for(caller)
                finally:
                    with suppress(OSError):
                        caller.send(bytes([status % 256]))
                    os._exit(0)
    os._exit(0)


def run_for(caller):
    import shortcuts

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for stream, descriptor in enumerate(socket.recv_fds(caller, 1, 3)[1]):
        os.dup2(descriptor, stream)
        os.close(descriptor)
    request = json.loads(caller.makefile().readline())
    with suppress(PermissionError):  # DVC's queue has a session of its own
        os.setpgid(0, request["group"])
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.path[:0] = map(os.path.abspath, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    sys.argv, sys.executable = request["argv"], request["python"]
    sys.stdout.reconfigure(line_buffering=True)
    try:
        if "BLANK_FIGURES" in os.environ and sys.argv[1:2] in (["report"], ["evaluate"]):
            shortcuts.blank_figures().start()
        if sys.argv[0] == "dvc":
            shortcuts.quick_lock_file()
        if "DIE_BEFORE_FIRST_OUTPUT" in os.environ:
            shortcuts.die_before_first_output()
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        status = 0
    except SystemExit as stop:
        status = stop.code or 0
        if not isinstance(status, int):
            print(status, file=sys.stderr)
            status = 1
    except BaseException:
        sys.excepthook(*sys.exc_info())
        status = 1
    # What Python does as it exits, but for freeing every module, which takes torch a second.
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status


if __name__ == "__main__":
    call(*sys.argv[1:])
