/* If, Loop, Scan and SequenceMap. */
#include "infer/walk/control.h"
#include "formats/onnx/rules/common.h"
#include "formats/onnx/rules/sequence.h"
#include "infer/element/doubt.h"
#include "infer/rule/work.h"
#include "infer/value/merge.h"

#include <inttypes.h>

static const Abstract **new_values(Rule *rule, size_t count)
{
    return NEW_ARRAY(rule->scratch, const Abstract *, count + 1);
}

static const Block *subgraph(Rule *rule, const char *name, size_t inputs, size_t outputs)
{
    const Block *block = rule_required_attribute(rule, name, LITERAL_BLOCK)->block;
    if (block->inputs.count != inputs || block->outputs.count != outputs)
        rule_invalid(rule, "subgraph \"%s\" has %u inputs and %u outputs, but needs %zu and %zu",
                     name, block->inputs.count, block->outputs.count, inputs, outputs);
    return block;
}

static Expr truth_of(Rule *rule, const Abstract *value)
{
    value = abstract_without_choice(rule->pool, value);
    return value->dtype == DTYPE_BOOL ? contents_uniform(value) : EXPR_UNKNOWN;
}

static void walk_branch(Rule *rule, bool side, void *user, const Abstract **results)
{
    const Block *const *branches = user;
    walk_block(rule->walk, branches[side], NULL, results);
}

static void infer_if(Rule *rule)
{
    const Block *branches[] = {subgraph(rule, "else_branch", 0, rule->output_count),
                               subgraph(rule, "then_branch", 0, rule->output_count)};
    const Abstract *condition = rule_tensor(rule, 0);
    rule_require(rule, expr_eq(rule->sym, shape_count(rule->sym, condition->shape), EXPR_ONE),
                 "the condition must have one element");
    const Abstract **results = new_values(rule, rule->output_count);
    rule_fork(rule, truth_of(rule, condition), walk_branch, (void *)branches, results,
              rule->output_count);
    for (size_t i = 0; i < rule->output_count; i++)
        rule_set_value(rule, i, results[i]);
}

/* A loop's body. Of what it carries, the first `states` values are the node's own, and each of the
 * others is a list that collects one output. */
typedef struct {
    const Block *block;
    size_t states, count;
} Body;

/* The states start as the inputs from `first` on. */
static Loop new_loop(Rule *rule, Body *body, size_t first, Expr max_trips)
{
    const Abstract **carried = new_values(rule, body->count);
    for (size_t i = 0; i < body->count; i++)
        carried[i] =
            i < body->states ? rule_input(rule, first + i) : abstract_list(rule->pool, NULL, 0);
    return (Loop){max_trips, EXPR_TRUE, body->count, carried, .user = body};
}

static void carry_on(Rule *rule, const Body *body, const Abstract *const *outputs,
                     const Abstract **carried)
{
    for (size_t i = 0; i < body->count; i++)
        carried[i] =
            i < body->states ? outputs[i] : abstract_append(rule->pool, carried[i], outputs[i]);
}

static const Type *declared_tensor(const Rule *rule, ValueId id)
{
    static const Type anything = {.kind = TYPE_TENSOR, .rank = RANK_UNKNOWN};
    const Type *type = model_value(rule->model, id)->declared;
    return type && type->kind == TYPE_TENSOR ? type : &anything;
}

/* The trip number and the condition are scalars, unless the body declares them as vectors. */
static const Abstract *loop_counter(Rule *rule, ValueId id, DType dtype, Expr value)
{
    Abstract counter = {.kind = ABSTRACT_TENSOR, .dtype = dtype};
    counter.shape = shape_filled(rule, declared_tensor(rule, id)->rank > 0, EXPR_ONE);
    contents_fill(rule, &counter, value);
    return abstract_intern(rule->pool, &counter);
}

