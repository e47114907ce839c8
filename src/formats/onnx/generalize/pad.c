#include "formats/onnx/generalize/pad.h"

#include "base/integer.h"
#include "formats/onnx/generalize/emit.h"
#include "formats/onnx/generalize/lanes.h"
#include "infer/diagnose/promise.h"
#include "sym/print.h"

#include <inttypes.h>

enum { FIRST_OPSET_WITH_PADS_INPUT = 11, FIRST_OPSET_WITH_INTEGER_MAX = 12 };

/* A symbol that has to be padded. */
typedef struct {
    Expr symbol;
    Progression sizes;
    ValueId amount; /* A list of one number, once an input with this axis has been met. */
} Padded;

typedef struct {
    Job *job;
    Rewrite *rewrite;
    Sym *sym;
    Promise promise;
    VEC(Padded) padded;
} Padder;

static ValueId number(const Padder *padder, int64_t value)
{
    return onnx_add_ints(padder->rewrite, &value, 1, 1);
}

static ValueId size_of(const Padder *padder, ValueId tensor, int axis)
{
    ValueId sizes = ONNX_ADD(padder->rewrite, "Shape", INPUTS(tensor));
    return ONNX_ADD(padder->rewrite, "Gather", INPUTS(sizes, number(padder, axis)));
}

static ValueId larger_of(const Padder *padder, ValueId a, ValueId b)
{
    Rewrite *rewrite = padder->rewrite;
    if (onnx_opset(rewrite) >= FIRST_OPSET_WITH_INTEGER_MAX)
        return ONNX_ADD(rewrite, "Max", INPUTS(a, b));
    return ONNX_ADD(rewrite, "Where", INPUTS(ONNX_ADD(rewrite, "Greater", INPUTS(a, b)), a, b));
}

static Expr untied(const Padder *padder, Expr size)
{
    for (uint32_t i = 0; i < padder->promise.tied.count; i++) {
        const Tied *tied = &padder->promise.tied.items[i];
        Expr symbol = sym_symbol(padder->sym, tied->id)->expr;
        size = expr_substitute(padder->sym, size, &symbol, &tied->formula, 1);
    }
    return size;
}

/* The first padded symbol in a size, or NULL. `is_alone` says that it has no other symbol. */
static Padded *padded_in(const Padder *padder, Expr size, bool *is_alone)
{
    SymbolIdVec ids = {0};
    if (size != EXPR_UNKNOWN)
        expr_collect_symbols(padder->sym, untied(padder, size), padder->job->arena, &ids);
    *is_alone = ids.count == 1;
    for (uint32_t i = 0; i < ids.count; i++)
        for (uint32_t j = 0; j < padder->padded.count; j++)
            if (padder->padded.items[j].symbol == sym_symbol(padder->sym, ids.items[i])->expr)
                return &padder->padded.items[j];
    return NULL;
}

static ValueId amount_for(const Padder *padder, ValueId size, Progression sizes)
{
    Rewrite *rewrite = padder->rewrite;
    ValueId shortfall = ONNX_ADD(rewrite, "Sub", INPUTS(number(padder, sizes.min), size));
    if (sizes.step == 1)
        return larger_of(padder, shortfall, number(padder, 0));
    ValueId to_next = ONNX_ADD(rewrite, "Mod", INPUTS(shortfall, number(padder, sizes.step)));
    return sizes.min > sizes.step ? larger_of(padder, shortfall, to_next) : to_next;
}

/* `amounts` has NO_VALUE for an axis that stays. */
static ValueId add_pad(const Padder *padder, ValueId data, const ValueId *amounts, int rank,
                       const char *mode)
{
    static const int64_t zeros[LIMIT_RANK] = {0};
    ValueId parts[LIMIT_RANK + 1] = {onnx_add_ints(padder->rewrite, zeros, (size_t)rank, 1)};
    for (int axis = 0; axis < rank; axis++)
        parts[axis + 1] = amounts[axis] != NO_VALUE ? amounts[axis] : number(padder, 0);
    ValueId pads = ONNX_ADD(padder->rewrite, "Concat", parts, (size_t)rank + 1,
                            ATTRIBUTES(int_attribute("axis", 0)));
    return ONNX_ADD(padder->rewrite, "Pad", INPUTS(data, pads),
                    ATTRIBUTES(string_attribute("mode", mode)));
}

