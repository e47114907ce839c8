#include "api/formats.h"

typedef struct {
    Arena *arena;
    ModelFile file, init;
    Str program;
    const Format *format;
    Model *model;
} Reading;

static void open_init_net(void *argument)
{
    Reading *reading = argument;
    reading->init.bytes = file_read(reading->arena, reading->init.path.data);
}

static void read_as_format(void *argument)
{
    Reading *reading = argument;
    const Format *format = reading->format;
    ModelFile file = reading->file;
    if (format->read_with_init)
        reading->model = format->read_with_init(reading->arena, file, reading->init);
    else if (format->read_program)
        reading->model =
            format->read_program(reading->arena, file.path, file.bytes, reading->program);
    else
        reading->model = format->read(reading->arena, file.path, file.bytes);
}

/* A name is only a hint. ONNX models are also saved as .pb, for one. */
static void read_in_any_format(Reading *reading)
{
    Context *context = reading->arena->context;
    const Format *named = reading->format = format_of(context, reading->file);
    ErrorKind error = attempt(context, read_as_format, reading);
    if (!error)
        return;
    reading->format = format_of_content(reading->file.bytes);
    if (error != ERROR_MALFORMED || !reading->format || reading->format == named)
        fail_again(context);
    Str first_error = arena_str(reading->arena, str_of(context->message));
    error = attempt(context, read_as_format, reading);
    if (error == ERROR_MALFORMED)
        fail(context, error, "%s", first_error.data);
    if (error)
        fail_again(context);
}

static void check_options_apply(const Reading *reading, const shapec_options *options)
{
    Context *context = reading->arena->context;
    const char *path = reading->file.path.data;
    const Format *format = reading->format;
    if ((options->caffe2_limits[0] || options->caffe2_limits[1]) && !format->read_with_init)
        fail(context, ERROR_USAGE,
             "%s: only a Caffe2 net has a largest batch and sequence; for %s, use --dim SYM=..N",
             path, format->title);
    if (options->program.data && !format->read_program)
        fail(context, ERROR_USAGE,
             "%s: only a torch.export archive holds several programs; this is %s", path,
             format->title);
    if (options->init_path.data && !format->read_with_init)
        fail(context, ERROR_USAGE, "%s: only a Caffe2 net has an init net; this is %s", path,
             format->title);
}

static void read_model(shapec_model *model, ModelFile file, const shapec_options *options)
{
    Arena *arena = &model->handle.arena;
    Reading reading = {arena, file, .program = options ? options->program : (Str){0}};
    if (options && options->init_path.data) {
        reading.init.path = arena_str(arena, options->init_path);
        if (attempt(arena->context, open_init_net, &reading)) {
            error_append(arena->context, "\n  note: this was given as the init net");
            fail_again(arena->context);
        }
    }
    read_in_any_format(&reading);
    if (options)
        check_options_apply(&reading, options);
    model->format = reading.format;
    model->model = reading.model;
}

shapec_status shapec_model_open(shapec_context *context, const char *path,
                                const shapec_options *options, shapec_model **model)
{
    *model = NULL;
    API_BEGIN(context);
    shapec_model *opened = API_NEW(shapec_model);
    Arena *arena = &opened->handle.arena;
    Str name = api_text(context, path, "the path");
    name = str_is(name, "-") ? STR("<stdin>") : arena_str(arena, name);
    read_model(opened, (ModelFile){name, file_read(arena, path)}, options);
    *model = opened;
    return API_END();
}

shapec_status shapec_model_from_bytes(shapec_context *context, const void *bytes, size_t size,
                                      const shapec_options *options, shapec_model **model)
{
    *model = NULL;
    API_BEGIN(context);
    shapec_model *opened = API_NEW(shapec_model);
    read_model(opened, (ModelFile){STR("<bytes>"), {bytes, bytes ? size : 0}}, options);
    *model = opened;
    return API_END();
}

static Analysis *analyze_model(const void *user, Arena *arena, const InferOptions *options)
{
    const shapec_model *model = user;
    Dialect *dialect = NEW(arena, Dialect);
    *dialect = model->format->dialect(arena, api_registry(model->handle.context));
    return analyze(arena, model->model, dialect, options);
}

Analyzer api_analyzer(const shapec_model *model)
{
    return (Analyzer){model->model, analyze_model, model};
}

shapec_status shapec_model_visit_data_files(const shapec_model *model,
                                            void (*visit)(void *user, const char *path), void *user)
{
    API_BEGIN(model->handle.context);
    if (model->format->visit_data_files)
        model->format->visit_data_files(&model->handle.context->base.scratch, model->model, visit,
                                        user);
    return API_END();
}

void shapec_model_free(shapec_model *model)
{
    handle_free(model);
}

const char *shapec_model_format(const shapec_model *model)
{
    return model->format->name;
}
