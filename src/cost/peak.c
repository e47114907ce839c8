/* The most bytes that are live at once: the largest of a few moments, once the others have been
 * proved no larger. */
#include "cost/parts.h"

#include "base/hash.h"
#include "bounds/bounds.h"
#include "cost/growth.h"
#include "infer/rule/work.h"

#include <stdlib.h>

/* A moment that is kept without proof only makes the formula longer. */
enum { MOST_FAILED_PROOFS = 100, MOST_RIVALS = 32 };

typedef struct {
    Moment moment;
    uint32_t position;
    int64_t samples[MOST_SAMPLES];
} Candidate;

typedef VEC(Candidate) CandidateVec;

typedef struct {
    Arena *arena;
    Cost *cost;
    Sym *sym;
    const Samples *samples;
    int failures_left;
} Finder;

/* By ValueId. A variable that is overwritten, or a list that grows, needs its largest size. */
static Expr *bytes_of_values(const Finder *finder)
{
    const Analysis *analysis = finder->cost->analysis;
    const Model *model = analysis->model;
    Expr *bytes = NEW_ARRAY(finder->arena, Expr, model->values.count);
    for (ValueId id = 0; id < model->values.count; id++)
        bytes[id] = abstract_bytes(finder->sym, analysis->values[id]);
    for (ValueId id = 1; model->final_values && id < model->values.count; id++) {
        Expr *final = &bytes[model_final_value(model, id)];
        *final = bytes[id] ? expr_max(finder->sym, *final, bytes[id]) : *final;
    }
    for (uint32_t i = 0; i < model->graph->nodes.count; i++) {
        const Node *node = model->graph->nodes.items[i];
        if (analysis_properties(analysis, node->op).storage == STORAGE_APPEND &&
            node->input_count && node->output_count && node->inputs[0] != NO_VALUE)
            bytes[node->inputs[0]] =
                expr_max(finder->sym, bytes[node->inputs[0]], bytes[node->outputs[0]]);
    }
    return bytes;
}

static bool is_too_large(const Analysis *analysis, const Abstract *value)
{
    return value->kind == ABSTRACT_TENSOR && dtype_bits(value->dtype) &&
           analysis_is_derived(analysis, value);
}

static void add_candidate(const Finder *finder, CandidateVec *candidates, Table *seen,
                          uint32_t position, Expr bytes)
{
    uint64_t hash = hash_mix(0, bytes);
    uint32_t other;
    for (Probe probe = table_probe(seen, hash); table_next(&probe, &other);)
        if (other == bytes)
            return;
    table_insert(finder->arena, seen, hash, bytes);
    const Node *node = finder->cost->analysis->model->graph->nodes.items[position];
    Candidate candidate = {.moment = {node, bytes}, .position = position};
    for (int i = 0; i < finder->samples->count; i++)
        candidate.samples[i] = sample_value(finder->samples, i, bytes);
    VEC_PUSH(finder->arena, candidates, candidate);
}

/* Memory is at a high where a buffer has come since the last one went, and one is about to go. */
static CandidateVec find_candidates(const Finder *finder)
{
    Cost *cost = finder->cost;
    const Analysis *analysis = cost->analysis;
    uint32_t count = analysis->model->graph->nodes.count;
    ValueIdVec owners;
    const Lifetime *lifetimes =
        bounds_find_owners(finder->arena, analysis, (BoundOptions){.alignment = 1}, &owners);
    const Expr *bytes = bytes_of_values(finder);
    ExprVec *born = NEW_ARRAY(finder->arena, ExprVec, count);
    ExprVec *spent = NEW_ARRAY(finder->arena, ExprVec, count);
    for (uint32_t i = 0; i < owners.count; i++) {
        ValueId id = owners.items[i];
        if (!bytes[id] && is_too_large(analysis, analysis->values[id]))
            cost_fail_on_size(cost, "bytes in a tensor");
        if (!bytes[id])
            VEC_PUSH(finder->arena, &cost->unsized, id);
        if (!bytes[id] || bytes[id] == EXPR_ZERO || lifetimes[id].first >= count)
            continue;
        uint32_t last = lifetimes[id].last < count ? lifetimes[id].last : count - 1;
        VEC_PUSH(finder->arena, &born[lifetimes[id].first], bytes[id]);
        VEC_PUSH(finder->arena, &spent[last], expr_neg(finder->sym, bytes[id]));
    }

    CandidateVec candidates = {0};
    Table seen = {0};
    Expr live = EXPR_ZERO;
    bool has_risen = false;
    for (uint32_t i = 0; i < count; i++) {
        has_risen |= born[i].count > 0;
        VEC_PUSH(finder->arena, &born[i], live);
        live = cost_sum(cost, born[i].items, born[i].count, "live bytes");
        if (!spent[i].count)
            continue;
        if (has_risen)
            add_candidate(finder, &candidates, &seen, i, live);
        has_risen = false;
        VEC_PUSH(finder->arena, &spent[i], live);
        live = cost_sum(cost, spent[i].items, spent[i].count, "live bytes");
    }
    return candidates;
}