/* A reflection is at most one shorter than its axis, so the edge supplies the rest. */
static ValueId add_reflection(const Padder *padder, ValueId input, const ValueId *amounts, int rank)
{
    Rewrite *rewrite = padder->rewrite;
    ValueId reflected[LIMIT_RANK] = {NO_VALUE}, rest[LIMIT_RANK] = {NO_VALUE};
    for (int axis = 0; axis < rank; axis++) {
        if (amounts[axis] == NO_VALUE)
            continue;
        ValueId most =
            ONNX_ADD(rewrite, "Sub", INPUTS(size_of(padder, input, axis), number(padder, 1)));
        rest[axis] = larger_of(padder, ONNX_ADD(rewrite, "Sub", INPUTS(amounts[axis], most)),
                               number(padder, 0));
        reflected[axis] = ONNX_ADD(rewrite, "Sub", INPUTS(amounts[axis], rest[axis]));
    }
    return add_pad(padder, add_pad(padder, input, reflected, rank, "reflect"), rest, rank, "edge");
}

/* Masks and other integers get zeros, which say that nothing is there. */
static void pad_input(const Padder *padder, ValueId input)
{
    Rewrite *rewrite = padder->rewrite;
    const Abstract *known = rewrite_known(rewrite, input);
    Str name = model_value(rewrite->model, input)->name;
    VEC(Use *) uses = {0};
    for (Use *use = rewrite_first_use(rewrite, input); use; use = use->next)
        if (use->node)
            VEC_PUSH(padder->job->arena, &uses, use);
    ValueId amounts[LIMIT_RANK] = {NO_VALUE};
    bool is_padded = false, is_alone;
    for (int axis = 0; known->kind == ABSTRACT_TENSOR && axis < known->shape.rank; axis++) {
        Padded *padded = padded_in(padder, known->shape.sizes[axis], &is_alone);
        if (!padded)
            continue;
        if (untied(padder, known->shape.sizes[axis]) != padded->symbol)
            job_refuse(padder->job, NULL,
                       "cannot pad axis %d of the input \"%.*s\", whose size is %s", axis,
                       STR_ARG(name), expr_text(padder->sym, known->shape.sizes[axis]).data);
        amounts[axis] = padded->amount =
            amount_for(padder, size_of(padder, input, axis), padded->sizes);
        is_padded = true;
        job_note_change(
            padder->job, NULL,
            "now pads axis %d of \"%.*s\" to %" PRId64 ", %" PRId64 ", %" PRId64 " and so on", axis,
            STR_ARG(name), padded->sizes.min, padded->sizes.min + padded->sizes.step,
            padded->sizes.min + 2 * padded->sizes.step);
    }
    if (!is_padded)
        return;
    Padding padding =
        dtype_family(known->dtype) == FAMILY_FLOAT ? padder->job->request->padding : PADDING_ZEROS;
    ValueId result = padding == PADDING_REFLECT
                         ? add_reflection(padder, input, amounts, known->shape.rank)
                         : add_pad(padder, input, amounts, known->shape.rank,
                                   padding == PADDING_EDGE ? "edge" : "constant");
    for (uint32_t i = 0; i < uses.count; i++)
        rewrite_set_use(rewrite, uses.items[i], result);
}

static bool has_symbol(const Padder *padder, ValueId id, int axis, const Padded *padded)
{
    Shape shape = rewrite_shape(padder->rewrite, id);
    Expr size = axis >= 0 && axis < shape.rank ? untied(padder, shape.sizes[axis]) : EXPR_UNKNOWN;
    return expr_substitute(padder->sym, size, &padded->symbol, &(Expr){EXPR_ONE}, 1) != size;
}

/* The axis of a reshape's input that starts where this one of its output does, or -1. */
static int axis_before_reshape(const Padder *padder, const Node *node, int axis,
                               const Padded *padded)
{
    Shape from = rewrite_shape(padder->rewrite, node->inputs[0]);
    Expr before = expr_product(padder->sym, rewrite_shape(padder->rewrite, node->outputs[0]).sizes,
                               (size_t)axis);
    for (int at = 0; at < from.rank; at++)
        if (has_symbol(padder, node->inputs[0], at, padded) &&
            sym_holds(padder->sym, expr_eq(padder->sym, before,
                                           expr_product(padder->sym, from.sizes, (size_t)at))))
            return at;
    return -1;
}

