/* Operators whose results have as many elements as they find. */
#include "formats/onnx/rules/common.h"
#include "infer/math/arithmetic.h"
#include "infer/walk/control.h"

enum { LONGEST_DERIVATION = 16 };

/* Whether the node's output has as many zeros, and as many other elements, as its first input. */
static bool keeps_zeros(Rule *rule, const Node *node)
{
    static const char *const movers[] = {"Identity", "Reshape",   "Flatten",
                                         "Squeeze",  "Unsqueeze", "Transpose"};
    for (size_t i = 0; i < COUNT_OF(movers); i++)
        if (str_is(node->op->name, movers[i]))
            return true;
    const Abstract *from = walk_value(rule->walk, node->inputs[0]);
    const Abstract *to = walk_value(rule->walk, node->outputs[0]);
    /* A node that a pass has just added may have no result yet. */
    if (!to || from->kind != ABSTRACT_TENSOR || to->kind != ABSTRACT_TENSOR)
        return false;
    if (str_is(node->op->name, "Cast"))
        return (from->dtype == DTYPE_BOOL && dtype_bits(to->dtype) >= 32) ||
               (to->dtype == DTYPE_BOOL && dtype_bits(from->dtype) >= 32);
    Sym *sym = rule->sym;
    return str_is(node->op->name, "Expand") &&
           sym_holds(sym, expr_eq(sym, shape_count(sym, from->shape), shape_count(sym, to->shape)));
}

/* Exporters make a mask anew for each use, so the count belongs to the value that it came from. */
static Expr mask_count(Rule *rule, size_t index)
{
    ValueId source = rule->node->inputs[index];
    bool is_negated = false;
    for (int step = 0; step < LONGEST_DERIVATION; step++) {
        const Node *node = model_value(rule->model, source)->producer;
        if (!node || node->op->domain.size || !node->input_count)
            break;
        if (str_is(node->op->name, "Not"))
            is_negated = !is_negated;
        else if (!walk_value(rule->walk, node->inputs[0]) || !keeps_zeros(rule, node))
            break;
        source = node->inputs[0];
    }
    return rule_mask_count(rule, rule_tensor(rule, index), source, is_negated);
}

/* Old exporters spell a range as the positions in a tensor of ones. */
static Expr nonzero_count(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    if (shape_has_rank(input->shape) &&
        sym_holds(rule->sym, expr_gt(rule->sym, input->least, EXPR_ZERO)))
        return shape_count(rule->sym, input->shape);
    return mask_count(rule, 0);
}

static Expr typical_index(Rule *rule, Expr size)
{
    return typical_between(rule, EXPR_ZERO, expr_sub(rule->sym, size, EXPR_ONE));
}

/* For a table whose `axis` runs over the axes of `searched`, and which holds positions in those. */
static Expr typical_positions(Rule *rule, Shape table, int axis, Shape searched)
{
    Sym *sym = rule->sym;
    Expr place = typical_place(rule, table, axis);
    Expr typical = place ? typical_index(rule, searched.sizes[0]) : EXPR_UNKNOWN;
    for (int i = 1; place && i < searched.rank; i++)
        typical = expr_select(sym, expr_lt(sym, place, EXPR_SMALL(i)), typical,
                              typical_index(rule, searched.sizes[i]));
    return typical;
}

static void infer_non_zero(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    /* ONNX Runtime treats a scalar as a vector of one. */
    Expr axes =
        shape_has_rank(shape) ? expr_const(rule->sym, shape.rank ? shape.rank : 1) : EXPR_UNKNOWN;
    Expr count = nonzero_count(rule);
    Abstract *output = rule_set_tensor(rule, 0, DTYPE_INT64, SHAPE_OF(axes, count));
    if (shape.rank == 1 && count == shape.sizes[0])
        contents_progression(rule, output, EXPR_ZERO, EXPR_ONE);
    else if (shape.rank > 0)
        output->typical = typical_positions(rule, output->shape, 0, shape);
}

/* The input as one vector, unless the node names an axis. Gives the axis to search along. */
static int searched_axis(Rule *rule, Shape *shape)
{
    if (rule_attribute(rule, "axis", LITERAL_INT))
        return shape_has_rank(*shape) ? onnx_axis_attribute(rule, 0, shape->rank) : -1;
    *shape = shape_filled(rule, 1, shape_count(rule->sym, *shape));
    return 0;
}

/* The first result, which holds some of the first input's elements. */
static void set_selection(Rule *rule, Shape shape)
{
    const Abstract *input = rule_tensor(rule, 0);
    rule_set_tensor(rule, 0, input->dtype, shape)->typical = typical_moved(rule, input);
}

static void infer_compress(Rule *rule)
{
    Sym *sym = rule->sym;
    Shape shape = rule_shape(rule, 0);
    int axis = searched_axis(rule, &shape);
    if (axis >= 0) {
        /* Conditions past the end of the axis are ignored. */
        Expr size = shape.sizes[axis];
        Expr length = shape_count(sym, rule_shape(rule, 1));
        Expr most = length == EXPR_UNKNOWN ? size : expr_min(sym, size, length);
        Expr count = sym_holds(sym, expr_le(sym, length, size))
                         ? mask_count(rule, 1)
                         : rule_data_size(rule, EXPR_ZERO, most);
        shape = shape_with(rule, shape, axis, count);
    }
    set_selection(rule, shape);
}

