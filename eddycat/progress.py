"""What long jobs tell the user while they run. It all goes to standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

_console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def note(message: str) -> None:
    """Print one line of plain text."""
    _console.print(message, soft_wrap=True)


def count(number: int, noun: str) -> str:
    """`1 snapshot`, `8,538 structures`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def bar(title: str, total: float, *, done: float = 0) -> Iterator[Callable[..., None]]:
    """A progress bar with the time left. Call what it yields with the amount done so far,
    and optionally a remark to show beside it."""
    display = progress.Progress(
        progress.TextColumn("{task.description:<11}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[remark]}", markup=False),
        console=_console,
        refresh_per_second=2,
        speed_estimate_period=3600,  # one snapshot can take minutes
        redirect_stdout=False,
    )
    with display:
        task = display.add_task(title, total=total, completed=int(done), remark="")

        def update(done: float, remark: str = "") -> None:
            display.update(task, completed=done, remark=remark)

        yield update
