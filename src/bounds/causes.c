#include "bounds/causes.h"

#include "base/hash.h"
#include "sym/facts.h"

enum { TRIAL_SIZE = 4096 };

struct Causes {
    Arena *arena;
    const Bounds *bounds;
    Sym *sym;
    Cause *by_symbol; /* Of each that has no limit: itself, or what its upper bound lacks. */
    uint32_t blamed_count;
    VEC(const Cause *) by_type;
};

static void add_symbol(Cause *cause, SymbolId id)
{
    uint32_t at = 0;
    while (at < cause->count && cause->symbols[at] < id)
        at++;
    if (at == MOST_CAUSES || (at < cause->count && cause->symbols[at] == id))
        return;
    cause->count += cause->count < MOST_CAUSES;
    memmove(cause->symbols + at + 1, cause->symbols + at, (cause->count - at - 1) * sizeof id);
    cause->symbols[at] = id;
}

/* Whether the size has no limit even with all the other open symbols fixed. In
 * `batch*min(seq, 512)`, that is so of `batch` alone. */
static bool is_needed(Causes *causes, Expr size, SymbolIdVec open, uint32_t index)
{
    Expr from[MOST_CAUSES];
    Expr to[MOST_CAUSES];
    for (uint32_t i = 0; i < open.count; i++) {
        from[i] = sym_symbol(causes->sym, open.items[i])->expr;
        to[i] = i == index ? from[i] : EXPR_SMALL(TRIAL_SIZE);
    }
    Expr fixed = expr_substitute(causes->sym, size, from, to, open.count);
    return sym_range(causes->sym, fixed).max == NO_LIMIT;
}

static SymbolIdVec open_symbols(Causes *causes, Expr size)
{
    SymbolIdVec ids = {0};
    expr_collect_symbols(causes->sym, size, &causes->arena->context->scratch, &ids);
    uint32_t count = 0;
    for (uint32_t i = 0; i < ids.count; i++)
        if (causes->by_symbol[ids.items[i]].count)
            ids.items[count++] = ids.items[i];
    ids.count = count;
    return ids;
}

static void blame_size(Causes *causes, Cause *cause, Expr size)
{
    if (size == EXPR_UNKNOWN) {
        cause->kind = CAUSE_UNKNOWN;
        return;
    }
    if (extent_of_size(causes->bounds->extents, size) != NO_LIMIT)
        return;
    ArenaMark mark = arena_mark(&causes->arena->context->scratch);
    SymbolIdVec open = open_symbols(causes, size);
    unsigned needed = 0;
    for (uint32_t i = 0; open.count > 1 && open.count <= MOST_CAUSES && i < open.count; i++)
        needed |= (unsigned)is_needed(causes, size, open, i) << i;
    for (uint32_t i = 0; i < open.count; i++) {
        const Cause *lacking = &causes->by_symbol[open.items[i]];
        for (uint32_t j = 0; j < lacking->count && (!needed || (needed >> i & 1)); j++)
            add_symbol(cause, lacking->symbols[j]);
    }
    arena_release(&causes->arena->context->scratch, mark);
}

/* Bounds are over older symbols, so one pass in order follows any chain of them. */
static void blame_symbols(Causes *causes)
{
    for (; causes->blamed_count < sym_symbol_count(causes->sym); causes->blamed_count++) {
        SymbolId id = causes->blamed_count;
        Symbol symbol = *sym_symbol(causes->sym, id);
        Cause *cause = &causes->by_symbol[id];
        if (extent_of_size(causes->bounds->extents, symbol.expr) != NO_LIMIT)
            continue;
        if (symbol.upper == EXPR_UNKNOWN) {
            add_symbol(cause, id);
            continue;
        }
        blame_size(causes, cause, symbol.upper);
        if (symbol.lower != EXPR_UNKNOWN)
            blame_size(causes, cause, symbol.lower);
    }
}

Causes *causes_new(Arena *arena, const Bounds *bounds)
{
    Causes *causes = NEW(arena, Causes);
    *causes = (Causes){.arena = arena, .bounds = bounds, .sym = bounds->analysis->sym};
    return causes;
}

