#include "infer/diagnose/input_dims.h"

#include "infer/inputs/input_spec.h"

typedef VEC(DimOption) DimVec;

static const Type *declared_type(const Model *model, Str name)
{
    for (uint32_t i = 0; i < model->graph->inputs.count; i++) {
        const Value *input = model_value(model, model->graph->inputs.items[i]);
        if (str_equal(input->name, name))
            return input->declared;
    }
    return NULL;
}

static bool only_pins(const Type *given, const Type *declared)
{
    if (!declared || declared->kind != TYPE_TENSOR || declared->rank != given->rank ||
        (given->dtype && given->dtype != declared->dtype) || given->device.type)
        return false;
    for (int axis = 0; axis < given->rank; axis++) {
        DeclaredSize before = declared->sizes[axis];
        DeclaredSize after = given->sizes[axis];
        if (after.size >= 0 ? before.size >= 0 && before.size != after.size
                            : !str_equal(before.text, after.text))
            return false;
    }
    return true;
}

static bool restate(Arena *arena, const Model *model, const InputOption *option, DimVec *dims)
{
    InputSpec spec = input_spec_parse(arena, option);
    const Type *declared = declared_type(model, option->name);
    if (spec.kind != SPEC_TENSOR || !only_pins(&spec.tensor, declared))
        return false;
    for (int axis = 0; axis < declared->rank; axis++) {
        int64_t size = spec.tensor.sizes[axis].size;
        Str name = declared->sizes[axis].text;
        if (size < 0 || declared->sizes[axis].size >= 0)
            continue;
        if (!name.size)
            name = arena_format(arena, "%.*s_%d", STR_ARG(option->name), axis);
        VEC_PUSH(arena, dims, (DimOption){name, {size, size}});
    }
    return true;
}

bool input_dims_restate(Arena *arena, const Model *model, InferOptions *options)
{
    DimVec dims = {0};
    VEC(InputOption) kept = {0};
    for (size_t i = 0; i < options->dim_count; i++)
        VEC_PUSH(arena, &dims, options->dims[i]);
    for (size_t i = 0; i < options->input_count; i++)
        if (!restate(arena, model, &options->inputs[i], &dims))
            VEC_PUSH(arena, &kept, options->inputs[i]);
    if (dims.count == options->dim_count)
        return false;
    options->dims = dims.items;
    options->dim_count = dims.count;
    options->inputs = kept.items;
    options->input_count = kept.count;
    return true;
}
