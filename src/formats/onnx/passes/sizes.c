#include "formats/onnx/passes/sizes.h"

#include "base/hash.h"
#include "formats/onnx/passes/editor.h"
#include "passes/contents.h"
#include "sym/facts.h"
#include "sym/step.h"

enum { FIRST_OPSET_WITH_SHAPE_RANGE = 15 };

typedef struct {
    Rewrite *rewrite;
    Sym *sym;
    int budget;
} Builder;

/* The contents of a value to build. */
typedef struct {
    const Expr *items;
    uint32_t count;
    int rank;
} Sizes;

static int axis_of(const Rewrite *rewrite, ValueId tensor, Expr size)
{
    Shape shape = rewrite_known(rewrite, tensor)->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.sizes[axis] == size)
            return axis;
    return -1;
}

static ValueId tensor_with(const Rewrite *rewrite, Expr size)
{
    ValueId id;
    for (Probe probe = table_probe(&rewrite->memory_index, hash_mix(0, size));
         table_next(&probe, &id);)
        if (axis_of(rewrite, id, size) >= 0 && !rewrite_is_erased(rewrite, id))
            return id;
    return NO_VALUE;
}

static bool is_number(const Sym *sym, Expr size)
{
    int64_t value;
    return expr_as_const(sym, size, &value);
}

void sizes_offer_shape(Rewrite *rewrite, ValueId id)
{
    const Abstract *known = rewrite_known(rewrite, id);
    const Type *declared = model_value(rewrite->model, id)->declared;
    if (known->kind != ABSTRACT_TENSOR || known->is_optional ||
        (declared && (declared->is_sparse || declared->kind == TYPE_OPTIONAL)))
        return;
    for (int axis = 0; axis < known->shape.rank; axis++) {
        Expr size = known->shape.sizes[axis];
        if (size != EXPR_UNKNOWN && !is_number(rewrite->analysis->sym, size) &&
            tensor_with(rewrite, size) == NO_VALUE)
            rewrite_remember(rewrite, hash_mix(0, size), id);
    }
}

static const Abstract *abstract_of(const Builder *builder, Sizes sizes)
{
    Expr length = expr_const(builder->sym, sizes.count);
    Abstract draft = {ABSTRACT_TENSOR, DTYPE_INT64, .count = sizes.count,
                      .shape = {sizes.rank, sizes.rank ? &length : NULL}, .contents = sizes.items};
    return abstract_intern(&builder->rewrite->analysis->pool, &draft);
}

static ValueId find(const Builder *builder, Sizes sizes)
{
    return contents_find(builder->rewrite, abstract_of(builder, sizes));
}

/* The node has been paid for. NO_VALUE if an input is. */
static ValueId emit(const Builder *builder, NodeDraft draft, Sizes sizes)
{
    Rewrite *rewrite = builder->rewrite;
    for (size_t i = 0; i < draft.input_count; i++)
        if (draft.inputs[i] == NO_VALUE)
            return NO_VALUE;
    ValueId id = rewrite_add_known(rewrite, draft, abstract_of(builder, sizes));
    model_value(rewrite->model, id)->name = sizes.count > 1 ? STR("sizes") : STR("size");
    contents_remember(rewrite, id);
    return id;
}

#define EMIT(builder, sizes, name, ...)                                                            \
    emit(builder, (NodeDraft){onnx_op((builder)->rewrite, name), __VA_ARGS__}, sizes)

static ValueId whole_shape(Builder *builder, ValueId tensor)
{
    Shape shape = rewrite_known(builder->rewrite, tensor)->shape;
    Sizes sizes = {shape.sizes, (uint32_t)shape.rank, 1};
    bool is_known = contents_of(builder->rewrite, abstract_of(builder, sizes)) != CONTENTS_UNKNOWN;
    ValueId found = is_known ? find(builder, sizes) : NO_VALUE;
    if (found != NO_VALUE || builder->budget-- <= 0)
        return found;
    return EMIT(builder, sizes, "Shape", INPUTS(tensor));
}

static ValueId read_range(const Builder *builder, ValueId tensor, int start, Sizes sizes)
{
    Attribute limits[2];
    size_t count = 0;
    int end = start + (int)sizes.count;
    if (start)
        limits[count++] = int_attribute("start", start);
    if (end < rewrite_known(builder->rewrite, tensor)->shape.rank)
        limits[count++] = int_attribute("end", end);
    return EMIT(builder, sizes, "Shape", INPUTS(tensor), .attributes = limits,
                .attribute_count = count);
}

/* False if no one tensor has all these sizes. */
static bool read_from_shape(Builder *builder, Sizes sizes, ValueId *result)
{
    Rewrite *rewrite = builder->rewrite;
    ValueId tensor = NO_VALUE;
    for (uint32_t i = 0; i < sizes.count; i++) {
        ValueId other = tensor_with(rewrite, sizes.items[i]);
        tensor = other > tensor ? other : tensor;
    }
    int64_t axes[MOST_ELEMENTS] = {0};
    bool is_range = sizes.rank == 1;
    for (uint32_t i = 0; i < sizes.count; i++) {
        axes[i] = axis_of(rewrite, tensor, sizes.items[i]);
        if (axes[i] < 0)
            return false;
        is_range &= axes[i] == axes[0] + i;
    }
    if (is_range && (onnx_opset(rewrite) >= FIRST_OPSET_WITH_SHAPE_RANGE ||
                     (int)sizes.count == rewrite_known(rewrite, tensor)->shape.rank)) {
        *result = read_range(builder, tensor, (int)axes[0], sizes);
    } else {
        ValueId shape = whole_shape(builder, tensor);
        ValueId inputs[] = {shape, onnx_add_ints(rewrite, axes, sizes.count, sizes.rank)};
        *result = EMIT(builder, sizes, "Gather", inputs, .input_count = 2);
    }
    return true;
}

