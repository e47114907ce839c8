/* One plan: the graph specialized for a key, with its guards and shapes ready to evaluate. */
#include "api/plan.h"

#include "api/formats.h"
#include "api/passes.h"
#include "base/limits.h"
#include "passes/guards.h"
#include "report/listing.h"

#include <ctype.h>

struct shapec_plan {
    shapec_analysis analysis; /* Its handle is the plan's too. */
    const shapec_model *model;
    Device default_device;
    size_t keep_count;
    ArgumentKey *key, *other_key;
    Guards *guards;
    int64_t *numbers; /* For the guards: each tensor's sizes and each scalar's value. */
    VEC(Shape) shapes;
    bool is_bound;
};

static ArgumentKey key_of_tensor(const Model *model, Str name, const shapec_argument *tensor,
                                 Device device)
{
    DType dtype = tensor->dtype ? dtype_from_name(str_of(tensor->dtype)) : DTYPE_UNKNOWN;
    if (tensor->device)
        device = device_from_name(str_of(tensor->device));
    bool has_shape =
        tensor->rank >= 0 && tensor->rank <= LIMIT_RANK && (tensor->sizes || !tensor->rank);
    for (int axis = 0; has_shape && axis < tensor->rank; axis++)
        has_shape = tensor->sizes[axis] >= 0;
    if (!dtype || !has_shape || (tensor->device && !device.type))
        fail(model->arena->context, ERROR_USAGE, "%s: the argument for \"%.*s\" has no valid %s",
             model->path.data, STR_ARG(name),
             !dtype       ? "dtype"
             : !has_shape ? "shape"
                          : "device");
    return (ArgumentKey){SHAPEC_KIND_TENSOR, dtype, device, tensor->requires_grad,
                         (uint8_t)tensor->rank};
}

void plan_make_key(const shapec_model *model, Device default_device,
                   const shapec_argument *arguments, size_t count, ArgumentKey *key)
{
    const Model *source = model->model;
    const ValueIdVec *inputs = &source->graph->inputs;
    if (count != inputs->count || (count && !arguments))
        fail(source->arena->context, ERROR_USAGE, "%s: it takes %u arguments, not %zu",
             source->path.data, inputs->count, arguments ? count : 0);
    for (size_t i = 0; i < count; i++) {
        shapec_kind kind = arguments[i].kind;
        bool is_keyed = kind == SHAPEC_KIND_NONE || kind == SHAPEC_KIND_SCALAR;
        key[i] = (ArgumentKey){.kind = is_keyed ? (uint8_t)kind : SHAPEC_KIND_UNKNOWN};
        if (kind == SHAPEC_KIND_TENSOR)
            key[i] = key_of_tensor(source, model_value(source, inputs->items[i])->name,
                                   &arguments[i], default_device);
    }
}

InferOptions options_copy(Arena *arena, InferOptions options, size_t extra)
{
    InputOption *inputs = NEW_ARRAY(arena, InputOption, options.input_count + extra);
    DimOption *dims = NEW_ARRAY(arena, DimOption, options.dim_count + extra);
    Str *assumptions = NEW_ARRAY(arena, Str, options.assumption_count);
    for (size_t i = 0; i < options.input_count; i++)
        inputs[i] = (InputOption){arena_str(arena, options.inputs[i].name),
                                  arena_str(arena, options.inputs[i].spec)};
    for (size_t i = 0; i < options.dim_count; i++)
        dims[i] = (DimOption){arena_str(arena, options.dims[i].name), options.dims[i].range};
    for (size_t i = 0; i < options.assumption_count; i++)
        assumptions[i] = arena_str(arena, options.assumptions[i]);
    options.inputs = inputs;
    options.dims = dims;
    options.assumptions = assumptions;
    options.shapes_only = false; /* The conditions are the guards. */
    return options;
}

/* One input, while its plan is made. */
typedef struct {
    Arena *arena;
    const Value *value;
    const Type *declared; /* Inside its optional, if it has one. Never NULL. */
    ArgumentKey key;
    bool is_optional, has_devices;
} Parameter;

static Parameter parameter_at(shapec_plan *plan, uint32_t index)
{
    static const Type any = {TYPE_ANY, .rank = RANK_UNKNOWN};
    const Model *model = plan->model->model;
    const Value *value = model_value(model, model->graph->inputs.items[index]);
    const Type *declared = value->declared ? value->declared : &any;
    return (Parameter){&plan->analysis.handle.arena,
                       value,
                       declared->kind == TYPE_OPTIONAL ? declared->members : declared,
                       plan->key[index],
                       declared->kind == TYPE_OPTIONAL,
                       plan->default_device.type != DEVICE_UNKNOWN};
}

static DeclaredSize declared_size(const Parameter *parameter, int axis)
{
    const Type *type = parameter->declared;
    return type->kind == TYPE_TENSOR && type->rank == parameter->key.rank
               ? type->sizes[axis]
               : (DeclaredSize){.size = -1};
}

