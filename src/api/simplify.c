#include "formats/onnx/simplify/simplify.h"

#include "api/formats.h"
#include "api/specialize.h"
#include "formats/onnx/onnx.h"

bool shapec_simplify_pass_at(size_t index, shapec_graph_pass *pass)
{
    const GraphPass *found = onnx_simplify_pass_at(index);
    if (found)
        *pass = (shapec_graph_pass){found->name, found->summary, true};
    return found != NULL;
}

static SimplifySettings read_settings(shapec_context *context, shapec_simplify_settings given)
{
    bool has_limit = given.largest_fold && given.largest_fold < INT64_MAX;
    return (SimplifySettings){
        .skipped = given.skip ? api_text(context, given.skip, "the list of passes") : STR(""),
        .inlines_functions = given.inline_functions,
        .largest_fold = has_limit ? (int64_t)given.largest_fold : INT64_MAX,
        .announce = given.announce,
        .user = given.user,
    };
}

static void simplify(shapec_analysis *result, const shapec_model *model,
                     const shapec_options *options, const shapec_simplify_settings *given)
{
    shapec_context *context = model->handle.context;
    if (model->format->editor != &onnx_editor)
        fail(&context->base, ERROR_USAGE, "%s: shapec simplifies ONNX models, not %s files",
             model->model->path.data, model->format->title);
    SimplifySettings settings =
        read_settings(context, given ? *given : (shapec_simplify_settings){0});
    onnx_require_weights(model->model);
    Rewrite *rewrite = api_begin_cut_rewrite(result, model, options);
    onnx_simplify(rewrite, &settings);
    api_finish_rewrite(result, rewrite);
}

shapec_status shapec_simplify(const shapec_model *model, const shapec_options *options,
                              const shapec_simplify_settings *settings,
                              shapec_analysis **simplified)
{
    *simplified = NULL;
    API_BEGIN(model->handle.context);
    shapec_analysis *result = API_NEW(shapec_analysis);
    simplify(result, model, options, settings);
    *simplified = result;
    return API_END();
}
