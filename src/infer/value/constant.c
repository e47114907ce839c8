/* The abstract values of a file's constants. */
#include "base/limits.h"
#include "infer/value/real.h"

#include <assert.h>

static Element element_at(Pool *pool, DType dtype, Str data, size_t index)
{
    int64_t integer;
    double real;
    if (tensor_int_at(dtype, data, index, &integer))
        return expr_const(pool->sym, integer);
    return tensor_float_at(dtype, data, index, &real) ? element_of_float(pool, real)
                                                      : ELEMENT_UNKNOWN;
}

/* Whether it could take part in size arithmetic. Any other tensor is never decoded. */
static bool has_contents(const Tensor *tensor, int64_t count)
{
    switch (dtype_family(tensor->dtype)) {
    case FAMILY_BOOL:
        return count <= MOST_ELEMENTS;
    case FAMILY_INTEGER: /* Narrow ones are mostly quantized weights. */
        return count <= (dtype_bits(tensor->dtype) >= 32 ? MOST_ELEMENTS : MOST_FLOAT_ELEMENTS);
    case FAMILY_FLOAT:
        return count <= MOST_FLOAT_ELEMENTS && (tensor->rank <= 1 || count <= 1);
    case FAMILY_COMPLEX:
    case FAMILY_OTHER:
        break;
    }
    return false;
}

const Abstract *abstract_of_tensor(Pool *pool, const Tensor *tensor)
{
    assert(tensor->rank <= LIMIT_RANK);
    Expr sizes[LIMIT_RANK];
    for (int axis = 0; axis < tensor->rank; axis++)
        sizes[axis] = expr_const(pool->sym, tensor->sizes[axis]);
    Abstract value = {
        .kind = ABSTRACT_TENSOR,
        .dtype = tensor->dtype,
        .device = tensor->device,
        .requires_grad = tensor->requires_grad,
        .shape = {tensor->rank, sizes},
    };

    Element contents[MOST_ELEMENTS];
    int64_t count = tensor_count(tensor);
    Str data;
    if (tensor->rank == RANK_UNKNOWN)
        return abstract_intern_draft(pool, &value);
    if (!has_contents(tensor, count)) {
        if (tensor->dtype == DTYPE_INT64 || tensor->dtype == DTYPE_INT32)
            value.stored = tensor;
    } else if (tensor_data(tensor, pool->arena, &data)) {
        for (size_t i = 0; i < (size_t)count; i++)
            contents[i] = element_at(pool, tensor->dtype, data, i);
        value.contents = contents;
        value.count = (uint32_t)count;
    }
    return abstract_intern_draft(pool, &value);
}

static const Abstract *of_string(Pool *pool, Str string)
{
    Abstract value = {.kind = ABSTRACT_STRING, .string = string.size ? string : STR("")};
    return abstract_intern(pool, &value);
}

static const Abstract *of_list(Pool *pool, const Literal *list)
{
    Arena *scratch = &pool->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Abstract **items = NEW_ARRAY(scratch, const Abstract *, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->kind == LITERAL_STRINGS)
            items[i] = of_string(pool, list->strings[i]);
        else if (list->kind == LITERAL_FLOATS)
            items[i] = abstract_scalar(pool, DTYPE_FLOAT64, element_of_float(pool, list->reals[i]));
        else
            items[i] = abstract_scalar(pool, list->kind == LITERAL_BOOLS ? DTYPE_BOOL : DTYPE_INT64,
                                       expr_const(pool->sym, list->integers[i]));
    }
    const Abstract *value = abstract_list(pool, items, list->count);
    arena_release(scratch, mark);
    return value;
}

const Abstract *abstract_of_literal(Pool *pool, const Literal *literal)
{
    switch (literal->kind) {
    case LITERAL_NONE:
        return abstract_plain(pool, ABSTRACT_NONE);
    case LITERAL_INT:
        return abstract_scalar(pool, DTYPE_INT64, expr_const(pool->sym, literal->integer));
    case LITERAL_BOOL:
        return abstract_scalar(pool, DTYPE_BOOL, literal->integer ? EXPR_TRUE : EXPR_FALSE);
    case LITERAL_FLOAT:
        return abstract_scalar(pool, DTYPE_FLOAT64, element_of_float(pool, literal->real));
    case LITERAL_STRING:
        return of_string(pool, literal->string);
    case LITERAL_DEVICE:
        return abstract_intern(pool,
                               &(Abstract){.kind = ABSTRACT_DEVICE, .device = literal->device});
    case LITERAL_INTS:
    case LITERAL_BOOLS:
    case LITERAL_FLOATS:
    case LITERAL_STRINGS:
        return of_list(pool, literal);
    case LITERAL_TENSOR:
        return abstract_of_tensor(pool, literal->tensor);
    case LITERAL_BLOCK:
    case LITERAL_TYPE:
    case LITERAL_REFERENCE:
    case LITERAL_OTHER:
        break;
    }
    return abstract_plain(pool, ABSTRACT_UNKNOWN);
}
