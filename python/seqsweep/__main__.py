"""The `seqsweep` command."""

import signal
import sys

from . import _core


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command(["seqsweep", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
