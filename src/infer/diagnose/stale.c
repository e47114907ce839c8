#include "infer/diagnose/stale.h"

#include "base/hash.h"
#include "base/integer.h"
#include "base/strmap.h"
#include "sym/facts.h"
#include "sym/parse.h"

enum { MOST_SAMPLES = 64 }; /* Values tried for one symbol of a witness. */

typedef struct {
    Expr equality;
    bool is_refuted;
} Comparison;

typedef struct {
    Arena *arena;
    Sym *sym;
    StrMap meanings; /* Of declared texts, as expressions. */
    VEC(Comparison) comparisons;
    Table comparison_index;
} Auditor;

/* Pins the symbol to the first value from `start` that the facts allow. */
static bool pin_near(Sym *sym, SymbolId id, int64_t start, int64_t *value)
{
    Expr symbol = sym_symbol(sym, id)->expr;
    Interval range = sym_range(sym, symbol);
    *value = int_min(int_max(start, range.min), range.max);
    for (int i = 0; i < MOST_SAMPLES && *value < INT64_MAX; i++, ++*value)
        if (sym_assume(sym, expr_eq(sym, symbol, expr_const(sym, *value))))
            return true;
    return false;
}

/* Failing to prove an equality does not refute it; finding sizes that break it does. */
static bool has_counterexample(Auditor *auditor, Expr equality)
{
    static const int64_t starts[] = {2, 37, 1000};
    Sym *sym = auditor->sym;
    Arena *scratch = &auditor->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, equality, scratch, &ids);
    int64_t *values = arena_alloc(scratch, sym_symbol_count(sym) * sizeof *values);
    int64_t holds = true;
    for (size_t trial = 0; holds && trial < COUNT_OF(starts); trial++) {
        sym_push_scope(sym);
        bool is_pinned = true;
        for (uint32_t i = 0; is_pinned && i < ids.count; i++)
            is_pinned = pin_near(sym, ids.items[i], starts[trial] + 3 * i, &values[ids.items[i]]);
        sym_pop_scope(sym);
        if (!is_pinned || !expr_evaluate(sym, equality, values, &holds))
            holds = true;
    }
    arena_release(scratch, mark);
    return !holds;
}

static bool differ(Auditor *auditor, Expr declared, Expr derived)
{
    Sym *sym = auditor->sym;
    Expr equality = expr_eq(sym, declared, derived);
    if (equality == EXPR_UNKNOWN || equality == EXPR_TRUE)
        return false;
    uint64_t hash = hash_mix(0, equality);
    uint32_t id;
    for (Probe probe = table_probe(&auditor->comparison_index, hash); table_next(&probe, &id);)
        if (auditor->comparisons.items[id].equality == equality)
            return auditor->comparisons.items[id].is_refuted;

    Proof proof = sym_prove(sym, equality);
    bool is_refuted = proof == PROOF_FALSE ||
                      (proof == PROOF_UNKNOWN && !expr_has_kind(sym, equality, SYMBOL_OPAQUE) &&
                       has_counterexample(auditor, equality));
    VEC_PUSH(auditor->arena, &auditor->comparisons, (Comparison){equality, is_refuted});
    table_insert(auditor->arena, &auditor->comparison_index, hash, auditor->comparisons.count - 1);
    return is_refuted;
}

static Expr meaning_of_name(void *user, Str name)
{
    const Auditor *auditor = user;
    const Expr *meaning = strmap_find(&auditor->meanings, name);
    if (meaning)
        return *meaning;
    Expr symbol = sym_find_symbol(auditor->sym, name);
    bool is_input = symbol != EXPR_UNKNOWN && expr_has_kind(auditor->sym, symbol, SYMBOL_INPUT);
    return is_input ? symbol : EXPR_UNKNOWN;
}

typedef struct {
    Auditor *auditor;
    Str text;
    Expr result;
} Reading;

static void read_text(void *argument)
{
    Reading *reading = argument;
    reading->result =
        expr_parse(reading->auditor->sym, reading->text, meaning_of_name, reading->auditor);
}

static bool is_name(Str text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!char_is_word(text.data[i]))
            return false;
    return true;
}

static Expr meaning_of(Auditor *auditor, DeclaredSize size, Expr derived)
{
    if (size.size >= 0)
        return expr_const(auditor->sym, size.size);
    if (!size.text.size)
        return EXPR_UNKNOWN;
    Reading reading = {auditor, size.text, meaning_of_name(auditor, size.text)};
    if (reading.result != EXPR_UNKNOWN)
        return reading.result;
    Context *context = auditor->arena->context;
    if (attempt(context, read_text, &reading) == ERROR_MEMORY)
        fail_again(context);
    if (reading.result == EXPR_UNKNOWN && is_name(size.text))
        reading.result = derived;
    strmap_put(auditor->arena, &auditor->meanings, size.text, reading.result);
    return reading.result;
}

static bool is_stale(Auditor *auditor, const Type *declared, const Abstract *derived, Stale *stale)
{
    bool is_tensor = declared->kind == TYPE_TENSOR;
    stale->kind = STALE_KIND;
    if ((is_tensor && derived->kind == ABSTRACT_LIST) ||
        (declared->kind == TYPE_LIST && derived->kind == ABSTRACT_TENSOR))
        return true;
    if (declared->kind == TYPE_SCALAR && derived->kind == ABSTRACT_SCALAR) {
        stale->kind = STALE_SIZE;
        bool has_both = declared->rank == 1 && derived->dtype == DTYPE_INT64 && derived->contents;
        return has_both &&
               differ(auditor, meaning_of(auditor, declared->sizes[0], derived->contents[0]),
                      derived->contents[0]);
    }
    if (!is_tensor || derived->kind != ABSTRACT_TENSOR)
        return false;
    stale->kind = STALE_DTYPE;
    if (declared->dtype && derived->dtype && declared->dtype != derived->dtype)
        return true;
    stale->kind = STALE_RANK;
    if (declared->rank == RANK_UNKNOWN || !shape_has_rank(derived->shape))
        return false;
    if (declared->rank != derived->shape.rank)
        return true;
    stale->kind = STALE_SIZE;
    for (stale->axis = 0; stale->axis < declared->rank; stale->axis++) {
        Expr size = derived->shape.sizes[stale->axis];
        if (differ(auditor, meaning_of(auditor, declared->sizes[stale->axis], size), size))
            return true;
    }
    return false;
}

StaleVec stale_find(Arena *arena, const Analysis *analysis)
{
    Auditor auditor = {.arena = arena, .sym = analysis->sym};
    StaleVec found = {0};
    const NodeVec *nodes = &analysis->model->graph->nodes;
    for (uint32_t i = 0; i < nodes->count; i++) {
        for (uint32_t j = 0; j < nodes->items[i]->output_count; j++) {
            Stale stale = {.value = nodes->items[i]->outputs[j]};
            const Type *declared = model_value(analysis->model, stale.value)->declared;
            const Abstract *derived = analysis->values[stale.value];
            if (declared && derived && is_stale(&auditor, declared, derived, &stale))
                VEC_PUSH(arena, &found, stale);
        }
    }
    return found;
}
