#include "infer/diagnose/gaps.h"

typedef struct {
    Arena *arena;
    const Analysis *analysis;
    Gaps gaps;
    uint32_t inherited; /* The first cause among what the current node reads. */
} Finder;

/* A size may pass through the contents of such a value, whose own shape is known. */
static bool has_unknown_integers(const Sym *sym, const Abstract *value)
{
    if (dtype_family(value->dtype) != FAMILY_INTEGER || value->shape.rank > 1 || value->items)
        return false;
    for (uint32_t i = 0; value->contents && i < value->count; i++)
        if (value->contents[i] == ELEMENT_UNKNOWN ||
            expr_has_kind(sym, value->contents[i], SYMBOL_OPAQUE))
            return true;
    return !value->contents;
}

/* Gives the value's cause, which is a new one unless `inherited` names another. */
static uint32_t blame(Finder *finder, const Node *node, ValueId id, uint32_t inherited)
{
    const Abstract *value = finder->analysis->values[id];
    if (id == NO_VALUE || !value || value->kind == ABSTRACT_NEVER)
        return inherited;
    if (analysis_is_derived(finder->analysis, value)) {
        if (inherited && has_unknown_integers(finder->analysis->sym, value))
            finder->gaps.causes[id] = inherited;
        return inherited;
    }
    if (!inherited) {
        VEC_PUSH(finder->arena, &finder->gaps.list, (Gap){node, id, 0});
        inherited = finder->gaps.list.count;
    }
    finder->gaps.list.items[inherited - 1].affected++;
    return finder->gaps.causes[id] = inherited;
}

static void inherit(void *user, ValueId id)
{
    Finder *finder = user;
    if (!finder->inherited)
        finder->inherited = finder->gaps.causes[id];
}

Gaps gaps_find(Arena *arena, const Analysis *analysis)
{
    const Block *graph = analysis->model->graph;
    Finder finder = {.arena = arena, .analysis = analysis};
    finder.gaps.causes = NEW_ARRAY(arena, uint32_t, analysis->model->values.count);
    for (uint32_t i = 0; i < graph->inputs.count; i++)
        blame(&finder, NULL, graph->inputs.items[i], 0);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = graph->nodes.items[i];
        finder.inherited = 0;
        node_visit_reads(node, inherit, &finder);
        for (uint32_t j = 0; j < node->output_count; j++)
            finder.inherited = blame(&finder, node, node->outputs[j], finder.inherited);
    }
    return finder.gaps;
}

/* Its first line, after the description of its node. */
static Str without_node(const Analysis *analysis, const Warning *warning)
{
    Arena *scratch = &analysis->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Text prefix = {.arena = scratch};
    node_print(&prefix, analysis->model, warning->node);
    text_add(&prefix, ": ");
    size_t start = str_starts_with(warning->text, text_view(&prefix)) ? prefix.size : 0;
    arena_release(scratch, mark);
    Str rest = str_slice(warning->text, start, warning->text.size);
    return str_slice(rest, 0, str_find(rest, '\n'));
}

Str gap_reason(const Analysis *analysis, const Gap *gap)
{
    if (!gap->node)
        return STR("its type is not declared in full; --input gives it one");
    for (uint32_t i = 0; i < analysis->warnings.count; i++) {
        const Warning *warning = &analysis->warnings.items[i];
        if (warning->node && warning->node->op == gap->node->op)
            return without_node(analysis, warning);
    }
    if ((gap->node->flags & NODE_HAS_BLOCKS) || gap->node->op->function)
        return STR("a size inside it is unknown, or has no closed form");
    return STR("its result does not follow from what is known of its inputs");
}
