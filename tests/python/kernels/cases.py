"""A node or more for each operator that has a CPU kernel."""

import numpy as np

from .case import case

X = "[b,s,d]"
IMAGE = "[b,c,h,w]"
SCALE = np.float32(0.5)
ZERO = np.uint8(0)
Q = (SCALE, ZERO)
WINDOW = {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 1, 1]}

ELEMENTWISE = [
    *[case(op, X) for op in ("Gelu", "QuickGelu", "FastGelu", "SampleOp", "ScaledSiLU")],
    *[case(f"old::{op}", X, alpha=1.0, beta=1.0) for op in ("Affine", "ScaledTanh")],
    case("old::ParametricSoftplus", X, alpha=1.0, beta=1.0),
    case("old::Scale", X, scale=2.0),
    case("old::ImageScaler", IMAGE, bias=[1.0] * 4, scale=1.0),
    *[case(f"onnx::Memcpy{way}Host", X) for way in ("From", "To")],
    case("BiasGelu", X, "[d]"),
    case("FastGelu", X, "[d]"),
    case("ScaledSiLU", X, "[]"),
    case("GatedAdd", X, X, "[b,s,1]"),
    case("MurmurHash3", "int32[b,s]"),
    case("MurmurHash3", "string[b]", positive=0),
]

IDS = "int32[b,s]=0"
TABLES = ("[n,8#]", "[m,8#]", "[c,8#]", "[8#]", "[8#]")
NORMALIZATION = [
    case("onnx::SimplifiedLayerNormalization", X, "[d]", outputs="ee"),
    case("onnx::SimplifiedLayerNormalization", X, "[s,d]", outputs="ee", axis=1),
    case("SkipLayerNormalization", X, X, "[d]", "[d]", "[d]", outputs="eeee"),
    case("SkipLayerNormalization", X, "[s,d]", "[d]", outputs="e--e"),
    case("SkipLayerNormalization", "[s,d]", "[s,d]", "[d]", outputs="eeee"),
    case("SkipSimplifiedLayerNormalization", X, "[1,s,d]", "[d]", "[d]", outputs="eeee"),
    case("EmbedLayerNormalization", IDS, IDS, *TABLES, IDS, outputs="eee"),
    case("EmbedLayerNormalization", IDS, IDS, *TABLES, None, IDS, outputs="ee"),
    case(
        "QEmbedLayerNormalization",
        *(IDS, IDS, *[f"uint8{table}" for table in TABLES], IDS, *[SCALE] * 5, *[ZERO] * 5),
        outputs="ee",
    ),
    case("GatedRMSNorm", "[b,s,2*d]", "[d]", "[b,s,2*d]"),
    case("EngramGate", *["[b,s,c,d]"] * 2, X, *["[c,d]"] * 3, outputs="ee"),
    case("BranchwiseRMSNorm", "[b,c,d]", "[c,d]"),
    case("BranchwiseRMSNorm", "[b,4*d]", num_branches=4),
    case("HyperConnectionPreMix", "[b,c,d]", "[b,c]"),
    case("HyperConnectionPreMix", "[b,s,4*d]", "[b,s,4]", num_branches=4),
    case("HyperConnectionPostMix", "[b,c,d]", "[b,d]", "[b,c]", "[b,c,c]"),
]

