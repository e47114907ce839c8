#include "api/formats.h"

static void close_files(Handle *handle)
{
    shapec_model *model = (shapec_model *)handle;
    file_close(&model->file);
    file_close(&model->init_file);
}

typedef struct {
    shapec_model *model;
    const char *path;
} InitNet;

static void open_init_net(void *argument)
{
    const InitNet *net = argument;
    net->model->init_file = file_open(&net->model->handle.arena, net->path);
}

static void read_model(shapec_model *model, ModelFile file, const shapec_options *options)
{
    Arena *arena = &model->handle.arena;
    const Format *format = model->format = format_of(arena->context, file);
    ModelFile init = {0};
    bool has_limits = options && (options->infer.max_batch_size || options->infer.max_seq_size);
    if (has_limits && !format->read_with_init)
        fail(arena->context, ERROR_USAGE,
             "%s: only a Caffe2 net has a largest batch and sequence; for %s, use --dim SYM=..N",
             file.path.data, format->title);
    if (options && options->init_path.data) {
        if (!format->read_with_init)
            fail(arena->context, ERROR_USAGE, "%s: only a Caffe2 net has an init net; this is %s",
                 file.path.data, format->title);
        if (attempt(arena->context, open_init_net, &(InitNet){model, options->init_path.data})) {
            error_append(arena->context, "\n  note: this was given as the init net");
            fail_again(arena->context);
        }
        init = (ModelFile){arena_str(arena, options->init_path), model->init_file.bytes};
    }
    model->model = format->read_with_init ? format->read_with_init(arena, file, init)
                                          : format->read(arena, file.path, file.bytes);
}

shapec_status shapec_model_open(shapec_context *context, const char *path,
                                const shapec_options *options, shapec_model **model)
{
    *model = NULL;
    API_BEGIN(context);
    shapec_model *opened = API_NEW(shapec_model);
    opened->handle.close = close_files;
    Str name = arena_str(&opened->handle.arena, api_text(context, path, "the path"));
    opened->file = file_open(&opened->handle.arena, path);
    read_model(opened, (ModelFile){name, opened->file.bytes}, options);
    *model = opened;
    return API_END();
}

shapec_status shapec_model_from_bytes(shapec_context *context, const void *bytes, size_t size,
                                      const shapec_options *options, shapec_model **model)
{
    *model = NULL;
    API_BEGIN(context);
    shapec_model *opened = API_NEW(shapec_model);
    opened->handle.close = close_files;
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

void shapec_model_free(shapec_model *model)
{
    handle_free(model);
}

const char *shapec_model_format(const shapec_model *model)
{
    return model->format->name;
}
