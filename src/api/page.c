#include "report/page.h"
#include "api/formats.h"
#include "report/view.h"

static Str page_of(shapec_analysis *analysis)
{
    Text *out = &api_view(analysis->handle.context, 0)->out;
    BoundOptions options = {analysis->format->storage_of, .alignment = DEFAULT_ALIGNMENT};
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
    api_text(analysis->handle.context, path, "the path");
    if (file_is_same(path, analysis->analysis->model->path.data))
        fail(context, ERROR_USAGE, "%s: the report would replace the model itself", path);
    Rope rope = {0};
    rope_add(&context->scratch, &rope, page_of(analysis));
    file_write(context, path, &rope, (Progress){0});
    return API_END();
}