static Expr loop_trip(Rule *rule, void *user, Expr index, const Abstract **carried)
{
    const Body *body = user;
    const ValueId *ids = body->block->inputs.items;
    const Abstract **inputs = new_values(rule, 2 + body->states);
    const Abstract **outputs = new_values(rule, 1 + body->count);
    inputs[0] = loop_counter(rule, ids[0], DTYPE_INT64, index);
    inputs[1] = loop_counter(rule, ids[1], DTYPE_BOOL, EXPR_TRUE);
    for (size_t i = 0; i < body->states; i++)
        inputs[2 + i] = carried[i];
    walk_block(rule->walk, body->block, inputs, outputs);
    carry_on(rule, body, outputs + 1, carried);
    return truth_of(rule, outputs[0]);
}

/* The type and shape of each item that a loop collected. */
static Abstract collected_item(Rule *rule, const Abstract *list, const Type *declared)
{
    const Abstract *item =
        abstract_without_choice(rule->pool, onnx_sequence_item(rule, list, EXPR_ZERO));
    if (item->kind == ABSTRACT_TENSOR)
        return (Abstract){.dtype = item->dtype, .shape = item->shape};
    return (Abstract){.dtype = declared->dtype, .shape = SHAPE_UNKNOWN};
}

static bool have_one_shape(Rule *rule, const Abstract *collected)
{
    const Abstract *list = abstract_without_choice(rule->pool, collected);
    if (list->kind != ABSTRACT_LIST)
        return false;
    if (list->length == EXPR_ZERO)
        return true;
    const Abstract *member = abstract_member(rule->pool, list);
    bool is_known = member && member->kind == ABSTRACT_TENSOR && shape_has_rank(member->shape);
    for (int axis = 0; is_known && axis < member->shape.rank; axis++)
        is_known = member->shape.sizes[axis] != EXPR_UNKNOWN;
    return is_known;
}

/* After no trip ONNX Runtime has no item to go by. It takes the sizes that the body declares or its
 * own inference finds, and 0 for the others. */
static Expr size_after_no_trip(Rule *rule, Expr size, DeclaredSize declared)
{
    if (declared.size >= 0)
        return expr_const(rule->sym, declared.size);
    return size == EXPR_ZERO ? size : rule_new_symbol(rule, SYMBOL_OPAQUE, EXPR_ZERO, size);
}

static Shape loop_item_shape(Rule *rule, Shape item, const Type *declared, Expr trips)
{
    Sym *sym = rule->sym;
    Expr runs = expr_gt(sym, trips, EXPR_ZERO);
    if (item.rank == 0 || sym_holds(sym, runs))
        return item;
    if (runs == EXPR_FALSE)
        item =
            declared->rank < 0 ? SHAPE_UNKNOWN : shape_filled(rule, declared->rank, EXPR_UNKNOWN);
    for (int i = 0; declared->rank == item.rank && i < item.rank; i++)
        if (declared->sizes[i].size < 0)
            rule_depends_on_loader(rule, runs == EXPR_FALSE ? EXPR_ONE : item.sizes[i]);
    if (declared->rank < 0 || declared->rank != item.rank)
        rule_depends_on_loader(rule, EXPR_ONE);
    if (!shape_has_rank(item))
        return item;
    if (declared->rank != item.rank)
        return rule_assume(rule, runs, "the loop runs, since its body declares no rank to go by")
                   ? item
                   : SHAPE_UNKNOWN;
    Expr *sizes = shape_copy_sizes(rule, item);
    for (int i = 0; i < item.rank; i++)
        sizes[i] = expr_select(sym, runs, sizes[i],
                               size_after_no_trip(rule, sizes[i], declared->sizes[i]));
    return (Shape){item.rank, sizes};
}