PROJECTED = ("[b,s,n]", "[n,6*d]", "[6*d]")
QKV = ("[b,s,2*d]", "[b,l,2*d]", "[b,l,2*d]")
PASTS = ("[b,2,p,d]", "[b,2,p,d]")
STEP = ("[b,1,2*d]",) * 3
BUFFERS = ("[b,2,g,d]", "[b,2,g,d]", "int32[1#]=p")
ATTENTION = [
    case("Attention", *PROJECTED, "int32[b]", outputs="ee", num_heads=2),
    case("Attention", *PROJECTED, "int32[b,s]", None, "[1,2,s,s]", num_heads=2),
    case("Attention", *PROJECTED, "int32[b,p+s]", "[2,b,2,p,d]", outputs="ee", num_heads=2),
    case("Attention", "[b,s,n]", "[n,14]", "[14]", "int32[b,s,s]", num_heads=2,
         qkv_hidden_sizes=[4, 4, 6]),
    case("QAttention", "uint8[b,s,n]", "uint8[n,6*d]", "[6*d]", SCALE, SCALE, "int32[b,p+s]", ZERO,
         ZERO, "[2,b,2,p,d]", outputs="ee", num_heads=2),
    case("MultiHeadAttention", *QKV, "[6*d]", "int32[b]", outputs="eeef", num_heads=2),
    case("MultiHeadAttention", *QKV[:2], "[b,l,2*n]", None, "int32[b,s,l]", outputs="eee",
         num_heads=2),
    case("MultiHeadAttention", *QKV, None, "int32[b,p+l]", "[b,1,s,p+l]", *PASTS, outputs="eeef",
         num_heads=2),
    case("MultiHeadAttention", QKV[0], "[b,2,l,d]", "[b,2,l,d]", "[6*d]", num_heads=2),
    case("MultiHeadAttention", QKV[0], "[b,2,l,d]", "[b,2,l,d]", outputs="eee", num_heads=2),
    case("MultiHeadAttention", *STEP, None, None, None, *BUFFERS, outputs="eee", num_heads=2),
    case("MultiHeadAttention", *QKV, None, None, None, *BUFFERS, outputs="eee", num_heads=2),
    case("MultiHeadAttention", *QKV, None, None, None, *PASTS, outputs="e", num_heads=2),
    case("MultiHeadAttention", *STEP, None, None, None, *BUFFERS, "int32[b,1,g]=0", outputs="eeef",
         num_heads=2),
    case("DecoderMaskedMultiHeadAttention", *STEP, "int32[b,p+1]", None, *BUFFERS, outputs="eeef",
         num_heads=2, past_present_share_buffer=1, output_qk=1),
    case("DecoderMaskedMultiHeadAttention", STEP[0], "[b,2,l,d]", "[b,2,l,d]", "int32[b,l]",
         num_heads=2),
]  # fmt: skip

GROUPS = {"num_heads": 4, "kv_num_heads": 2}
QUANTIZED_CACHE = GROUPS | {"k_quant_type": "PER_TENSOR", "v_quant_type": "PER_TENSOR"}
ROTARY = ("[m,8]", "[m,8]")


def grouped(batch, length, *rest, packed=False, capacity="p", past="p", **options):
    new = [f"[{batch},{length},{heads}*g]" for heads in ((8,) if packed else (4, 2, 2))]
    cache = f"[{batch},2,{capacity},g]" if capacity else None
    total = f"{past}+{length}"
    lengths = (f"int32[{batch}]={total}-1", f"int32[]={total}")
    inputs = (*new, *[None] * (3 - len(new)), cache, cache, *lengths, *rest)
    return case("GroupQueryAttention", *inputs, **{"outputs": "eee"} | GROUPS | options)


CACHED_ATTENTION = [
    grouped("b", "s", capacity=None, past="0"),
    grouped("b", "1", *ROTARY, do_rotary=1),
    grouped("1", "s", *ROTARY, packed=True, do_rotary=1),
    grouped("b-1", "s"),
    grouped("b", "1", capacity="h"),
    case("GroupQueryAttention", "[b,1,4*g]", *["[b,0,2*g]"] * 2, *["[b,2,p,g]"] * 2, "int32[b]=p-1",
         "int32[]=p", outputs="eee", **GROUPS),
    case("GroupQueryAttention", "[b,s,8*g]", None, None, *["[b,2,h,g]"] * 2, "int32[b]=p",
         "int32[]=h", *[None] * 9, "int32[b]=1", outputs="eee", **GROUPS),
    case("GroupQueryAttention", "[b,1,8*g]", None, None, *["int8[b,2,p,g]"] * 2, "int32[b]=p",
         "int32[]=p+1", *[None] * 5, "[1#]", "[1#]", outputs="eee", **QUANTIZED_CACHE,
         kv_cache_bit_width=8),
    case("GroupQueryAttention", "[b,1,8*g]", None, None, *["uint8[b,2,p,g//2]"] * 2, "int32[b]=p",
         "int32[]=p+1", *[None] * 5, "[1#]", "[1#]", outputs="eee", **QUANTIZED_CACHE,
         kv_cache_bit_width=4),
    grouped("b", "1", None, None, None, "[b,4,1,p+1]", "[4]", outputs="eeee", qk_output=1),
    grouped("b", "1", capacity="h", outputs="eee", local_window_size=9, sliding_window_cache=1),
    case("RotaryEmbedding", "[b,s,2*g]", "int64[b,s]=0", "[m,g//2]", "[m,g//2]"),
    case("RotaryEmbedding", "[b,c,s,g]", "int64[1#]=p", "[m,g//2]", "[m,g//2]"),
    case("RotaryEmbedding", "[b,s,2*g]", "int64[1#]=0", "[m,2]", "[m,2]", num_heads=2,
         rotary_embedding_dim=4),
    case("MRotaryEmbedding", "[b,s,16]", "int64[3,b,s]=0", "[m,4]", "[m,4]", num_heads=2,
         mrope_section=[2, 1, 1]),
]  # fmt: skip