static void blame_type(Causes *causes, Cause *cause, const Abstract *type)
{
    if (extent_of(causes->bounds->extents, type)->bytes != NO_LIMIT)
        return;
    bool is_tensor = type->kind == ABSTRACT_TENSOR;
    if (type->kind == ABSTRACT_UNKNOWN ||
        (is_tensor && (!shape_has_rank(type->shape) || type->dtype == DTYPE_UNKNOWN)))
        cause->kind = CAUSE_UNKNOWN;
    else if (is_tensor && type->dtype == DTYPE_STRING)
        cause->kind = CAUSE_STRINGS;
    for (int axis = 0; is_tensor && axis < type->shape.rank; axis++)
        blame_size(causes, cause, type->shape.sizes[axis]);
    for (uint32_t i = 0; type->items && i < type->count; i++)
        blame_type(causes, cause, type->items[i]);
    if (type->member && !type->items) {
        blame_type(causes, cause, type->member);
        blame_size(causes, cause, type->length);
    }
}

const Cause *cause_of(Causes *causes, ValueId id)
{
    static const Cause unknown = {.kind = CAUSE_UNKNOWN};
    const Abstract *type = causes->bounds->placements[id].extent->type;
    if (!type)
        return &unknown;
    if (!causes->by_symbol)
        causes->by_symbol = NEW_ARRAY(causes->arena, Cause, sym_symbol_count(causes->sym));
    blame_symbols(causes);
    while (causes->by_type.count <= type->id)
        VEC_PUSH(causes->arena, &causes->by_type, NULL);
    if (!causes->by_type.items[type->id]) {
        Cause *cause = NEW(causes->arena, Cause);
        blame_type(causes, cause, type);
        if (cause->kind == CAUSE_SYMBOLS && !cause->count)
            cause->kind = CAUSE_OVERFLOW;
        causes->by_type.items[type->id] = cause;
    }
    return causes->by_type.items[type->id];
}

static void print_symbol(Text *text, const Analysis *analysis, SymbolId id)
{
    const Symbol *symbol = sym_symbol(analysis->sym, id);
    const Node *node = id < analysis->origins.count ? analysis->origins.items[id].node : NULL;
    text_str(text, symbol->name.size ? symbol->name : symbol->identifier);
    if (node)
        text_format(text, " (from \"%.*s\")", STR_ARG(node_label(analysis->model, node)));
}

Str cause_text(Arena *arena, const Analysis *analysis, const Cause *cause)
{
    static const char *const texts[] = {[CAUSE_UNKNOWN] = "the shape or the type is unknown",
                                        [CAUSE_STRINGS] = "strings have no fixed size",
                                        [CAUSE_OVERFLOW] = "the size is past 64 bits"};
    if (cause->kind != CAUSE_SYMBOLS)
        return str_of(texts[cause->kind]);
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < cause->count; i++) {
        text_add(&text, !i ? "" : i + 1 < cause->count ? ", " : " and ");
        print_symbol(&text, analysis, cause->symbols[i]);
    }
    text_add(&text, cause->count == 1 ? " needs a limit" : " need a limit");
    return text_view(&text);
}

CauseGroupVec causes_group(Arena *arena, const Bounds *bounds)
{
    const ValueIdVec *unplanned = &bounds->unplanned;
    CauseGroupVec groups = {0};
    Table index = {0};
    for (uint32_t i = 0; i < unplanned->count; i++) {
        const Cause *cause = cause_of(bounds->causes, unplanned->items[i]);
        uint64_t hash = hash_str((Str){(const char *)cause, sizeof *cause});
        uint32_t at = 0;
        bool is_listed = false;
        for (Probe probe = table_probe(&index, hash); !is_listed && table_next(&probe, &at);)
            is_listed = memcmp(groups.items[at].cause, cause, sizeof *cause) == 0;
        if (!is_listed) {
            at = groups.count;
            VEC_PUSH(arena, &groups, (CauseGroup){cause, unplanned->items[i], 0});
            table_insert(arena, &index, hash, at);
        }
        groups.items[at].count++;
    }
    return groups;
}
