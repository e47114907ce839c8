"""Ways to add a few nodes to a graph. Each returns the names of the values that it adds."""

from . import (
    chains,
    classical,
    control,
    elementwise,
    images,
    indexing,
    layers,
    layout,
    sequences,
    sizes,
    transformer,
    weights,
)
from .registry import grow

__all__ = [
    "chains",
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
    "transformer",
    "weights",
]
