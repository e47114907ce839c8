/* Abstract values as text for people. */
#include "infer/value/real.h"
#include "sym/print.h"

enum { MOST_PRINTED_ITEMS = 16 };

static void print_tensor(Text *text, Pool *pool, const Abstract *tensor)
{
    text_add(text, tensor->dtype ? dtype_name(tensor->dtype) : "tensor");
    text_add(text, shape_has_rank(tensor->shape) ? "[" : "[...");
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        text_add(text, axis ? ", " : "");
        text_str(text, expr_text(pool->sym, tensor->shape.sizes[axis]));
    }
    text_char(text, ']');
    if (tensor->device.type) {
        text_char(text, '@');
        device_print(text, tensor->device);
    }
    if (tensor->requires_grad == YES)
        text_add(text, "+grad");
}

static void print_scalar(Text *text, Pool *pool, const Abstract *scalar)
{
    Element element = scalar->contents ? scalar->contents[0] : ELEMENT_UNKNOWN;
    double real;
    if (scalar->dtype == DTYPE_INT64 || scalar->dtype == DTYPE_BOOL) {
        bool is_bool = scalar->dtype == DTYPE_BOOL;
        text_add(text, is_bool ? "bool" : "int");
        if (element) {
            text_add(text, " = ");
            text_str(text, (is_bool ? condition_text : expr_text)(pool->sym, element));
        }
    } else if (scalar->dtype == DTYPE_FLOAT64) {
        text_add(text, "float");
        if (element_as_float(pool, element, &real))
            text_format(text, " = %g", real);
    } else {
        text_add(text, "number");
    }
}

static void print_items(Text *text, Pool *pool, const Abstract *value, const char *brackets)
{
    text_char(text, brackets[0]);
    for (uint32_t i = 0; i < value->count && i < MOST_PRINTED_ITEMS; i++) {
        text_add(text, i ? ", " : "");
        abstract_print(text, pool, value->items[i]);
    }
    if (value->count > MOST_PRINTED_ITEMS)
        text_format(text, " and %u more", value->count - MOST_PRINTED_ITEMS);
    text_char(text, brackets[1]);
}

static void print_member(Text *text, Pool *pool, const Abstract *container)
{
    if (container->member)
        abstract_print(text, pool, container->member);
    else
        text_char(text, '?');
    text_char(text, ']');
}

void abstract_print(Text *text, Pool *pool, const Abstract *value)
{
    switch (value->kind) {
    case ABSTRACT_UNKNOWN:
        text_char(text, '?');
        break;
    case ABSTRACT_TENSOR:
        print_tensor(text, pool, value);
        break;
    case ABSTRACT_SCALAR:
        print_scalar(text, pool, value);
        break;
    case ABSTRACT_STRING:
        text_add(text, "str");
        if (value->string.data)
            text_format(text, " = \"%.*s\"", STR_ARG(value->string));
        break;
    case ABSTRACT_DEVICE:
        text_add(text, "device = ");
        device_print(text, value->device);
        break;
    case ABSTRACT_NONE:
        text_add(text, "none");
        break;
    case ABSTRACT_LIST:
        if (value->items) {
            print_items(text, pool, value, "[]");
            break;
        }
        text_add(text, "list[");
        print_member(text, pool, value);
        text_add(text, " of length ");
        text_str(text, expr_text(pool->sym, value->length));
        break;
    case ABSTRACT_TUPLE:
        print_items(text, pool, value, "()");
        break;
    case ABSTRACT_MAP:
        text_format(text, "map[%s, ", dtype_name(value->dtype));
        print_member(text, pool, value);
        break;
    case ABSTRACT_CHOICE:
        text_add(text, value->items[0]->kind == ABSTRACT_CHOICE ? "(" : "");
        abstract_print(text, pool, value->items[0]);
        text_add(text, value->items[0]->kind == ABSTRACT_CHOICE ? ") if " : " if ");
        text_str(text, condition_text(pool->sym, value->condition));
        text_add(text, " else ");
        abstract_print(text, pool, value->items[1]);
        break;
    case ABSTRACT_NEVER:
        text_add(text, "never");
        break;
    }
}
