/* Attention in its several forms, and rotary embeddings. */
#include "formats/onnx/rules/common.h"
#include "infer/math/slice.h"
#include "infer/rule/work.h"
#include "infer/walk/control.h"

enum { BATCH, HEADS, TOKENS, WIDTH };

/* An input as [batch, heads, tokens, width], also if it comes as [batch, tokens, heads*width]. */
static Shape with_heads(Rule *rule, size_t index, bool is_packed, const char *heads_attribute)
{
    if (!is_packed)
        return rule_shape_of_rank(rule, index, 4);
    Sym *sym = rule->sym;
    Shape packed = rule_shape_of_rank(rule, index, 3);
    Expr heads = onnx_count_attribute(rule, heads_attribute, 0);
    Expr width = expr_floor_div(sym, packed.sizes[2], heads);
    rule_doubt_unless(rule, expr_eq(sym, expr_mul(sym, width, heads), packed.sizes[2]),
                      "the width may not divide into the heads");
    return shape_insert(rule, shape_with(rule, packed, 2, width), HEADS, heads);
}

typedef struct {
    Shape query, key, value;
    Shape output; /* Packed, if the inputs are. */
} Heads;

static Heads read_heads(Rule *rule, bool is_packed)
{
    Heads heads = {.query = with_heads(rule, 0, is_packed, "q_num_heads"),
                   .key = with_heads(rule, 1, is_packed, "kv_num_heads"),
                   .value = with_heads(rule, 2, is_packed, "kv_num_heads")};
    const Expr *query = heads.query.sizes;
    Expr width = heads.value.sizes[WIDTH];
    heads.output = is_packed ? shape_with(rule, shape_remove(rule, heads.query, HEADS), 2,
                                          expr_mul(rule->sym, query[HEADS], width))
                             : shape_with(rule, heads.query, WIDTH, width);
    return heads;
}

static void doubt_stated_heads(Rule *rule, Shape shape, const char *name)
{
    int64_t stated = rule_int_attribute(rule, name, 0);
    if (stated)
        rule_doubt_unless(rule,
                          expr_eq(rule->sym, shape.sizes[HEADS], expr_const(rule->sym, stated)),
                          "the number of heads may differ from the stated one");
}

static void require_matching_heads(Rule *rule, const Heads *heads)
{
    const Expr *query = heads->query.sizes;
    const Expr *key = heads->key.sizes;
    const Expr *value = heads->value.sizes;
    rule_require_equal(rule, "batch sizes", &query[BATCH], &key[BATCH]);
    rule_require_equal(rule, "batch sizes", &query[BATCH], &value[BATCH]);
    rule_require_equal(rule, "the lengths of key and value", &key[TOKENS], &value[TOKENS]);
    rule_require_equal(rule, "the head sizes of query and key", &query[WIDTH], &key[WIDTH]);
}

/* Each score is a product with a key, goes through a softmax, and weights a value. */
static void count_attention(Rule *rule, const Heads *heads, Shape scores)
{
    enum { SOFTMAX_OPERATIONS = 5 };
    if (!rule_counts_work(rule))
        return;
    Sym *sym = rule->sym;
    Expr count = shape_count(sym, scores);
    Expr widths = expr_add(sym, heads->query.sizes[WIDTH], heads->value.sizes[WIDTH]);
    rule_count_work(rule, expr_mul(sym, count, widths),
                    expr_mul(sym, count, EXPR_SMALL(SOFTMAX_OPERATIONS)));
}

/* Whether the input has these sizes. Its first `stretched` axes may also be 1 or absent. */
static Expr has_shape(Rule *rule, size_t index, Shape expected, int stretched)
{
    Sym *sym = rule->sym;
    Shape shape = rule_shape(rule, index);
    int absent = expected.rank - shape.rank;
    Expr fits =
        shape_has_rank(shape) && absent >= 0 && absent <= stretched ? EXPR_TRUE : EXPR_FALSE;
    for (int axis = absent; fits != EXPR_FALSE && axis < expected.rank; axis++) {
        Expr size = shape.sizes[axis - absent];
        Expr stretches = axis < stretched ? expr_eq(sym, size, EXPR_ONE) : EXPR_FALSE;
        fits =
            expr_and(sym, fits, expr_or(sym, stretches, expr_eq(sym, size, expected.sizes[axis])));
    }
    return fits;
}

