#include "formats/onnx/generalize/signature.h"

#include "formats/onnx/generalize/operands.h"

int lane_new(const Labeller *labeller, LaneKind kind)
{
    VEC_PUSH(labeller->arena, &labeller->lanes->kinds, kind);
    return (int)labeller->lanes->kinds.count - 1;
}

/* Each entry is one more than a lane, or 0 before its first use. */
typedef struct {
    int by_letter[UINT8_MAX + 1];
    int from_back[LIMIT_RANK];
} SharedLanes;

static int shared_lane(const Labeller *labeller, int *entry)
{
    if (!*entry)
        *entry = lane_new(labeller, LANE_APART) + 1;
    return *entry - 1;
}

static int lane_of_sign(const Labeller *labeller, SharedLanes *shared, char sign, int from_back)
{
    if (sign == '.')
        return shared_lane(labeller, &shared->from_back[from_back]);
    if (sign == '^' || sign == '~')
        return lane_new(labeller, LANE_REDUCED);
    if (sign == '_' || sign == ':')
        return lane_new(labeller, LANE_MOVED);
    if (sign == '#' || sign == '*')
        return lane_new(labeller, LANE_FIXED);
    return shared_lane(labeller, &shared->by_letter[(uint8_t)sign]);
}

static bool is_ellipsis(char sign)
{
    return sign == '.' || sign == '~' || sign == ':' || sign == '*';
}

static bool label_operand(const Labeller *labeller, SharedLanes *shared, Operand *operand, Str term)
{
    if (operand->id == NO_VALUE)
        return true;
    operand->broadcasts = str_take_prefix(&term, "+") ||
                          (str_starts_with(term, STR(".")) && !node_is(labeller->node, "Einsum"));
    int spare = operand->shape.rank;
    for (size_t i = 0; i < term.size; i++)
        spare -= !is_ellipsis(term.data[i]);
    if (spare < 0)
        return false;
    int axis = 0;
    for (size_t i = 0; i < term.size; i++)
        for (int left = is_ellipsis(term.data[i]) ? spare : 1; left > 0; left--) {
            if (axis == operand->shape.rank)
                return false;
            operand->lanes[axis++] = lane_of_sign(labeller, shared, term.data[i], left - 1);
        }
    return axis == operand->shape.rank;
}

static bool label_operands(const Labeller *labeller, SharedLanes *shared, Operand *operands,
                           size_t count, Str terms)
{
    bool has_more = true;
    for (size_t i = 0; i < count; i++) {
        size_t end = str_find(terms, ',');
        if (!label_operand(labeller, shared, &operands[i],
                           has_more ? str_slice(terms, 0, end) : STR("*")))
            return false;
        has_more = end < terms.size;
        terms = str_slice(terms, end + 1, terms.size);
    }
    return true;
}

bool label_by_signature(const Labeller *labeller, Str signature)
{
    SharedLanes shared = {0};
    size_t arrow = str_find(signature, '>');
    return label_operands(labeller, &shared, labeller->lanes->inputs, labeller->node->input_count,
                          str_slice(signature, 0, arrow)) &&
           label_operands(labeller, &shared, labeller->lanes->outputs, labeller->node->output_count,
                          str_slice(signature, arrow + 1, signature.size));
}

