#include "infer/result/options.h"

static const Type *type_duplicate(Arena *arena, const Type *type)
{
    if (!type)
        return NULL;
    DeclaredSize *sizes = NEW_ARRAY(arena, DeclaredSize, type->rank > 0 ? (size_t)type->rank : 0);
    for (int axis = 0; axis < type->rank; axis++)
        sizes[axis] =
            (DeclaredSize){type->sizes[axis].size, arena_str(arena, type->sizes[axis].text)};
    Type *copy = arena_copy(arena, type, sizeof *type);
    copy->sizes = sizes;
    return copy;
}

const InferOptions *options_duplicate(Arena *arena, const InferOptions *options)
{
    InputOption *inputs = NEW_ARRAY(arena, InputOption, options->input_count);
    DimOption *dims = NEW_ARRAY(arena, DimOption, options->dim_count);
    Str *assumptions = NEW_ARRAY(arena, Str, options->assumption_count);
    for (size_t i = 0; i < options->input_count; i++)
        inputs[i] = (InputOption){arena_str(arena, options->inputs[i].name),
                                  arena_str(arena, options->inputs[i].spec),
                                  type_duplicate(arena, options->inputs[i].type)};
    for (size_t i = 0; i < options->dim_count; i++)
        dims[i] = (DimOption){arena_str(arena, options->dims[i].name), options->dims[i].range};
    for (size_t i = 0; i < options->assumption_count; i++)
        assumptions[i] = arena_str(arena, options->assumptions[i]);
    InferOptions *copy = arena_copy(arena, options, sizeof *options);
    copy->inputs = inputs;
    copy->dims = dims;
    copy->assumptions = assumptions;
    return copy;
}