static void infer_loop(Rule *rule)
{
    Body body = {.states = rule->input_count > 2 ? rule->input_count - 2 : 0,
                 .count = rule->output_count};
    if (body.count < body.states)
        rule_invalid(rule, "it carries %zu values, but has %zu outputs", body.states, body.count);
    body.block = subgraph(rule, "body", 2 + body.states, 1 + body.count);
    Expr most = rule_has_input(rule, 0) ? rule_int(rule, 0) : expr_const(rule->sym, INT64_MAX);
    Loop loop = new_loop(rule, &body, 2, most);
    if (rule_has_input(rule, 1))
        loop.enters = truth_of(rule, rule_input(rule, 1));
    loop.body = loop_trip;
    Expr trips = rule_loop(rule, &loop);
    for (size_t i = 0; i < body.states; i++)
        rule_set_value(rule, i, loop.carried[i]);
    for (size_t i = body.states; i < body.count; i++) {
        const Type *declared = declared_tensor(rule, body.block->outputs.items[1 + i]);
        Abstract item = collected_item(rule, loop.carried[i], declared);
        if (!have_one_shape(rule, loop.carried[i]))
            rule_doubt_unless(rule, expr_le(rule->sym, trips, EXPR_ONE),
                              "the trips may give a scan output different shapes");
        Shape shape = loop_item_shape(rule, item.shape, declared, trips);
        rule_set_tensor(rule, i, item.dtype, shape_insert(rule, shape, 0, trips));
    }
}

static int64_t listed_axis(Rule *rule, const char *name, size_t index)
{
    const Literal *axes = rule_attribute(rule, name, LITERAL_INTS);
    if (axes && axes->count <= index)
        rule_invalid(rule, "attribute \"%s\" has too few values", name);
    return axes ? axes->integers[index] : 0;
}

/* Version 8 has an input for the lengths before the others, and a batch axis on each tensor. */
typedef struct {
    const Block *block;
    bool is_batched;
    size_t states;
    Expr batch, length;
} Scan;

/* An input as the body sees it. */
static const Abstract *scan_argument(Rule *rule, Scan *scan, size_t index)
{
    const Abstract *input = rule_tensor(rule, scan->is_batched + index);
    Shape shape = input->shape;
    if (scan->is_batched && shape_has_rank(shape)) {
        const Expr *batch = &shape.sizes[rule_axis(rule, 0, shape.rank)];
        scan->batch =
            scan->batch ? rule_require_equal(rule, "batch sizes", &scan->batch, batch) : *batch;
        shape = shape_part(shape, 1, shape.rank);
    }
    if (index >= scan->states && shape_has_rank(shape)) {
        int axis =
            rule_axis(rule, listed_axis(rule, "scan_input_axes", index - scan->states), shape.rank);
        scan->length = scan->length ? rule_require_equal(rule, "scanned lengths", &scan->length,
                                                         &shape.sizes[axis])
                                    : shape.sizes[axis];
        shape = shape_remove(rule, shape, axis);
    }
    return abstract_tensor(rule->pool, input->dtype, shape);
}

static Shape scan_output_shape(Rule *rule, const Scan *scan, size_t index, Shape item)
{
    if (!shape_has_rank(item))
        return item;
    int axis = rule_axis(rule, listed_axis(rule, "scan_output_axes", index), item.rank + 1);
    Shape shape = shape_insert(rule, item, axis, scan->length);
    return scan->is_batched ? shape_insert(rule, shape, 0, scan->batch) : shape;
}

static bool have_same_shape(const Abstract *a, const Abstract *b)
{
    for (int axis = 0; a->shape.rank == b->shape.rank && axis < a->shape.rank; axis++)
        if (a->shape.sizes[axis] != b->shape.sizes[axis])
            return false;
    return a->shape.rank == b->shape.rank;
}

