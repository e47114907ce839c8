/* Writes models and reports. */
#include "api/formats.h"
#include "report/page.h"
#include "report/view.h"

typedef struct {
    Context *context;
    const char *path;
} Destination;

static void refuse_data_file(void *user, const char *data_path)
{
    const Destination *output = user;
    if (file_is_same(output->path, data_path))
        fail(output->context, ERROR_USAGE, "the output %s is this model's external data",
             output->path);
}

/* Only a model may replace the file that it came from. */
static void protect_inputs(shapec_analysis *analysis, const char *path, bool is_model)
{
    shapec_context *owner = analysis->handle.context;
    Context *context = &owner->base;
    const Model *model = analysis->analysis->model;
    FileStatus status;
    api_text(owner, path, "the path");
    file_check_unchanged(context, model->source.data);
    if (output_is_stream(path) || !system_status(path, &status))
        return;
    for (uint32_t i = 0; i < owner->rule_files.count; i++)
        if (file_identity_equal(status.identity, owner->rule_files.items[i]))
            fail(context, ERROR_USAGE, "the output %s is a rule file that is in use", path);
    bool is_source = file_is_mapped_at(context, path, model->source.data);
    if (is_source && !is_model)
        fail(context, ERROR_USAGE, "%s: the report would replace the model itself", path);
    if (analysis->format->visit_data_files)
        analysis->format->visit_data_files(&context->scratch, model, refuse_data_file,
                                           &(Destination){context, path});
    if (!is_source && file_is_mapped_with(context, path, model->source.data))
        fail(context, ERROR_USAGE, "the output %s is a file that this model reads", path);
}

static const Format *writable_format(const shapec_analysis *analysis)
{
    if (!analysis->format->write)
        fail(&analysis->handle.context->base, ERROR_USAGE,
             "%s: shapec reads %s files but cannot write them",
             analysis->analysis->model->path.data, analysis->format->title);
    return analysis->format;
}

static const Rope *serialized(shapec_analysis *analysis)
{
    if (!analysis->serialized.size)
        analysis->serialized =
            writable_format(analysis)->write(&analysis->handle.arena, analysis->analysis);
    return &analysis->serialized;
}

shapec_status shapec_analysis_save(shapec_analysis *analysis, const char *path,
                                   shapec_progress progress, void *user)
{
    shapec_context *context = analysis->handle.context;
    API_BEGIN(context);
    protect_inputs(analysis, path, true);
    Progress reports = {progress, user};
    if (writable_format(analysis)->save)
        analysis->format->save(&analysis->handle.arena, analysis->analysis, path, reports);
    else
        file_write(&context->base, path, serialized(analysis), reports);
    return API_END();
}

shapec_status shapec_analysis_serialize(shapec_analysis *analysis, void *buffer, size_t capacity,
                                        size_t *size)
{
    API_BEGIN(analysis->handle.context);
    const Rope *rope = serialized(analysis);
    *size = rope->size;
    if (buffer && rope->size <= capacity)
        rope_flatten(rope, buffer);
    return API_END();
}

static Str page_of(shapec_analysis *analysis)
{
    Text *out = &api_view(analysis->handle.context, 0)->out;
    BoundOptions options = {.alignment = DEFAULT_ALIGNMENT};
    page_write(out, analysis->analysis, options);
    return text_view(out);
}

shapec_status shapec_analysis_html(shapec_analysis *analysis, shapec_string *view)
{
    API_BEGIN(analysis->handle.context);
    *view = api_string(page_of(analysis));
    return API_END();
}

shapec_status shapec_analysis_save_html(shapec_analysis *analysis, const char *path)
{
    API_BEGIN(analysis->handle.context);
    Context *context = &analysis->handle.context->base;
    protect_inputs(analysis, path, false);
    Rope rope = {0};
    rope_add(&context->scratch, &rope, page_of(analysis));
    file_write(context, path, &rope, (Progress){0});
    return API_END();
}