HEADS = {"q_num_heads": 4, "kv_num_heads": 2}
RECURRENT = [
    case("AttnLSTM", X, "[1,24,d+c]", "[1,24,6]", *[None] * 5, "[1,6,m]", "[1,c,m]", "[1,m]",
         "[s,l,c]", outputs="eee", hidden_size=6),
    case("DynamicQuantizeLSTM", X, "uint8[2,d,24]", "uint8[2,6,24]", "[2,48]", None, "[2,s,6]",
         None, None, *[np.float32([1, 1]), np.uint8([0, 0])] * 2, outputs="eee", hidden_size=6,
         direction="bidirectional"),
    case("LinearAttention", "[b,s,4*d]", "[b,s,2*d]", "[b,s,2*n]", "[b,2,d,n]", "[b,s,2]",
         "[b,s,2]", outputs="ee", **HEADS),
    case("LinearAttention", "[b,s,2*d]", "[b,s,2*d]", "[b,s,4*n]", outputs="ee", q_num_heads=2,
         kv_num_heads=4, update_rule="linear"),
    case("LinearAttention", "[b,s,4*d]", "[b,s,2*d]", "[b,s,2*n]", None, "[b,s,2]", "[b,s,2]",
         outputs="ee", update_rule="linear", **HEADS),
    case("LinearAttentionGate", X, "[d]", "[d]", X, outputs="ee"),
    case("GatedDeltaNet", "[b,s,2,d]", "[b,s,2,d]", "[b,s,4,n]", None, "[b,s,4]", "[b,s,4]",
         outputs="ee"),
    case("GatedDeltaNet", "[s,2,d]", "[s,2,d]", "[s,4,n]", "int32[2]=[0,s]", "[s,4,d]", "[s,4]",
         "[1,4,n,d]", None, None, "int32[1]", outputs="eee", state_update_capacity=2),
    case("GatedDeltaNet", "[b,s,4*d+4*n]", None, None, None, "[b,s,4]", "[b,s,4]", "[b,4,n,d]",
         outputs="ee"),
    case("CausalConvWithState", "[b,c,l]", "[c,1,s]", "[c]", "[b,c,2*s-2]", outputs="ee",
         dilation=2),
    case("CausalConvWithState", "[b,l,c]", "[c,1,s]", outputs="ee", channels_last=1),
    case("CausalConvWithState", "[b,l,2,c]", "[2*c,1,s]", outputs="ee", channels_last=1),
    case("VarlenCausalConvWithState", "[l,c]", "[c,1,s]", "int32[2]=[0,l]", "[c]", "[1,c,s-1]",
         "int32[1]", outputs="eee", state_update_capacity=2),
]  # fmt: skip

