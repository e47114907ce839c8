"""Arguments for the kernels that accept almost nothing: quantized, fused or for accelerators.

An accelerator's kernel cannot run here, so its operands are on the meta device."""

import torch
from families import attention, channel_norm, family, pooling, product, square_matrices


def on_meta(given):
    return {key: x.to("meta") if torch.is_tensor(x) else x for key, x in given.items()}


def quantized(tensor):
    return torch.quantize_per_tensor(tensor.float(), 0.5, 0, torch.quint8)


@family(r"scaled_dot_product_(flash|efficient|cudnn)_attention", first=True)
def accelerated_attention(d, name):
    d.dtype = torch.float16
    batch, heads, target, source = d.ints(4, 1, 4)
    keys = d.tensor(batch, heads, source, 8)
    given = {"query": d.tensor(batch, heads, target, 8), "key": keys, "value": keys}
    return on_meta(attention(d, name) | given | {"attn_bias": None})


@family(r"(add|badd)?b?mm(?=\.dtype)", first=True)
def widening_product(d, name):
    d.dtype = torch.float16
    return on_meta(product(d, name.partition(".")[0])) | {"out_dtype": torch.float32}


@family("cudnn_batch_norm", first=True)
def accelerated_norm(d, name):
    return on_meta(channel_norm(d, name))


@family("addmm_activation", first=True)
def activated_product(d, name):
    return product(d, "addmm")


@family("scaled_mm", first=True)
def scaled_product(d, name):
    rows, inner, columns = (16 * size for size in d.ints(3, 1, 2))
    a, b = (torch.ones(size, inner).to(torch.float8_e4m3fn) for size in (rows, columns))
    given = {"self": a, "mat2": b.t(), "scale_a": torch.ones(()), "scale_b": torch.ones(())}
    return given | {"bias": None, "scale_result": None, "out_dtype": torch.float32}


@family("weight_int8pack_mm", first=True)
def packed_product(d, name):
    rows, columns = d.ints(2, 1, 4)
    weight = d.tensor(columns, 32, dtype=torch.int8)
    return {"self": d.tensor(rows, 32), "mat2": weight, "scales": d.tensor(columns)}


@family("mkldnn_rnn_layer", first=True)
def fused_lstm(d, name):
    steps, batch, width, hidden = d.ints(4, 1, 4)
    d.dtype, gates = torch.float32, 4 * hidden
    weights = [d.tensor(gates, width), d.tensor(gates, hidden), d.tensor(gates), d.tensor(gates)]
    given = {f"weight{i}": weight for i, weight in enumerate(weights)}
    given |= dict.fromkeys(("hx_", "cx_"), d.tensor(batch, hidden))
    given |= {"input": d.tensor(steps, batch, width), "batch_sizes": [], "hidden_size": hidden}
    return given | {"mode": 2, "num_layers": 1, "has_biases": True, "train": False}


@family(r"int_repr|quantized::\w+|quantized_max_pool2d", first=True)
def quantized_operands(d, name):
    if "pool" in name:
        given = pooling(d, name) | {"dilation": [1, 1]}
        return given | {"self": quantized(given["self"])}
    x = quantized(d.tensor(*d.shape))
    return {"self": x, "qa": x, "qb": x, "scale": 0.5, "zero_point": 0}


@family(r"fake_quantize_learnable\w+", first=True)
def learnable_quantization(d, name):
    x = d.tensor(d.size(), *d.shape, dtype=torch.float32)
    count = len(x) if "channel" in name else 1
    given = {"self": x, "scale": torch.ones(count), "zero_point": torch.zeros(count)}
    return given | {"axis": 0, "quant_min": 0, "quant_max": 255}


@family(r"quantized_decomposed::\w+", first=True)
def decomposed_quantization(d, name):
    rows, groups = d.ints(2, 1, 3)
    dtype = torch.int8 if "::de" in name else torch.float32
    given = {"input": d.tensor(rows, 2 * groups, dtype=dtype), "dtype": torch.int8}
    given |= {"quant_min": -128, "quant_max": 127, "scale": 0.5, "zero_point": 0, "axis": 0}
    if ".tensor" in name:
        given |= {"scale": torch.ones(1), "zero_point": d.index(1)}
    if name.endswith("tensor2"):
        given |= {"quant_min": torch.tensor([-128]), "quant_max": torch.tensor([127])}
    shape = [rows, groups] if "group" in name else [rows, 1] if "token" in name else [rows]
    return given | {"scales": torch.ones(shape), "zero_points": d.index(*shape), "group_size": 2}


@family("masked_index_put_accumulate", first=True)
def masked_accumulation(d, name):
    rows, count = d.ints(2, 1, 4)
    given = {"self": d.tensor(rows), "indices": [d.index(count, below=rows)]}
    return given | {"mask": d.mask(count), "values": d.tensor(count)}


@family(r"cosine_embedding_loss|multilabel_margin_loss\w*", first=True)
def paired_loss(d, name):
    x = d.tensor(*d.sizes(2))
    target = d.tensor(len(x)) if "cosine" in name else d.index(*x.shape)
    return {"self": x, "input1": x, "input2": x, "target": target, "reduction": d.randrange(3)}


@family(r"gradient(?=\.scalarray)", first=True)
def spaced_gradient(d, name):
    axis = [0] if name.endswith("array") else 0
    return {"self": d.tensor(d.randint(3, 5), *d.shape), "spacing": [2.0], "dim": axis}


@family(r"linalg_cond(?=\.p_str)", first=True)
def named_condition_number(d, name):
    return square_matrices(d, name) | {"p": d.choice(["fro", "nuc"])}


@family(r"is_(all|any)_true|assert_async|IntImplicit|linalg_check_errors", first=True)
def single_element(d, name):
    one = torch.ones((), dtype=torch.int64 if "Int" in name else torch.bool)
    return {"self": one, "a": one, "info": torch.zeros((), dtype=torch.int32), "is_matrix": True}
