"""What goes wrong. The messages are the command line's, so they spell `max_hsps` as `--max-hsps`."""

from . import _core


class Error(Exception):
    """The base of all of seqsweep's exceptions."""


class UsageError(Error, ValueError, TypeError):
    """The arguments cannot work, whatever the data."""


class InputError(Error, ValueError):
    """The content of an input is wrong."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file does not exist."""


class DeviceError(Error, RuntimeError):
    """The GPU is missing, full or faulty, or belongs to the parent of a forked process."""


class InputWarning(UserWarning):
    """The job ran, but something in its input deserves a look."""


def translated(failure: _core.Failure) -> Error:
    kinds = {
        "Usage": UsageError,
        "Input": InputError,
        "Io": FileError,
        "Missing": MissingFileError,
        "Device": DeviceError,
    }
    kind, message = failure.args
    return kinds.get(kind, Error)(message)
