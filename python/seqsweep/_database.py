"""A database that stays in memory."""

import os

from . import _core, _engines, _inputs, _options
from ._description import HARDWARE
from ._errors import DeviceError, translated
from ._waiting import wait


class Database:
    """Sequences that are read once, and stay in the memory of the host and of the GPU for any number of jobs.

    They take up to half of each. A database that does not fit is read from its files by every job. The keywords are a
    job's options about hardware, such as `backend` and `threads`, and become the defaults of this database's jobs.
    """

    def __init__(self, sequences: _inputs.Sequences, *, quiet: bool = False, **hardware: object) -> None:
        _options.refuse_unknown("Database", hardware, HARDWARE)
        try:
            engine = _engines.engine(_options.settings(hardware, HARDWARE))
            task = engine.load(_inputs.source(sequences, "database"))
            wait(task, "loading", quiet, stacklevel=2)
            self._resident = _core.Database(task)
        except _core.Failure as failure:
            raise translated(failure) from None
        self._hardware = hardware
        self._gpu_process = os.getpid() if engine.uses_gpu else None

    def _source(self) -> _core.Database:
        if self._gpu_process not in (None, os.getpid()):
            raise DeviceError(f"this database is on the GPU of the process that loaded it; {_engines.SPAWN}")
        return self._resident

    def __len__(self) -> int:
        """The number of records that have residues."""
        return self._resident.records

    @property
    def residues(self) -> int:
        """The number of residues in all records."""
        return self._resident.residues

    @property
    def sequence_type(self) -> str:
        """What the sequences look like: "protein" or "dna"."""
        return self._resident.sequence_type

    def __repr__(self) -> str:
        return f"<seqsweep.Database of {len(self):,} {self.sequence_type} records with {self.residues:,} residues>"
