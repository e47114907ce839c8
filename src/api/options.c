#include "api/api.h"

#include <inttypes.h>

shapec_status shapec_options_new(shapec_context *context, shapec_options **options)
{
    *options = NULL;
    API_BEGIN(context);
    *options = API_NEW(shapec_options);
    return API_END();
}

void shapec_options_free(shapec_options *options)
{
    handle_free(options);
}

static Str keep(shapec_options *options, const char *text, const char *what)
{
    return arena_str(&options->handle.arena, api_text(options->handle.context, text, what));
}

/* Every Caffe2 net has the symbols `batch` and `seq`, so its limits are ranges of those. A later
 * value replaces an earlier one, and 0 is no limit. */
static void limit_caffe2_size(shapec_options *options, int which, int64_t value)
{
    if (value < 0)
        fail(&options->handle.context->base, ERROR_USAGE, "a largest size cannot be %" PRId64,
             value);
    uint32_t *place = &options->caffe2_limits[which];
    if (!*place && value) {
        VEC_PUSH(&options->handle.arena, &options->dims,
                 (DimOption){which ? STR("seq") : STR("batch")});
        *place = options->dims.count;
    }
    if (*place)
        options->dims.items[*place - 1].range = (Interval){0, value ? value : INT64_MAX};
}

static int64_t alignment(Context *context, int64_t value)
{
    if (value < 1 || (value & (value - 1)))
        fail(context, ERROR_USAGE, "the alignment %" PRId64 " is not a power of two", value);
    return value;
}

static void set_option(shapec_options *options, shapec_option option, int64_t value)
{
    Context *context = &options->handle.context->base;
    InferOptions *infer = &options->infer;
    switch (option) {
    case SHAPEC_OPTION_FREEZE_INITIALIZERS:
        infer->freeze_initializers = value;
        return;
    case SHAPEC_OPTION_SHAPES_ONLY:
        infer->shapes_only = value;
        return;
    case SHAPEC_OPTION_MAX_BATCH_SIZE:
        limit_caffe2_size(options, 0, value);
        return;
    case SHAPEC_OPTION_MAX_SEQ_SIZE:
        limit_caffe2_size(options, 1, value);
        return;
    case SHAPEC_OPTION_ALIGNMENT:
        options->bound.alignment = alignment(context, value);
        return;
    case SHAPEC_OPTION_VIEWS:
        options->bound.shares_views = value;
        return;
    case SHAPEC_OPTION_REORDER:
        options->bound.reorders = value;
        return;
    case SHAPEC_OPTION_ARENA:
        if (value < 0)
            fail(context, ERROR_USAGE, "an arena cannot have %" PRId64 " bytes", value);
        options->bound.has_capacity = true;
        options->bound.capacity = value;
        return;
    case SHAPEC_OPTION_ARENA_ONLY:
        options->bound.fits_arena_only = value;
        return;
    case SHAPEC_OPTION_IN_PLACE:
        options->bound.works_in_place = value;
        return;
    }
    fail(context, ERROR_USAGE, "there is no option number %d", (int)option);
}

shapec_status shapec_options_set(shapec_options *options, shapec_option option, int64_t value)
{
    API_BEGIN(options->handle.context);
    set_option(options, option, value);
    return API_END();
}

shapec_status shapec_options_add_input(shapec_options *options, const char *name, const char *spec)
{
    API_BEGIN(options->handle.context);
    InputOption input = {keep(options, name, "the name"), keep(options, spec, "the type")};
    VEC_PUSH(&options->handle.arena, &options->inputs, input);
    return API_END();
}

shapec_status shapec_options_add_dim(shapec_options *options, const char *symbol, int64_t min,
                                     int64_t max)
{
    API_BEGIN(options->handle.context);
    DimOption dim = {keep(options, symbol, "the symbol"), {min, max}};
    if (min > max)
        fail(&options->handle.context->base, ERROR_USAGE,
             "the range %" PRId64 "..%" PRId64 " of \"%.*s\" is empty", min, max,
             STR_ARG(dim.name));
    VEC_PUSH(&options->handle.arena, &options->dims, dim);
    return API_END();
}

shapec_status shapec_options_add_assumption(shapec_options *options, const char *condition)
{
    API_BEGIN(options->handle.context);
    VEC_PUSH(&options->handle.arena, &options->assumptions,
             keep(options, condition, "the condition"));
    return API_END();
}

shapec_status shapec_options_set_init(shapec_options *options, const char *path)
{
    API_BEGIN(options->handle.context);
    options->init_path = keep(options, path, "the path");
    return API_END();
}

shapec_status shapec_options_set_program(shapec_options *options, const char *name)
{
    API_BEGIN(options->handle.context);
    options->program = keep(options, name, "the name");
    return API_END();
}

InferOptions api_infer_options(const shapec_options *options)
{
    if (!options)
        return (InferOptions){0};
    InferOptions infer = options->infer;
    infer.inputs = options->inputs.items;
    infer.input_count = options->inputs.count;
    infer.dims = options->dims.items;
    infer.dim_count = options->dims.count;
    infer.assumptions = options->assumptions.items;
    infer.assumption_count = options->assumptions.count;
    return infer;
}