static int compare_candidates(const void *first, const void *second)
{
    const Candidate *a = first;
    const Candidate *b = second;
    for (int i = 0; i < MOST_SAMPLES; i++)
        if (a->samples[i] != b->samples[i])
            return a->samples[i] > b->samples[i] ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static bool exceeds_at(const Finder *finder, int sample, const Candidate *a, const Candidate *b)
{
    return finder->samples->is_admitted[sample] && a->samples[sample] > b->samples[sample];
}

static bool exceeds_somewhere(const Finder *finder, const Candidate *a, const Candidate *b)
{
    for (int i = 0; i < finder->samples->count; i++)
        if (exceeds_at(finder, i, a, b))
            return true;
    return false;
}

static bool is_proved(Finder *finder, Expr claim)
{
    if (claim == EXPR_TRUE || (finder->failures_left > 0 && sym_holds(finder->sym, claim)))
        return true;
    finder->failures_left--;
    return false;
}

static Expr is_at_most(const Finder *finder, const Candidate *a, const Candidate *b)
{
    return expr_le(finder->sym, a->moment.bytes, b->moment.bytes);
}

/* The latest rivals are the likeliest to resemble it, and so the easiest to compare it with. */
static bool is_below_one(Finder *finder, const Candidate *candidate, CandidateVec rivals)
{
    for (uint32_t i = 0; i < rivals.count && i < MOST_RIVALS; i++) {
        const Candidate *rival = &rivals.items[rivals.count - 1 - i];
        if (!exceeds_somewhere(finder, candidate, rival) &&
            is_proved(finder, is_at_most(finder, candidate, rival)))
            return true;
    }
    return false;
}

/* Whether, at any sizes, some other of the kept ones is as large. */
static bool is_below_some(Finder *finder, CandidateVec kept, uint32_t index)
{
    const Candidate *candidate = &kept.items[index];
    Expr claim = EXPR_FALSE;
    for (int sample = 0; sample < finder->samples->count; sample++) {
        const Candidate *largest = NULL;
        for (uint32_t i = 0; i < kept.count; i++)
            if (i != index &&
                (!largest || kept.items[i].samples[sample] > largest->samples[sample]))
                largest = &kept.items[i];
        if (!largest || exceeds_at(finder, sample, candidate, largest))
            return false;
        claim = expr_or(finder->sym, claim, is_at_most(finder, candidate, largest));
    }
    return is_proved(finder, claim);
}

void cost_find_peak(Arena *arena, Cost *cost, const Samples *samples)
{
    Finder finder = {arena, cost, cost->analysis->sym, samples, MOST_FAILED_PROOFS};
    CandidateVec candidates = find_candidates(&finder);
    if (candidates.count)
        qsort(candidates.items, candidates.count, sizeof(Candidate), compare_candidates);
    CandidateVec kept = {0};
    for (uint32_t i = 0; i < candidates.count; i++)
        if (!is_below_one(&finder, &candidates.items[i], kept))
            VEC_PUSH(arena, &kept, candidates.items[i]);
    for (uint32_t i = kept.count; i-- > 0 && kept.count <= MOST_RIVALS;)
        if (is_below_some(&finder, kept, i))
            memmove(&kept.items[i], &kept.items[i + 1], (--kept.count - i) * sizeof(Candidate));

    cost->peak_bytes = EXPR_ZERO;
    for (uint32_t i = 0; i < kept.count; i++) {
        Expr bytes = kept.items[i].moment.bytes;
        VEC_PUSH(arena, &cost->moments, kept.items[i].moment);
        cost->peak_bytes = i ? expr_max(finder.sym, cost->peak_bytes, bytes) : bytes;
    }
}

Expr cost_peak_growth(const Cost *cost)
{
    Sym *sym = cost->analysis->sym;
    Expr sum = EXPR_ONE;
    for (uint32_t i = 0; i < cost->moments.count; i++)
        sum = expr_add(sym, sum, expr_growth(sym, cost->moments.items[i].bytes));
    return expr_growth(sym, sum);
}