/* As opposed to cutting the axis out of a longer one, as a group normalization does at its end. */
static bool merges_into(const Padder *padder, const Node *node, int axis, const Padded *padded)
{
    Shape from = rewrite_shape(padder->rewrite, node->inputs[0]);
    Expr size = rewrite_shape(padder->rewrite, node->outputs[0]).sizes[axis];
    for (int at = 0; at < from.rank; at++)
        if (has_symbol(padder, node->inputs[0], at, padded) &&
            sym_holds(padder->sym, expr_ge(padder->sym, from.sizes[at], size)))
            return false;
    return true;
}

/* Follows an axis back to an input. Gives the node after which the padding may no longer be at the
 * axis' end, as when the levels of a detector are joined. NULL if there is none. */
static const Node *scatterer_of(const Padder *padder, ValueId id, int axis, const Padded *padded)
{
    for (const Node *node;
         id < padder->rewrite->first_new_value && (node = rewrite_producer(padder->rewrite, id));) {
        Lanes lanes;
        SliceAxis slice;
        uint32_t sources = 0;
        if (node_only_reshapes(node)) {
            int before = axis_before_reshape(padder, node, axis, padded);
            if (before < 0)
                return merges_into(padder, node, axis, padded) ? node : NULL;
            id = node->inputs[0];
            axis = before;
            continue;
        }
        if (!lanes_of(padder->job->arena, padder->rewrite, node, &lanes) ||
            node_is(node, "Tile|DFT|TopK") ||
            (node_is(node, "Slice") && slice_axis(padder->rewrite, node, axis, &slice) &&
             slice.element >= 0 && size_number(padder->sym, slice.step) < 0))
            return node;
        const Operand *output = lanes.outputs;
        while (output->id != id)
            output++;
        int lane = output->lanes[axis], at = axis;
        for (uint32_t i = node->input_count; i-- > 0;) {
            int from = operand_axis(&lanes.inputs[i], lane);
            if (has_symbol(padder, node->inputs[i], from, padded)) {
                id = node->inputs[i];
                at = from;
                sources++;
            }
        }
        if (sources > 1 && lanes.kinds.items[lane] == LANE_JOINED)
            return node;
        if (!sources && node_is(node, "Resize|Expand|ConstantOfShape|GridSample"))
            return NULL;
        if (!sources && !has_symbol(padder, node->inputs[0], axis, padded))
            return node;
        id = sources ? id : node->inputs[0];
        axis = at;
    }
    return NULL;
}

/* How many positions of an output each position of the input gives, as a fraction. False unless
 * that is the same at all sizes. The span is a multiple of every usual stride. */
static bool find_slope(const Padder *padder, Expr size, const Padded *padded, int64_t *gain,
                       int64_t *span)
{
    int64_t lengths[3];
    if (!int_mul(padded->sizes.step, (int64_t)4096 * 81 * 125 * 49 * 11, span) ||
        *span > INT64_MAX / 4 - padded->sizes.min)
        return false;
    SymbolId id = 0;
    expr_as_symbol(padder->sym, padded->symbol, &id);
    int64_t *values = NEW_ARRAY(padder->job->arena, int64_t, sym_symbol_count(padder->sym));
    for (int i = 0; i < 3; i++) {
        values[id] = padded->sizes.min + i * *span;
        if (!expr_evaluate(padder->sym, untied(padder, size), values, &lengths[i]) ||
            lengths[i] < 0)
            return false;
    }
    *gain = lengths[1] - lengths[0];
    if (*gain < 0 || lengths[2] - lengths[1] != *gain)
        return false;
    int64_t common = int_gcd(*gain, *span);
    *gain /= common;
    *span /= common;
    return true;
}

/* A position that is made partly of the input and partly of padding stays, and so does at least
 * one. */
