/* bench_phases JOB MODEL SECONDS repeats a job, and prints the best time of each phase and the
 * most heap that the library held, as JSON. */
#include "timer.h"

#include <malloc.h>
#include <math.h>
#include <shapec/shapec.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADROOM = 64 }; /* How far each input size may exceed its least value, in `bound`. */

typedef enum { READ, WORK, WRITE, PHASE_COUNT } Phase;

typedef struct {
    shapec_context *context;
    shapec_options *options;
    size_t held, peak;
    double phase_start, best[PHASE_COUNT];
} Run;

static void *counting_allocator(void *user, void *block, size_t size)
{
    Run *run = user;
    run->held -= malloc_usable_size(block);
    if (!size) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    run->held += malloc_usable_size(block);
    run->peak = run->held > run->peak ? run->held : run->peak;
    return block;
}

static void check(const shapec_context *context, shapec_status status)
{
    if (status != SHAPEC_OK) {
        fprintf(stderr, "bench_phases: %s\n", shapec_error(context));
        exit(1);
    }
}

static void end_phase(Run *run, Phase phase)
{
    double now = seconds_now();
    run->best[phase] = fmin(run->best[phase], now - run->phase_start);
    run->phase_start = now;
}

/* The buffer is the caller's, so it does not count as the library's heap. */
static void write_to_memory(Run *run, shapec_analysis *analysis)
{
    size_t size;
    check(run->context, shapec_analysis_serialize(analysis, NULL, 0, &size));
    void *buffer = malloc(size);
    check(run->context, shapec_analysis_serialize(analysis, buffer, buffer ? size : 0, &size));
    free(buffer);
}

static void run_once(Run *run, const char *job, const char *path)
{
    run->phase_start = seconds_now();
    shapec_model *model;
    check(run->context, shapec_model_open(run->context, path, run->options, &model));
    end_phase(run, READ);

    shapec_analysis *analysis;
    bool specializes = strcmp(job, "specialize") == 0;
    check(run->context, specializes ? shapec_specialize(model, run->options, NULL, &analysis)
                                    : shapec_analyze(model, run->options, &analysis));
    shapec_bounds *bounds = NULL;
    if (strcmp(job, "bound") == 0)
        check(run->context, shapec_bound(analysis, NULL, &bounds));
    end_phase(run, WORK);

    if (specializes || strcmp(job, "infer") == 0)
        write_to_memory(run, analysis);
    end_phase(run, WRITE);
    shapec_bounds_free(bounds);
    shapec_analysis_free(analysis);
    shapec_model_free(model);
}

/* Without limits, `bound` would have no buffers to plan. */
static void limit_inputs(const Run *run, const char *path)
{
    shapec_context *context; /* Another one, so that this is not counted. */
    shapec_model *model;
    shapec_analysis *analysis;
    const shapec_results *results;
    check(NULL, shapec_context_new(NULL, NULL, &context));
    check(context, shapec_model_open(context, path, NULL, &model));
    check(context, shapec_analyze(model, NULL, &analysis));
    check(context, shapec_analysis_results(analysis, &results));
    for (size_t i = 0; i < results->symbol_count; i++) {
        const shapec_symbol *symbol = results->symbols[i];
        int64_t least = 0;
        shapec_expr_as_constant(shapec_analysis_algebra(analysis), symbol->min, &least);
        if (symbol->kind == SHAPEC_SYMBOL_INPUT)
            check(run->context, shapec_options_add_dim(run->options, symbol->name.data, INT64_MIN,
                                                       least + HEADROOM));
    }
    shapec_analysis_free(analysis);
    shapec_model_free(model);
    shapec_context_free(context);
}

/* At least once. A NULL allocator is the library's own. */
static Run repeat(const char *job, const char *path, double seconds, shapec_allocator allocator)
{
    Run run = {.best = {INFINITY, INFINITY, INFINITY}};
    check(NULL, shapec_context_new(allocator, &run, &run.context));
    check(run.context, shapec_options_new(run.context, &run.options));
    if (strcmp(job, "bound") == 0)
        limit_inputs(&run, path);

    double deadline = seconds_now() + seconds;
    do
        run_once(&run, job, path);
    while (seconds_now() < deadline);
    shapec_options_free(run.options);
    shapec_context_free(run.context);
    return run;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: bench_phases analyze|infer|specialize|bound MODEL SECONDS\n", stderr);
        return 2;
    }
    Run timed = repeat(argv[1], argv[2], strtod(argv[3], NULL), NULL);
    Run counted = repeat(argv[1], argv[2], 0, counting_allocator);
    printf("{\"read\": %g, \"work\": %g, \"write\": %g, \"peak_bytes\": %zu}\n", timed.best[READ],
           timed.best[WORK], timed.best[WRITE], counted.peak);
    return 0;
}