static const struct {
    const char *names, *signature;
} signatures[] = {
    {"Conv|ConvTranspose|ConvInteger|QLinearConv", "n#:>n#:"},
    {"DeformConv", "n#:,*,n#:,*,n#:>n#:"},
    /* MaxPool's indices count through the whole batch, so they have no lane. */
    {"AveragePool|LpPool|MaxPool", "nc:>nc:"},
    {"GlobalAveragePool|GlobalLpPool|GlobalMaxPool", "nc~>nc*"},
    {"InstanceNormalization|GroupNormalization", "n#~>n#~"},
    {"LRN", "n_.>n_."},
    {"DepthToSpace|SpaceToDepth", "n#:>n#:"},
    {"Col2Im", "n#_>n#:"},
    {"GridSample", "nc:,n.#>nc."},
    {"AffineGrid", "n##>n:#"},
    {"STFT", "n_#>n_##"},
    {"Det", ".^^>."},
    {"Trilu", ".__>.__"},
    {"Dropout", ".>.,."},
    {"BitCast|RegexFullMatch|RandomNormalLike|RandomUniformLike|Bernoulli|Identity", ".>."},
    {"Multinomial", "n^>n#"},
    {"TensorScatter", "n:,n:,n>n:"},
    {"ai.onnx.ml::Binarizer|ai.onnx.ml::LabelEncoder|ai.onnx.ml::CategoryMapper", ".>."},
    {"ai.onnx.ml::Scaler|ai.onnx.ml::Imputer|ai.onnx.ml::ArrayFeatureExtractor", "n#>n#"},
    {"ai.onnx.ml::Normalizer", "n^>n^"},
    {"ai.onnx.ml::OneHotEncoder", ".>.#"},
    {"ai.onnx.ml::LinearClassifier|ai.onnx.ml::SVMClassifier|ai.onnx.ml::TreeEnsembleClassifier",
     "n#>n,n#"},
    {"ai.onnx.ml::LinearRegressor|ai.onnx.ml::SVMRegressor|"
     "ai.onnx.ml::TreeEnsembleRegressor|ai.onnx.ml::TreeEnsemble",
     "n#>n#"},
    {"com.microsoft::Gelu|com.microsoft::QuickGelu|com.microsoft::QLinearSigmoid|com.microsoft::"
     "QLinearLeakyRelu",
     ".>."},
    {"com.microsoft::FastGelu|com.microsoft::BiasGelu", ".#>.#"},
    {"com.microsoft::MatMulNBits|com.microsoft::MatMulBnb4", ".#>.#"},
    {"com.microsoft::EmbedLayerNormalization", "ns,ns,*,*,*,*,*,ns,+ns>n_#,n,n_#"},
    {"com.microsoft::Attention", "n_#,*,*,n:,#n#_#,+n:>n_#,#n#_#"},
    {"com.microsoft::MultiHeadAttention", "n:,n:,n:,*,n:,+n:,n:,n:>n:,n:,n:,n:"},
    {"com.microsoft::FusedConv", "n#:,*,*,n#:>n#:"},
    {"com.microsoft::SkipLayerNormalization|com.microsoft::SkipSimplifiedLayerNormalization",
     ".#,.#>.#,.#,.#,.#"},
    {"com.microsoft::QLinearAdd|com.microsoft::QLinearMul", ".,*,*,.>."},
    {"com.microsoft::QLinearGlobalAveragePool", "n~>n*"},
    {"com.microsoft::QLinearAveragePool", "n:>n:"},
};

static int input_rank(const Labeller *labeller, size_t index)
{
    return rewrite_shape(labeller->rewrite, node_input(labeller->node, index)).rank;
}

/* The quantized forms have their second matrix at another place. */
static const char *matrix_product(const Labeller *labeller)
{
    bool is_linear = node_is(labeller->node, "QLinearMatMul");
    bool has_rows = input_rank(labeller, 0) > 1;
    bool has_columns = input_rank(labeller, is_linear ? 3 : 1) > 1;
    bool has_row_scales = input_rank(labeller, 2) > 0 && has_rows;
    if (has_row_scales) {
        Shape scales = rewrite_shape(labeller->rewrite, labeller->node->inputs[2]);
        if (scales.rank > 1 || scales.sizes[0] != EXPR_ONE)
            return NULL;
    }
    return arena_format(labeller->arena, "%s,%s%s>.%s%s", has_rows ? ".ik" : "k",
                        is_linear ? "*,*," : "", has_columns ? ".kj" : "k", has_rows ? "i" : "",
                        has_columns ? "j" : "")
        .data;
}

static const char *gemm(const Labeller *labeller)
{
    const Node *node = labeller->node;
    int bias_rank = input_rank(labeller, 2);
    return arena_format(labeller->arena, "%s,%s,+%s>ij", node_int(node, "transA", 0) ? "ki" : "ik",
                        node_int(node, "transB", 0) ? "jk" : "kj",
                        bias_rank == 2   ? "ij"
                        : bias_rank == 1 ? "j"
                                         : "")
        .data;
}

