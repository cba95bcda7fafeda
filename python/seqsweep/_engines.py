"""Keeps the devices open between calls, and keeps a forked process off its parent's."""

import os

from . import _core
from ._errors import DeviceError, Error
from ._options import Settings

SPAWN = 'start processes with multiprocessing.get_context("spawn"), or use threads'

engines: dict[str, _core.Engine] = {}
parent_used_gpu = False
parent_was_busy = False


def engine(hardware: Settings) -> _core.Engine:
    if parent_was_busy:
        raise Error(f"this process was forked while a job was running; {SPAWN}")
    if parent_used_gpu and ("backend", ["cpu"]) not in hardware:
        raise DeviceError(f'a forked process cannot use the GPU once its parent has; pass backend="cpu", {SPAWN}')
    key = repr(hardware)
    return engines.get(key) or engines.setdefault(key, _core.Engine(hardware))


def after_fork() -> None:
    global parent_used_gpu, parent_was_busy
    # The job's threads are gone, and may have held any lock.
    parent_was_busy |= _core.running() > 0
    parent_used_gpu |= any(known.uses_gpu for known in engines.values())
    engines.clear()


os.register_at_fork(after_in_child=after_fork)
