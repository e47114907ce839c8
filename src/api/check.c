#include "api/formats.h"
#include "report/verdict.h"

struct shapec_verdict {
    Handle handle;
    const Verdict *verdict;
    const shapec_accepted *accepted;
    const shapec_contents *contents;
    Profile profile;
    const shapec_profile *public_profile; /* NULL until asked for. */
};

static shapec_string string_of(Arena *arena, Str text)
{
    return api_string(arena_str(arena, text));
}

static void publish_promise(shapec_verdict *handle)
{
    Arena *arena = &handle->handle.arena;
    const Analysis *analysis = handle->verdict->pinned;
    const Promise *promise = &handle->verdict->promise;
    shapec_accepted *accepted = NEW_ARRAY(arena, shapec_accepted, promise->accepted.count);
    for (uint32_t i = 0; i < promise->accepted.count; i++) {
        Accepted entry = promise->accepted.items[i];
        accepted[i] = (shapec_accepted){string_of(arena, sym_symbol(analysis->sym, entry.id)->name),
                                        entry.sizes.min, entry.sizes.max, entry.sizes.step};
    }
    shapec_contents *contents = NEW_ARRAY(arena, shapec_contents, promise->contents.count);
    for (uint32_t i = 0; i < promise->contents.count; i++) {
        Str name = model_value(analysis->model, promise->contents.items[i].input)->name;
        Interval range = promise_common_contents(analysis, promise, i);
        contents[i] = (shapec_contents){string_of(arena, name), range.min, range.max};
    }
    handle->accepted = accepted;
    handle->contents = contents;
}

shapec_status shapec_check(const shapec_model *model, const shapec_options *options,
                           shapec_verdict **verdict)
{
    *verdict = NULL;
    API_BEGIN(model->handle.context);
    shapec_verdict *result = API_NEW(shapec_verdict);
    InferOptions infer = api_infer_options(options);
    result->verdict = check_sizes(&result->handle.arena, api_analyzer(model), &infer);
    publish_promise(result);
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

bool shapec_verdict_settles_sizes(const shapec_verdict *verdict)
{
    return verdict->verdict->promise.is_up_to_data;
}

const shapec_accepted *shapec_verdict_accepted(const shapec_verdict *verdict, size_t index)
{
    return index < verdict->verdict->promise.accepted.count ? &verdict->accepted[index] : NULL;
}

const shapec_contents *shapec_verdict_contents(const shapec_verdict *verdict, size_t index)
{
    return index < verdict->verdict->promise.contents.count ? &verdict->contents[index] : NULL;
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
    verdict_write(result, verdict->verdict, NULL);
    *view = api_string(text_view(&result->out));
    return API_END();
}

static void build_profile(shapec_verdict *handle)
{
    Arena *arena = &handle->handle.arena;
    const Verdict *verdict = handle->verdict;
    if (handle->public_profile)
        return;
    if (!verdict->pinned)
        fail(arena->context, ERROR_CONFLICT, "these sizes do not run, so there is no profile");
    Profile profile = profile_find(arena, verdict->pinned, &verdict->promise);
    const shapec_input_profile **inputs =
        NEW_ARRAY(arena, const shapec_input_profile *, profile.inputs.count);
    for (uint32_t i = 0; i < profile.inputs.count; i++) {
        const ProfileInput *input = &profile.inputs.items[i];
        shapec_input_profile entry = {
            string_of(arena, model_value(verdict->pinned->model, input->id)->name), input->rank,
            input->sizes[PROFILE_MIN], input->sizes[PROFILE_OPT], input->sizes[PROFILE_MAX]};
        inputs[i] = arena_copy(arena, &entry, sizeof entry);
    }
    shapec_profile result = {inputs, profile.inputs.count, profile.has_gaps};
    handle->profile = profile;
    handle->public_profile = arena_copy(arena, &result, sizeof result);
}

shapec_status shapec_verdict_profile(shapec_verdict *verdict, const shapec_profile **profile)
{
    *profile = NULL;
    API_BEGIN(verdict->handle.context);
    build_profile(verdict);
    *profile = verdict->public_profile;
    return API_END();
}

shapec_status shapec_verdict_profile_view(shapec_verdict *verdict, unsigned flags,
                                          shapec_string *view)
{
    API_BEGIN(verdict->handle.context);
    build_profile(verdict);
    View *result = api_view(verdict->handle.context, flags);
    verdict_write(result, verdict->verdict, &verdict->profile);
    *view = api_string(text_view(&result->out));
    return API_END();
}
