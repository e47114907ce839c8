#include "api/formats.h"
#include "report/coverage.h"

static void load(shapec_context *context, Source source)
{
    FileStatus status;
    if (system_status(source.name.data, &status) && status.is_regular)
        VEC_PUSH(&context->arena, &context->rule_files, status.identity);
    registry_load(api_registry(context), source);
}

shapec_status shapec_rules_load(shapec_context *context, const char *path)
{
    API_BEGIN(context);
    Str name = api_text(context, path, "the path");
    load(context, (Source){name, file_read(&context->base.scratch, path)});
    return API_END();
}

shapec_status shapec_rules_load_text(shapec_context *context, const char *name, const char *text,
                                     size_t size)
{
    API_BEGIN(context);
    if (!text && size)
        fail(&context->base, ERROR_USAGE, "the text is NULL");
    Str title = api_text(context, name, "the name");
    load(context, (Source){title.size ? title : STR("<text>"), {text, size}});
    return API_END();
}

static void add_operator(void *coverage, const Op *op)
{
    coverage_add(coverage, op);
}

shapec_status shapec_rules_view(shapec_context *context, shapec_rule_set set, unsigned flags,
                                shapec_string *view)
{
    *view = (shapec_string){"", 0};
    API_BEGIN(context);
    Registry *registry = api_registry(context);
    Coverage coverage = {.view = api_view(context, flags), .is_loaded = set == SHAPEC_RULES_LOADED};
    if (coverage.is_loaded) {
        LoadSummary summary = registry_visit_loaded(registry, add_operator, &coverage);
        coverage.functions = summary.functions;
        coverage.skipped = summary.skipped;
    } else {
        formats_visit_operators(add_operator, &coverage);
        registry_visit_library(registry, add_operator, &coverage);
    }
    coverage_write(&coverage);
    *view = api_string(text_view(&coverage.view->out));
    return API_END();
}