/* A state keeps its shape and all items of an output have one, so one trip tells all. */
static void infer_scan(Rule *rule)
{
    Scan scan = {.is_batched = rule->op->since < 9};
    size_t count = rule->input_count ? rule->input_count - scan.is_batched : 0;
    int64_t scanned = rule_required_attribute(rule, "num_scan_inputs", LITERAL_INT)->integer;
    if (scanned < 1 || (uint64_t)scanned > count || count - (size_t)scanned > rule->output_count)
        rule_invalid(rule,
                     "attribute \"num_scan_inputs\" is %" PRId64 ", which does not fit its %zu"
                     " inputs and %u outputs",
                     scanned, count, rule->output_count);
    scan.states = count - (size_t)scanned;
    scan.block = subgraph(rule, "body", count, rule->output_count);
    const Abstract **inputs = new_values(rule, count);
    const Abstract **outputs = new_values(rule, rule->output_count);
    for (size_t i = 0; i < count; i++)
        inputs[i] = scan_argument(rule, &scan, i);
    if (scan.length == EXPR_UNKNOWN)
        scan.length = rule_new_symbol(rule, SYMBOL_OPAQUE, EXPR_ZERO, EXPR_UNKNOWN);
    if (scan.is_batched && rule_has_input(rule, 0))
        rule_doubt(rule, "a length may not fit the scanned axis");
    rule_require(rule, expr_gt(rule->sym, scan.length, EXPR_ZERO),
                 "the scanned axis cannot be empty");
    uint32_t mark = rule_work_mark(rule);
    walk_block(rule->walk, scan.block, inputs, outputs);
    rule_repeat_work(rule, mark,
                     expr_mul(rule->sym, scan.length, scan.is_batched ? scan.batch : EXPR_ONE));
    for (size_t i = 0; i < rule->output_count; i++) {
        if (i < scan.states) {
            if (!have_same_shape(inputs[i], outputs[i]))
                rule_doubt(rule, "a state may change its shape");
            rule_set_tensor(rule, i, inputs[i]->dtype, rule_shape(rule, scan.is_batched + i));
            continue;
        }
        const Abstract *item = abstract_without_choice(rule->pool, outputs[i]);
        Shape shape = item->kind == ABSTRACT_TENSOR ? item->shape : SHAPE_UNKNOWN;
        rule_set_tensor(rule, i, item->dtype,
                        scan_output_shape(rule, &scan, i - scan.states, shape));
    }
}

static Expr map_trip(Rule *rule, void *user, Expr index, const Abstract **carried)
{
    const Body *body = user;
    const Abstract **inputs = new_values(rule, rule->input_count);
    const Abstract **outputs = new_values(rule, body->count);
    for (size_t i = 0; i < rule->input_count; i++) {
        const Abstract *input = rule_input(rule, i);
        inputs[i] = input->kind == ABSTRACT_LIST ? onnx_sequence_item(rule, input, index) : input;
    }
    walk_block(rule->walk, body->block, inputs, outputs);
    carry_on(rule, body, outputs, carried);
    return EXPR_TRUE;
}

static void infer_sequence_map(Rule *rule)
{
    Body body = {.block = subgraph(rule, "body", rule->input_count, rule->output_count),
                 .count = rule->output_count};
    Loop loop = new_loop(rule, &body, 0, onnx_sequence(rule, 0)->length);
    loop.body = map_trip;
    rule_loop(rule, &loop);
    for (size_t i = 0; i < body.count; i++)
        rule_set_value(rule, i, loop.carried[i]);
}

static const OpRule rows[] = {
    {"If", 1, {1, 1}, {1, MANY}, .infer = infer_if},
    {"Loop", 1, {0, MANY}, {1, MANY}, infer_loop, .flags = RULE_TAKES_CHOICES},
    {"Scan", 8, {0, MANY}, {1, MANY}, .infer = infer_scan},
    {"Scan", 9, {1, MANY}, {1, MANY}, .infer = infer_scan},
    {"SequenceMap", 17, {1, MANY}, {1, MANY}, .infer = infer_sequence_map},
};

const RuleTable onnx_control_rules = {rows, COUNT_OF(rows)};
