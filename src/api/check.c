#include "api/formats.h"
#include "report/verdict.h"

struct shapec_verdict {
    Handle handle;
    const Verdict *verdict;
};

shapec_status shapec_check(const shapec_model *model, const shapec_options *options,
                           shapec_verdict **verdict)
{
    *verdict = NULL;
    API_BEGIN(model->handle.context);
    shapec_verdict *result = API_NEW(shapec_verdict);
    InferOptions infer = api_infer_options(options);
    result->verdict = check_sizes(&result->handle.arena, api_analyzer(model), &infer);
    *verdict = result;
    return API_END();
}

void shapec_verdict_free(shapec_verdict *verdict)
{
    handle_free(verdict);
}

shapec_outcome shapec_verdict_outcome(const shapec_verdict *verdict)
{
    static const shapec_outcome outcomes[] = {[OUTCOME_RUNS] = SHAPEC_RUNS,
                                              [OUTCOME_DEPENDS] = SHAPEC_DEPENDS,
                                              [OUTCOME_FAILS] = SHAPEC_FAILS};
    return outcomes[verdict->verdict->outcome];
}

size_t shapec_verdict_stale_count(const shapec_verdict *verdict)
{
    return verdict->verdict->stale.count;
}

shapec_status shapec_verdict_view(const shapec_verdict *verdict, unsigned flags,
                                  shapec_string *view)
{
    API_BEGIN(verdict->handle.context);
    View *result = api_view(verdict->handle.context, flags);
    verdict_write(result, verdict->verdict);
    *view = api_string(text_view(&result->out));
    return API_END();
}
