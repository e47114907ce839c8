"""Seeded random arguments for any operator, from the types and names in its schema."""

import math
import random

import torch

DTYPE_CODES = {
    torch.uint8: 0,
    torch.int8: 1,
    torch.int16: 2,
    torch.int32: 3,
    torch.int64: 4,
    torch.float16: 5,
    torch.float32: 6,
    torch.float64: 7,
    torch.complex64: 9,
    torch.complex128: 10,
    torch.bool: 11,
    torch.bfloat16: 15,
}
WORDS = {
    "rounding_mode": ["floor", "trunc"],
    "approximate": ["none", "tanh"],
    "padding": ["same", "valid"],
    "indexing": ["ij", "xy"],
    "reduce": ["sum", "add", "mean", "amax", "prod", "multiply"],
    "norm": ["ortho", "forward"],
    "side": ["left", "right"],
    "ord": ["fro", "nuc"],
    "mode": ["reduced", "complete", "r", "nearest"],
    "UPLO": ["L", "U"],
    "interpolation": ["linear", "lower"],
    "padding_side": ["left", "right"],
}
AXIS_NAMES = {"dim", "dims", "axis", "dimension", "source", "destination", "start_dim", "end_dim"}
SHAPE_NAMES = {"size", "shape", "sizes", "repeats"}
INDEX_NAMES = {"index", "indices"}
SCALAR_NAMES = {"start", "end", "high", "q"}
MASK_NAMES = {"mask", "condition"}


def is_axis(name):
    return name.rstrip("012") in AXIS_NAMES


class Draw(random.Random):
    """One case's choices. Most operands follow `shape` and `dtype`, so that many calls succeed."""

    def __init__(self, seed):
        super().__init__(seed)
        self.shape = self.sizes(self.choice([0, 1, 1, 2, 2, 2, 3, 3, 4]))
        self.dtype = self.choice([torch.float32] * 4 + [torch.int64] * 2 + [self.any_dtype()] * 4)
        self.is_first = True

    def chance(self, share):
        return self.random() < share

    def maybe(self, value):
        return value if self.chance(0.6) else None

    def any_dtype(self):
        return self.choice(list(DTYPE_CODES))

    def size(self):
        return self.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7])

    def sizes(self, rank):
        return [self.size() for _ in range(rank)]

    def ints(self, count, least, most):
        return [self.randint(least, most) for _ in range(count)]

    def axis(self):
        rank = max(len(self.shape), 1)
        return self.randint(-rank - 1, rank) if self.chance(0.15) else self.randrange(-rank, rank)

    def axes(self):
        rank = max(len(self.shape), 1)
        picked = self.sample(range(rank), self.randint(0, rank))
        return [axis - rank * self.chance(0.4) for axis in picked]

    def stretchable(self, shape):
        """A shape that broadcasts to `shape`."""
        return [self.choice([1, size, size]) for size in shape[self.randint(0, len(shape)) :]]

    def tensor(self, *sizes, dtype=None, below=3):
        values = [self.randrange(max(below, 1)) for _ in range(min(math.prod(sizes), 64))]
        tensor = torch.tensor(values, dtype=torch.int64).repeat(math.prod(sizes) // 64 + 1)
        return tensor[: math.prod(sizes)].reshape(sizes).to(dtype or self.dtype, copy=True)

    def index(self, *sizes, below=1):
        return self.tensor(*sizes, dtype=torch.int64, below=below)

    def mask(self, *sizes):
        return self.tensor(*sizes, dtype=torch.bool)

    def operand(self, name):
        is_first, self.is_first = self.is_first, False
        shapes = [
            self.shape,
            self.shape,
            self.stretchable(self.shape),
            self.sizes(self.randrange(4)),
        ]
        shape = self.shape if is_first else self.choice(shapes)
        if name in INDEX_NAMES:
            return self.index(*shape)
        if name in SCALAR_NAMES and self.chance(0.8):
            return self.tensor(dtype=self.choice([None, torch.int64]))
        if name in MASK_NAMES:
            return self.mask(*shape)
        return self.tensor(*shape, dtype=None if is_first or self.chance(0.6) else self.any_dtype())

    def argument(self, argument):
        kind = str(argument.real_type)
        if argument.name == "pin_memory":
            return None
        if argument.has_default_value() and self.chance(0.4):
            return argument.default_value
        if kind.startswith("Optional["):
            return self.maybe(self.value(argument.name, kind[len("Optional[") : -1], argument.N))
        return self.value(argument.name, kind, argument.N)

    def value(self, name, kind, count):
        match kind.replace("SymInt", "int"):
            case "Tensor":
                return self.operand(name)
            case "List[Tensor]":
                return [self.operand(name) for _ in range(self.randint(1, 3))]
            case "int":
                return (
                    self.axis()
                    if is_axis(name)
                    else self.choice([self.size(), self.randint(-3, 4)])
                )
            case "List[int]" if is_axis(name):
                return self.axes()
            case "List[int]" if name in SHAPE_NAMES:
                return self.sizes(self.randrange(5))
            case "List[int]":
                return self.ints(count or self.randint(1, 3), 0, 3)
            case "float":
                return self.choice([0.0, 0.5, 0.5, 1.0] + [2.0] * (name not in ("p", "lower")))
            case "List[float]":
                return [
                    self.choice([0.5, 1.0, 1.5, 2.0]) for _ in range(count or self.randint(1, 3))
                ]
            case "bool":
                return self.chance(0.5)
            case "List[bool]":
                return [self.chance(0.7) for _ in range(count or 2)]
            case "number":
                return self.choice([self.size(), self.randint(-3, 3), 0.5, 2.0, True])
            case "str":
                return self.choice(WORDS.get(name, ["text"]))
            case "ScalarType":
                return self.any_dtype()
            case "Device":
                return torch.device(self.choice(["cpu", "cpu", "meta"]))
            case "MemoryFormat" | "Layout":
                return 0
        return None

    def disturb(self, value):
        """Something near a valid argument: where a rule and PyTorch are most likely to part."""
        if isinstance(value, torch.Tensor) and not value.is_quantized:
            shape, dtype = self.disturb(list(value.shape)), value.dtype
            if self.chance(0.3):
                shape, dtype = value.shape, self.any_dtype()
            return self.tensor(*map(abs, shape), dtype=dtype, below=1).to(value.device)
        if isinstance(value, list):
            at = self.randint(0, len(value))
            if not value or self.chance(0.15):
                return value[:at] + (value[:1] or [1]) + value[at:]
            at = min(at, len(value) - 1)
            changed = [] if self.chance(0.2) else [self.disturb(value[at])]
            return value[:at] + changed + value[at + 1 :]
        if type(value) is int:
            return self.choice([value - 1, value + 1, 0, 1, -1])
        return value


def random_tensor(dtype, shape, device="cpu"):
    """From PyTorch's own generator, for whole programs."""
    if dtype.is_floating_point:
        return torch.randn(shape).to(device, dtype)
    return torch.randint(0, 2 if dtype == torch.bool else 4, shape).to(device, dtype)