BLOCKS = {"K": 32, "N": 6, "block_size": 16}
EXPERTS = (X, "[b*s,c]")
PRODUCTS = [
    case("FusedMatMul", "[b,d,s]", "[n,d]", transA=1, transB=1),
    case("FusedMatMul", "[s,b,c,d]", "[n,b,c,d]", transBatchA=1, transBatchB=1, transB=1),
    case("FusedMatMul", "[d]", "[b,d,n]", transA=1),
    case("TransposeMatMul", X, "[n,d]", transB=1),
    case("FusedGemm", "[s,d]", "[n,d]", "[n]", transB=1, activation="Relu"),
    case("QGemm", "uint8[d,s]", *Q, "uint8[d,n]", *Q, "int32[n]", *Q, transA=1),
    case("QGemm", "uint8[s,d]", *Q, "uint8[d,n]", *Q),
    case("DynamicQuantizeMatMul", X, "uint8[d,n]", *Q, "[n]"),
    case("MatMulIntegerToFloat", f"uint8{X}", "uint8[d,n]", SCALE, SCALE, ZERO, ZERO, "[n]"),
    case("MatMulInteger16", f"int16{X}", "int16[d,n]"),
    case("MatMulNBits", "[b,s,4*d]", np.zeros((6, 2, 8), np.uint8), np.ones(12, np.float32),
         **BLOCKS),
    case("MatMulBnb4", "[b,s,4*d]", np.zeros(96, np.uint8), np.ones(12, np.float32), quant_type=1,
         **BLOCKS),
    case("MatMulBnb4", "[b,s,n]", np.zeros(96, np.uint8), np.ones(12, np.float32), quant_type=1,
         transB=0, **BLOCKS),
    case("CDist", "[s,d]", "[n,d]"),
    case("Inverse", "[b,d,d]"),
    case("MoE", *EXPERTS, "[c,n,d]", None, "[c,d,n]", k=2),
    case("QMoE", *EXPERTS, "uint8[c,2*n,d//2]", "[c,2*n]", None, "uint8[c,d,n//2]", "[c,d]",
         activation_type="swiglu", swiglu_fusion=1),
    case("MoEGroupRouter", X, "[d]", top_k=2),
    case("MoEGroupRouter", "[s,256]", "[d]", "[d,256]", outputs="-ee", top_k=2),
]  # fmt: skip

QX = f"uint8{X}"
QUANTIZED = [
    case("QuantizeLinear", X, SCALE, np.int8(0)),
    case("QuantizeLinear", X, "[s]", "uint16[s]", axis=1),
    case("DequantizeLinear", QX, *Q),
    case("DequantizeLinear", f"int32{X}", "[d]", axis=-1),
    *[case(f"QLinear{op}", QX, *Q, *Q) for op in ("LeakyRelu", "Sigmoid")],
    case("QLinearSoftmax", QX, *Q, *Q, opset=13),
    *[case(f"QLinear{op}", QX, *Q, "uint8[s,1]", *Q, *Q) for op in ("Add", "Mul")],
    case("QLinearWhere", "bool[b,1,1]", "uint8[s,d]", *Q, "uint8[d]", *Q, *Q),
    case("QLinearConcat", *Q, QX, *Q, "uint8[b,l,d]", *Q, axis=1),
    case("GatherBlockQuantized", "uint8[n,g]", "int64[b,s]=0", "[n,(g+7)//8]", block_size=16),
    case("GatherBlockQuantized", "uint8[n,g]", "int64[b]=0", "[n,(g+15)//16]", block_size=16,
         bits=8),
    case("GatherPacked", "uint8[n,34]", "int64[b,s]=0", K=32, packed_type=8, output_dtype=1),
]  # fmt: skip

