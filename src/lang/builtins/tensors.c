/* Tensors, dtypes and devices: making them, and their properties. */
#include "lang/builtins/operands.h"

#include "infer/element/element.h"
#include "infer/math/contents.h"
#include "infer/rule/shape.h"

static bool is_given(Object argument)
{
    return argument.kind != OBJECT_NONE;
}

/* Applies the arguments `device` and `requires_grad`, and returns the flags for those given. */
static unsigned state_properties(Eval *eval, Abstract *draft, const Object properties[2])
{
    if (is_given(properties[0]))
        draft->device = object_as_device(eval, properties[0]);
    if (is_given(properties[1])) {
        Expr truth = object_truth(eval, properties[1]);
        draft->requires_grad = truth == EXPR_TRUE ? YES : truth == EXPR_FALSE ? NO : MAYBE;
    }
    return (is_given(properties[0]) ? TENSOR_HAS_DEVICE : 0) |
           (is_given(properties[1]) ? TENSOR_HAS_GRAD : 0);
}

static void state_values(const Call *call, Abstract *draft, Items values)
{
    if (values.count <= 0 || values.count != shape_small_count(call->sym, draft->shape))
        return;
    Element *contents = contents_attach(call->rule, draft);
    for (int i = 0; contents && i < values.count; i++)
        contents[i] = object_as_element(call->eval, values.items[i], draft->dtype);
}

static Shape checked_shape(const Call *call, Object sizes)
{
    Shape shape = object_as_shape(call->eval, sizes);
    return sizes.kind == OBJECT_TENSOR ? shape
                                       : shape_of_ints(call->rule, (Ints){shape.rank, shape.sizes});
}

static Object make_tensor(const Call *call)
{
    Eval *eval = call->eval;
    const Object *args = call->args;
    Abstract draft = {ABSTRACT_TENSOR, .shape = checked_shape(call, args[0])};
    draft.dtype = is_given(args[1]) ? object_as_dtype(eval, args[1]) : eval->default_dtype;
    unsigned flags = state_properties(eval, &draft, args + 2);
    if (is_given(args[4]))
        state_values(call, &draft, object_items(eval, args[4]));
    if (dtype_family(draft.dtype) == FAMILY_INTEGER && !draft.contents) {
        draft.least = is_given(args[5]) ? object_as_int(eval, args[5]) : EXPR_UNKNOWN;
        draft.greatest = is_given(args[6]) ? object_as_int(eval, args[6]) : EXPR_UNKNOWN;
    }
    return object_tensor(eval, &draft, flags);
}

static Object like(const Call *call)
{
    Eval *eval = call->eval;
    const Object *args = call->args;
    DType dtype =
        is_given(args[2]) ? object_as_dtype(eval, args[2]) : object_as_tensor(eval, args[0])->dtype;
    const Abstract *source = operand_cast(eval, args[0], dtype);
    Abstract draft = {ABSTRACT_TENSOR, dtype, .shape = source->shape};
    if (is_given(args[1]))
        draft.shape = checked_shape(call, args[1]);
    unsigned flags = state_properties(eval, &draft, args + 3);
    bool is_resized = source->stored &&
                      shape_count(call->sym, source->shape) != shape_count(call->sym, draft.shape);
    (is_resized ? extremes_keep : contents_keep)(call->rule, &draft, source);
    return object_tensor(eval, &draft, flags);
}

static Object values(const Call *call)
{
    const Abstract *tensor = object_as_tensor(call->eval, call->args[0]);
    if (tensor->contents)
        return object_of_elements(call->eval, tensor->dtype, tensor->contents, tensor->count);
    Expr count = shape_count(call->sym, tensor->shape);
    Object member = object_of_element(call->eval, tensor->dtype, ELEMENT_UNKNOWN);
    if (shape_small_count(call->sym, tensor->shape) < 0)
        return object_of_items(call->eval, items_uniform(count, member));
    return object_uniform_list(call->eval, count, member);
}

typedef enum {
    PROPERTY_SHAPE,
    PROPERTY_RANK,
    PROPERTY_DTYPE,
    PROPERTY_DEVICE,
    PROPERTY_REQUIRES_GRAD,
    PROPERTY_ITEM,
    PROPERTY_LEAST,
    PROPERTY_GREATEST,
    PROPERTY_IS_NUMBER,
} Property;

