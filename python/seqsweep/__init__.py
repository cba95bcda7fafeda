"""Sequence database search on the GPU, straight from FASTA.

    for hit in seqsweep.search("queries.fa", "db.fa", top=10, evalue=1e-5):
        print(hit.query_id, hit.subject_id, hit.evalue)

Each job is a function, whose keywords are the flags of its command with `_` for `-`. A `Database` stays in memory
between calls.
"""

from . import _core
from ._api import *  # noqa: F403
from ._database import Database as Database
from ._errors import DeviceError as DeviceError
from ._errors import Error as Error
from ._errors import FileError as FileError
from ._errors import InputError as InputError
from ._errors import InputWarning as InputWarning
from ._errors import UsageError as UsageError
from ._results import Results as Results

__version__ = _core.VERSION
