/* Sequences and optionals. */
#include "formats/onnx/rules/sequence.h"

#include "formats/onnx/rules/common.h"
#include "formats/onnx/rules/concat.h"
#include "infer/math/layout.h"
#include "infer/math/slice.h"
#include "infer/value/merge.h"
#include "infer/walk/control.h"

const Abstract *onnx_sequence(Rule *rule, size_t index)
{
    const Abstract *input = rule_input(rule, index);
    if (input->kind == ABSTRACT_LIST)
        return input;
    if (input->kind != ABSTRACT_UNKNOWN)
        rule_refuse(rule, "input %zu must be a sequence", index);
    return abstract_uniform_list(rule->pool,
                                 rule_new_symbol(rule, SYMBOL_OPAQUE, EXPR_ZERO, EXPR_UNKNOWN),
                                 abstract_tensor(rule->pool, DTYPE_UNKNOWN, SHAPE_UNKNOWN));
}

const Abstract *onnx_sequence_item(Rule *rule, const Abstract *sequence, Expr position)
{
    int64_t at;
    if (sequence->items && expr_as_const(rule->sym, position, &at) && at >= 0 &&
        at < sequence->count)
        return sequence->items[at];
    return abstract_member(rule->pool, sequence);
}

static void infer_sequence_empty(Rule *rule)
{
    DType dtype = onnx_dtype_attribute(rule, "dtype", DTYPE_FLOAT32);
    const Abstract *member = abstract_tensor(rule->pool, dtype, SHAPE_UNKNOWN);
    rule_set_value(rule, 0, abstract_uniform_list(rule->pool, EXPR_ZERO, member));
}

static void infer_sequence_construct(Rule *rule)
{
    onnx_common_dtype(rule, 0, rule->input_count);
    const Abstract **items = NEW_ARRAY(rule->scratch, const Abstract *, rule->input_count);
    for (size_t i = 0; i < rule->input_count; i++)
        items[i] = rule_tensor(rule, i);
    rule_set_value(rule, 0, abstract_list(rule->pool, items, rule->input_count));
}

static void infer_sequence_length(Rule *rule)
{
    contents_fill(rule, rule_set_tensor(rule, 0, DTYPE_INT64, SHAPE_SCALAR),
                  onnx_sequence(rule, 0)->length);
}

static Expr item_position(Rule *rule, const Abstract *sequence, Expr position)
{
    rule_require(rule, expr_gt(rule->sym, sequence->length, EXPR_ZERO),
                 "the sequence cannot be empty");
    return index_normalize(rule, position, sequence->length);
}

static void infer_sequence_at(Rule *rule)
{
    const Abstract *sequence = onnx_sequence(rule, 0);
    Expr position = item_position(rule, sequence, rule_int(rule, 1));
    rule_set_value(rule, 0, onnx_sequence_item(rule, sequence, position));
}

/* The sequence with `item` inserted at a position, or if that is NULL without the item there. */
static const Abstract *spliced(Rule *rule, const Abstract *sequence, Expr position,
                               const Abstract *item)
{
    Pool *pool = rule->pool;
    int64_t at;
    if (sequence->items && expr_as_const(rule->sym, position, &at) &&
        (item || sequence->count > 1)) {
        const Abstract **items = NEW_ARRAY(rule->scratch, const Abstract *, sequence->count + 1);
        size_t count = 0;
        for (uint32_t i = 0; i <= sequence->count; i++) {
            if (i == at && item)
                items[count++] = item;
            if (i < sequence->count && (i != at || item))
                items[count++] = sequence->items[i];
        }
        return abstract_list(pool, items, count);
    }
    const Abstract *member = abstract_member(pool, sequence);
    Expr length = expr_add(rule->sym, sequence->length, item ? EXPR_ONE : EXPR_SMALL(-1));
    return abstract_uniform_list(pool, length, item ? abstract_common(pool, member, item) : member);
}

static void infer_sequence_insert(Rule *rule)
{
    Sym *sym = rule->sym;
    const Abstract *sequence = onnx_sequence(rule, 0);
    const Abstract *item = rule_tensor(rule, 1);
    Expr length = sequence->length;
    Expr position = rule_has_input(rule, 2) ? rule_int(rule, 2) : length;
    rule_require(rule, expr_le(sym, expr_abs(sym, position), length),
                 "the position must be in the sequence or at its end");
    position = expr_select(sym, expr_lt(sym, position, EXPR_ZERO), expr_add(sym, position, length),
                           position);
    rule_set_value(rule, 0,
                   position == length ? abstract_append(rule->pool, sequence, item)
                                      : spliced(rule, sequence, position, item));
}

