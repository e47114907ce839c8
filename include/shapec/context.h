/* Memory, errors and text: what every other part of the interface builds on.
 *
 * A function that can fail returns a status, and leaves the message in its context. The context and
 * every handle stay usable afterwards. A handle that a failed call would have made is NULL.
 * Each `_free` accepts NULL. Free a handle before whatever it was made from. */
#ifndef SHAPEC_CONTEXT_H
#define SHAPEC_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SHAPEC_API extern "C" __attribute__((visibility("default")))
#else
#define SHAPEC_API __attribute__((visibility("default")))
#endif

typedef enum {
    SHAPEC_OK,
    SHAPEC_ERR_USAGE,     /* An option or argument is wrong. */
    SHAPEC_ERR_IO,        /* A file cannot be read or written. */
    SHAPEC_ERR_MALFORMED, /* The input is not valid in its format. */
    SHAPEC_ERR_CONFLICT,  /* The graph cannot run with these inputs. */
    SHAPEC_ERR_LIMIT,     /* A stated limit was hit. */
    SHAPEC_ERR_MEMORY,
    SHAPEC_ERR_INTERRUPTED, /* See shapec_context_set_interrupt. */
} shapec_status;

/* Text that the library owns. It is also terminated; a name from a model may hold any bytes. */
typedef struct {
    const char *data;
    size_t size;
} shapec_string;

/* Flags for the `_view` functions, which describe a result as the command line does.
 * A view is valid UTF-8, and lasts until the next view in the same context. */
enum {
    SHAPEC_VIEW_JSON = 1 << 0,  /* One JSON object, in place of text for people. */
    SHAPEC_VIEW_ALL = 1 << 1,   /* Text leaves nothing out. */
    SHAPEC_VIEW_COLOR = 1 << 2, /* Text has a terminal's colour codes. */
};

/* A context, with all that is made from it, serves one thread at a time. Contexts share nothing. */
typedef struct shapec_context shapec_context;

/* Like realloc: a NULL block is a new one, a size of 0 frees, and a NULL result is a failure. */
typedef void *(*shapec_allocator)(void *user, void *block, size_t size);

SHAPEC_API const char *shapec_version(void); /* "1.2.3" */

/* A NULL allocator means the C library's. */
SHAPEC_API shapec_status shapec_context_new(shapec_allocator allocator, void *user,
                                            shapec_context **context);
SHAPEC_API void shapec_context_free(shapec_context *context);

/* Long calls ask `should_stop` many times a second, and end with SHAPEC_ERR_INTERRUPTED once it
 * says so. It may be NULL. */
SHAPEC_API void shapec_context_set_interrupt(shapec_context *context,
                                             bool (*should_stop)(void *user), void *user);

/* Input files are mapped, so reading one that another program has cut short raises SIGBUS. Call
 * this from that signal's handler, installed with SA_NODEFER, in the thread that was using the
 * context. If the address is in one of its files, this does not return: the library call that was
 * running ends with SHAPEC_ERR_IO. */
SHAPEC_API void shapec_context_handle_fault(shapec_context *context, const void *address);

/* Why the last call failed: UTF-8 that is safe to print, of one or more lines, with no newline at
 * its end. It lasts until the next call. With NULL, it says why there is no context. */
SHAPEC_API const char *shapec_error(const shapec_context *context);

#endif
