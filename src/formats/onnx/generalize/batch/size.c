/* Follows the batch size through the values that have no rows.
 *
 * The freed model gives each row what the original did, so those values keep the example's batch
 * size. That is right where they only become the size of the batch's axis again. Anywhere else, as
 * in `x / x.shape[0]`, the author meant a row to depend on how many there are. */
#include "formats/onnx/generalize/batch/rows.h"

#include "base/integer.h"

#define EVERY_ELEMENT UINT64_MAX
enum { FOLLOWED_ELEMENTS = 64 };

static uint64_t counts_of(const Rows *rows, ValueId id)
{
    return rows->values[id].counts_rows;
}

/* Of a scalar or a short list. Else -1. */
static int64_t element_count(const Rows *rows, ValueId id)
{
    Shape shape = rows->values[id].shape;
    int64_t count = shape.rank == 0   ? 1
                    : shape.rank == 1 ? size_number(rows->sym, shape.sizes[0])
                                      : -1;
    return count < FOLLOWED_ELEMENTS ? count : -1;
}

uint64_t counts_of_shape(const Rows *rows, const Node *node)
{
    const RowValue *tensor = &rows->values[node->inputs[0]];
    if (!tensor->is_placed || tensor->place.axis == AXIS_SQUEEZED)
        return 0;
    int64_t start = node_int(node, "start", 0);
    int64_t element =
        tensor->place.axis - int_max(start < 0 ? start + tensor->shape.rank : start, 0);
    return element >= 0 && element < element_count(rows, node->outputs[0]) ? (uint64_t)1 << element
                                                                           : 0;
}

/* The elements that a Gather or a Slice takes from a list. */
static uint64_t counts_of_part(const Rows *rows, const Node *node)
{
    uint64_t counts = counts_of(rows, node->inputs[0]), result = 0;
    int64_t length = element_count(rows, node->inputs[0]);
    int64_t taken = element_count(rows, node->outputs[0]), start = 0, step = 0;
    IntList indices = {0};
    SliceAxis slice;
    if (node_is(node, "Gather"))
        indices = node_list(rows->rewrite, node, "", 1);
    else if (!slice_axis(rows->rewrite, node, 0, &slice) || slice.step != EXPR_ONE ||
             !expr_as_const(rows->sym, slice.start, &start))
        return EVERY_ELEMENT;
    else
        step = 1;
    if (length < 0 || taken < 0 || (!step && indices.count != taken))
        return EVERY_ELEMENT;
    for (int64_t i = 0; i < taken; i++) {
        int64_t first = step ? start : indices.items[i];
        int64_t at = int_max(first < 0 ? first + length : first, 0) + i * step;
        result |= at < length ? (counts >> at & 1) << i : 0;
    }
    return result;
}

static uint64_t counts_of_concat(const Rows *rows, const Node *node)
{
    uint64_t result = 0;
    int64_t at = 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        int64_t count = element_count(rows, node->inputs[i]);
        if (count < 0 || at + count >= FOLLOWED_ELEMENTS)
            return EVERY_ELEMENT;
        result |= (counts_of(rows, node->inputs[i]) & (((uint64_t)1 << count) - 1)) << at;
        at += count;
    }
    return result;
}

static uint64_t counts_of_output(const Rows *rows, const Node *node, ValueId output)
{
    /* An earlier stage may have read a 1 from the batch's axis, and meant nothing by it. */
    if (node_is(node, "Shape"))
        return output < rows->job->original_value_count ? counts_of_shape(rows, node) : 0;
    const RowValue *first = &rows->values[node_input(node, 0)];
    if ((node_is(node, "Size") && first->has_rows) ||
        (node_is(node, "Size|ReduceSum|CumSum") && first->is_as_long_as_batch))
        return EVERY_ELEMENT;
    uint64_t any = 0, others = 0;
    bool are_alike = element_count(rows, output) >= 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        uint64_t counts = (int)i == target_input(node) ? 0 : counts_of(rows, node->inputs[i]);
        any |= counts;
        others |= i ? counts : 0;
        are_alike &= !counts || element_count(rows, node->inputs[i]) == element_count(rows, output);
    }
    if (!any)
        return 0;
    if (node_is(node, "Gather|Slice") && !others)
        return counts_of_part(rows, node);
    if (node_is(node, "Concat"))
        return counts_of_concat(rows, node);
    bool keeps_places = node_only_reshapes(node) || node_is(node, "Identity") ||
                        analysis_properties(rows->rewrite->analysis, node->op).elementwise;
    return are_alike && keeps_places ? any : EVERY_ELEMENT;
}