static void doubt_attention(Rule *rule, const Heads *heads, Shape scores)
{
    Sym *sym = rule->sym;
    if (!rule_finds_doubts(rule))
        return;
    Expr groups = heads->key.sizes[HEADS];
    Expr is_grouped =
        expr_and(sym, expr_eq(sym, groups, heads->value.sizes[HEADS]),
                 expr_eq(sym, expr_mod(sym, scores.sizes[HEADS], expr_max(sym, groups, EXPR_ONE)),
                         EXPR_ZERO));
    rule_doubt_unless(rule, is_grouped, "the query heads may not divide into the key heads");
    if (rule_has_input(rule, 3))
        rule_doubt_unless(rule, has_shape(rule, 3, scores, 2), "the mask may not match the scores");
    if (rule_has_input(rule, 6)) {
        rule_doubt_unless(rule, has_shape(rule, 6, shape_part(scores, 0, 1), 0),
                          "the lengths may not match the batch");
        rule_doubt_outside(rule, typical_of(rule, rule_tensor(rule, 6)), EXPR_ZERO,
                           scores.sizes[WIDTH], EXPR_FALSE, "a length may not fit the keys");
    }
}

static void infer_attention(Rule *rule)
{
    int rank = RANK_UNKNOWN;
    for (size_t i = 0; i < 3 && rank == RANK_UNKNOWN; i++)
        rank = rule_shape(rule, i).rank;
    Heads heads = {SHAPE_UNKNOWN, SHAPE_UNKNOWN, SHAPE_UNKNOWN, SHAPE_UNKNOWN};
    Shape scores = SHAPE_UNKNOWN;
    /* Only a refusal, since the node is valid with inputs of rank 4. */
    if (rank == 3 && !(rule_attribute(rule, "q_num_heads", LITERAL_INT) &&
                       rule_attribute(rule, "kv_num_heads", LITERAL_INT)))
        rule_refuse(rule, "inputs of rank 3 need attributes \"q_num_heads\" and \"kv_num_heads\"");
    if (rank != RANK_UNKNOWN) {
        heads = read_heads(rule, rank == 3);
        require_matching_heads(rule, &heads);
        if (rank == 4) {
            doubt_stated_heads(rule, heads.query, "q_num_heads");
            doubt_stated_heads(rule, heads.key, "kv_num_heads");
        }
        Expr past =
            rule_has_input(rule, 4) ? rule_shape_of_rank(rule, 4, 4).sizes[TOKENS] : EXPR_ZERO;
        onnx_require_shape(rule, 4, "cache sizes", shape_with(rule, heads.key, TOKENS, past));
        onnx_require_shape(rule, 5, "cache sizes", shape_with(rule, heads.value, TOKENS, past));
        Expr total = expr_add(rule->sym, past, heads.key.sizes[TOKENS]);
        heads.key = shape_with(rule, heads.key, TOKENS, total);
        heads.value = shape_with(rule, heads.value, TOKENS, total);
        scores = shape_with(rule, heads.query, WIDTH, total);
        doubt_attention(rule, &heads, scores);
        count_attention(rule, &heads, scores);
    }
    DType dtype = onnx_common_dtype(rule, 0, 2);
    rule_set_tensor(rule, 0, dtype, heads.output);
    rule_set_tensor(rule, 1, dtype, heads.key);
    rule_set_tensor(rule, 2, rule_dtype(rule, 2), heads.value);
    rule_set_tensor(rule, 3, dtype, scores);
}

static void infer_linear_attention(Rule *rule)
{
    Heads heads = read_heads(rule, true);
    require_matching_heads(rule, &heads);
    const Expr *key = heads.key.sizes;
    Shape state = SHAPE_OF(key[BATCH], key[HEADS], key[WIDTH], heads.value.sizes[WIDTH]);
    onnx_require_shape(rule, 3, "state sizes", state);
    if (rule_counts_work(rule)) {
        /* Each token adds an outer product to each state, and each query reads one. The delta rule
         * also reads the state with the key. */
        Sym *sym = rule->sym;
        bool has_delta =
            str_ends_with(rule_string_attribute(rule, "update_rule", "gated_delta"), STR("delta"));
        Expr passes = expr_add(sym, heads.query.sizes[HEADS],
                               expr_mul(sym, key[HEADS], EXPR_SMALL(1 + has_delta)));
        Expr factors[] = {key[BATCH], key[TOKENS], passes, key[WIDTH], heads.value.sizes[WIDTH]};
        rule_count_work(rule, expr_product(sym, factors, COUNT_OF(factors)), EXPR_ZERO);
    }
    rule_set_tensor(rule, 0, rule_dtype(rule, 0), heads.output);
    rule_set_tensor(rule, 1, rule_dtype(rule, rule_has_input(rule, 3) ? 3 : 0), state);
}

