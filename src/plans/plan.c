#include "plans/plan.h"

#include "report/listing.h"

#include <ctype.h>

/* One input, while its plan is made. */
typedef struct {
    Arena *arena;
    const Value *value;
    const Type *declared; /* Inside its optional, if it has one. Never NULL. */
    ArgumentKey key;
    bool is_optional, has_devices;
} Parameter;

static Parameter parameter_at(Plan *plan, uint32_t index)
{
    static const Type any = {TYPE_ANY, .rank = RANK_UNKNOWN};
    const Model *model = plan->model;
    const Value *value = model_value(model, model->graph->inputs.items[index]);
    const Type *declared = value->declared ? value->declared : &any;
    return (Parameter){plan->arena,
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

static const Type *tensor_type(const Parameter *parameter, uint32_t index)
{
    ArgumentKey key = parameter->key;
    DeclaredSize *sizes = NEW_ARRAY(parameter->arena, DeclaredSize, key.rank);
    for (int axis = 0; axis < key.rank; axis++) {
        sizes[axis] = declared_size(parameter, axis);
        if (sizes[axis].size < 0 && !sizes[axis].text.size)
            sizes[axis].text = axis_name(parameter, index, axis);
    }
    Type type = {TYPE_TENSOR, .dtype = key.dtype, .rank = key.rank, .sizes = sizes};
    if (parameter->has_devices) {
        type.device = key.device;
        type.requires_grad = key.requires_grad ? YES : NO;
    }
    return arena_copy(parameter->arena, &type, sizeof type);
}

/* NULL where the declaration says it all. */
static const Type *type_of(const Parameter *parameter, uint32_t index)
{
    static const Type none = {TYPE_NONE, .rank = RANK_UNKNOWN};
    const Type *declared = parameter->declared;
    if (parameter->key.kind == SHAPEC_KIND_NONE)
        return parameter->value->constant ? NULL : &none;
    if (parameter->key.kind != SHAPEC_KIND_TENSOR)
        return NULL;
    if ((declared->kind != TYPE_TENSOR && declared->kind != TYPE_ANY) ||
        (declared->dtype && declared->dtype != parameter->key.dtype) ||
        (declared->rank != RANK_UNKNOWN && declared->rank != parameter->key.rank))
        fail(parameter->arena->context, ERROR_CONFLICT,
             "\"%.*s\" is not declared as a %s tensor of rank %d", STR_ARG(parameter->value->name),
             dtype_name(parameter->key.dtype), parameter->key.rank);
    bool is_complete = declared->dtype && declared->rank != RANK_UNKNOWN &&
                       !parameter->is_optional && !parameter->has_devices;
    return is_complete ? NULL : tensor_type(parameter, index);
}

static bool has_option(const InferOptions *options, Str name)
{
    for (size_t i = 0; i < options->input_count; i++)
        if (str_equal(options->inputs[i].name, name))
            return true;
    return false;
}

static InferOptions options_for_key(Plan *plan, const InferOptions *given)
{
    uint32_t count = plan->model->graph->inputs.count;
    InferOptions options = *options_duplicate(plan->arena, given);
    InputOption *inputs = NEW_ARRAY(plan->arena, InputOption, options.input_count + count);
    DimOption *dims = NEW_ARRAY(plan->arena, DimOption, options.dim_count + count);
    options.inputs = memcpy(inputs, options.inputs, options.input_count * sizeof *inputs);
    options.dims = memcpy(dims, options.dims, options.dim_count * sizeof *dims);
    options.shapes_only = false; /* The conditions are the guards. */
    for (uint32_t i = 0; i < count; i++) {
        Parameter parameter = parameter_at(plan, i);
        Str name = parameter.value->name;
        if (has_option(given, name))
            continue;
        if (parameter.key.kind == SHAPEC_KIND_SCALAR && parameter.is_optional) {
            Str presence = arena_format(parameter.arena, "%.*s_present", (int)name.size, name.data);
            dims[options.dim_count++] = (DimOption){presence, {1, 1}};
        }
        const Type *type = type_of(&parameter, i);
        if (type)
            inputs[options.input_count++] = (InputOption){name, .type = type};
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
static void make_guards(Plan *plan, const Analysis *analysis, const InferOptions *options)
{
    Arena *arena = plan->arena;
    const ValueIdVec *inputs = &plan->model->graph->inputs;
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

static void add_shape(Plan *plan, const Analysis *analysis, ValueId id)
{
    const Abstract *known = listing_plain(analysis, listing_type(analysis, id));
    int rank = known->kind == ABSTRACT_TENSOR ? known->shape.rank : RANK_UNKNOWN;
    Expr *sizes = NEW_ARRAY(plan->arena, Expr, rank > 0 ? (size_t)rank : 0);
    for (int axis = 0; axis < rank; axis++)
        sizes[axis] = guards_determined(plan->guards, known->shape.sizes[axis]);
    VEC_PUSH(plan->arena, &plan->shapes, (Shape){rank, sizes});
}

InferOptions plan_begin(Plan *plan, Arena *arena, const Model *model, Device default_device,
                        const ArgumentKey *key, const InferOptions *given)
{
    *plan = (Plan){arena, model, default_device, arena_copy(arena, key, key_size(model)),
                   arena_alloc(arena, key_size(model))};
    return options_for_key(plan, given);
}

void plan_finish(Plan *plan, const Analysis *analysis, const InferOptions *given)
{
    make_guards(plan, analysis, given);
    ValueIdVec values = listing_values(&plan->arena->context->scratch, analysis->model);
    for (uint32_t i = 0; i < values.count; i++)
        add_shape(plan, analysis, values.items[i]);
}

void plan_bind(Plan *plan, const shapec_argument *arguments)
{
    int64_t *number = plan->numbers;
    for (uint32_t i = 0; i < plan->model->graph->inputs.count; i++) {
        if (plan->key[i].kind == SHAPEC_KIND_SCALAR)
            *number++ = arguments[i].value;
        for (int axis = 0; axis < plan->key[i].rank; axis++)
            *number++ = arguments[i].sizes[axis];
    }
    plan->is_bound = false;
    guards_check(plan->guards, plan->numbers);
    plan->is_bound = true;
}

void plan_check_and_bind(Plan *plan, const shapec_argument *arguments, size_t count)
{
    plan->is_bound = false;
    key_make(plan->model, plan->default_device, arguments, count, plan->other_key);
    if (memcmp(plan->key, plan->other_key, key_size(plan->model)) != 0)
        fail(plan->arena->context, ERROR_USAGE,
             "the plan is for arguments of another presence, dtype, rank, device or requires_grad");
    plan_bind(plan, arguments);
}

int plan_shape(const Plan *plan, size_t index, int64_t *sizes, size_t capacity)
{
    if (!plan->is_bound || index >= plan->shapes.count)
        return RANK_UNKNOWN;
    Shape shape = plan->shapes.items[index];
    for (int axis = 0; axis < shape.rank && (size_t)axis < capacity; axis++)
        sizes[axis] = guards_size(plan->guards, shape.sizes[axis]);
    return shape.rank;
}
