/* The pass manager's list, and running it. */
#include "api/passes.h"

#include <stdio.h>

static shapec_pass copy_pass(shapec_passes *passes, const shapec_pass *pass)
{
    shapec_context *context = passes->handle.context;
    if (!pass || !pass->run)
        fail(&context->base, ERROR_USAGE, "a pass needs a function to run");
    Str name = arena_str(&passes->handle.arena, api_text(context, pass->name, "a pass's name"));
    return (shapec_pass){name.data, pass->run, pass->user};
}

void passes_add(shapec_passes *passes, const shapec_pass *pass)
{
    VEC_PUSH(&passes->handle.arena, &passes->list, copy_pass(passes, pass));
    passes->is_valid = false;
}

shapec_status shapec_passes_new(shapec_context *context, const shapec_pass *list, size_t count,
                                shapec_passes **passes)
{
    *passes = NULL;
    API_BEGIN(context);
    shapec_passes *result = API_NEW(shapec_passes);
    result->rounds = 1;
    for (size_t i = 0; i < count; i++)
        passes_add(result, list ? &list[i] : NULL);
    *passes = result;
    return API_END();
}

void shapec_passes_free(shapec_passes *passes)
{
    handle_free(passes);
}

size_t shapec_passes_count(const shapec_passes *passes)
{
    return passes->list.count;
}

const shapec_pass *shapec_passes_at(const shapec_passes *passes, size_t index)
{
    return index < passes->list.count ? &passes->list.items[index] : NULL;
}

shapec_status shapec_passes_add(shapec_passes *passes, const shapec_pass *pass)
{
    API_BEGIN(passes->handle.context);
    passes_add(passes, pass);
    return API_END();
}

/* Without a replacement, removes. */
static void replace_all(shapec_passes *passes, const char *name, const shapec_pass *replacement)
{
    Str wanted = api_text(passes->handle.context, name, "the name");
    uint32_t kept = 0;
    bool is_found = false;
    for (uint32_t i = 0; i < passes->list.count; i++) {
        bool matches = str_is(wanted, passes->list.items[i].name);
        is_found |= matches;
        if (!matches || replacement)
            passes->list.items[kept++] = matches ? *replacement : passes->list.items[i];
    }
    if (!is_found)
        fail(&passes->handle.context->base, ERROR_USAGE, "no pass in the list is called \"%.*s\"",
             STR_ARG(wanted));
    passes->list.count = kept;
    passes->is_valid = false;
}

shapec_status shapec_passes_remove(shapec_passes *passes, const char *name)
{
    API_BEGIN(passes->handle.context);
    replace_all(passes, name, NULL);
    return API_END();
}

shapec_status shapec_passes_replace(shapec_passes *passes, const char *name,
                                    const shapec_pass *pass)
{
    API_BEGIN(passes->handle.context);
    shapec_pass copy = copy_pass(passes, pass);
    replace_all(passes, name, &copy);
    return API_END();
}

void shapec_passes_set_rounds(shapec_passes *passes, size_t rounds)
{
    passes->rounds = rounds;
}

void shapec_passes_set_check(shapec_passes *passes, shapec_pass_function check, void *user)
{
    passes->check = check;
    passes->check_user = user;
}

void shapec_passes_set_logger(shapec_passes *passes, shapec_pass_logger logger, void *user)
{
    passes->logger = logger;
    passes->logger_user = user;
}

static void expect_success(Context *context, shapec_status status, const char *what,
                           const shapec_pass *pass, const char *error)
{
    if (status == SHAPEC_OK)
        return;
    char reason[ERROR_MESSAGE_SIZE]; /* The error may be the context's own message. */
    snprintf(reason, sizeof reason, "%s", error ? error : "");
    fail(context, status <= SHAPEC_ERR_MEMORY ? (ErrorKind)status : ERROR_USAGE,
         "%s \"%.256s\" failed%s%s", what, pass->name, *reason ? ": " : "", reason);
}

static bool run_pass(const shapec_passes *passes, const shapec_pass *pass, size_t round,
                     void **object)
{
    Context *context = &passes->handle.context->base;
    shapec_pass_state state = {.object = *object};
    double start = system_seconds();
    shapec_status status = pass->run(pass->user, &state);
    expect_success(context, status, "pass", pass, state.error);
    *object = state.object;

    shapec_pass_event event = {pass, state.object, round, state.changed, system_seconds() - start};
    if (passes->logger)
        passes->logger(passes->logger_user, &event);
    state.error = NULL;
    status = passes->check ? passes->check(passes->check_user, &state) : SHAPEC_OK;
    expect_success(context, status, "the check after pass", pass, state.error);
    return event.changed;
}

bool passes_run(shapec_passes *passes, void **object)
{
    passes_validate(passes);
    /* A pass may change the list, which then counts from the next run. */
    uint32_t count = passes->list.count;
    const shapec_pass *list =
        arena_copy(&passes->handle.context->base.scratch, passes->list.items, count * sizeof *list);
    bool ever_changed = false;
    bool changed = true;
    for (size_t round = 0; changed && round < passes->rounds; round++) {
        changed = false;
        for (uint32_t i = 0; i < count; i++)
            changed |= run_pass(passes, &list[i], round, object);
        ever_changed |= changed;
    }
    return ever_changed;
}

shapec_status shapec_passes_run(shapec_passes *passes, void **object, bool *changed)
{
    API_BEGIN(passes->handle.context);
    if (passes->is_for_graphs)
        fail(&passes->handle.context->base, ERROR_USAGE,
             "only shapec_specialize runs graph passes");
    bool result = passes_run(passes, object);
    if (changed)
        *changed = result;
    return API_END();
}
