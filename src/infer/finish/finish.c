/* Simplifies the values of a finished walk, and tidies its conditions. */
#include "infer/finish/finish.h"

#include "infer/value/merge.h"
#include "sym/print.h"
#include "sym/tidy.h"

#include <inttypes.h>

typedef struct {
    Walk *walk;
    Analysis *analysis;
    const Abstract **simplified; /* By the id of a value. NULL if there is nothing to gain. */
} Finish;

static Finish finish_begin(Walk *walk, bool has_learnt)
{
    uint32_t count = walk->analysis->pool.abstracts.count;
    return (Finish){walk, walk->analysis,
                    has_learnt ? NEW_ARRAY(walk->arena, const Abstract *, count) : NULL};
}

static const Abstract *simplified(Finish *finish, const Abstract *value)
{
    if (!value || !finish->simplified)
        return value;
    const Abstract **result = &finish->simplified[value->id];
    if (!*result)
        *result = abstract_simplify(&finish->analysis->pool, value);
    return *result;
}

static void simplify_values(Finish *finish)
{
    Analysis *analysis = finish->analysis;
    for (uint32_t id = 0; finish->simplified && id < analysis->model->values.count; id++)
        analysis->values[id] = simplified(finish, analysis->values[id]);
}

static void keep_values(Finish *finish, const ValueId *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        finish->analysis->values[ids[i]] = simplified(finish, finish->walk->values[ids[i]]);
}

static void settle_values(Finish *finish)
{
    Analysis *analysis = finish->analysis;
    const Block *graph = analysis->model->graph;
    if (analysis->model->block_count == 1) {
        analysis->values = finish->walk->values;
        simplify_values(finish);
        return;
    }
    /* Nested values come from their visits: the walk's own may be left from a trial. */
    analysis->values = NEW_ARRAY(analysis->arena, const Abstract *, analysis->model->values.count);
    keep_values(finish, graph->inputs.items, graph->inputs.count);
    keep_values(finish, graph->constants.items, graph->constants.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        keep_values(finish, graph->nodes.items[i]->outputs, graph->nodes.items[i]->output_count);
    for (uint32_t i = 0; i < analysis->visits.count; i++) {
        Visit *visit = &analysis->visits.items[i];
        const Abstract **shared = &analysis->values[visit->id];
        visit->value = simplified(finish, visit->value);
        *shared = *shared ? abstract_common(&analysis->pool, *shared, visit->value) : visit->value;
    }
}

static ConditionVec tidied(Analysis *analysis, ConditionVec given)
{
    Arena *arena = analysis->arena;
    Expr *conditions = NEW_ARRAY(arena, Expr, given.count);
    for (uint32_t i = 0; i < given.count; i++)
        conditions[i] = given.items[i].holds;
    TidyConditions tidy = conditions_tidy(analysis->sym, arena, conditions, given.count);
    ConditionVec result = {0};
    for (uint32_t i = 0; i < tidy.count; i++) {
        Condition condition = given.items[tidy.items[i].origin];
        condition.holds = tidy.items[i].condition;
        VEC_PUSH(arena, &result, condition);
    }
    for (uint32_t i = 0; i < given.count; i++)
        if (given.items[i].holds == EXPR_TRUE)
            VEC_PUSH(arena, &result, given.items[i]);
    return result;
}

/* Warns of each axis that an option left open, and that this requirement has just fixed. */
static void note_fixed_axes(Walk *walk, const Condition *requirement)
{
    Analysis *analysis = walk->analysis;
    for (uint32_t i = 0; i < walk->opened_axes.count; i++) {
        OpenedAxis *opened = &walk->opened_axes.items[i];
        int64_t size;
        if (!opened->size ||
            !expr_as_const(analysis->sym, sym_simplify(analysis->sym, opened->size), &size))
            continue;
        uint32_t first = analysis->warnings.count;
        walk_warn(walk, requirement->node,
                  "%.*s fixes axis %d of \"%.*s\" at %" PRId64 ", though the option makes it %s",
                  STR_ARG(requirement->node ? STR("this node") : requirement->reason), opened->axis,
                  STR_ARG(model_value(analysis->model, opened->input)->name), size,
                  expr_text(analysis->sym, opened->size).data);
        if (!analysis->fixed_axis.size && first < analysis->warnings.count)
            analysis->fixed_axis = analysis->warnings.items[first].text;
        opened->size = EXPR_UNKNOWN;
    }
}

static void settle_conditions(Walk *walk)
{
    Analysis *analysis = walk->analysis;
    analysis->checks = walk->checks;
    analysis->requires = tidied(analysis, walk->checks);
    analysis->assumes = tidied(analysis, walk->assumptions);
    ConditionVec magnitudes = tidied(analysis, walk_magnitude_conditions(walk));
    for (uint32_t i = 0; i < analysis->requires.count; i++) {
        sym_assume(analysis->sym, analysis->requires.items[i].holds);
        note_fixed_axes(walk, &analysis->requires.items[i]);
    }
    for (uint32_t i = 0; i < analysis->assumes.count; i++)
        sym_assume(analysis->sym, analysis->assumes.items[i].holds);
    for (uint32_t i = 0; i < magnitudes.count; i++)
        VEC_PUSH(analysis->arena, &analysis->assumes, magnitudes.items[i]);
}

/* Such options come after the walk, which may have required the opposite. */
static void check_late_options(Walk *walk)
{
    Sym *sym = walk->analysis->sym;
    sym_push_scope(sym);
    for (uint32_t i = 0; i < walk->checks.count; i++) {
        const Condition *check = &walk->checks.items[i];
        if (sym_assume(sym, check->holds))
            continue;
        Rule rule = walk_rule(walk, check->node);
        rule_refuse(&rule, "%.*s: needs %s, which the options rule out", STR_ARG(check->reason),
                    condition_text(sym, check->holds).data);
    }
    sym_pop_scope(sym);
}

static void simplify_again(Walk *walk)
{
    Finish finish = finish_begin(walk, true);
    simplify_values(&finish);
    for (uint32_t i = 0; i < walk->analysis->visits.count; i++) {
        Visit *visit = &walk->analysis->visits.items[i];
        visit->value = simplified(&finish, visit->value);
    }
}

/* Nobody reads the conditions of an analysis for rewriting, so they stay facts as they are. */
static bool keeps_facts(const Walk *walk)
{
    return walk->options->avoids_assumptions && !walk->options->shapes_only;
}

void walk_settle_values(Walk *walk)
{
    bool has_learnt = walk->checks.count || walk->assumptions.count || walk->meetings.count;
    Finish finish = finish_begin(walk, has_learnt);
    settle_values(&finish);
    walk_doubt_misled_blocks(walk);
    walk_shield_from_loader(walk);
    if (!keeps_facts(walk))
        sym_pop_scope(walk->analysis->sym);
}

void walk_settle_conditions(Walk *walk, const Analysis *general)
{
    bool is_narrowed = walk_narrow_results(walk, general);
    if (is_narrowed)
        check_late_options(walk);
    if (keeps_facts(walk)) {
        walk->analysis->requires = walk->analysis->checks = walk->checks;
        walk->analysis->assumes = walk->assumptions;
    } else if (!walk->options->shapes_only) {
        settle_conditions(walk);
    }
    if (is_narrowed)
        simplify_again(walk);
    walk_list_symbols(walk);
    walk->counts.count = 0; /* A pass may give a value's id another meaning. */
}
