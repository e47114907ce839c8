/* bench_plan_cache MODEL SECONDS prints, as JSON, the best seconds of a plan cache's miss, of a hit
 * with its guards, and of evaluating every shape. MODEL is an attention layer that takes
 * (q, k, v, mask, heads, causal). */
#include "timer.h"

#include <math.h>
#include <shapec/shapec.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 1000, ARGUMENT_COUNT = 6, HEADS = 3, WIDTH = 12, MOST_AXES = 8 };

static void check(const shapec_context *context, shapec_status status)
{
    if (status != SHAPEC_OK) {
        fprintf(stderr, "bench_plan_cache: %s\n", shapec_error(context));
        exit(1);
    }
}

static shapec_plan *call(const shapec_context *context, shapec_plan_cache *cache, int64_t length)
{
    const int64_t queries[] = {2, length, WIDTH};
    const int64_t keys[] = {2, length + 2, WIDTH};
    const int64_t mask[] = {2, length + 2};
    const shapec_argument arguments[ARGUMENT_COUNT] = {
        {SHAPEC_KIND_TENSOR, "float32", .rank = 3, .sizes = queries},
        {SHAPEC_KIND_TENSOR, "float32", .rank = 3, .sizes = keys},
        {SHAPEC_KIND_TENSOR, "float32", .rank = 3, .sizes = keys},
        {SHAPEC_KIND_TENSOR, "bool", .rank = 2, .sizes = mask},
        {SHAPEC_KIND_SCALAR, .value = HEADS},
        {SHAPEC_KIND_SCALAR, .value = length % 2},
    };
    shapec_plan *plan;
    check(context, shapec_plan_cache_get(cache, arguments, ARGUMENT_COUNT, &plan));
    return plan;
}

typedef struct {
    double miss, hit, shapes;
} Times;

static void time_once(const shapec_context *context, const shapec_model *model, Times *best)
{
    shapec_plan_cache *cache;
    check(context, shapec_plan_cache_new(model, NULL, 1, &cache));
    double start = seconds_now();
    shapec_plan *plan = call(context, cache, 1);
    best->miss = fmin(best->miss, seconds_now() - start);

    start = seconds_now();
    for (int i = 1; i <= CALLS; i++)
        call(context, cache, i);
    best->hit = fmin(best->hit, (seconds_now() - start) / CALLS);

    const shapec_results *results;
    check(context, shapec_analysis_results(shapec_plan_analysis(plan), &results));
    int64_t sizes[MOST_AXES];
    start = seconds_now();
    for (size_t i = 0; i < CALLS * results->value_count; i++)
        shapec_plan_shape(plan, i % results->value_count, sizes, MOST_AXES);
    best->shapes = fmin(best->shapes, (seconds_now() - start) / CALLS);
    shapec_plan_cache_free(cache);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: bench_plan_cache MODEL SECONDS\n", stderr);
        return 2;
    }
    shapec_context *context;
    shapec_model *model;
    check(NULL, shapec_context_new(NULL, NULL, &context));
    check(context, shapec_model_open(context, argv[1], NULL, &model));
    Times best = {INFINITY, INFINITY, INFINITY};
    time_once(context, model, &best); /* Also loads the rules, so it will not be the best. */
    double deadline = seconds_now() + strtod(argv[2], NULL);
    do
        time_once(context, model, &best);
    while (seconds_now() < deadline);
    printf("{\"miss\": %g, \"hit\": %g, \"shapes\": %g}\n", best.miss, best.hit, best.shapes);
    shapec_model_free(model);
    shapec_context_free(context);
    return 0;
}
