"""The exceptions. The extension module raises them by name."""


class Error(Exception):
    """The base of every exception that shapec raises, apart from TypeError and MemoryError."""


class UsageError(Error, ValueError):
    """An option or argument is wrong."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MalformedError(Error, ValueError):
    """A model or a rule file is not valid in its format."""


class ConflictError(Error):
    """The graph cannot run with these inputs, or facts contradict each other."""


class LimitError(Error):
    """The input is past one of the stated limits."""


class UndecidedError(Error):
    """A condition was used as a bool, but it holds at some sizes and not at others."""
