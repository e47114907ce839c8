#include "infer/diagnose/input_dims.h"

#include "infer/inputs/input_spec.h"
#include "infer/value/declared.h"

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
    if (!declared || declared->kind != TYPE_TENSOR || declared->rank != given->rank)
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

/* What the option says besides the shape, such as `float32@cpu`. */
static Str without_shape(Arena *arena, Str spec)
{
    size_t start = str_find(spec, '[');
    size_t end = spec.size;
    while (end > start && spec.data[end - 1] != ']')
        end--;
    return str_trim(arena_format(arena, "%.*s%.*s", (int)start, spec.data, (int)(spec.size - end),
                                 spec.data + end));
}

/* Moves the option's sizes to `dims`, if they only pin the declared ones. */
static void restate(Arena *arena, const Model *model, InputOption *option, DimVec *dims)
{
    InputSpec spec = input_spec_parse(arena, option);
    const Type *declared = declared_type(model, option->name);
    if (spec.kind != SPEC_TENSOR || !spec.has_shape || !only_pins(&spec.tensor, declared))
        return;
    for (int axis = 0; axis < declared->rank; axis++) {
        int64_t size = spec.tensor.sizes[axis].size;
        Str name = declared->sizes[axis].text;
        if (size < 0 || declared->sizes[axis].size >= 0)
            continue;
        if (!name.size || is_placeholder(name))
            name = arena_format(arena, "%.*s_%d", STR_ARG(option->name), axis);
        VEC_PUSH(arena, dims, (DimOption){name, {size, size}});
    }
    option->spec = without_shape(arena, option->spec);
}

bool input_dims_restate(Arena *arena, const Model *model, InferOptions *options)
{
    DimVec dims = {0};
    VEC(InputOption) kept = {0};
    for (size_t i = 0; i < options->dim_count; i++)
        VEC_PUSH(arena, &dims, options->dims[i]);
    for (size_t i = 0; i < options->input_count; i++) {
        InputOption option = options->inputs[i];
        restate(arena, model, &option, &dims);
        if (option.spec.size)
            VEC_PUSH(arena, &kept, option);
    }
    if (dims.count == options->dim_count)
        return false;
    options->dims = dims.items;
    options->dim_count = dims.count;
    options->inputs = kept.items;
    options->input_count = kept.count;
    return true;
}
