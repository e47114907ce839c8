#include "api/passes.h"

shapec_status shapec_passes_new(shapec_context *context, const shapec_pass *list, size_t count,
                                shapec_passes **passes)
{
    *passes = NULL;
    API_BEGIN(context);
    shapec_passes *result = API_NEW(shapec_passes);
    result->manager = (PassManager){&result->handle.arena, .rounds = 1};
    for (size_t i = 0; i < count; i++)
        manager_add(&result->manager, list ? &list[i] : NULL);
    *passes = result;
    return API_END();
}

void shapec_passes_free(shapec_passes *passes)
{
    handle_free(passes);
}

size_t shapec_passes_count(const shapec_passes *passes)
{
    return passes->manager.list.count;
}

const shapec_pass *shapec_passes_at(const shapec_passes *passes, size_t index)
{
    return index < passes->manager.list.count ? &passes->manager.list.items[index] : NULL;
}

void shapec_passes_set_rounds(shapec_passes *passes, size_t rounds)
{
    passes->manager.rounds = rounds;
}

void shapec_passes_set_check(shapec_passes *passes, shapec_pass_function check, void *user)
{
    passes->manager.check = check;
    passes->manager.check_user = user;
}

void shapec_passes_set_logger(shapec_passes *passes, shapec_pass_logger logger, void *user)
{
    passes->manager.logger = logger;
    passes->manager.logger_user = user;
}

shapec_status shapec_passes_add(shapec_passes *passes, const shapec_pass *pass)
{
    API_BEGIN(passes->handle.context);
    manager_add(&passes->manager, pass);
    return API_END();
}

shapec_status shapec_passes_remove(shapec_passes *passes, const char *name)
{
    API_BEGIN(passes->handle.context);
    manager_remove(&passes->manager, name);
    return API_END();
}

shapec_status shapec_passes_replace(shapec_passes *passes, const char *name,
                                    const shapec_pass *pass)
{
    API_BEGIN(passes->handle.context);
    manager_replace(&passes->manager, name, pass);
    return API_END();
}

shapec_status shapec_passes_constrain(shapec_passes *passes, shapec_pass_predicate allows,
                                      void *user)
{
    API_BEGIN(passes->handle.context);
    manager_constrain(&passes->manager, allows, user);
    return API_END();
}

shapec_status shapec_passes_these_before_those(shapec_passes *passes, const char *const *these,
                                               size_t these_count, const char *const *those,
                                               size_t those_count)
{
    API_BEGIN(passes->handle.context);
    manager_order(&passes->manager, these, these_count, those, those_count);
    return API_END();
}

shapec_status shapec_passes_this_before_that(shapec_passes *passes, const char *first,
                                             const char *second)
{
    return shapec_passes_these_before_those(passes, &first, 1, &second, 1);
}

shapec_status shapec_passes_validate(shapec_passes *passes)
{
    API_BEGIN(passes->handle.context);
    manager_validate(&passes->manager);
    return API_END();
}

shapec_status shapec_passes_solve(shapec_passes *passes)
{
    API_BEGIN(passes->handle.context);
    manager_solve(&passes->manager);
    return API_END();
}

shapec_status shapec_passes_run(shapec_passes *passes, void **object, bool *changed)
{
    API_BEGIN(passes->handle.context);
    if (passes->is_for_graphs)
        fail(&passes->handle.context->base, ERROR_USAGE,
             "only shapec_specialize runs graph passes");
    bool result = manager_run(&passes->manager, object);
    if (changed)
        *changed = result;
    return API_END();
}
