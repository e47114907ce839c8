#include "cost/samples.h"

#include "base/integer.h"
#include "sym/facts.h"

/* Multiples of what models mostly ask their sizes to divide by. */
enum { SMALL = 32, ORDINARY = 256, LARGE = 4096 };

static int64_t within_bounds(const Sym *sym, const Symbol *symbol, const int64_t *values,
                             int64_t size)
{
    int64_t bound;
    if (symbol->upper && expr_evaluate(sym, symbol->upper, values, &bound))
        size = int_min(size, bound);
    if (symbol->lower && expr_evaluate(sym, symbol->lower, values, &bound))
        size = int_max(size, bound);
    return size;
}

/* Every symbol is as near to `size` as it can be, but `large` is as large as it can be. */
static void add_sample(Arena *arena, Sym *sym, Samples *samples, int64_t size, SymbolId large)
{
    uint32_t count = sym_symbol_count(sym);
    int64_t *values = NEW_ARRAY(arena, int64_t, count);
    for (SymbolId id = 0; id < count; id++) {
        Interval range = sym_range(sym, sym_symbol(sym, id)->expr);
        int64_t wanted =
            within_bounds(sym, sym_symbol(sym, id), values, id == large ? LARGE : size);
        values[id] = int_max(range.min, int_min(range.max, wanted));
    }
    samples->is_admitted[samples->count] = sym_admits(sym, values);
    samples->values[samples->count++] = values;
}

Samples samples_new(Arena *arena, Sym *sym)
{
    static const int64_t sizes[] = {ORDINARY, 0, 1, 2, SMALL, LARGE};
    uint32_t count = sym_symbol_count(sym);
    Samples samples = {.sym = sym};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        add_sample(arena, sym, &samples, sizes[i], count);
    for (SymbolId id = 0; id < count && samples.count + 2 <= MOST_SAMPLES; id++) {
        Interval range = sym_range(sym, sym_symbol(sym, id)->expr);
        if (sym_symbol(sym, id)->kind != SYMBOL_INPUT || range.min == range.max)
            continue;
        add_sample(arena, sym, &samples, 1, id);
        add_sample(arena, sym, &samples, SMALL, id);
    }
    return samples;
}

int64_t sample_value(const Samples *samples, int index, Expr expr)
{
    int64_t value;
    return expr && expr_evaluate(samples->sym, expr, samples->values[index], &value) ? value
                                                                                     : INT64_MAX;
}
