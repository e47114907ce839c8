"""Each thread keeps one context, so that the rule library is loaded once and threads never wait
for each other. A context holds nothing else from one call to the next."""

import threading

from . import _core


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.context = _core.context_new()


_per_thread = _PerThread()


def current_context() -> _core.Handle:
    return _per_thread.context
