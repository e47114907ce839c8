"""The `shapec` command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python's own handlers would not run until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    words = (os.fsencode(word) + b"\0" for word in ("shapec", *sys.argv[1:]))
    return _core.run_command_line(bytearray().join(words))


if __name__ == "__main__":
    sys.exit(main())
