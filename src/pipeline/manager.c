/* The list of passes, and running it. */
#include "pipeline/manager.h"

#include "system/system.h"

#include <stdio.h>

Str manager_keep_name(PassManager *manager, const char *name)
{
    if (!name)
        fail(manager->arena->context, ERROR_USAGE, "a pass's name is NULL");
    return arena_str(manager->arena, str_of(name));
}

static shapec_pass copy_pass(PassManager *manager, const shapec_pass *pass)
{
    if (!pass || !pass->run)
        fail(manager->arena->context, ERROR_USAGE, "a pass needs a function to run");
    return (shapec_pass){manager_keep_name(manager, pass->name).data, pass->run, pass->user};
}

void manager_add(PassManager *manager, const shapec_pass *pass)
{
    VEC_PUSH(manager->arena, &manager->list, copy_pass(manager, pass));
    manager->is_valid = false;
}

/* Without a replacement, removes. */
static void replace_all(PassManager *manager, const char *name, const shapec_pass *replacement)
{
    Str wanted = manager_keep_name(manager, name);
    uint32_t kept = 0;
    bool is_found = false;
    for (uint32_t i = 0; i < manager->list.count; i++) {
        bool matches = str_is(wanted, manager->list.items[i].name);
        is_found |= matches;
        if (!matches || replacement)
            manager->list.items[kept++] = matches ? *replacement : manager->list.items[i];
    }
    if (!is_found)
        fail(manager->arena->context, ERROR_USAGE, "no pass in the list is called \"%.*s\"",
             STR_ARG(wanted));
    manager->list.count = kept;
    manager->is_valid = false;
}

void manager_remove(PassManager *manager, const char *name)
{
    replace_all(manager, name, NULL);
}

void manager_replace(PassManager *manager, const char *name, const shapec_pass *pass)
{
    shapec_pass copy = copy_pass(manager, pass);
    replace_all(manager, name, &copy);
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

static bool run_pass(const PassManager *manager, const shapec_pass *pass, size_t round,
                     void **object)
{
    Context *context = manager->arena->context;
    shapec_pass_state state = {.object = *object};
    double start = system_seconds();
    shapec_status status = pass->run(pass->user, &state);
    expect_success(context, status, "pass", pass, state.error);
    *object = state.object;

    shapec_pass_event event = {pass, state.object, round, state.changed, system_seconds() - start};
    if (manager->logger)
        manager->logger(manager->logger_user, &event);
    state.error = NULL;
    status = manager->check ? manager->check(manager->check_user, &state) : SHAPEC_OK;
    expect_success(context, status, "the check after pass", pass, state.error);
    return event.changed;
}

bool manager_run(PassManager *manager, void **object)
{
    manager_validate(manager);
    /* A pass may change the list, which then counts from the next run. */
    uint32_t count = manager->list.count;
    const shapec_pass *list =
        arena_copy(&manager->arena->context->scratch, manager->list.items, count * sizeof *list);
    bool ever_changed = false;
    bool changed = true;
    for (size_t round = 0; changed && round < manager->rounds; round++) {
        changed = false;
        for (uint32_t i = 0; i < count; i++)
            changed |= run_pass(manager, &list[i], round, object);
        ever_changed |= changed;
    }
    return ever_changed;
}