static ValueId crop(const Padder *padder, ValueId data, int axis, const Padded *padded,
                    int64_t gain, int64_t span)
{
    Rewrite *rewrite = padder->rewrite;
    ValueId excess = padded->amount;
    if (gain != 1)
        excess = ONNX_ADD(rewrite, "Mul", INPUTS(excess, number(padder, gain)));
    if (span != 1)
        excess = ONNX_ADD(rewrite, "Div", INPUTS(excess, number(padder, span)));
    ValueId end = ONNX_ADD(rewrite, "Sub", INPUTS(size_of(padder, data, axis), excess));
    return ONNX_ADD(rewrite, "Slice",
                    INPUTS(data, number(padder, 0), larger_of(padder, end, number(padder, 1)),
                           number(padder, axis)));
}

static void crop_output(const Padder *padder, uint32_t position)
{
    Rewrite *rewrite = padder->rewrite;
    ValueId output = rewrite->model->graph->outputs.items[position], result = output;
    const Node *maker = rewrite_producer(rewrite, output);
    Str name = model_value(rewrite->model, output)->name;
    Shape shape = rewrite_shape(rewrite, output);
    if (maker && !analysis_is_derived(rewrite->analysis, rewrite_known(rewrite, output)))
        job_refuse(padder->job, maker,
                   "gives the output \"%.*s\", which has no formula to crop it by", STR_ARG(name));
    for (int axis = 0; maker && axis < shape.rank; axis++) {
        bool is_alone;
        int64_t gain, span;
        const Padded *padded = padded_in(padder, shape.sizes[axis], &is_alone);
        if (!padded || padded->amount == NO_VALUE)
            continue;
        const Node *scatterer = is_alone ? scatterer_of(padder, output, axis, padded) : maker;
        if (scatterer || !find_slope(padder, shape.sizes[axis], padded, &gain, &span)) {
            job_ask(padder->job, scatterer ? scatterer : maker,
                    arena_format(padder->job->arena,
                                 "leaves the padding where it cannot be cropped from axis %d of "
                                 "\"%.*s\", of size %s",
                                 axis, STR_ARG(name),
                                 expr_text(padder->sym, shape.sizes[axis]).data),
                    "leave that axis uncropped", NULL);
            continue;
        }
        job_note_change(padder->job, NULL, "now crops axis %d of \"%.*s\"", axis, STR_ARG(name));
        result = crop(padder, result, axis, padded, gain, span);
    }
    if (result != output)
        redirect_output(rewrite, position, result);
}

/* The sizes that are sure to run need not be all that do, and the example must not be padded. */
static void check_example(const Padder *padder, const Symbol *symbol, Progression sizes)
{
    int64_t example = job_evaluate(padder->job, padder->sym, symbol->expr, 0);
    if (example >= 0 && (example < sizes.min || (example - sizes.min) % sizes.step))
        job_refuse(padder->job, NULL, "would pad %.*s even at the example's %" PRId64,
                   STR_ARG(symbol->name), example);
}

void pad_to_accepted_sizes(Job *job, const InferOptions *options)
{
    Rewrite *rewrite = job_begin_stage(job, job->dialect, options);
    Padder padder = {job, rewrite, rewrite->analysis->sym,
                     .promise = promise_find(job->arena, rewrite->analysis)};
    for (uint32_t i = 0; i < padder.promise.accepted.count; i++) {
        const Accepted *accepted = &padder.promise.accepted.items[i];
        if (accepted->sizes.min > 1 || accepted->sizes.step > 1) {
            Progression sizes = accepted->sizes;
            sizes.min = sizes.min ? sizes.min : sizes.step;
            check_example(&padder, sym_symbol(padder.sym, accepted->id), sizes);
            VEC_PUSH(job->arena, &padder.padded,
                     (Padded){sym_symbol(padder.sym, accepted->id)->expr, sizes, NO_VALUE});
        }
    }
    if (!padder.promise.accepted.count)
        job_refuse(
            job, NULL,
            "has no free axis whose accepted sizes are known; --input names the axes to free");
    if (!padder.padded.count ||
        !emit_needs_opset(&(Emitter){job, rewrite, NULL}, FIRST_OPSET_WITH_PADS_INPUT))
        return;
    Block *graph = job->model->graph;
    rewrite_insert_at_start(rewrite, graph);
    for (uint32_t i = 0; i < graph->inputs.count; i++)
        pad_input(&padder, graph->inputs.items[i]);
    rewrite_insert_at_end(rewrite, graph);
    for (uint32_t i = 0; i < graph->outputs.count; i++)
        crop_output(&padder, i);
    job_end_stage(rewrite);
}