static Object tensor_property(const Call *call)
{
    Object object = call->args[0];
    const Abstract *tensor = object_as_tensor(call->eval, object);
    Expr least, greatest;
    switch ((Property)call->variant) {
    case PROPERTY_SHAPE:
        return object_sizes(call->eval, object);
    case PROPERTY_RANK:
        return object_int(shape_has_rank(tensor->shape) ? EXPR_SMALL(tensor->shape.rank)
                                                        : EXPR_UNKNOWN);
    case PROPERTY_DTYPE:
        return object_dtype(tensor->dtype);
    case PROPERTY_DEVICE:
        return object_device(tensor->device);
    case PROPERTY_REQUIRES_GRAD:
        return tensor->requires_grad == MAYBE ? object_bool(EXPR_UNKNOWN)
                                              : object_flag(tensor->requires_grad == YES);
    case PROPERTY_ITEM:
        return object_of_element(call->eval, tensor->dtype,
                                 tensor->contents && tensor->count ? tensor->contents[0]
                                                                   : ELEMENT_UNKNOWN);
    case PROPERTY_LEAST:
    case PROPERTY_GREATEST:
        rule_extremes(call->rule, tensor, &least, &greatest);
        return object_int(call->variant == PROPERTY_LEAST ? least : greatest);
    case PROPERTY_IS_NUMBER:
        break;
    }
    return object.kind == OBJECT_UNKNOWN ? object_bool(EXPR_UNKNOWN)
                                         : object_flag(object.flags & TENSOR_IS_NUMBER);
}

static Object bits(const Call *call)
{
    int count = dtype_bits(object_as_dtype(call->eval, call->args[0]));
    return object_int(count ? EXPR_SMALL(count) : EXPR_UNKNOWN);
}

static Object is_of_family(const Call *call)
{
    DType dtype = object_as_dtype(call->eval, call->args[0]);
    return dtype ? object_flag((int)dtype_family(dtype) == call->variant)
                 : object_bool(EXPR_UNKNOWN);
}

static Object is_unsigned(const Call *call)
{
    DType dtype = object_as_dtype(call->eval, call->args[0]);
    return dtype ? object_flag(dtype_is_unsigned(dtype)) : object_bool(EXPR_UNKNOWN);
}

static Object make_device(const Call *call)
{
    Str name = object_as_string(call->eval, call->args[0]);
    return object_device(name.data ? device_from_name(name) : (Device){0});
}

static Object device_type(const Call *call)
{
    Device device = {object_as_device(call->eval, call->args[0]).type, 0};
    Text text = {.arena = call->eval->arena};
    device_print(&text, device);
    return object_string(device.type ? text_view(&text) : (Str){0});
}

const Builtin tensor_builtins[] = {
    {"Tensor(shape: Shape, dtype: DType | None = None, *, device: Device | None = None, "
     "requires_grad: bool | None = None, values: list | None = None, least: int | None = None, "
     "greatest: int | None = None) -> Tensor",
     make_tensor, 0},
    {"like(tensor: Tensor, shape: Shape | None = None, dtype: DType | None = None, *, "
     "device: Device | None = None, requires_grad: bool | None = None) -> Tensor",
     like, 0},
    {".values(tensor: Tensor) -> list", values, 0},
    {".shape(tensor: Tensor) -> list[int]", tensor_property, PROPERTY_SHAPE},
    {".rank(tensor: Tensor) -> int", tensor_property, PROPERTY_RANK},
    {".dtype(tensor: Tensor) -> DType", tensor_property, PROPERTY_DTYPE},
    {".device(tensor: Tensor) -> Device", tensor_property, PROPERTY_DEVICE},
    {".requires_grad(tensor: Tensor) -> bool", tensor_property, PROPERTY_REQUIRES_GRAD},
    {".item(tensor: Tensor) -> number", tensor_property, PROPERTY_ITEM},
    {".least(tensor: Tensor) -> int", tensor_property, PROPERTY_LEAST},
    {".greatest(tensor: Tensor) -> int", tensor_property, PROPERTY_GREATEST},
    {".is_number(tensor: Tensor) -> bool", tensor_property, PROPERTY_IS_NUMBER},
    {".bits(dtype: DType) -> int", bits, 0},
    {".is_bool(dtype: DType) -> bool", is_of_family, FAMILY_BOOL},
    {".is_integer(dtype: DType) -> bool", is_of_family, FAMILY_INTEGER},
    {".is_float(dtype: DType) -> bool", is_of_family, FAMILY_FLOAT},
    {".is_complex(dtype: DType) -> bool", is_of_family, FAMILY_COMPLEX},
    {".is_unsigned(dtype: DType) -> bool", is_unsigned, 0},
    {"Device(name: str) -> Device", make_device, 0},
    {".type(device: Device) -> str", device_type, 0},
    {0},
};
