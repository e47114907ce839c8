#include "api/api.h"
#include "lang/registry.h"
#include "report/escape.h"
#include "report/view.h"

#include <assert.h>

_Static_assert((int)SHAPEC_ERR_USAGE == ERROR_USAGE && (int)SHAPEC_ERR_IO == ERROR_IO &&
                   (int)SHAPEC_ERR_MALFORMED == ERROR_MALFORMED &&
                   (int)SHAPEC_ERR_CONFLICT == ERROR_CONFLICT &&
                   (int)SHAPEC_ERR_LIMIT == ERROR_LIMIT && (int)SHAPEC_ERR_MEMORY == ERROR_MEMORY,
               "an error's kind is its status");

const char *shapec_version(void)
{
    return SHAPEC_VERSION;
}

shapec_status shapec_context_new(shapec_allocator allocator, void *user, shapec_context **context)
{
    Context defaults;
    context_init(&defaults, allocator, user);
    *context = defaults.allocate(user, NULL, sizeof **context);
    if (!*context)
        return SHAPEC_ERR_MEMORY;
    memset(*context, 0, sizeof **context);
    context_init(&(*context)->base, allocator, user);
    arena_init(&(*context)->view_arena, &(*context)->base);
    arena_init(&(*context)->arena, &(*context)->base);
    return SHAPEC_OK;
}

void shapec_context_free(shapec_context *context)
{
    if (!context)
        return;
    registry_free(context->registry);
    arena_free(&context->view_arena);
    arena_free(&context->arena);
    context_destroy(&context->base);
    context->base.allocate(context->base.allocator_user, context, 0);
}

void shapec_context_set_interrupt(shapec_context *context, bool (*should_stop)(void *user),
                                  void *user)
{
    context->base.should_stop = should_stop;
    context->base.stop_user = user;
}

void shapec_context_handle_fault(shapec_context *context, const void *address)
{
    file_fail_if_mapped(&context->base, address);
}

const char *shapec_error(const shapec_context *context)
{
    return context ? context->base.message : "out of memory";
}

Registry *api_registry(shapec_context *context)
{
    if (!context->registry)
        context->registry = registry_new(&context->base);
    return context->registry;
}

void api_enter(ApiCall *call, shapec_context *context)
{
    call->context = context;
    call->created = NULL;
    context->base.is_interrupted = false;
    attempt_enter(&context->base, &call->attempt);
}

void *api_new_handle(ApiCall *call, size_t size)
{
    assert(!call->created);
    Arena arena;
    arena_init(&arena, &call->context->base);
    Handle *handle = arena_zeroed(&arena, size);
    handle->context = call->context;
    handle->arena = arena;
    return call->created = handle;
}

void handle_free(void *handle)
{
    Handle *owner = handle;
    if (!owner)
        return;
    if (owner->close)
        owner->close(owner);
    Arena arena = owner->arena;
    arena_free(&arena);
}

shapec_status api_leave(ApiCall *call)
{
    Context *context = &call->context->base;
    arena_release(&context->scratch, call->attempt.scratch);
    attempt_leave(context);
    return SHAPEC_OK;
}

shapec_status api_failed(ApiCall *call)
{
    Context *context = &call->context->base;
    ErrorKind kind = attempt_recover(context);
    handle_free(call->created);
    char raw[ERROR_MESSAGE_SIZE];
    memcpy(raw, context->message, sizeof raw);
    escape_into(context->message, sizeof context->message, str_of(raw), ESCAPE_MESSAGE);
    return context->is_interrupted ? SHAPEC_ERR_INTERRUPTED : (shapec_status)kind;
}

Str api_text(shapec_context *context, const char *text, const char *what)
{
    if (!text)
        fail(&context->base, ERROR_USAGE, "%s is NULL", what);
    return str_of(text);
}

View *api_view(shapec_context *context, unsigned flags)
{
    Arena *arena = &context->view_arena;
    arena_free(arena);
    View *view = NEW(arena, View);
    view->arena = view->out.arena = arena;
    view->is_json = flags & SHAPEC_VIEW_JSON;
    view->shows_all = flags & SHAPEC_VIEW_ALL;
    view->has_color = flags & SHAPEC_VIEW_COLOR;
    return view;
}
