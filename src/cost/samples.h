/* A few choices of sizes, at which formulas can be compared before anything is proved of them. */
#ifndef SHAPEC_COST_SAMPLES_H
#define SHAPEC_COST_SAMPLES_H

#include "sym/expr.h"

enum { MOST_SAMPLES = 16 };

typedef struct {
    const Sym *sym;
    int count;
    int64_t *values[MOST_SAMPLES];  /* By SymbolId. The first has ordinary sizes. */
    bool is_admitted[MOST_SAMPLES]; /* The facts hold there. */
} Samples;

Samples samples_new(Arena *arena, Sym *sym);
/* INT64_MAX where it has no value. */
int64_t sample_value(const Samples *samples, int index, Expr expr);

#endif