NCHWC = "com.microsoft.nchwc::"
BLOCKED = "[b,16*c,h,w]"
IMAGES = [
    case("FusedConv", IMAGE, "[n,c,3,2]", "[n]", activation="Relu", **WINDOW),
    case("FusedConv", IMAGE, "[n,c,1,1]", None, "[b,n,h,w]", activation="Relu"),
    case("QLinearConv", "uint8[b,h,w,c]", *Q, "uint8[n,c,3,2]", *Q, *Q, channels_last=1, **WINDOW),
    case("ConvTransposeWithDynamicPads", IMAGE, "[c,n,3,3]", [1, 0, 2, 1], strides=[2, 2]),
    case("MaxpoolWithMask", IMAGE, "int32[1,1,h,w]", **WINDOW),
    case("NhwcMaxPool", "uint8[b,h,w,c]", **WINDOW),
    case("NhwcMaxPool", "uint8[b,h,w,c]", ceil_mode=1, kernel_shape=[2, 2], strides=[3, 2]),
    case("NhwcMaxPool", "uint8[b,h,w,c]", auto_pad="SAME_UPPER", kernel_shape=[3, 3],
         strides=[2, 2], dilations=[1, 2]),
    case("QLinearAveragePool", f"uint8{IMAGE}", *Q, *Q, ceil_mode=1, **WINDOW),
    case("QLinearAveragePool", "uint8[b,h,w,c]", *Q, *Q, channels_last=1, **WINDOW),
    case("QLinearGlobalAveragePool", f"uint8{IMAGE}", *Q, *Q),
    case("QLinearGlobalAveragePool", "uint8[b,h,w,c]", *Q, *Q, channels_last=1),
    case("GridSample", IMAGE, "[b,s,l,2]"),
    case("old::Crop", IMAGE, border=[1, 2, 3, 0]),
    case("old::Crop", IMAGE, border=[1, 2, 0, 0], scale=[3, 4]),
    case("CropAndResize", IMAGE, "[n,4]", "int32[n]=0", np.int32([3, 2])),
    case(NCHWC + "ReorderInput", IMAGE, outputs="d"),
    case(NCHWC + "ReorderInput", "[b,h,w,c]", outputs="d", channels_last=1),
    case(NCHWC + "ReorderOutput", "[b,16,h,w]", channels=13, channels_last=1),
    case(NCHWC + "Conv", BLOCKED, "[16,16*c,3,2]", "[16]", **WINDOW),
    *[case(NCHWC + f"{kind}Pool", BLOCKED, **WINDOW) for kind in ("Max", "Average")],
    *[case(NCHWC + f"Global{kind}Pool", BLOCKED) for kind in ("Max", "Average")],
    case(NCHWC + "Upsample", BLOCKED, scales=[1, 1, 2, 3]),
]  # fmt: skip

TENSORS = [
    case("GatherND", X, np.zeros((5, 2), np.int32)),
    case("Trilu", X, np.int64(1)),
    case("Pad", X, [0, 1, 2, 0, 3, -1]),
    case("Pad", X, [[0, 1, 2, 0, 3, 1]]),
    case("Range", "int64[]=s", "int64[]=m"),
    case("Range", "int32[]=g", "int32[]=s", np.int32(-3)),
    case("old::DynamicSlice", X, [1], [-1], [2]),
    case("ExpandDims", X, np.int32(-2)),
    case("UnfoldTensor", X, size=3, step=2),
    case("UnfoldTensor", X, size=2, dim=1),
    case("Unique", "[n]", outputs="ded"),
    case("DynamicTimeWarping", "[s,n]", outputs="d"),
]

NGRAMS = {"max_ngram_size": 3, "n_head_per_ngram": 2, "pad_id": 0}
TEXT = [
    case("Tokenizer", "string[b]", outputs="d", mark=0, mincharnum=1, pad_value="#",
         separators=[""]),
    case("Tokenizer", "string[b,s]", outputs="d", mark=1, mincharnum=1, pad_value="#",
         separators=[" "]),
    case("WordConvEmbedding", "int32[s,l]", "[n,1,2,d]", "[n]", "[m,d]"),
    case("NGramHashMapping", "int64[b,s]", "int64[3]", "int64[4]", outputs="ee", **NGRAMS),
    case("VarlenNGramHashMapping", "int64[s]", "int64[3]", "int64[4]", "int32[2]=[0,s]", None, None,
         None, "int32[s]", None, "int32[1]", outputs="eeee", state_update_capacity=2, **NGRAMS),
    case("NGramRepeatBlock", "int64[b,s]=0", "[b,n]", ngram_size=2),
    case("BifurcationDetector", "int64[l]", "int64[s]", "int64[]=0", outputs="ee"),
    case("BifurcationDetector", "int64[l]", "int64[s]", "int64[]=0", "int64[l+1]", outputs="de"),
]  # fmt: skip

CASES = [
    *ELEMENTWISE,
    *NORMALIZATION,
    *ATTENTION,
    *CACHED_ATTENTION,
    *RECURRENT,
    *PRODUCTS,
    *QUANTIZED,
    *IMAGES,
    *TENSORS,
    *TEXT,
]
