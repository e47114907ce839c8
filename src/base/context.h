/* Memory and failure for one thread of work.
 *
 * A failure unwinds to the nearest `attempt`, so the code between them checks no results. Two
 * habits make that safe: all memory belongs to an arena, and a structure that outlives a failure
 * allocates before it changes. Anything else to release takes a `Cleanup`. */
#ifndef SHAPEC_BASE_CONTEXT_H
#define SHAPEC_BASE_CONTEXT_H

#include "base/arena.h"

#include <setjmp.h>
#include <stdarg.h>

#if defined(__MINGW32__) && !defined(__clang__) /* There "printf" means Microsoft's dialect. */
#define PRINTF_LIKE(at, first) __attribute__((format(gnu_printf, at, first)))
#else
#define PRINTF_LIKE(at, first) __attribute__((format(printf, at, first)))
#endif

typedef enum {
    ERROR_NONE,
    ERROR_USAGE,     /* An option or argument is wrong. */
    ERROR_IO,        /* A file cannot be read or written. */
    ERROR_MALFORMED, /* The input is not valid in its format. */
    ERROR_CONFLICT,  /* The graph cannot run with these inputs. */
    ERROR_LIMIT,     /* A limit of base/limits.h was hit. */
    ERROR_MEMORY,
} ErrorKind;

/* Like realloc. A size of 0 frees. */
typedef void *(*Allocator)(void *user, void *block, size_t size);

typedef struct Cleanup {
    void (*run)(void *argument);
    void *argument;
    struct Cleanup *outer;
} Cleanup;

typedef struct Attempt {
    jmp_buf exit;
    struct Attempt *outer;
    Cleanup *cleanups;
    ArenaMark scratch;
} Attempt;

enum { ERROR_MESSAGE_SIZE = 4096 };

struct Context {
    Allocator allocate;
    void *allocator_user;
    bool avoids_chunks; /* For tests: every allocation reaches the allocator, and so can fail. */
    Arena scratch;      /* For temporaries, between arena_mark and arena_release. */
    Attempt *attempt;
    Cleanup *cleanups;
    struct Mapping *mappings;        /* The files that are mapped now, newest first. */
    bool (*should_stop)(void *user); /* May be NULL. */
    void *stop_user;
    bool is_interrupted;
    ErrorKind error;
    char message[ERROR_MESSAGE_SIZE]; /* Fixed, so that failing needs no memory. */
};

/* A NULL allocator means the C library's. The context must not move afterwards. */
void context_init(Context *context, Allocator allocate, void *user);
void context_destroy(Context *context);

/* Fails if the caller has asked to stop. It may do so wherever an allocation may fail. */
void context_poll(Context *context);

/* Runs `body`. If it fails, runs its cleanups, releases its scratch memory and returns why. */
ErrorKind attempt(Context *context, void (*body)(void *argument), void *argument);
/* Its parts, for the entry points: enter, setjmp on `exit`, then leave or, after a jump, recover.
 */
void attempt_enter(Context *context, Attempt *frame);
void attempt_leave(Context *context);
ErrorKind attempt_recover(Context *context);

/* A message starts in lower case, without "error:". Further lines start with two spaces. */
_Noreturn void fail(Context *context, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Unwinds with the error that the context holds: one that `attempt` caught, or one just built. */
_Noreturn void fail_again(Context *context);

/* Build an error in steps. Arguments must not point into the message itself. */
void error_begin(Context *context, ErrorKind kind);
void error_append(Context *context, const char *format, ...) PRINTF_LIKE(2, 3);
void error_append_list(Context *context, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void error_prepend(Context *context, const char *format, ...) PRINTF_LIKE(2, 3);

/* `cleanup` lives on the caller's stack. It runs once: at cleanup_pop, or when a failure passes. */
void cleanup_push(Context *context, Cleanup *cleanup, void (*run)(void *), void *argument);
void cleanup_pop(Context *context);
/* Drops the newest cleanup without running it, when what it guarded has found its owner. */
void cleanup_dismiss(Context *context);

/* Starts `arena` with a cleanup that frees it. */
void arena_init_guarded(Arena *arena, Context *context, Cleanup *cleanup);

#endif
