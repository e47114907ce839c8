/* Nodes that ONNX Runtime runs, but that its loader refuses or infers wrongly once it knows their
 * inputs. A graph with one of them loads only as long as it tells the loader no more than before.
 * Each family of operators has its tests for such nodes in a file of this folder. */
#ifndef SHAPEC_FORMATS_ONNX_LOADER_LOADER_H
#define SHAPEC_FORMATS_ONNX_LOADER_LOADER_H

#include "formats/onnx/onnx.h"

typedef struct {
    const char *domain, *name;
    LoaderTest test;
} LoaderRow;

/* Each ends with a row that has no test. */
extern const LoaderRow onnx_loader_control[], onnx_loader_images[], onnx_loader_layout[],
    onnx_loader_operands[];

static inline const Abstract *known_value(const Analysis *analysis, ValueId id)
{
    static const Abstract unknown = {ABSTRACT_UNKNOWN, .shape.rank = RANK_UNKNOWN};
    const Abstract *value = id != NO_VALUE ? analysis->values[id] : NULL;
    return value ? value : &unknown;
}

static inline const Abstract *input_of(const Analysis *analysis, const Node *node, uint32_t index)
{
    return known_value(analysis, node_input(node, index));
}

static inline Shape result_of(const Analysis *analysis, const Node *node)
{
    return known_value(analysis, node->output_count ? node->outputs[0] : NO_VALUE)->shape;
}

/* -1 unless it is a number. */
static inline int64_t fixed_size(const Analysis *analysis, Shape shape, int axis)
{
    int64_t size;
    bool is_fixed = axis >= 0 && axis < shape.rank && shape.sizes[axis] != EXPR_UNKNOWN &&
                    expr_as_const(analysis->sym, shape.sizes[axis], &size);
    return is_fixed ? size : -1;
}

static inline bool is_empty(Shape shape)
{
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.sizes[axis] == EXPR_ZERO)
            return true;
    return false;
}

static inline bool is_element_within(const Analysis *analysis, const Abstract *value,
                                     uint32_t index, Interval range)
{
    int64_t element;
    return dtype_family(value->dtype) == FAMILY_INTEGER && value->contents &&
           index < value->count && value->contents[index] != ELEMENT_UNKNOWN &&
           expr_as_const(analysis->sym, value->contents[index], &element) && range.min <= element &&
           element <= range.max;
}

static inline bool has_element(const Analysis *analysis, const Abstract *value, Interval range)
{
    for (uint32_t i = 0; i < value->count; i++)
        if (is_element_within(analysis, value, i, range))
            return true;
    return false;
}

#endif
