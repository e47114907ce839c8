#include "formats/onnx/generalize/operands.h"

ValueId first_output(const Node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE)
            return node->outputs[i];
    return NO_VALUE;
}

bool node_only_reshapes(const Node *node)
{
    return node_is(node, "Reshape|Flatten|Squeeze|Unsqueeze");
}

IntList node_list(const Rewrite *rewrite, const Node *node, const char *attribute, size_t input)
{
    IntList list = {0};
    const Literal *literal = node_attribute(node, attribute, LITERAL_INTS);
    if (literal && literal->count > COUNT_OF(list.items))
        list.count = -1;
    else if (literal)
        for (; list.count < (int)literal->count; list.count++)
            list.items[list.count] = literal->integers[list.count];
    else if (node_input(node, input) != NO_VALUE)
        list.count = rewrite_ints(rewrite, node->inputs[input], list.items, COUNT_OF(list.items));
    return list;
}

int target_input(const Node *node)
{
    int index = node_is(node, "Reshape|Expand|Tile|AffineGrid") ? 1
                : node_is(node, "ConstantOfShape")              ? 0
                : node_is(node, "Resize")                       ? 3
                                                                : -1;
    return index >= 0 && node_input(node, (size_t)index) != NO_VALUE ? index : -1;
}

int target_element(const Rewrite *rewrite, const Node *node, int axis)
{
    int rank = rewrite_shape(rewrite, node->outputs[0]).rank;
    if (node_is(node, "AffineGrid"))
        return axis == 0 ? 0 : axis < rank - 1 ? axis + 1 : -1;
    IntList axes = node_list(rewrite, node, "axes", SIZE_MAX);
    for (int i = 0; i < axes.count; i++)
        if (axis_from_front(axes.items[i], rank) == axis)
            return i;
    Shape target = rewrite_shape(rewrite, node->inputs[target_input(node)]);
    int64_t count = target.rank == 1 ? size_number(rewrite->analysis->sym, target.sizes[0]) : -1;
    return axes.count || count < rank - axis || count > rank ? -1 : axis - rank + (int)count;
}

static Expr slice_element(const Rewrite *rewrite, const Node *node, const char *attribute,
                          size_t input, int element)
{
    const Literal *literal = node_attribute(node, attribute, LITERAL_INTS);
    if (literal)
        return (uint32_t)element < literal->count
                   ? expr_const(rewrite->analysis->sym, literal->integers[element])
                   : EXPR_UNKNOWN;
    if (node_input(node, input) == NO_VALUE)
        return EXPR_ONE;
    const Abstract *known = rewrite_known(rewrite, node->inputs[input]);
    return known->contents && (uint32_t)element < known->count ? known->contents[element]
                                                               : EXPR_UNKNOWN;
}

bool slice_axis(const Rewrite *rewrite, const Node *node, int axis, SliceAxis *slice)
{
    int rank = rewrite_shape(rewrite, node->inputs[0]).rank;
    IntList axes = node_list(rewrite, node, "axes", 3);
    const Literal *old_starts = node_attribute(node, "starts", LITERAL_INTS);
    Shape starts = rewrite_shape(rewrite, node_input(node, 1));
    int64_t count = old_starts         ? (int64_t)old_starts->count
                    : starts.rank == 1 ? size_number(rewrite->analysis->sym, starts.sizes[0])
                                       : -1;
    if (axes.count < 0 || count < 0 || rank < 0)
        return false;
    int element = !axes.count && axis < count ? axis : -1;
    for (int i = 0; i < axes.count; i++)
        if (axis_from_front(axes.items[i], rank) == axis)
            element = i;
    *slice = (SliceAxis){.element = element};
    if (element >= 0) {
        slice->start = slice_element(rewrite, node, "starts", 1, element);
        slice->end = slice_element(rewrite, node, "ends", 2, element);
        slice->step = slice_element(rewrite, node, "steps", 4, element);
    }
    return true;
}