static void infer_sequence_erase(Rule *rule)
{
    const Abstract *sequence = onnx_sequence(rule, 0);
    Expr position = rule_has_input(rule, 1) ? rule_int(rule, 1) : EXPR_SMALL(-1);
    rule_set_value(rule, 0, spliced(rule, sequence, item_position(rule, sequence, position), NULL));
}

static void infer_concat_from_sequence(Rule *rule)
{
    const Abstract *sequence = onnx_sequence(rule, 0);
    int64_t axis = rule_required_attribute(rule, "axis", LITERAL_INT)->integer;
    bool stacks = onnx_flag(rule, "new_axis", false);
    rule_require(rule, expr_gt(rule->sym, sequence->length, EXPR_ZERO),
                 "the sequence cannot be empty");
    if (sequence->items) {
        (stacks ? onnx_stack : onnx_concat)(rule, sequence->items[0]->dtype, sequence->items,
                                            sequence->count, axis);
        return;
    }
    Abstract joined = list_join(rule, sequence, axis, stacks);
    *rule_set_tensor(rule, 0, joined.dtype, joined.shape) = joined;
}

/* The sequence of a tensor's pieces along an axis. */
typedef struct {
    const Abstract *input;
    int axis;
    bool drops_axis;
} Splitting;

static const Abstract *piece_of(Rule *rule, Splitting splitting, Expr first, Expr size)
{
    const Abstract *input = splitting.input;
    Abstract piece = {.kind = ABSTRACT_TENSOR, .dtype = input->dtype};
    piece.shape = shape_with(rule, input->shape, splitting.axis, size);
    contents_slice(rule, &piece, input, &(Cut){splitting.axis, first, EXPR_ONE}, 1);
    /* One piece may stand for all, which must not seem to have equal elements. */
    piece.typical = EXPR_UNKNOWN;
    if (splitting.drops_axis)
        piece.shape = shape_remove(rule, piece.shape, splitting.axis);
    return abstract_intern(rule->pool, &piece);
}

static const Abstract *listed_pieces(Rule *rule, Splitting splitting, Ints sizes)
{
    const Abstract **items = NEW_ARRAY(rule->scratch, const Abstract *, (size_t)sizes.count + 1);
    Expr whole = splitting.input->shape.sizes[splitting.axis];
    Expr first = EXPR_ZERO;
    for (int i = 0; i < sizes.count; i++) {
        Expr size = onnx_size_or_data(rule, sizes.items[i], EXPR_ZERO, whole);
        items[i] = piece_of(rule, splitting, first, size);
        first = expr_add(rule->sym, first, size);
    }
    return abstract_list(rule->pool, items, (size_t)sizes.count);
}

static const Abstract *equal_pieces(Rule *rule, Splitting splitting, Expr piece)
{
    Sym *sym = rule->sym;
    Expr size = splitting.input->shape.sizes[splitting.axis];
    rule_require(rule, expr_gt(sym, piece, EXPR_ZERO), "the pieces cannot be empty");
    Expr count = onnx_size_or_data(rule, expr_ceil_div(sym, size, piece), EXPR_ZERO, size);
    int64_t known;
    if (expr_as_const(sym, count, &known) && known > 0 && known <= MOST_ELEMENTS) {
        Expr *sizes = rule_exprs(rule, (size_t)known);
        for (int i = 0; i < known; i++)
            sizes[i] = split_piece(sym, size, piece, EXPR_SMALL(i));
        return listed_pieces(rule, splitting, (Ints){(int)known, sizes});
    }
    bool is_even = sym_holds(sym, expr_eq(sym, expr_mod(sym, size, piece), EXPR_ZERO));
    return abstract_uniform_list(
        rule->pool, count, piece_of(rule, splitting, EXPR_UNKNOWN, is_even ? piece : EXPR_UNKNOWN));
}

/* So many pieces, all of the size `each` unless that is unknown. */
static const Abstract *unlisted_pieces(Rule *rule, Splitting splitting, Expr count, Expr each)
{
    Sym *sym = rule->sym;
    Expr total = expr_mul(sym, count, each);
    Expr adds_up = expr_eq(sym, total, splitting.input->shape.sizes[splitting.axis]);
    bool is_size = sym_holds(sym, expr_ge(sym, each, EXPR_ZERO));
    rule_doubt_unless(rule,
                      is_size ? expr_and(sym, adds_up, expr_gt(sym, count, EXPR_ZERO)) : EXPR_FALSE,
                      "the pieces may not add up to the axis");
    return abstract_uniform_list(
        rule->pool, count, piece_of(rule, splitting, EXPR_UNKNOWN, is_size ? each : EXPR_UNKNOWN));
}

