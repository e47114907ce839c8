/* Chains of comparisons that are too long to fit in a question. A fact such as `a + 2 <= b` is an
 * edge between two symbols, and the shortest path from one symbol to another sums up the chain. */
#include "base/hash.h"
#include "sym/search/question.h"

enum {
    MOST_FACTS_TO_VISIT = 4096, /* On one walk. A chain takes two visits for each link. */
    MOST_STARTS = 4,
};

/* With s the start and t this symbol, direction*(s - t) <= distance. */
typedef struct {
    Expr symbol;
    int64_t distance;
    bool is_queued;
} Stop;

typedef struct {
    Sym *sym;
    Arena *scratch;
    int64_t direction; /* 1 to follow upper bounds, and -1 for lower ones. */
    VEC(Stop) stops;
    Table index;
    VEC(uint32_t) queue;
} Walk;

static Stop *find_stop(const Walk *walk, Expr symbol)
{
    uint32_t at;
    for (Probe probe = table_probe(&walk->index, hash_mix(0, symbol)); table_next(&probe, &at);)
        if (walk->stops.items[at].symbol == symbol)
            return &walk->stops.items[at];
    return NULL;
}

static void reach(Walk *walk, Expr symbol, int64_t distance)
{
    Stop *stop = find_stop(walk, symbol);
    if (!stop) {
        table_insert(walk->scratch, &walk->index, hash_mix(0, symbol), walk->stops.count);
        VEC_PUSH(walk->scratch, &walk->stops, (Stop){symbol, INT64_MAX, false});
        stop = &VEC_LAST(&walk->stops);
    }
    if (distance >= stop->distance)
        return;
    stop->distance = distance;
    if (!stop->is_queued)
        VEC_PUSH(walk->scratch, &walk->queue, (uint32_t)(stop - walk->stops.items));
    stop->is_queued = true;
}

/* Follows `sign*core <= limit` from a stop to each symbol on its other side. Whatever else the core
 * holds is replaced by its range. */
static void follow(Walk *walk, Stop from, Expr core, int64_t sign, Wide limit)
{
    Sym *sym = walk->sym;
    Terms terms = terms_of(sym, &core);
    for (size_t to = 0; to < terms.count; to++) {
        int64_t scale = -walk->direction * sign * terms.coefficients[to];
        if (scale <= 0 || kind_of(sym, terms.monomials[to]) != FORM_SYMBOL)
            continue;
        Interval rest = interval_at(0);
        bool has_start = false;
        for (size_t i = 0; i < terms.count; i++) {
            int64_t coefficient = sign * terms.coefficients[i];
            if (terms.monomials[i] == from.symbol)
                has_start = i != to && coefficient * walk->direction > 0 &&
                            int_sub(coefficient, walk->direction * scale, &coefficient);
            if (i != to && coefficient != 0)
                rest = interval_add(
                    rest, interval_scale(sym_range(sym, terms.monomials[i]), coefficient));
        }
        Wide distance = from.distance + wide_floor_div(limit - rest.min, scale);
        if (has_start && rest.min != INT64_MIN && wide_fits(distance))
            reach(walk, terms.monomials[to], (int64_t)distance);
    }
}

/* The bound that a symbol was made with is an edge too, where it is another symbol and an offset.
 */
static void follow_bound(Walk *walk, Stop from)
{
    Sym *sym = walk->sym;
    const Symbol *symbol = sym_symbol(sym, (SymbolId)form_of(sym, from.symbol)->constant);
    Expr bound = walk->direction > 0 ? symbol->upper : symbol->lower;
    Affine affine = affine_of(sym, bound);
    Wide distance = from.distance + (Wide)walk->direction * affine.offset;
    if (affine.scale == 1 && kind_of(sym, affine.core) == FORM_SYMBOL && wide_fits(distance) &&
        (walk->direction < 0 || symbol_is_within_upper(sym, symbol)))
        reach(walk, affine.core, (int64_t)distance);
}

static void walk_from(Walk *walk, Expr start)
{
    Sym *sym = walk->sym;
    reach(walk, start, 0);
    int visits_left = MOST_FACTS_TO_VISIT;
    for (uint32_t next = 0; next < walk->queue.count && visits_left > 0; next++) {
        walk->stops.items[walk->queue.items[next]].is_queued = false;
        Stop from = walk->stops.items[walk->queue.items[next]];
        follow_bound(walk, from);
        uint32_t use = knowledge_of(sym, form_of(sym, from.symbol))->last_use;
        for (visits_left -= !use; use && visits_left-- > 0;
             use = sym->uses.items[use - 1].previous) {
            const Form *fact = form_of(sym, sym->uses.items[use - 1].fact);
            if (fact->kind == FORM_LE || fact->kind == FORM_EQ)
                follow(walk, from, fact->operands[0], 1, fact->constant);
            if (fact->kind == FORM_GE || fact->kind == FORM_EQ)
                follow(walk, from, fact->operands[0], -1, -(Wide)fact->constant);
        }
    }
}

/* States what the walk says of its start: beside the claim's other symbols, and beside a number. */
static void add_findings(Question *question, const Walk *walk)
{
    Sym *sym = walk->sym;
    Expr start = expr_affine(sym, walk->stops.items[0].symbol, walk->direction, 0);
    for (size_t i = 0; i < question->own_symbol_count; i++) {
        const Stop *stop = find_stop(walk, sym_symbol(sym, question->symbols[i])->expr);
        if (stop && stop != walk->stops.items)
            question_add_consequence(
                question, expr_le(sym, start,
                                  expr_affine(sym, stop->symbol, walk->direction, stop->distance)));
    }
    int64_t limit = INT64_MAX;
    for (uint32_t i = 1; i < walk->stops.count; i++) {
        Stop stop = walk->stops.items[i];
        Interval range = interval_scale(sym_range(sym, stop.symbol), walk->direction);
        limit = int_min(limit, interval_shift(range, stop.distance).max);
    }
    if (limit != INT64_MAX)
        question_add_consequence(question, expr_compare(sym, FORM_LE, start, limit));
}

void question_add_chains(Question *question)
{
    Sym *sym = question->sym;
    Arena *scratch = &sym_context(sym)->scratch;
    for (size_t i = 0; i < question->own_symbol_count && i < MOST_STARTS; i++) {
        for (int64_t direction = 1; direction >= -1; direction -= 2) {
            ArenaMark mark = arena_mark(scratch);
            Walk walk = {.sym = sym, .scratch = scratch, .direction = direction};
            walk_from(&walk, sym_symbol(sym, question->symbols[i])->expr);
            add_findings(question, &walk);
            arena_release(scratch, mark);
        }
    }
}