/* Without an arrow, the result has the letters that occur once, in order. */
static const char *einsum(const Labeller *labeller)
{
    Str equation = node_string(labeller->node, "equation", "");
    Text text = {.arena = labeller->arena};
    int counts[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < equation.size; i++) {
        char sign = equation.data[i];
        bool is_letter = char_lowered(sign) >= 'a' && char_lowered(sign) <= 'z';
        bool starts_ellipsis = sign == '.' && (!text.size || text.data[text.size - 1] != '.');
        if (is_letter || starts_ellipsis || sign == ',' || sign == '>')
            text_char(&text, sign);
        counts[(uint8_t)sign]++;
    }
    if (!counts['>']) {
        text_add(&text, counts['.'] ? ">." : ">");
        for (int sign = 'A'; sign <= 'z'; sign++)
            if (counts[sign] == 1)
                text_char(&text, (char)sign);
    }
    return text_view(&text).data;
}

static const char *attention(const Labeller *labeller)
{
    static const char *const masks[] = {"", "+_", "+q_", "+#q_", "+n#q_"};
    int mask_rank = input_rank(labeller, 3);
    bool has_heads = input_rank(labeller, 0) == 4;
    if (mask_rank > 4)
        return NULL;
    /* Under a causal mask, it matters where a query stands. */
    const char *queries = node_int(labeller->node, "is_causal", 0) ? "_" : "q";
    const char *heads = has_heads ? "#" : "";
    return arena_format(labeller->arena, "n%s%s#,n%s_#,n%s_#,%s,n#_#,n#_#,n>n%s%s#,n#_#,n#_#,n#%s_",
                        heads, queries, heads, heads, masks[mask_rank < 0 ? 0 : mask_rank], heads,
                        queries, queries)
        .data;
}

static const char *rotary_embedding(const Labeller *labeller)
{
    const char *data = input_rank(labeller, 0) == 4 ? "n#s#" : "ns#";
    const char *tables = node_input(labeller->node, 3) != NO_VALUE ? "*,*,ns" : "ns#,ns#";
    return arena_format(labeller->arena, "%s,%s>%s", data, tables, data).data;
}

static const char *standard_signature(const Labeller *labeller)
{
    const Node *node = labeller->node;
    if (node_is(node, "MatMul|MatMulInteger|QLinearMatMul"))
        return matrix_product(labeller);
    if (node_is(node, "Gemm"))
        return gemm(labeller);
    if (node_is(node, "Einsum"))
        return einsum(labeller);
    if (node_is(node, "Attention"))
        return attention(labeller);
    if (node_is(node, "RotaryEmbedding"))
        return rotary_embedding(labeller);
    if (node_is(node, "RNN|GRU|LSTM"))
        return node_int(node, "layout", 0) ? "n_#,*,*,*,n,n##,n##>n_##,n##,n##"
                                           : "_n#,*,*,*,n,#n#,#n#>_#n#,#n#,#n#";
    if (node_is(node, "ReverseSequence"))
        return node_int(node, "batch_axis", 1) ? "_n.,n>_n." : "n_.,n>n_.";
    if (node_is(node, "BatchNormalization"))
        return node_int(node, "training_mode", 0) || node->output_count > 1 ? "^#~>^#~"
               : node_int(node, "spatial", 1)                               ? "n#.>n#."
                                                                            : "n*>n*";
    if (node_is(node, "NegativeLogLikelihoodLoss|SoftmaxCrossEntropyLoss"))
        return str_is(node_string(node, "reduction", "mean"), "none") ? "n#.,n.>n.,n#." : "~,~>*,~";
    if (node_is(node, "DynamicQuantizeLinear"))
        return "~>~";
    return NULL;
}

const char *fixed_signature(const Labeller *labeller)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (node_is(labeller->node, signatures[i].names))
            return signatures[i].signature;
    return standard_signature(labeller);
}