static ValueId build(Builder *builder, Sizes sizes);

static ValueId change_rank(const Builder *builder, ValueId other, Sizes size)
{
    const char *op = size.rank ? "Unsqueeze" : "Squeeze";
    return emit(builder, onnx_with_axes(builder->rewrite, op, other, (int64_t[]){0}, 1), size);
}

static ValueId compute(Builder *builder, Sizes size)
{
    static const struct {
        const char *name;
        int since; /* For int64 in ONNX Runtime. */
    } ops[] = {
        [STEP_ADD] = {"Add", 7},  [STEP_SUB] = {"Sub", 7},       [STEP_MUL] = {"Mul", 7},
        [STEP_MOD] = {"Mod", 10}, [STEP_FLOOR_DIV] = {"Div", 7}, [STEP_MIN] = {"Min", 12},
        [STEP_MAX] = {"Max", 12},
    };
    Sym *sym = builder->sym;
    Step step;
    if (!expr_last_step(sym, size.items[0], &step) ||
        onnx_opset(builder->rewrite) < ops[step.kind].since)
        return NO_VALUE;
    bool divides = step.kind == STEP_FLOOR_DIV || step.kind == STEP_MOD;
    if (divides && !sym_holds(sym, expr_gt(sym, step.b, EXPR_ZERO)))
        return NO_VALUE;
    /* ONNX's division rounds toward zero. */
    if (step.kind == STEP_FLOOR_DIV && !sym_holds(sym, expr_ge(sym, step.a, EXPR_ZERO)))
        return NO_VALUE;
    ValueId a = build(builder, (Sizes){&step.a, 1, size.rank});
    ValueId b = a != NO_VALUE ? build(builder, (Sizes){&step.b, 1, size.rank}) : NO_VALUE;
    return EMIT(builder, size, ops[step.kind].name, INPUTS(a, b));
}

/* How many sizes go into the next part: all the numbers, or the most that exist together. */
static uint32_t part_length(const Builder *builder, const Expr *items, uint32_t most)
{
    uint32_t length = 1;
    if (is_number(builder->sym, items[0])) {
        while (length < most && is_number(builder->sym, items[length]))
            length++;
        return length;
    }
    while (length < most && !is_number(builder->sym, items[length]))
        length++;
    while (length > 1 && find(builder, (Sizes){items, length, 1}) == NO_VALUE)
        length--;
    return length;
}

static ValueId concatenate(Builder *builder, Sizes sizes)
{
    ValueId parts[MOST_ELEMENTS];
    size_t count = 0;
    for (uint32_t at = 0; at < sizes.count;) {
        uint32_t length = part_length(builder, sizes.items + at, sizes.count - at);
        parts[count] = build(builder, (Sizes){sizes.items + at, length, 1});
        if (parts[count++] == NO_VALUE)
            return NO_VALUE;
        at += length;
    }
    return EMIT(builder, sizes, "Concat", parts, count, ATTRIBUTES(int_attribute("axis", 0)));
}

static ValueId build(Builder *builder, Sizes sizes)
{
    const Abstract *known = abstract_of(builder, sizes);
    ValueId result = contents_find(builder->rewrite, known);
    if (result != NO_VALUE)
        return result;
    if (contents_of(builder->rewrite, known) == CONTENTS_CONSTANT)
        return builder->rewrite->editor->make_constant(builder->rewrite, known);
    if (builder->budget-- <= 0)
        return NO_VALUE;
    ValueId other =
        sizes.count == 1 ? find(builder, (Sizes){sizes.items, 1, !sizes.rank}) : NO_VALUE;
    if (other != NO_VALUE)
        return change_rank(builder, other, sizes);
    if (read_from_shape(builder, sizes, &result))
        return result;
    return sizes.count == 1 ? compute(builder, sizes) : concatenate(builder, sizes);
}

static Node *node_before_position(const Rewrite *rewrite)
{
    return rewrite->position ? rewrite->position->place->previous
                             : rewrite->blocks.items[rewrite->block->id].last;
}

ValueId sizes_build(Rewrite *rewrite, const Abstract *known, int budget)
{
    const Node *last_kept = node_before_position(rewrite);
    uint32_t memory_count = rewrite->memories.count;
    Builder builder = {rewrite, rewrite->analysis->sym, budget};
    ValueId id = build(&builder, (Sizes){known->contents, known->count, known->shape.rank});
    if (id == NO_VALUE) {
        while (node_before_position(rewrite) != last_kept)
            rewrite_erase(rewrite, node_before_position(rewrite));
        rewrite_forget(rewrite, memory_count);
    }
    return id;
}
