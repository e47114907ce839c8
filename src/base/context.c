#include "base/context.h"

#include "system/system.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

/* On a graph of a million nodes, small pages cost more time in faults than the analysis takes. */
enum { WORTH_HUGE_PAGES = 4 << 20 };

static void *allocate_from_libc(void *user, void *block, size_t size)
{
    (void)user;
    if (!size) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    if (block && size >= WORTH_HUGE_PAGES)
        system_prefer_huge_pages(block, size);
    return block;
}

void context_init(Context *context, Allocator allocate, void *user)
{
    *context = (Context){.allocate = allocate ? allocate : allocate_from_libc};
    context->allocator_user = user;
    arena_init(&context->scratch, context);
}

void context_destroy(Context *context)
{
    arena_free(&context->scratch);
}

void context_poll(Context *context)
{
    if (!context->should_stop || !context->attempt || !context->should_stop(context->stop_user))
        return;
    /* No caller goes on after running out of memory, so none will after this. */
    context->is_interrupted = true;
    fail(context, ERROR_MEMORY, "interrupted");
}

void attempt_enter(Context *context, Attempt *frame)
{
    frame->outer = context->attempt;
    frame->cleanups = context->cleanups;
    frame->scratch = arena_mark(&context->scratch);
    context->attempt = frame;
}

void attempt_leave(Context *context)
{
    assert(context->cleanups == context->attempt->cleanups);
    context->attempt = context->attempt->outer;
}

ErrorKind attempt_recover(Context *context)
{
    arena_release(&context->scratch, context->attempt->scratch);
    attempt_leave(context);
    return context->error;
}

ErrorKind attempt(Context *context, void (*body)(void *), void *argument)
{
    Attempt frame;
    attempt_enter(context, &frame);
    if (setjmp(frame.exit))
        return attempt_recover(context);
    body(argument);
    attempt_leave(context);
    return ERROR_NONE;
}

void fail_again(Context *context)
{
    assert(context->attempt && context->error != ERROR_NONE);
    while (context->cleanups != context->attempt->cleanups)
        cleanup_pop(context);
    longjmp(context->attempt->exit, 1);
}

void fail(Context *context, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_begin(context, kind);
    error_append_list(context, format, arguments);
    va_end(arguments);
    fail_again(context);
}

void error_begin(Context *context, ErrorKind kind)
{
    context->error = kind;
    context->message[0] = '\0';
}

void error_append_list(Context *context, const char *format, va_list arguments)
{
    size_t used = strlen(context->message);
    (void)vsnprintf(context->message + used, sizeof context->message - used, format, arguments);
}

void error_append(Context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_append_list(context, format, arguments);
    va_end(arguments);
}

void error_prepend(Context *context, const char *format, ...)
{
    char rest[ERROR_MESSAGE_SIZE];
    memcpy(rest, context->message, sizeof rest);
    va_list arguments;
    va_start(arguments, format);
    error_begin(context, context->error);
    error_append_list(context, format, arguments);
    va_end(arguments);
    error_append(context, "%s", rest);
}

void cleanup_push(Context *context, Cleanup *cleanup, void (*run)(void *), void *argument)
{
    *cleanup = (Cleanup){run, argument, context->cleanups};
    context->cleanups = cleanup;
}

void cleanup_dismiss(Context *context)
{
    context->cleanups = context->cleanups->outer;
}

void cleanup_pop(Context *context)
{
    Cleanup *cleanup = context->cleanups;
    cleanup_dismiss(context);
    cleanup->run(cleanup->argument);
}

static void free_arena(void *arena)
{
    arena_free(arena);
}

void arena_init_guarded(Arena *arena, Context *context, Cleanup *cleanup)
{
    arena_init(arena, context);
    cleanup_push(context, cleanup, free_arena, arena);
}
