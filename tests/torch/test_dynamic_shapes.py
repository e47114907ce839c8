"""shapec.torch.dynamic_shapes, on small modules and on published architectures."""

import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.utils._pytree import tree_leaves

import shapec.torch


class Pair(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x, y):
        return self.function(x, y)


def suggested(function, *shapes):
    return shapec.torch.dynamic_shapes(Pair(function), tuple(map(torch.ones, shapes)))


def test_it_prints_as_source_that_exports():
    def function(x, y):
        return x.view(-1, 8, 3)[2] + (y.sum() if y.shape[0] < 512 else 0)

    shapes = suggested(function, (64, 3), (10,))
    assert str(shapes).splitlines()[:6] == [
        'x_0_by_8 = Dim("x_0_by_8", min=3)',
        'y_0 = Dim("y_0", max=511)',
        "dynamic_shapes = {",
        '    "x": {0: 8*x_0_by_8},',
        '    "y": {0: y_0},',
        "}",
    ]
    line = function.__code__.co_firstlineno + 1
    assert shapes.fixed["x.shape[1]"].startswith(f"at 3 by {__file__}:{line}: return x.view")
    names = {"Dim": Dim}
    exec(str(shapes), names)
    example = (torch.ones(64, 3), torch.ones(10))
    shapec.torch.export(Pair(function), example, dynamic_shapes=names["dynamic_shapes"])


def test_equal_and_derived_sizes_share_a_dim():
    shapes = suggested(lambda x, y: torch.cat([x, x])[1:] + y, (4, 5), (7, 5))
    assert shapes["x"][1] is shapes["y"][1]
    assert '"y": {0: 2*x_0 - 1, 1: x_1}' in str(shapes)


def test_what_no_dim_can_say_is_listed():
    def function(x, y):
        both = torch.cat([x, y])
        return both + torch.ones(99).narrow(0, 0, both.shape[0])

    assert "x_0 + y_0 <= 9" in suggested(function, (4,), (7,)).conditions[0]


def test_an_example_of_one_is_named_as_the_cause():
    shapes = suggested(torch.add, (1, 4), (4,))
    assert "example is 0 or 1" in shapes.fixed["x.shape[0]"]


def test_nested_inputs_and_keywords_in_any_order():
    class Nested(nn.Module):
        def forward(self, items, scale, first=None, second=None):
            return items["a"][0] * scale + first.sum(1) + second[:, :3].sum()

    args = ({"a": [torch.ones(4)], "note": None}, 2)
    kwargs = {"second": torch.ones(6, 7), "first": torch.ones(4, 5)}
    shapes = shapec.torch.dynamic_shapes(Nested(), args, kwargs)
    assert shapes["items"]["a"][0][0] is shapes["first"][0]
    assert shapes["second"][1].min == 4


def vision(library, name, **options):
    def make():
        module = pytest.importorskip(library)
        create = module.create_model if library == "timm" else module.models.get_model
        return create(name, **options), lambda batch, h, w: {"x": torch.randn(batch, 3, h, w)}

    return pytest.param(make, id=f"{library}-{name}")


def text(name, **options):
    def make():
        transformers = pytest.importorskip("transformers")
        config = getattr(transformers, f"{name}Config")(vocab_size=50, use_cache=False, **options)

        def inputs(batch, length, _):
            ids = torch.randint(50, (batch, length))
            return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}

        return getattr(transformers, f"{name}Model")(config), inputs

    return pytest.param(make, id=f"transformers-{name}")


SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
ARCHITECTURES = [
    vision("torchvision", "resnet18"),
    vision("torchvision", "mobilenet_v3_small"),
    vision("torchvision", "squeezenet1_1"),
    vision("torchvision", "shufflenet_v2_x0_5"),
    vision("timm", "resnet10t"),
    vision("timm", "convnext_atto", depths=(1, 1, 1, 1)),
    vision("timm", "test_efficientnet"),
    vision("timm", "vit_tiny_patch16_224", dynamic_img_size=True, depth=1),
    text("Bert", **SMALL),
    text("Llama", **SMALL),
    text("GPT2", n_embd=32, n_layer=1, n_head=2),
    text("DistilBert", dim=32, n_layers=1, n_heads=2, hidden_dim=16),
]


def nth_size(dim, n):
    """A size that the Dim allows, from its least upward."""
    root = getattr(dim, "root", dim)
    value = min(max(root.min, 2) + n, root.max)
    return int(dim.fn(value) if root is not dim else value)


@pytest.mark.parametrize("make", ARCHITECTURES)
def test_an_architecture_exports_at_once_and_equals_eager(make):
    module, inputs = make()
    module.eval().requires_grad_(False)
    example = inputs(2, 96, 128)
    shapes = shapec.torch.dynamic_shapes(module, (), example)
    print(shapes)
    program = shapec.torch.export(module, (), example, dynamic_shapes=shapes).module()
    name, tensor = next(iter(example.items()))
    axes = (0, 2, 3) if tensor.dim() == 4 else (0, 1, 1)
    assert all(axis in shapes[name] for axis in axes)
    for steps in [(0, 0, 0), (1, 1, 2), (0, 7, 3), (2, 12, 5), (0, 4, 11)]:
        given = inputs(*(nth_size(shapes[name][axis], n) for axis, n in zip(axes, steps)))
        torch.testing.assert_close(tree_leaves(program(**given)), tree_leaves(module(**given)))