static bool is_identifier_byte(char c, size_t position)
{
    return c == '_' || isalpha((unsigned char)c) || (position && isdigit((unsigned char)c));
}

/* `mask_1`, whatever the input is called. Another input may get the same, but for its number. */
static Str axis_name(const Parameter *parameter, uint32_t index, int axis)
{
    Str name = parameter->value->name;
    for (size_t i = 0; i < name.size; i++)
        if (!is_identifier_byte(name.data[i], i))
            return arena_format(parameter->arena, "argument%u_%d", index, axis);
    return arena_format(parameter->arena, "%.*s_%d", (int)name.size, name.data, axis);
}

static Str tensor_spec(const Parameter *parameter, uint32_t index)
{
    ArgumentKey key = parameter->key;
    Text spec = {.arena = parameter->arena};
    text_format(&spec, "%s[", dtype_name(key.dtype));
    for (int axis = 0; axis < key.rank; axis++) {
        DeclaredSize size = declared_size(parameter, axis);
        text_add(&spec, axis ? "," : "");
        if (size.size >= 0)
            text_int(&spec, size.size);
        else
            text_str(&spec, size.text.size ? size.text : axis_name(parameter, index, axis));
    }
    text_char(&spec, ']');
    if (parameter->has_devices) {
        text_char(&spec, '@');
        device_print(&spec, key.device);
        text_add(&spec, key.requires_grad ? "+grad" : "");
    }
    return text_view(&spec);
}

/* Empty where the declaration says it all. */
static Str spec_of(const Parameter *parameter, uint32_t index)
{
    const Type *declared = parameter->declared;
    if (parameter->key.kind == SHAPEC_KIND_NONE)
        return parameter->value->constant ? STR("") : STR("none");
    if (parameter->key.kind != SHAPEC_KIND_TENSOR)
        return STR("");
    if ((declared->kind != TYPE_TENSOR && declared->kind != TYPE_ANY) ||
        (declared->dtype && declared->dtype != parameter->key.dtype) ||
        (declared->rank != RANK_UNKNOWN && declared->rank != parameter->key.rank))
        fail(parameter->arena->context, ERROR_CONFLICT,
             "\"%.*s\" is not declared as a %s tensor of rank %d", STR_ARG(parameter->value->name),
             dtype_name(parameter->key.dtype), parameter->key.rank);
    bool is_complete = declared->dtype && declared->rank != RANK_UNKNOWN &&
                       !parameter->is_optional && !parameter->has_devices;
    return is_complete ? STR("") : tensor_spec(parameter, index);
}

static bool has_option(const InferOptions *options, Str name)
{
    for (size_t i = 0; i < options->input_count; i++)
        if (str_equal(options->inputs[i].name, name))
            return true;
    return false;
}

static InferOptions options_for_key(shapec_plan *plan, const InferOptions *given)
{
    uint32_t count = plan->model->model->graph->inputs.count;
    InferOptions options = options_copy(&plan->analysis.handle.arena, *given, count);
    for (uint32_t i = 0; i < count; i++) {
        Parameter parameter = parameter_at(plan, i);
        Str name = parameter.value->name;
        if (has_option(given, name))
            continue;
        if (parameter.key.kind == SHAPEC_KIND_SCALAR && parameter.is_optional) {
            Str presence = arena_format(parameter.arena, "%.*s_present", (int)name.size, name.data);
            ((DimOption *)options.dims)[options.dim_count++] = (DimOption){presence, {1, 1}};
        }
        Str spec = spec_of(&parameter, i);
        if (spec.size)
            ((InputOption *)options.inputs)[options.input_count++] = (InputOption){name, spec};
    }
    return options;
}

/* An option may have given the input another type than the argument's. */
static void expect_type(const Parameter *parameter, const Abstract *known)
{
    ArgumentKey key = parameter->key;
    bool fits =
        key.kind == SHAPEC_KIND_UNKNOWN || known->kind == ABSTRACT_UNKNOWN ||
        (key.kind == SHAPEC_KIND_NONE &&
         (known->kind == ABSTRACT_NONE || parameter->value->constant)) ||
        (key.kind == SHAPEC_KIND_SCALAR && known->kind == ABSTRACT_SCALAR) ||
        (key.kind != SHAPEC_KIND_NONE && known->kind == ABSTRACT_TENSOR &&
         known->shape.rank == key.rank &&
         (!known->dtype || !key.dtype || known->dtype == key.dtype) &&
         (!known->device.type || !key.device.type || known->device.type == key.device.type));
    if (!fits)
        fail(parameter->arena->context, ERROR_CONFLICT,
             "the argument for \"%.*s\" is not of its type", STR_ARG(parameter->value->name));
}

