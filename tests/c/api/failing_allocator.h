/* Fails the first allocation of a scenario, then the second, and so on. The call that meets the
 * failure must report it and succeed when repeated; the results must be the same, and nothing may
 * leak. */
#ifndef SHAPEC_TESTS_FAILING_ALLOCATOR_H
#define SHAPEC_TESTS_FAILING_ALLOCATOR_H

#include "api/api.h"
#include "api/api_models.h"
#include "base/hash.h"

#include <stdlib.h>

#include <cmocka.h>

/* A longer scenario is sampled, unless SHAPEC_EXHAUSTIVE is set. */
enum { MOST_RUNS = 800, MOST_RUNS_ON_A_FILE = 250 };

typedef struct {
    size_t allocations, doomed, live_blocks;
    bool is_failure_due; /* An allocation has failed, and no call has said so yet. */
    uint64_t digest;     /* Of all results. */
    const char *path;    /* Of the model; NULL for the sample. */
    Message sample;
    shapec_context *context;
    shapec_options *options;
    shapec_model *model;
} Run;

static inline void *allocate(void *user, void *block, size_t size)
{
    Run *run = user;
    if (!size) {
        run->live_blocks--;
        free(block);
        return NULL;
    }
    if (run->allocations++ == run->doomed) {
        run->is_failure_due = true;
        return NULL;
    }
    run->live_blocks += !block;
    return realloc(block, size);
}

static inline bool must_repeat(Run *run, shapec_status status, shapec_status expected,
                               const char *call)
{
    bool has_failed = run->is_failure_due;
    run->is_failure_due = false;
    if (status != (has_failed ? SHAPEC_ERR_MEMORY : expected)) {
        print_error("with allocation %zu failing, %s gave %d: %s\n", run->doomed, call, status,
                    shapec_error(run->context));
        _fail(__FILE__, __LINE__);
    }
    return has_failed;
}

#define EXPECT(status, call) while (must_repeat(run, call, status, #call))
#define CALL(call) EXPECT(SHAPEC_OK, call)

static inline void note(Run *run, shapec_string text)
{
    run->digest = hash_mix(run->digest, hash_bytes(text.data, text.size));
}

#define VIEW(call)                                                                                 \
    do {                                                                                           \
        shapec_string view;                                                                        \
        CALL(call);                                                                                \
        note(run, view);                                                                           \
    } while (0)

typedef void (*Scenario)(Run *run);

static inline Run run_once(Scenario scenario, const char *path, size_t doomed)
{
    Run state = {.doomed = doomed, .path = path, .sample = sample_model()};
    Run *run = &state;
    CALL(shapec_context_new(allocate, run, &run->context));
    run->context->base.avoids_chunks = true;
    CALL(shapec_options_new(run->context, &run->options));
    scenario(run);
    shapec_model_free(run->model);
    shapec_options_free(run->options);
    shapec_context_free(run->context);
    assert_int_equal(run->live_blocks, 0);
    return state;
}

static inline void fail_each_allocation(Scenario scenario, const char *path)
{
    Run reference = run_once(scenario, path, SIZE_MAX);
    size_t most = path ? MOST_RUNS_ON_A_FILE : MOST_RUNS;
    size_t step = getenv("SHAPEC_EXHAUSTIVE") ? 1 : 1 + reference.allocations / most;
    for (size_t doomed = 0; doomed < reference.allocations; doomed += step)
        assert_int_equal(run_once(scenario, path, doomed).digest, reference.digest);
}

#endif
