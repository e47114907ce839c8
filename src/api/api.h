/* What stands behind the public handles, and the pattern of an entry point:
 *
 *     shapec_status shapec_thing_new(shapec_context *context, shapec_thing **result)
 *     {
 *         *result = NULL;
 *         API_BEGIN(context);
 *         shapec_thing *thing = API_NEW(shapec_thing);
 *         thing->parts = parts_new(&thing->handle.arena);
 *         *result = thing;
 *         return API_END();
 *     }
 *
 * A failure between API_BEGIN and API_END frees the new handle and returns its status. Nothing else
 * may return between them. Scratch memory is released either way. */
#ifndef SHAPEC_API_API_H
#define SHAPEC_API_API_H

#include "base/output.h"
#include "bounds/bounds.h"
#include "infer/diagnose/check.h"
#include "sym/facts.h"

#include <shapec/shapec.h>

/* After a failure an entry point reads only its ApiCall, which is never in a register. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

struct shapec_context {
    Context base;
    Arena view_arena;          /* For the latest view. */
    struct Registry *registry; /* Read it with api_registry. */
    Arena arena;
    VEC(FileIdentity) rule_files; /* No output may replace these. */
};

struct Registry *api_registry(shapec_context *context); /* Made on first use. */

/* The first member of every handle, which lives in its own arena. */
typedef struct Handle {
    shapec_context *context;
    Arena arena;
    void (*close)(struct Handle *handle); /* Releases what the arena does not. May be NULL. */
} Handle;

void handle_free(void *handle); /* Accepts NULL. */

typedef struct {
    shapec_context *context;
    Attempt attempt;
    Handle *created;
} ApiCall;

#define API_BEGIN(context)                                                                         \
    ApiCall api_call_;                                                                             \
    api_enter(&api_call_, context);                                                                \
    if (setjmp(api_call_.attempt.exit))                                                            \
    return api_failed(&api_call_)
#define API_NEW(Type)                                                                              \
    ((Type *)api_new_handle(&api_call_, sizeof(Type))) /* Zeroed. Once a call.                     \
                                                        */
#define API_END() api_leave(&api_call_)

void api_enter(ApiCall *call, shapec_context *context);
void *api_new_handle(ApiCall *call, size_t size);
shapec_status api_leave(ApiCall *call);
shapec_status api_failed(ApiCall *call);

/* A caller's string. Fails on NULL, with `what` as the argument's name. */
Str api_text(shapec_context *context, const char *text, const char *what);

/* `terminated` must be. */
static inline shapec_string api_string(Str terminated)
{
    return (shapec_string){terminated.data, terminated.size};
}

static inline shapec_truth api_truth(Proof proof)
{
    return proof == PROOF_UNKNOWN ? SHAPEC_UNDECIDED
           : proof == PROOF_TRUE  ? SHAPEC_TRUE
                                  : SHAPEC_FALSE;
}

/* An empty view to write in (report/view.h), which ends the life of the previous one. */
struct View *api_view(shapec_context *context, unsigned flags);

struct shapec_algebra {
    shapec_context *context;
    Sym *sym;
};

struct shapec_options {
    Handle handle;
    InferOptions infer; /* Its arrays are the vectors below. */
    VEC(InputOption) inputs;
    VEC(DimOption) dims;
    VEC(Str) assumptions;
    VEC(Str) cut_inputs, cut_outputs;
    Str init_path, program;
    uint32_t caffe2_limits[2]; /* Where those of `batch` and `seq` are in `dims`, from 1; or 0. */
    BoundOptions bound;
};

InferOptions api_infer_options(const shapec_options *options); /* Accepts NULL. */

struct shapec_model {
    Handle handle;
    const struct Format *format;
    Model *model;
};

Analyzer api_analyzer(const shapec_model *model);

struct shapec_analysis {
    Handle handle;
    const struct Format *format;
    Dialect dialect;
    const Analysis *analysis;
    shapec_algebra algebra;
    VEC(Str) warnings;
    struct Results *results; /* NULL until asked for. */
    Rope serialized;         /* Empty until asked for. */
};

/* Fills a new analysis handle. `model` is in `format`, and must outlive the handle. */
void api_analyze(shapec_analysis *analysis, const struct Format *format, const Model *model,
                 const InferOptions *options);
/* The last step of that, once the handle has its format and dialect. */
void api_adopt_analysis(shapec_analysis *analysis, const Analysis *result);

#endif
