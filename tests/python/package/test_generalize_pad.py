"""`generalize --pad`: a model that needs a minimum or a multiple takes any size."""

import numpy as np
import pytest
from generalize_support import assert_close, generalized, outputs, refusal, weights, with_weights

import shapec
from support import runtime_session

MODES = {"zeros": "constant", "edge": "edge", "reflect": "reflect"}


def unet(sizes="n, 2, h, w", opset=None):
    """It needs multiples of 4, and has outputs at twice, once and a quarter of the size."""
    return with_weights(
        f"""g (float[{sizes}] x) => (large, same, small) {{
            small = MaxPool <kernel_shape = [4, 4], strides = [4, 4]> (x)
            up = ConvTranspose <strides = [4, 4]> (small, four)
            joined = Concat <axis = 1> (up, x)
            same = Conv <pads = [1, 1, 1, 1]> (joined, three)
            large = ConvTranspose <strides = [2, 2]> (same, two)
        }}""",
        opset,
        four=(2, 2, 4, 4),
        three=(2, 4, 3, 3),
        two=(2, 2, 2, 2),
    )


@pytest.mark.parametrize("opset", [11, 21])
@pytest.mark.parametrize("mode", MODES)
def test_inputs_are_padded_and_outputs_cropped(mode, opset):
    model = unet(opset=opset)
    original, result = runtime_session(model), generalized(model, pad=mode)
    for h, w in [(8, 12), (5, 11), (6, 4)]:
        x = weights(2, 2, h, w)
        padded = np.pad(x, [(0, 0), (0, 0), (0, -h % 4), (0, -w % 4)], MODES[mode])
        large, same, small = outputs(original, padded)
        expected = [large[..., : 2 * h, : 2 * w], same[..., :h, :w], small]
        for found, wanted in zip(outputs(result, x), expected):
            assert_close(found, wanted)
    assert outputs(result, weights(1, 2, 1, 2))[1].shape == (1, 2, 1, 2)


def test_a_fixed_model_is_freed_and_padded_at_once():
    result = shapec.generalize(unet("1, 2, 64, 64"), inputs={"x": "[batch, 2, h, w]"}, pad="edge")
    assert result.changes.to_dict()["accepted"]["h"] == {"min": 1, "max": None, "step": 1}
    assert [str(size) for size in result.values["same"].shape] == ["batch", "2", "h", "w"]


def test_a_short_recording_is_padded_to_the_minimum():
    model = with_weights(
        "g (float[n, 1, t] x) => (y) { y = Conv <strides = [8]> (x, k) }", k=(3, 1, 20)
    )
    original, result = runtime_session(model), generalized(model, pad="zeros")
    x = weights(1, 1, 45)
    assert_close(outputs(result, x)[0], outputs(original, x)[0])
    short = np.pad(x[..., :3], [(0, 0), (0, 0), (0, 17)])
    assert_close(outputs(result, x[..., :3])[0], outputs(original, short)[0])


@pytest.mark.parametrize(
    "ending",
    [
        "y = Reshape(joined, $(0, -1))",
        "y = Concat <axis = 2> (joined, joined)",
        "y = Slice(joined, $(-1), $(-9999999999), $(2), $(-1))",
    ],
)
def test_padding_that_is_not_at_the_end_of_an_output_is_refused(ending):
    model = with_weights(
        f"""g (float[n, 2, t] x) => (y) {{
            small = MaxPool <kernel_shape = [4], strides = [4]> (x)
            up = ConvTranspose <strides = [4]> (small, four)
            joined = Concat <axis = 1> (up, x)
            {ending}
        }}""",
        four=(2, 2, 4),
    )
    assert refusal(model, pad="zeros").findings[0]["node"] == "y"
    kept = generalized(model, pad="zeros", keep="y")
    assert outputs(kept, weights(1, 2, 5))[0].size == outputs(kept, weights(1, 2, 8))[0].size
