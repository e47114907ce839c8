#include "formats/onnx/generalize/generalize.h"

#include "api/formats.h"
#include "formats/onnx/onnx.h"
#include "report/generalize.h"

struct shapec_generalization {
    Handle handle;
    const shapec_model *model;
    Dialect dialect;
    const Generalization *result;
};

static GeneralizeRequest read_settings(shapec_context *context, shapec_generalize_settings given)
{
    static const Padding paddings[] = {[SHAPEC_PAD_NONE] = PADDING_NONE,
                                       [SHAPEC_PAD_ZEROS] = PADDING_ZEROS,
                                       [SHAPEC_PAD_EDGE] = PADDING_EDGE,
                                       [SHAPEC_PAD_REFLECT] = PADDING_REFLECT};
    if ((size_t)given.padding >= COUNT_OF(paddings))
        fail(&context->base, ERROR_USAGE, "there is no kind of padding with the number %d",
             (int)given.padding);
    size_t count = given.keep_count + given.follow_count;
    NodeDecision *decisions = NEW_ARRAY(&context->base.scratch, NodeDecision, count);
    for (size_t i = 0; i < count; i++) {
        bool keeps = i < given.keep_count;
        Str node = api_text(context, keeps ? given.keep[i] : given.follow[i - given.keep_count],
                            "a node's name");
        decisions[i] = (NodeDecision){node, keeps ? DECISION_KEEP : DECISION_FOLLOW};
        for (size_t kept = 0; !keeps && kept < given.keep_count; kept++)
            if (str_equal(decisions[kept].node, node))
                fail(&context->base, ERROR_USAGE,
                     "the node \"%.*s\" cannot be both kept and followed", STR_ARG(node));
    }
    return (GeneralizeRequest){NULL, decisions, count, paddings[given.padding]};
}

static void generalize(shapec_generalization *result, const shapec_options *options,
                       const shapec_generalize_settings *settings)
{
    const shapec_model *model = result->model;
    shapec_context *context = model->handle.context;
    Arena *arena = &result->handle.arena;
    if (model->format->editor != &onnx_editor)
        fail(&context->base, ERROR_USAGE, "%s: shapec generalizes ONNX models, not %s files",
             model->model->path.data, model->format->title);
    InferOptions infer = api_infer_options(options);
    GeneralizeRequest request =
        read_settings(context, settings ? *settings : (shapec_generalize_settings){0});
    request.options = options_duplicate(arena, &infer);
    result->dialect = model->format->dialect(arena, api_registry(context));
    result->result = onnx_generalize(arena, model->model, &result->dialect, &request);
}

shapec_status shapec_generalize(const shapec_model *model, const shapec_options *options,
                                const shapec_generalize_settings *settings,
                                shapec_generalization **generalization)
{
    *generalization = NULL;
    API_BEGIN(model->handle.context);
    shapec_generalization *result = API_NEW(shapec_generalization);
    result->model = model;
    generalize(result, options, settings);
    *generalization = result;
    return API_END();
}

void shapec_generalization_free(shapec_generalization *generalization)
{
    handle_free(generalization);
}

static _Noreturn void fail_as_refused(const shapec_generalization *generalization)
{
    Context *context = &generalization->handle.context->base;
    const RemarkVec *findings = &generalization->result->findings;
    const Remark *first = findings->items;
    error_begin(context, ERROR_CONFLICT);
    error_append(context, "%s: ", generalization->model->model->path.data);
    if (first->node.size)
        error_append(context, "node \"%.*s\" (%.*s) ", STR_ARG(first->node), STR_ARG(first->op));
    else
        error_append(context, "the model ");
    error_append(context, "%s", first->text.data);
    if (findings->count > 1)
        error_append(context, ", and there %s %u more", findings->count == 2 ? "is" : "are",
                     findings->count - 1);
    fail_again(context);
}

shapec_status shapec_generalization_analysis(const shapec_generalization *generalization,
                                             shapec_analysis **analysis)
{
    *analysis = NULL;
    API_BEGIN(generalization->handle.context);
    if (!generalization->result->analysis)
        fail_as_refused(generalization);
    shapec_analysis *result = API_NEW(shapec_analysis);
    result->format = generalization->model->format;
    result->dialect = generalization->dialect;
    api_adopt_analysis(result, generalization->result->analysis);
    *analysis = result;
    return API_END();
}

static bool remark_at(const RemarkVec *remarks, size_t index, shapec_remark *result)
{
    if (index >= remarks->count)
        return false;
    const Remark *remark = &remarks->items[index];
    *result =
        (shapec_remark){api_string(remark->node), api_string(remark->op), api_string(remark->text),
                        api_string(remark->keeping), api_string(remark->following)};
    return true;
}

bool shapec_generalization_finding(const shapec_generalization *generalization, size_t index,
                                   shapec_remark *finding)
{
    return remark_at(&generalization->result->findings, index, finding);
}

bool shapec_generalization_change(const shapec_generalization *generalization, size_t index,
                                  shapec_remark *change)
{
    return remark_at(&generalization->result->changes, index, change);
}

shapec_status shapec_generalization_view(const shapec_generalization *generalization,
                                         unsigned flags, shapec_string *view)
{
    API_BEGIN(generalization->handle.context);
    View *result = api_view(generalization->handle.context, flags);
    generalization_write(result, generalization->result);
    *view = api_string(text_view(&result->out));
    return API_END();
}
