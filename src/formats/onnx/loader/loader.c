#include "formats/onnx/loader/loader.h"

static bool has_axes_of_a_scalar(const Analysis *analysis, const Node *node)
{
    const Literal *axes = node_attribute(node, "axes", LITERAL_INTS);
    return input_of(analysis, node, 0)->shape.rank == 0 &&
           ((axes && axes->count) || input_of(analysis, node, 1)->count);
}

LoaderTest onnx_loader_test(const Op *op)
{
    static const LoaderRow *const families[] = {onnx_loader_control, onnx_loader_layout,
                                                onnx_loader_operands, onnx_loader_images};
    for (size_t i = 0; i < COUNT_OF(families) && op->name.size; i++)
        for (const LoaderRow *row = families[i]; row->test; row++)
            if (op->name.data[0] == row->name[0] && str_is(op->name, row->name) &&
                str_is(op->domain, row->domain))
                return row->test;
    return !op->domain.size && str_starts_with(op->name, STR("Reduce")) ? has_axes_of_a_scalar
                                                                        : NULL;
}
