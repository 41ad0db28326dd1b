"""Progress bars for fits that may be running in other processes."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

REFRESH_SECONDS = 0.25


def tally_epochs(tally: Path, epochs: int) -> None:
    """The file's size is the count, which any process can read at any moment."""
    tally.write_bytes(b"." * epochs)


@contextmanager
def show_progress(
    title: str, tallies: Mapping[str, Path], epochs: int
) -> Iterator[Callable[[str, str], None]]:
    """Show a bar of fits and one per running fit. Call what it yields with a fit's name and outcome."""
    console = Console(markup=False, highlight=False)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    overall = progress.add_task(f"{title}: fits", total=len(tallies))
    bars = {name: progress.add_task(f"  {name}: epochs", False, epochs, visible=False) for name in tallies}
    finished: set[str] = set()
    stop = threading.Event()

    def follow() -> None:
        while not stop.wait(REFRESH_SECONDS):
            for name, tally in tallies.items():
                if tally.exists():
                    progress.start_task(bars[name])
                    progress.update(bars[name], completed=tally.stat().st_size, visible=name not in finished)

    def finish(name: str, outcome: str) -> None:
        finished.add(name)
        progress.advance(overall)
        console.print(f"{title} {name}: {outcome}", soft_wrap=True)

    follower = threading.Thread(target=follow, daemon=True)
    with progress:
        follower.start()
        try:
            yield finish
        finally:
            stop.set()
            follower.join()
