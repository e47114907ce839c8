"""A model's text, made safe for a terminal."""


def printable(text: str) -> str:
    """Spells control characters as Python's string literals do."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
