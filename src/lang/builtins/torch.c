/* What PyTorch derives from all of an operator's arguments: the device and `requires_grad`. */
#include "lang/builtin.h"

/* What the tensors among some operands have in common. */
typedef struct {
    Eval *eval;
    Rule *rule;
    bool checks_meta;
    Device binding; /* Of the operands that cannot yield. */
    bool has_yielding, has_unknown;
    bool mixes_meta;
    Device clashing; /* With `binding`, for certain. */
    bool may_need_grad, needs_grad;
} Operands;

static bool devices_clash(Device a, Device b)
{
    return a.type != b.type ||
           (a.type != DEVICE_CPU && a.ordinal && b.ordinal && a.ordinal != b.ordinal);
}

static void add_device(Operands *operands, const Abstract *tensor)
{
    Device device = tensor->device;
    if (device.type == DEVICE_UNKNOWN) {
        operands->has_unknown = true;
    } else if (device.type == DEVICE_CPU && tensor->shape.rank <= 0) {
        operands->has_yielding = true; /* With an unknown rank it may be 0-dim too. */
    } else if (operands->binding.type == DEVICE_UNKNOWN) {
        operands->binding = device;
    } else if (!devices_clash(operands->binding, device)) {
        if (device.ordinal)
            operands->binding = device;
    } else if (!operands->checks_meta &&
               (device.type == DEVICE_META || operands->binding.type == DEVICE_META)) {
        operands->mixes_meta = true;
    } else {
        operands->clashing = device;
    }
}

static void add_unknown(Operands *operands)
{
    operands->has_unknown = true;
    operands->may_need_grad = true;
}

static void add_operand(Operands *operands, Object operand)
{
    if (operand.kind == OBJECT_UNKNOWN) {
        add_unknown(operands);
    } else if (operand.kind == OBJECT_TENSOR && !(operand.flags & TENSOR_IS_NUMBER)) {
        const Abstract *tensor = object_as_tensor(operands->eval, operand);
        add_device(operands, tensor);
        bool is_discrete = dtype_family(tensor->dtype) == FAMILY_BOOL ||
                           dtype_family(tensor->dtype) == FAMILY_INTEGER;
        operands->needs_grad |= tensor->requires_grad == YES;
        operands->may_need_grad |= tensor->requires_grad != NO && !is_discrete;
    }
}

/* No schema nests lists of tensors. */
static void add_argument(Operands *operands, Object argument)
{
    if (!object_is_sequence(argument)) {
        add_operand(operands, argument);
        return;
    }
    Items items = object_items(operands->eval, argument);
    if (items.count < 0)
        add_operand(operands, items.member);
    for (int i = 0; i < items.count; i++)
        add_operand(operands, items.items[i]);
}

static Device shared_device(const Operands *operands)
{
    if (operands->clashing.type != DEVICE_UNKNOWN) {
        Text names = {.arena = operands->rule->scratch};
        device_print(&names, operands->binding);
        text_add(&names, " and ");
        device_print(&names, operands->clashing);
        rule_refuse(operands->rule, "the operands are on different devices: %.*s",
                    STR_ARG(text_view(&names)));
    }
    if (operands->mixes_meta)
        return (Device){0};
    if (operands->binding.type == DEVICE_UNKNOWN && operands->has_yielding &&
        !operands->has_unknown)
        return (Device){.type = DEVICE_CPU};
    return operands->binding;
}

/* Writing in place cannot narrow the kind of number: bool, integer, float, complex. */
static void require_castable(const TorchCall *call, DType from)
{
    if (call->args[0].kind != OBJECT_TENSOR)
        return;
    DType to = object_as_tensor(call->eval, call->args[0])->dtype;
    if (dtype_family(to) != FAMILY_OTHER && dtype_family(from) > dtype_family(to))
        rule_refuse(call->rule, "a %s result cannot be written into a %s tensor", dtype_name(from),
                    dtype_name(to));
}

static bool writes_in_place(const Rule *rule)
{
    return str_ends_with(rule->node->op->name, STR("_"));
}

/* Some kernels pass no gradient to an argument of such a name, though it holds floats. */
static bool only_steers(Str argument)
{
    static const char *const names[] = {
        "attn_mask", "dropout_mask", "running_mean", "running_var", "target",  "targets", "index",
        "indices",   "mask",         "noise",        "offs",        "offsets", "lengths", NULL};
    return str_is_among(argument, names);
}

void torch_complete_result(const TorchCall *call, Abstract *result, unsigned flags)
{
    Operands operands = {.eval = call->eval, .rule = call->rule};
    for (size_t i = 0; i < call->count; i++) {
        bool needed_grad = operands.needs_grad;
        add_argument(&operands, call->args[i]);
        if (operands.needs_grad && !needed_grad && only_steers(call->names[i]))
            operands.needs_grad = false;
    }
    /* A kernel that meets a meta tensor may leave its result unwritten, on either device. */
    if (call->mixes_meta) {
        operands.mixes_meta = true;
        *result = (Abstract){result->kind, result->dtype, result->device, result->requires_grad,
                             .shape = result->shape};
    }
    if (call->in_place)
        require_castable(call, result->dtype);
    if (!(flags & TENSOR_HAS_DEVICE))
        result->device = shared_device(&operands);

    DTypeFamily family = dtype_family(result->dtype);
    /* A comparison in place writes to a tensor that may have a gradient, or get one. */
    if (family == FAMILY_BOOL || family == FAMILY_INTEGER)
        result->requires_grad = writes_in_place(call->rule) && operands.may_need_grad ? MAYBE : NO;
    else if (!(flags & TENSOR_HAS_GRAD))
        result->requires_grad = !operands.may_need_grad ? NO : operands.needs_grad ? YES : MAYBE;
    if (family == FAMILY_OTHER && result->requires_grad == YES)
        result->requires_grad = MAYBE;
}

/* Most kernels let a meta tensor meet any other, and then pick either device. Those that refuse it
 * call this. Their in-place twins never do. */
static Object common_device(const Call *call)
{
    Operands operands = {
        .eval = call->eval, .rule = call->rule, .checks_meta = !writes_in_place(call->rule)};
    add_argument(&operands, call->args[0]);
    return object_device(shared_device(&operands));
}

/* TorchScript's `_outputs` attribute says into how many values a list is unpacked at once. */
static Object unpacked_length(const Call *call)
{
    const Literal *outputs = rule_attribute(call->rule, "_outputs", LITERAL_INT);
    if (!outputs)
        return call->args[0];
    Expr length = expr_const(call->sym, rule_int_attribute(call->rule, "_outputs", 0));
    Expr is_same = expr_eq(call->sym, object_as_int(call->eval, call->args[0]), length);
    rule_require(call->rule, is_same, "the list must have one item for each variable");
    return object_int(length);
}

const Builtin torch_builtins[] = {
    {"common_device(operands: list[Any]) -> Device", common_device, 0},
    {"unpacked_length(length: int) -> int", unpacked_length, 0},
    {0},
};