static const Abstract *split_to_sequence(Rule *rule, const Abstract *input)
{
    Shape given = rule_has_input(rule, 1) ? rule_shape(rule, 1) : SHAPE_SCALAR;
    Expr count = given.rank == 1 ? given.sizes[0] : EXPR_UNKNOWN;
    if (!shape_has_rank(input->shape) || !shape_has_rank(given))
        return abstract_uniform_list(rule->pool,
                                     onnx_size_or_data(rule, count, EXPR_ZERO, EXPR_UNKNOWN),
                                     abstract_tensor(rule->pool, input->dtype, SHAPE_UNKNOWN));
    /* ONNX Runtime heeds `keepdims` also when a scalar gives the size of the pieces. */
    Splitting splitting = {input, onnx_axis_attribute(rule, 0, input->shape.rank),
                           !given.rank && !onnx_flag(rule, "keepdims", true)};
    if (!given.rank)
        return equal_pieces(rule, splitting,
                            rule_has_input(rule, 1) ? rule_int(rule, 1) : EXPR_ONE);
    Ints sizes = rule_ints(rule, 1);
    if (sizes.count < 0)
        return unlisted_pieces(rule, splitting, count, contents_uniform(rule_tensor(rule, 1)));
    split_require_sum(rule, input->shape.sizes[splitting.axis], sizes);
    return listed_pieces(rule, splitting, sizes);
}

static void infer_split_to_sequence(Rule *rule)
{
    rule_set_value(rule, 0, split_to_sequence(rule, rule_tensor(rule, 0)));
}

static void set_optional(Rule *rule, Abstract value, bool is_optional)
{
    value.is_optional = is_optional;
    rule_set_value(rule, 0, abstract_intern(rule->pool, &value));
}

static void infer_optional(Rule *rule)
{
    if (rule_has_input(rule, 0)) {
        set_optional(rule, *rule_input(rule, 0), true);
        return;
    }
    const Type *type = rule_required_attribute(rule, "type", LITERAL_TYPE)->type;
    set_optional(rule, (Abstract){.kind = ABSTRACT_NONE, .member = abstract_of_type(rule, type)},
                 true);
}

static void infer_optional_has_element(Rule *rule)
{
    Abstract *output = rule_set_tensor(rule, 0, DTYPE_BOOL, SHAPE_SCALAR);
    if (!rule_has_input(rule, 0))
        contents_fill(rule, output, EXPR_FALSE);
    else if (rule_input(rule, 0)->kind != ABSTRACT_UNKNOWN)
        contents_fill(rule, output, EXPR_TRUE);
}

static void infer_optional_get_element(Rule *rule)
{
    if (!rule_has_input(rule, 0))
        rule_refuse(rule, "the optional is empty");
    set_optional(rule, *rule_input(rule, 0), false);
}

static const OpRule rows[] = {
    {"ConcatFromSequence", 11, {1, 1}, {1, 1}, infer_concat_from_sequence, EFFORT(COPY)},
    {"Optional", 15, {0, 1}, {1, 1}, infer_optional, EFFORT(NONE), STATES_FAILURES},
    {"OptionalGetElement",
     15,
     {1, 1},
     {1, 1},
     infer_optional_get_element,
     EFFORT(NONE),
     STATES_FAILURES},
    {"OptionalHasElement",
     15,
     {1, 1},
     {1, 1},
     infer_optional_has_element,
     EFFORT(NONE),
     STATES_FAILURES},
    {"OptionalHasElement",
     18,
     {0, 1},
     {1, 1},
     infer_optional_has_element,
     EFFORT(NONE),
     STATES_FAILURES},
    {"SequenceAt", 11, {2, 2}, {1, 1}, infer_sequence_at, EFFORT(COPY), STATES_FAILURES},
    {"SequenceConstruct",
     11,
     {1, MANY},
     {1, 1},
     infer_sequence_construct,
     EFFORT(NONE),
     STATES_FAILURES},
    {"SequenceEmpty", 11, {0, 0}, {1, 1}, infer_sequence_empty, EFFORT(NONE), STATES_FAILURES},
    {"SequenceErase", 11, {1, 2}, {1, 1}, infer_sequence_erase, EFFORT(NONE), STATES_FAILURES},
    {"SequenceInsert", 11, {2, 3}, {1, 1}, infer_sequence_insert, EFFORT(NONE), STATES_FAILURES},
    {"SequenceLength", 11, {1, 1}, {1, 1}, infer_sequence_length, EFFORT(NONE), STATES_FAILURES},
    {"SplitToSequence", 11, {1, 2}, {1, 1}, infer_split_to_sequence, EFFORT(COPY), STATES_FAILURES},
};

const RuleTable onnx_sequence_rules = {rows, COUNT_OF(rows)};
