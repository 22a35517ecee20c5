"""The progress bar that a terminal shows during slow work."""

import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_NOTICEABLE_SECONDS = 0.2


class ProgressBar:
    """A `progress` callback. The bar shows, and rich is imported, only if the work takes a noticeable time."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._quiet_until = time.monotonic() + _NOTICEABLE_SECONDS

    def __call__(self, label: str, done: int, total: int) -> None:
        if done >= total:
            self.stop()
            return
        is_announced = done == 0  # work that reports before it starts knows that it is slow
        if self._bar is None and (is_announced or time.monotonic() > self._quiet_until):
            self._bar = _start_bar(label)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], description=label, completed=done, total=total)

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _start_bar(label: str) -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(label)
    bar.start()
    return bar