/* Walks a subgraph that maps the scores to others of their shape. */
static void walk_modifier(Rule *rule, const char *name, Shape scores)
{
    const Literal *attribute = rule_attribute(rule, name, LITERAL_BLOCK);
    if (!attribute)
        return;
    const Block *block = attribute->block;
    if (block->inputs.count != 1 || block->outputs.count != 1)
        rule_invalid(rule, "subgraph \"%s\" must have one input and one output", name);
    const Type *declared = model_value(rule->model, block->inputs.items[0])->declared;
    const Abstract *input =
        abstract_tensor(rule->pool, declared ? declared->dtype : DTYPE_UNKNOWN, scores);
    const Abstract *output;
    walk_block(rule->walk, block, &input, &output);
}

static void infer_flex_attention(Rule *rule)
{
    Heads heads = read_heads(rule, false);
    require_matching_heads(rule, &heads);
    Shape scores = shape_with(rule, heads.query, WIDTH, heads.key.sizes[TOKENS]);
    count_attention(rule, &heads, scores);
    walk_modifier(rule, "score_mod", scores);
    walk_modifier(rule, "prob_mod", scores);
    rule_set_tensor(rule, 0, onnx_common_dtype(rule, 0, 3), heads.output);
}

static void doubt_rotation(Rule *rule, Shape input)
{
    Sym *sym = rule->sym;
    Shape heads = with_heads(rule, 0, input.rank == 3, "num_heads");
    int64_t stated = rule_int_attribute(rule, "rotary_embedding_dim", 0);
    Expr rotated = stated ? expr_const(sym, stated) : heads.sizes[WIDTH];
    Expr half = expr_floor_div(sym, rotated, EXPR_SMALL(2));
    Shape tables = SHAPE_OF(heads.sizes[BATCH], heads.sizes[TOKENS], half);
    Expr fits = expr_and(sym, expr_eq(sym, expr_add(sym, half, half), rotated),
                         expr_le(sym, rotated, heads.sizes[WIDTH]));
    Expr cache[] = {EXPR_UNKNOWN, half};
    if (rule_has_input(rule, 3)) {
        cache[0] = rule_shape_of_rank(rule, 1, 2).sizes[0];
        fits = expr_and(sym, fits, has_shape(rule, 3, shape_part(tables, 0, 2), 0));
        fits = expr_and(sym, fits, expr_le(sym, heads.sizes[TOKENS], cache[0]));
        tables = (Shape){2, cache};
    }
    for (size_t i = 1; i <= 2; i++)
        fits = expr_and(sym, fits, has_shape(rule, i, tables, 0));
    rule_doubt_unless(rule, fits, "the positions or the tables may not match the input");
}

static void infer_rotary_embedding(Rule *rule)
{
    Shape input = rule_shape(rule, 0);
    shape_require_rank(rule, "the input", input, 3, 4);
    if (rule_has_input(rule, 3) && shape_has_rank(input))
        indices_require_within(rule, rule_tensor(rule, 3), EXPR_ZERO,
                               rule_shape_of_rank(rule, 1, 2).sizes[0],
                               expr_not(rule->sym, shape_is_empty(rule->sym, input)));
    bool has_heads = input.rank == 4 || rule_int_attribute(rule, "num_heads", 0) > 0;
    if (rule_finds_doubts(rule) && shape_has_rank(input) && has_heads)
        doubt_rotation(rule, input);
    else
        rule_doubt(rule, "the number of heads is not known");
    if (rule_counts_work(rule)) /* Two products and a sum for each element. */
        rule_count_work(rule, EXPR_ZERO,
                        expr_mul(rule->sym, shape_count(rule->sym, input), EXPR_SMALL(3)));
    onnx_infer_like_input(rule);
}

static const OpRule rows[] = {
    {"Attention", 23, {3, 6}, {1, 4}, .infer = infer_attention},
    {"Attention", 24, {3, 7}, {1, 4}, .infer = infer_attention},
    {"LinearAttention", 27, {3, 6}, {2, 2}, .infer = infer_linear_attention},
    {"RotaryEmbedding", 23, {3, 4}, {1, 1}, .infer = infer_rotary_embedding},
};

static const OpRule preview_rows[] = {
    {"FlexAttention", 1, {3, 3}, {1, 1}, .infer = infer_flex_attention},
};

const RuleTable onnx_attention_rules = {rows, COUNT_OF(rows)};
const RuleTable onnx_preview_rules = {preview_rows, COUNT_OF(preview_rows)};