static bool draws_at_random(const Rows *rows, const Node *node)
{
    Purity purity = analysis_properties(rows->rewrite->analysis, node->op).purity;
    return purity == PURITY_RANDOM && !onnx_is_idle_dropout(rows->rewrite, node);
}

static void take_in(const Rows *rows, ValueId id, RowValue *sum)
{
    sum->is_random |= rows->values[id].is_random;
    sum->is_as_long_as_batch |= rows->values[id].is_as_long_as_batch;
}

void follow_batch_size(Rows *rows, const Node *node)
{
    RowValue sum = {.is_random = draws_at_random(rows, node)};
    for (uint32_t i = 0; i < node->input_count && !node_is(node, "Shape|Size"); i++)
        take_in(rows, node->inputs[i], &sum);
    if (target_input(node) >= 0 && counts_of(rows, node->inputs[target_input(node)]))
        sum.is_as_long_as_batch = true;
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->outputs.count; j++) {
            take_in(rows, block->outputs.items[j], &sum);
            sum.counts_rows |= counts_of(rows, block->outputs.items[j]) ? EVERY_ELEMENT : 0;
        }
    }
    for (uint32_t i = 0; i < node->output_count; i++) {
        RowValue *output = &rows->values[node->outputs[i]];
        if (node->outputs[i] == NO_VALUE || output->has_rows)
            continue;
        output->is_random = sum.is_random;
        output->is_as_long_as_batch = sum.is_as_long_as_batch;
        output->counts_rows = sum.counts_rows | counts_of_output(rows, node, node->outputs[i]);
    }
}

/* The elements of an input that may hold the batch size, since they are replaced. */
static uint64_t replaced_elements(const Rows *rows, const Node *node, uint32_t input)
{
    const RowValue *output = &rows->values[first_output(node)];
    if (node->flags & NODE_HAS_BLOCKS)
        return 0;
    if (node_only_reshapes(node) || !output->is_placed)
        return EVERY_ELEMENT;
    int axis = output->place.axis, element = -1;
    SliceAxis slice;
    if (axis == AXIS_SQUEEZED || !output->own_links.count)
        return 0;
    const Link *link = output->own_links.items[0];
    if (link->is_tie)
        return 0;
    int lane = link->lanes.outputs->id != NO_VALUE ? link->lanes.outputs->lanes[axis] : -1;
    if (input == 1 && lane >= 0 &&
        (lane == link->numbered_lane ||
         (node_is(node, "Split") && link->lanes.kinds.items[lane] == LANE_JOINED)))
        return EVERY_ELEMENT;
    if ((int)input == target_input(node) && !node_is(node, "Tile"))
        element = target_element(rows->rewrite, node, axis);
    else if (node_is(node, "Slice") && slice_axis(rows->rewrite, node, axis, &slice))
        element = slice.element;
    return element >= 0 && element < FOLLOWED_ELEMENTS ? (uint64_t)1 << element : 0;
}

/* PyTorch exports `x.squeeze(0)` as an If on the size of that axis. */
static bool only_squeezes(const Node *node)
{
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->nodes.count; j++)
            if (!node_is(block->nodes.items[j], "Constant|Identity|Squeeze"))
                return false;
    }
    return node_is(node, "If");
}

static void check_use(Rows *rows, const Node *node, ValueId id, uint64_t allowed)
{
    int64_t count = element_count(rows, id);
    uint64_t present = count >= 0 ? ((uint64_t)1 << count) - 1 : EVERY_ELEMENT;
    if (counts_of(rows, id) & present & ~allowed)
        job_refuse(rows->job, node,
                   "computes with the batch size, so a row depends on how many there are");
    if (rows->values[id].is_random)
        job_refuse(rows->job, node, "would give every row the same random numbers");
}

void check_batch_size_uses(Rows *rows, const Node *node)
{
    bool makes_rows = false;
    for (uint32_t i = 0; i < node->output_count; i++)
        makes_rows |= has_rows(rows, node->outputs[i]);
    if ((!makes_rows && !node_is(node, "Loop|Scan")) || only_squeezes(node))
        return;
    for (uint32_t i = 0; i < node->input_count; i++)
        check_use(rows, node, node->inputs[i], makes_rows ? replaced_elements(rows, node, i) : 0);
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->outputs.count; j++)
            check_use(rows, node, block->outputs.items[j], 0);
    }
}
