"""The `shapec` command."""

import os
import signal
import sys
from collections.abc import Sequence

from . import _core


def _run(words: Sequence[str]) -> int:
    encoded = (os.fsencode(word) + b"\0" for word in ("shapec", *words))
    return _core.run_command_line(bytearray().join(encoded))


def main() -> int:
    # Python's own handlers would not run until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    words = sys.argv[1:]
    if words[:1] in (["simplify"], ["specialize"]) and "--verify" in words:
        from ._verify_command import run_and_verify

        return run_and_verify([word for word in words if word != "--verify"], _run)
    return _run(words)


if __name__ == "__main__":
    sys.exit(main())
