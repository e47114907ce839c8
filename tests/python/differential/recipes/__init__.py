"""Ways to add a few nodes to a graph. Each returns the names of the values that it adds."""

from . import classical, control, elementwise, images, indexing, layers, layout, sequences, sizes
from .registry import grow

__all__ = [
    "classical",
    "control",
    "elementwise",
    "grow",
    "images",
    "indexing",
    "layers",
    "layout",
    "sequences",
    "sizes",
]
