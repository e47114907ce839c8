"""Small programs, each written after a public report of a condition that PyTorch left undecided.

A report is an issue of github.com/pytorch/pytorch, unless it names another repository. A program
is a theorem if the condition has one answer at all the sizes that its Dims and checks allow.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional as F


@dataclass(frozen=True)
class Program:
    report: int | str
    function: Callable
    inputs: Callable  # From a row of `sweep` to the arguments. The first row is the example.
    sweep: list
    dims: tuple | None
    is_theorem: bool


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


PROGRAMS = []


def program(report, inputs, sweep, dims=None, is_theorem=True):
    def add(function):
        rows = [row if isinstance(row, tuple) else (row,) for row in sweep]
        PROGRAMS.append(Program(report, function, inputs, rows, dims and (dims,), is_theorem))
        return function

    return add


def numbers(*values):
    return (torch.tensor(values),)


def rows(*trailing):
    return lambda *sizes: tuple(torch.randn(size, *trailing) for size in sizes)


def images(channels):
    return lambda height, width: (torch.randn(2, channels, height, width),)


def masked(*trailing):
    return lambda count: (torch.randn(9, *trailing), torch.arange(9) < count)


def sizes_in(tensor, least=0):
    sizes = tensor.tolist()
    for size in sizes:
        torch._check(size >= least)
    return sizes


def branch(condition):
    return torch.ones(1) if condition else torch.zeros(2)


def free(*axes, **limits):
    return {axis: Dim(f"axis{axis}", **limits) for axis in axes}


LENGTHS = [12, *range(2, 40)]
GRID = [(4, 6), *itertools.product(range(1, 7), repeat=2)]


@program(193092, numbers, [(1, 2, 3), (0, 0, 0), (-5, 7, 7)])
def transitive_checks(values):
    a, b, c = values.tolist()
    torch._check(a <= b)
    torch._check(b <= c)
    return branch(a <= c)


@program(165480, rows(512), LENGTHS, (free(0),))
def least_of_two_multiples(x):
    length = x.shape[0]
    return x.flatten()[: 64 * length] * branch(
        torch.sym_min(64 * length, 512 * length) == 64 * length
    )


@program(144852, rows(), [100, *range(8, 386, 7)], (free(0, min=8, max=385),))
def slice_by_nested_halves(x):
    half = x.shape[0] // 2
    return torch.arange(192.0)[96 - half // 2 : 96 + half - half // 2 - half % 2]


@program(124507, images(3), [(64, 40), *((h, 40) for h in range(33, 70))], (free(2, min=33),))
def strided_stem(x):
    x = F.conv2d(x, torch.ones(4, 3, 7, 7), stride=2, padding=3)
    return F.conv2d(F.max_pool2d(x, 3, 2, 1), torch.ones(4, 4, 3, 3), stride=2, padding=1)


@program(
    136216, images(1), [(40, 50), *((h, 97 - h) for h in range(33, 64))], (free(2, 3, min=33),)
)
def reflect_to_a_multiple(x):
    below, right = (-size % 32 for size in x.shape[2:])
    x = F.pad(x, (right // 2, right - right // 2, below // 2, below - below // 2), mode="reflect")
    return F.pixel_unshuffle(x, 32)


@program(
    181097,
    lambda n: rows()(5 * n, n),
    [4, 2, 3, 8],
    ({0: 5 * Dim("n", max=8)}, {0: Dim("n", max=8)}),
)
def five_rows(x, y):
    return x.view(5, -1) - y


@program(
    146315,
    lambda n: rows()((n + 1) // 2, n),
    [12, *range(3, 20)],
    ({0: Dim.DYNAMIC}, free(0, min=3)),
)
def every_other_row(x, y):
    return x + y[::2]


@program(150851, rows(), [(4, 6), (6, 4), (5, 5)], ({0: Dim("a")}, {0: Dim("b")}))
def pad_to_the_longer(x, y):
    longer = torch.sym_max(x.shape[0], y.shape[0])
    return F.pad(x, (0, longer - x.shape[0])) + F.pad(y, (0, longer - y.shape[0]))


@program(135632, numbers, GRID)
def larger_of_two_counts(values):
    a, b = sizes_in(values)
    return torch.zeros(max(a, a + b) + max(a // 2, a))


@program(161705, rows(3), LENGTHS, (free(0),), is_theorem=False)
def slice_across_the_end(x):
    return x[:5] if x.shape[0] > 5 else x


@program(
    136797,
    lambda n: (torch.randn(n, n - 1),),
    [6, *range(3, 12)],
    ({0: Dim("n", min=2) + 1, 1: Dim("n", min=2)},),
)
def view_by_one_less(x):
    return x.view(-1, x.shape[0] - 1) + 1


@program(123651, numbers, [447, 0])
def view_by_a_coprime(values):
    (count,) = sizes_in(values)
    torch._check(count <= 448)
    torch._check((256 * count) % 447 == 0)
    return torch.zeros(256 * count).view(-1, 447) * branch(count % 447 == 0)


@program(153174, numbers, [8, 16, 40])
def view_by_144(values):
    (count,) = sizes_in(values, 1)
    torch._check(count % 8 == 0)
    return torch.ones(count, 18).view(-1, 144) * branch(18 * count % 144 == 0)


@program(112347, numbers, [8, 4, 12, 40])
def view_in_quarters(values):
    (count,) = sizes_in(values, 1)
    quarters = torch.ones(count, 12).view(4, -1, 12)
    return quarters * branch(4 * quarters.shape[1] == count)


@program(120288, numbers, [(3, 4), (8, 8), (1, 8), (8, 1)])
def paste_into_a_canvas(values):
    height, width = sizes_in(values, 1)
    torch._check(height <= 8)
    torch._check(width <= 8)
    canvas = torch.zeros(3, 8, 8)
    canvas.narrow(1, 0, height).narrow(2, 0, width).copy_(torch.ones(3, height, width))
    return canvas * branch(height * width <= 8 * height)


@program(180202, masked(2, 4, 8), [3, 1, 9])
def attention_on_chosen_rows(x, mask):
    chosen = x[mask]
    torch._check(chosen.shape[0] >= 1)
    return F.scaled_dot_product_attention(chosen, chosen, chosen)


@program(147672, masked(256), [3, 1, 9], is_theorem=False)
def one_row_or_many(x, mask):
    return branch(x[mask].numel() == 256)


@program(147991, rows(), LENGTHS, (free(0),), is_theorem=False)
def check_inside_a_branch(x):
    def long(x):
        torch._check(x.shape[0] > 5)
        return x + 1

    return torch.cond(x.shape[0] > 5, long, lambda x: x + 2, (x,))


@program(140011, rows(), [(5, 3), (2, 2), (30, 9)], ({0: Dim("past")}, {0: Dim("seq")}))
def slice_a_causal_mask(past, new):
    total = past.shape[0] + new.shape[0]
    mask = torch.ones(new.shape[0], total // 8 * 8 + 8).tril()
    return mask[:, :total] @ torch.cat([past, new])


@program(135630, rows(), [4], is_theorem=False)
def any_element_equal(x):
    return branch(x.eq(0).any())


@program(147096, masked(), [4], is_theorem=False)
def count_of_image_tokens(x, mask):
    return branch(x[mask].numel() != 4)


@program("executorch 4630", masked(), [4, 0, 9])
def add_to_chosen_rows(x, mask):
    x = x.clone()
    x[mask] += x[mask] * 2
    return x


@program(127830, images(2), [(20, 30), *((h, 50 - h) for h in range(8, 30))], (free(2, 3, min=8),))
def windows_and_back(x):
    height, width = x.shape[2:]
    x = F.pad(x, (0, 7 - width % 7, 0, 7 - height % 7))
    down, across = x.shape[2] // 7, x.shape[3] // 7
    windows = x.view(2, 2, down, 7, across, 7).transpose(3, 4).contiguous()
    x = windows.softmax(-1).transpose(3, 4).reshape(2, 2, 7 * down, 7 * across)
    return x[:, :, :height, :width]


@program(
    "onnxscript 2539",
    images(1),
    [(70, 64), *((h, 64) for h in range(65, 200, 9))],
    (free(2, min=65),),
)
def pad_pool_and_upsample(x):
    x = F.pad(x, (0, 0, 0, (64 - x.shape[2] % 64) % 64))
    small = F.max_pool2d(F.max_pool2d(x, 2), 2)
    return torch.cat([F.interpolate(small, scale_factor=4.0), x], 1)


@program(119468, numbers, [(0, 3, 7), (2, 2, 2), (1, 50, 100)])
def pieces_between_offsets(offsets):
    a, b, c = offsets.tolist()
    for low, high in itertools.pairwise((0, a, b, c, 100)):
        torch._check(low <= high)
    return torch.arange(100.0).narrow(0, a, c - a) * branch(b - a <= c)


@program(117268, numbers, [(2, 3, 5), (0, 10, 0), (10, 0, 0)])
def split_by_lengths(lengths):
    sizes = sizes_in(lengths)
    first, _, last = torch.arange(10.0).split(sizes)
    return torch.cat([first, last]) * branch(sizes[0] + sizes[2] <= 10)


@program(132522, numbers, [(2, 3, 4, 5), (1, 1, 1, 1), (4, 4, 4, 4)])
def copy_into_a_corner(values):
    height, width, rows, columns = sizes_in(values, 1)
    out = torch.zeros(3, rows, columns)
    out.narrow(1, 0, height).narrow(2, 0, width).copy_(torch.ones(3, height, width))
    return out * branch(height * width <= rows * columns)


@program(124502, rows(), LENGTHS, (free(0),))
def align_a_mask_to_eight(x):
    length = x.shape[0]
    padded = F.pad(x.expand(length, length), (0, 8 - length % 8))
    return padded[:, :length] * branch(padded.shape[1] % 8 == 0)


@program(136044, numbers, [20, 0, 1])
def square_by_its_root(values):
    (count,) = sizes_in(values)
    return branch((count + 10) * (count + 10) % (count + 10) != 0)


@program(134268, numbers, [(3, 3), (4, 0), (1, 1)])
def exact_quotient(values):
    a, b = sizes_in(values)
    torch._check(a >= 1)
    torch._check(2 * a % (a + b) == 0)
    return branch(2 * a // (a + b) == 0)


@program(169602, rows(3), [12, *range(5, 40)], (free(0, min=5),))
def remainder_of_a_negative(x):
    length = x.shape[0]
    padded = F.pad(x, (0, 0, 0, -length % 4))
    return padded.view(-1, 12).sum(1) if padded.shape[0] % 4 == 0 else x


@program(162868, numbers, [128, 256, 1280])
def multiple_of_a_block(values):
    (length,) = sizes_in(values)
    torch._check(length % 128 == 0)
    return branch(length % 64 == 0) * branch(length // 128 * 128 == length)
