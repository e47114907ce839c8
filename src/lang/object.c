/* Making objects, and reading them as the core's types. */
#include "lang/eval.h"

#include "base/limits.h"
#include "infer/element/element.h"
#include "infer/rule/shape.h"
#include "infer/value/merge.h"

const char *object_kind_name(ObjectKind kind)
{
    static const char *const names[] = {"nothing",  "an unknown value", "None",     "a bool",
                                        "an int",   "a float",          "a string", "a dtype",
                                        "a device", "a tensor",         "a list",   "a tuple"};
    return names[kind];
}

/* False for an unknown object. */
static bool expect_kind(Eval *eval, Object object, ObjectKind kind)
{
    if (object.kind != kind && object.kind != OBJECT_UNKNOWN)
        eval_fail(eval, "expected %s, not %s", object_kind_name(kind),
                  object_kind_name(object.kind));
    return object.kind == kind;
}

Object object_tensor(Eval *eval, const Abstract *draft, unsigned flags)
{
    return (Object){.kind = OBJECT_TENSOR,
                    .flags = (uint8_t)flags,
                    .tensor = abstract_intern(eval->rule->pool, draft)};
}

Object *objects_new(Eval *eval, size_t count)
{
    eval_charge(eval, count / 4);
    return NEW_ARRAY(eval->arena, Object, count);
}

Object object_of_items(Eval *eval, Items items)
{
    List *list = NEW(eval->arena, List);
    *list = (List){.now = items, .born = eval->epoch, .owner = eval->epoch};
    return (Object){.kind = OBJECT_LIST, .list = list};
}

Object object_list(Eval *eval, Object *items, size_t count)
{
    return object_of_items(eval, items_of(items, count));
}

Object object_tuple(Eval *eval, Object *items, size_t count)
{
    Object tuple = object_list(eval, items, count);
    tuple.kind = OBJECT_TUPLE;
    return tuple;
}

