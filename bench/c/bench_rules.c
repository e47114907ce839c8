/* bench_rules SECONDS prints the best times to load the built-in rule library, as JSON. */
#include "api/api.h"
#include "lang/registry.h"
#include "timer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { INDEX, CHECK } Depth;

/* Asking for any operator of a folder indexes that folder. */
static shapec_status load(shapec_context *context, Depth depth)
{
    API_BEGIN(context);
    Registry *registry = api_registry(context);
    for (int style = 0; style < STYLE_COUNT; style++)
        registry_find(registry, &context->base.scratch, (RuleStyle)style, &(Op){.name = STR("?")});
    if (depth == CHECK)
        registry_check_library(registry);
    return API_END();
}

static double best_seconds(Depth depth, double budget)
{
    double best = INFINITY;
    double deadline = seconds_now() + budget;
    do {
        shapec_context *context;
        double start = seconds_now();
        if (shapec_context_new(NULL, NULL, &context) || load(context, depth)) {
            fprintf(stderr, "bench_rules: %s\n", shapec_error(context));
            exit(1);
        }
        best = fmin(best, seconds_now() - start);
        shapec_context_free(context);
    } while (seconds_now() < deadline);
    return best;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: bench_rules SECONDS\n", stderr);
        return 2;
    }
    double budget = strtod(argv[1], NULL);
    printf("{\"index\": %g, ", best_seconds(INDEX, budget));
    printf("\"check\": %g}\n", best_seconds(CHECK, budget));
    return 0;
}