/* The copy that was specialized numbers its values as the model does. */
static void make_guards(shapec_plan *plan, const InferOptions *options)
{
    Arena *arena = &plan->analysis.handle.arena;
    const Analysis *analysis = plan->analysis.analysis;
    const ValueIdVec *inputs = &plan->model->model->graph->inputs;
    VEC(Slot) slots = {0};
    for (uint32_t i = 0; i < inputs->count; i++) {
        Parameter parameter = parameter_at(plan, i);
        Str name = parameter.value->name;
        const Abstract *known = listing_type(analysis, inputs->items[i]);
        expect_type(&parameter, known);
        if (parameter.key.kind == SHAPEC_KIND_SCALAR) {
            bool is_integer = known->contents && dtype_family(known->dtype) != FAMILY_FLOAT;
            VEC_PUSH(arena, &slots,
                     (Slot){name, -1, name, is_integer ? known->contents[0] : EXPR_UNKNOWN});
        }
        for (int axis = 0; axis < parameter.key.rank; axis++) {
            Str text = declared_size(&parameter, axis).text;
            bool is_given = has_option(options, name);
            Str symbol = is_given ? STR("") : text.size ? text : axis_name(&parameter, i, axis);
            VEC_PUSH(arena, &slots,
                     (Slot){name, axis, symbol,
                            known->shape.sizes ? known->shape.sizes[axis] : EXPR_UNKNOWN});
        }
    }
    plan->numbers = NEW_ARRAY(arena, int64_t, slots.count);
    plan->guards = guards_new(analysis, options, slots.items, slots.count);
}

static void add_shape(void *user, ValueId id)
{
    shapec_plan *plan = user;
    Arena *arena = &plan->analysis.handle.arena;
    const Analysis *analysis = plan->analysis.analysis;
    const Abstract *known = listing_plain(analysis, listing_type(analysis, id));
    int rank = known->kind == ABSTRACT_TENSOR ? known->shape.rank : RANK_UNKNOWN;
    Expr *sizes = NEW_ARRAY(arena, Expr, rank > 0 ? (size_t)rank : 0);
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = guards_determined(plan->guards, known->shape.sizes[axis]);
    VEC_PUSH(arena, &plan->shapes, (Shape){rank, sizes});
}

shapec_status plan_new(const shapec_model *model, const InferOptions *options,
                       Device default_device, const ArgumentKey *key, shapec_plan **plan)
{
    API_BEGIN(model->handle.context);
    shapec_plan *made = API_NEW(shapec_plan);
    Arena *arena = &made->analysis.handle.arena;
    size_t key_size = model->model->graph->inputs.count * sizeof *key;
    made->model = model;
    made->default_device = default_device;
    made->keep_count = 1;
    made->key = arena_copy(arena, key, key_size);
    made->other_key = arena_alloc(arena, key_size);

    InferOptions all = options_for_key(made, options);
    if (model->format->editor)
        api_specialize(&made->analysis, model, &all, NULL);
    else
        api_analyze(&made->analysis, model->format, model->model, &all);
    make_guards(made, options);
    listing_visit_values(made->analysis.analysis->model, add_shape, made);
    *plan = made;
    return API_END();
}

bool plan_has_key(const shapec_plan *plan, const ArgumentKey *key)
{
    return memcmp(plan->key, key, plan->model->model->graph->inputs.count * sizeof *key) == 0;
}

void plan_bind(shapec_plan *plan, const shapec_argument *arguments)
{
    int64_t *number = plan->numbers;
    for (uint32_t i = 0; i < plan->model->model->graph->inputs.count; i++) {
        if (plan->key[i].kind == SHAPEC_KIND_SCALAR)
            *number++ = arguments[i].value;
        for (int axis = 0; axis < plan->key[i].rank; axis++)
            *number++ = arguments[i].sizes[axis];
    }
    plan->is_bound = false;
    guards_check(plan->guards, plan->numbers);
    plan->is_bound = true;
}

shapec_status shapec_plan_bind(shapec_plan *plan, const shapec_argument *arguments, size_t count)
{
    API_BEGIN(plan->analysis.handle.context);
    plan->is_bound = false;
    plan_make_key(plan->model, plan->default_device, arguments, count, plan->other_key);
    if (!plan_has_key(plan, plan->other_key))
        fail(&plan->analysis.handle.context->base, ERROR_USAGE,
             "the plan is for arguments of another presence, dtype, rank, device or requires_grad");
    plan_bind(plan, arguments);
    return API_END();
}

void shapec_plan_keep(shapec_plan *plan)
{
    plan->keep_count++;
}

void shapec_plan_release(shapec_plan *plan)
{
    if (plan && !--plan->keep_count)
        handle_free(plan);
}

shapec_analysis *shapec_plan_analysis(shapec_plan *plan)
{
    return &plan->analysis;
}

int shapec_plan_shape(const shapec_plan *plan, size_t index, int64_t *sizes, size_t capacity)
{
    if (!plan->is_bound || index >= plan->shapes.count)
        return RANK_UNKNOWN;
    Shape shape = plan->shapes.items[index];
    for (int axis = 0; axis < shape.rank && (size_t)axis < capacity; axis++)
        sizes[axis] = guards_size(plan->guards, shape.sizes[axis]);
    return shape.rank;
}