Object object_uniform_list(Eval *eval, Expr length, Object member)
{
    int64_t count;
    if (!expr_as_const(eval->sym, length, &count) || count < 0 || count > MOST_ITEMS)
        return object_of_items(eval, items_uniform(length, member));
    Object *items = objects_new(eval, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        items[i] = member;
    return object_list(eval, items, (size_t)count);
}

Object object_of_shape(Eval *eval, Shape shape)
{
    if (!shape_has_rank(shape))
        return object_uniform_list(eval, EXPR_UNKNOWN, object_int(EXPR_UNKNOWN));
    Object *items = objects_new(eval, (size_t)shape.rank);
    for (int i = 0; i < shape.rank; i++)
        items[i] = object_int(shape.sizes[i]);
    return object_list(eval, items, (size_t)shape.rank);
}

Object object_sizes(Eval *eval, Object tensor)
{
    Shape shape = object_as_tensor(eval, tensor)->shape;
    Object sizes = object_of_shape(eval, shape);
    for (int i = 0; i < shape.rank; i++)
        sizes.list->now.items[i].place = &shape.sizes[i];
    return sizes;
}

Object object_of_element(Eval *eval, DType dtype, Element element)
{
    switch (dtype_family(dtype)) {
    case FAMILY_BOOL:
        return object_bool(element);
    case FAMILY_INTEGER:
        return object_int(element);
    case FAMILY_FLOAT:
        return object_float(element_cast(eval->rule, element, dtype, DTYPE_FLOAT64));
    case FAMILY_COMPLEX:
    case FAMILY_OTHER:
        break;
    }
    return UNKNOWN_OBJECT;
}

Object object_of_elements(Eval *eval, DType dtype, const Element *elements, size_t count)
{
    Object *items = objects_new(eval, count);
    for (size_t i = 0; i < count; i++)
        items[i] = object_of_element(eval, dtype, elements[i]);
    return object_list(eval, items, count);
}

static Object object_of_sequence(Eval *eval, const Abstract *value)
{
    if (!value->items && value->kind == ABSTRACT_LIST)
        return object_uniform_list(eval, value->length,
                                   value->member ? object_of_abstract(eval, value->member)
                                                 : UNKNOWN_OBJECT);
    Object *items = objects_new(eval, value->count);
    for (uint32_t i = 0; i < value->count; i++)
        items[i] = object_of_abstract(eval, value->items[i]);
    return (value->kind == ABSTRACT_LIST ? object_list : object_tuple)(eval, items, value->count);
}

Object object_of_abstract(Eval *eval, const Abstract *value)
{
    const Abstract *common = abstract_without_choice(eval->rule->pool, value);
    if (common != value && common->kind != ABSTRACT_TENSOR)
        eval_wish_split(eval, value->condition);
    switch (common->kind) {
    case ABSTRACT_TENSOR:
        return (Object){OBJECT_TENSOR, TENSOR_HAS_DEVICE | TENSOR_HAS_GRAD, .tensor = value};
    case ABSTRACT_SCALAR:
        return object_of_element(eval, common->dtype,
                                 common->contents ? common->contents[0] : ELEMENT_UNKNOWN);
    case ABSTRACT_STRING:
        return object_string(common->string);
    case ABSTRACT_DEVICE:
        return object_device(common->device);
    case ABSTRACT_NONE:
        return NONE_OBJECT;
    case ABSTRACT_LIST:
    case ABSTRACT_TUPLE:
        return object_of_sequence(eval, common);
    case ABSTRACT_UNKNOWN:
    case ABSTRACT_MAP:
    case ABSTRACT_CHOICE:
    case ABSTRACT_NEVER:
        break;
    }
    return UNKNOWN_OBJECT;
}

Expr object_as_int(Eval *eval, Object object)
{
    return object.kind == OBJECT_BOOL || expect_kind(eval, object, OBJECT_INT) ? object.expr
                                                                               : EXPR_UNKNOWN;
}

Expr object_truth(Eval *eval, Object object)
{
    switch (object.kind) {
    case OBJECT_BOOL:
        return object.expr;
    case OBJECT_INT:
        return expr_ne(eval->sym, object.expr, EXPR_ZERO);
    case OBJECT_FLOAT:
        return object_compare(eval, OPERATOR_NE, object, object_int(EXPR_ZERO));
    case OBJECT_NONE:
        return EXPR_FALSE;
    case OBJECT_STRING:
        return object.text ? EXPR_SMALL(object.size != 0) : EXPR_UNKNOWN;
    case OBJECT_DTYPE:
    case OBJECT_DEVICE:
        return EXPR_TRUE;
    case OBJECT_LIST:
    case OBJECT_TUPLE:
        return expr_ne(eval->sym, object.list->now.length, EXPR_ZERO);
    case OBJECT_TENSOR:
        eval_fail(eval, "a tensor is neither true nor false; test `is None` or its `.item`");
    case OBJECT_UNBOUND:
    case OBJECT_UNKNOWN:
        break;
    }
    return EXPR_UNKNOWN;
}

DType number_dtype(Object number)
{
    if (number.kind == OBJECT_FLOAT)
        return DTYPE_FLOAT64;
    return number.kind == OBJECT_BOOL ? DTYPE_BOOL : DTYPE_INT64;
}

Object number_as_tensor(Eval *eval, Object number)
{
    Abstract draft = {
        .kind = ABSTRACT_TENSOR, .dtype = number_dtype(number), .shape = SHAPE_SCALAR};
    draft.device.type = DEVICE_CPU;
    draft.requires_grad = NO;
    draft.contents = &number.expr;
    draft.count = 1;
    return object_tensor(eval, &draft, TENSOR_HAS_DEVICE | TENSOR_HAS_GRAD | TENSOR_IS_NUMBER);
}

Element object_as_element(Eval *eval, Object number, DType dtype)
{
    Element element = number.kind == OBJECT_FLOAT ? number.expr : object_as_int(eval, number);
    DType from = number_dtype(number);
    return from == dtype ? element : element_cast(eval->rule, element, from, dtype);
}

Str object_as_string(Eval *eval, Object object)
{
    return expect_kind(eval, object, OBJECT_STRING) ? (Str){object.text, object.size} : (Str){0};
}

const char *object_as_text(Eval *eval, Object object)
{
    Text text = {.arena = eval->arena};
    object_print(eval, &text, object);
    return text_view(&text).data;
}

int object_as_choice(Eval *eval, Object object, const char *const *names)
{
    Str name = object_as_string(eval, object);
    if (!name.data)
        return -1;
    Text all = {.arena = eval->arena};
    for (int i = 0; names[i]; i++)
        if (str_is(name, names[i]))
            return i;
    for (int i = 0; names[i]; i++)
        text_format(&all, "%s%s", i ? ", " : "", names[i]);
    eval_fail(eval, "\"%.*s\" is not one of %s", STR_ARG(name), text_view(&all).data);
}

DType object_as_dtype(Eval *eval, Object object)
{
    return expect_kind(eval, object, OBJECT_DTYPE) ? object.dtype : DTYPE_UNKNOWN;
}

Device object_as_device(Eval *eval, Object object)
{
    return expect_kind(eval, object, OBJECT_DEVICE) ? object.device : (Device){0};
}

const Abstract *object_as_tensor(Eval *eval, Object object)
{
    if (!expect_kind(eval, object, OBJECT_TENSOR))
        return abstract_tensor(eval->rule->pool, DTYPE_UNKNOWN, SHAPE_UNKNOWN);
    if (object.tensor->kind == ABSTRACT_CHOICE)
        eval_wish_split(eval, object.tensor->condition);
    return abstract_without_choice(eval->rule->pool, object.tensor);
}

Items object_items(Eval *eval, Object sequence)
{
    if (sequence.kind == OBJECT_TUPLE || expect_kind(eval, sequence, OBJECT_LIST))
        return sequence.list->now;
    return items_uniform(EXPR_UNKNOWN, UNKNOWN_OBJECT);
}

/* The sizes where an input holds them, so that an error can say where they came from. */
static const Expr *places_in_a_row(Items items)
{
    for (int i = 0; i < items.count; i++)
        if (items.items[i].kind != OBJECT_INT || !items.items[i].place ||
            (i && items.items[i].place != items.items[i - 1].place + 1))
            return NULL;
    return items.count ? items.items[0].place : NULL;
}

Ints object_as_ints(Eval *eval, Object sequence)
{
    Items items = object_items(eval, sequence);
    if (items.count < 0)
        return (Ints){-1, NULL};
    eval_charge(eval, (size_t)items.count / 4);
    const Expr *placed = places_in_a_row(items);
    if (placed)
        return (Ints){items.count, placed};
    Expr *exprs = NEW_ARRAY(eval->arena, Expr, (size_t)items.count);
    for (int i = 0; i < items.count; i++)
        exprs[i] = object_as_int(eval, items.items[i]);
    return (Ints){items.count, exprs};
}

Shape object_as_shape(Eval *eval, Object object)
{
    if (object.kind == OBJECT_TENSOR)
        return object_as_tensor(eval, object)->shape;
    Ints sizes = object_as_ints(eval, object);
    if (sizes.count > LIMIT_RANK)
        shape_sizes(eval->rule, sizes.count); /* Fails. */
    return (Shape){sizes.count, sizes.items};
}
