"""Waits for a task: shows its progress, cancels it on Ctrl-C, and passes on its warnings."""

import sys
import time
import warnings

from . import _core
from ._errors import InputWarning

BETWEEN_LOOKS = 0.1
BEFORE_PROGRESS = 1.0
# A cancelled task that takes longer ends in the background.
FOR_CANCELLING = 0.5
BAR = 20


def is_watched() -> bool:
    return sys.stderr is not None and ("ipykernel" in sys.modules or sys.stderr.isatty())


def wait(task: _core.Task, label: str, quiet: bool, stacklevel: int) -> None:
    started, width = time.monotonic(), 0
    try:
        while not task.wait(BETWEEN_LOOKS):
            seconds = time.monotonic() - started
            if seconds > BEFORE_PROGRESS and not quiet and is_watched():
                bar = "#" * int(BAR * task.progress)
                line = f"{label} [{bar:<{BAR}}] {task.progress:4.0%} {seconds:.0f} s {task.stage}"
                width = max(width, len(line))
                print(f"\r{line:<{width}}", end="", file=sys.stderr, flush=True)
    except BaseException:
        task.cancel()
        task.wait(FOR_CANCELLING)
        raise
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)
    for message in task.messages:
        if message.startswith("warning: "):
            warnings.warn(message.removeprefix("warning: "), InputWarning, stacklevel=stacklevel + 1)