static void infer_unique(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    int axis = searched_axis(rule, &shape);
    if (rule_attribute(rule, "axis", LITERAL_INT))
        rule_doubt_if_empty(rule, rule_tensor(rule, 0), 0);
    Expr size = axis < 0 ? EXPR_UNKNOWN : shape.sizes[axis];
    Expr least = size == EXPR_UNKNOWN ? EXPR_ZERO : expr_min(rule->sym, size, EXPR_ONE);
    Expr count = least == size ? size : rule_data_size(rule, least, size);
    set_selection(rule, axis < 0 ? shape : shape_with(rule, shape, axis, count));
    rule_set_tensor(rule, 1, DTYPE_INT64, SHAPE_OF(count))->typical = typical_index(rule, size);
    rule_set_tensor(rule, 2, DTYPE_INT64, SHAPE_OF(size))->typical = typical_index(rule, count);
    rule_set_tensor(rule, 3, DTYPE_INT64, SHAPE_OF(count));
}

static void infer_top_k(Rule *rule)
{
    Sym *sym = rule->sym;
    Expr k = rule_has_input(rule, 1)
                 ? rule_int(rule, 1)
                 : expr_const(sym, rule_required_attribute(rule, "k", LITERAL_INT)->integer);
    Shape shape = rule_shape(rule, 0);
    Expr index = EXPR_UNKNOWN;
    if (shape_has_rank(shape)) {
        int axis = onnx_axis_attribute(rule, -1, shape.rank);
        rule_require(rule, expr_ge(sym, k, EXPR_ZERO), "k cannot be negative");
        rule_require(rule, expr_le(sym, k, shape.sizes[axis]), "the axis must have k elements");
        k = onnx_size_or_data(rule, k, EXPR_ZERO, shape.sizes[axis]);
        index = typical_index(rule, shape.sizes[axis]);
        shape = shape_with(rule, shape, axis, k);
    }
    set_selection(rule, shape);
    rule_set_tensor(rule, 1, DTYPE_INT64, shape)->typical = index;
}

static void infer_non_max_suppression(Rule *rule)
{
    Sym *sym = rule->sym;
    Shape boxes = rule_shape_of_rank(rule, 0, 3);
    Shape scores = rule_shape_of_rank(rule, 1, 3);
    Expr corners = EXPR_SMALL(4);
    rule_require_equal(rule, "box widths", &boxes.sizes[2], &corners);
    Expr batch = rule_require_equal(rule, "batch sizes", &boxes.sizes[0], &scores.sizes[0]);
    Expr kept = rule_require_equal(rule, "box counts", &boxes.sizes[1], &scores.sizes[2]);
    Expr limit = rule_has_input(rule, 2) ? rule_int(rule, 2) : EXPR_ZERO;
    if (limit != EXPR_UNKNOWN)
        kept = expr_min(sym, kept, expr_max(sym, limit, EXPR_ZERO));
    Expr most = expr_mul(sym, expr_mul(sym, batch, scores.sizes[1]), kept);
    Expr count = most == EXPR_ZERO ? most : rule_data_size(rule, EXPR_ZERO, most);
    Abstract *output = rule_set_tensor(rule, 0, DTYPE_INT64, SHAPE_OF(count, EXPR_SMALL(3)));
    output->typical = typical_positions(rule, output->shape, 1, scores);
    double overlap = 0;
    Element threshold = rule_has_input(rule, 3) ? contents_uniform(rule_tensor(rule, 3)) : 0;
    if (rule_has_input(rule, 3) &&
        (!threshold || dtype_family(rule_dtype(rule, 3)) != FAMILY_FLOAT ||
         !element_as_float(rule->pool, threshold, &overlap) || overlap < 0 || overlap > 1))
        rule_doubt(rule, "the overlap threshold may lie outside 0 to 1");
}

static const OpRule rows[] = {
    {"Compress",
     9,
     {2, 2},
     {1, 1},
     infer_compress,
     .flags = RULE_UNCACHED,
     EFFORT(COPY),
     STATES_FAILURES},
    {"NonMaxSuppression", 10, {2, 5}, {1, 1}, infer_non_max_suppression, STATES_FAILURES},
    {"NonZero",
     9,
     {1, 1},
     {1, 1},
     infer_non_zero,
     .flags = RULE_UNCACHED,
     EFFORT(PER_INPUT),
     STATES_FAILURES},
    {"TopK", 1, {1, 1}, {2, 2}, infer_top_k, EFFORT(PER_INPUT), STATES_FAILURES},
    {"TopK", 10, {2, 2}, {2, 2}, infer_top_k, EFFORT(PER_INPUT), STATES_FAILURES},
    {"Unique", 11, {1, 1}, {1, 4}, infer_unique, EFFORT(PER_INPUT), STATES_FAILURES},
};

const RuleTable onnx_search_rules = {rows, COUNT_OF(rows)};
