"""The functions and the types of rows, which are made when the module loads. `_api.pyi` lists them."""

from ._description import JOBS
from ._functions import function
from ._rows import TYPES

_made = TYPES | {name: function(job) for name, job in JOBS.items()}
globals().update(_made)
__all__ = sorted(_made)
