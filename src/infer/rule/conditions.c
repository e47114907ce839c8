/* Requirements and assumptions, and the errors for those that cannot hold. */
#include "infer/rule/state.h"

#include "infer/result/origin.h"
#include "sym/print.h"

enum {
    HEAVIEST_CONDITION = 1000, /* A longer one is of no use to a person, and slows every proof. */
    MOST_NOTES = 6,
    MOST_SEARCHED =
        1024, /* Earlier conditions for each refusal, of which branches may make many. */
};

/* False if the condition is refuted. */
static bool record(Walk *walk, ConditionVec *list, Condition condition)
{
    Sym *sym = walk->analysis->sym;
    if (condition.holds == EXPR_UNKNOWN && list == &walk->checks)
        ledger_doubt(walk, condition);
    if (condition.holds == EXPR_TRUE || condition.holds == EXPR_UNKNOWN)
        return true;
    Proof proof = sym_prove(sym, condition.holds);
    if (proof != PROOF_UNKNOWN)
        return proof == PROOF_TRUE;
    if (list == &walk->checks && expr_weight(sym, condition.holds) > HEAVIEST_CONDITION) {
        ledger_doubt(walk, condition);
        return true;
    }
    if (!sym_assume(sym, condition.holds))
        return false;
    condition.reason = arena_str(walk->arena, condition.reason);
    VEC_PUSH(walk->arena, list, condition);
    return true;
}

/* The symbols that a conflict is about. */
typedef struct {
    Rule *rule;
    SymbolIdVec ids;
} Suspects;

static void suspect(Suspects *suspects, const Expr *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        expr_collect_symbols(suspects->rule->sym, exprs[i], suspects->rule->scratch,
                             &suspects->ids);
}

static Suspects suspect_inputs(Rule *rule)
{
    Suspects suspects = {.rule = rule};
    for (uint32_t i = 0; i < rule->input_count && i < MOST_NOTES; i++) {
        const Abstract *input = rule->inputs[i];
        if (input && shape_has_rank(input->shape))
            suspect(&suspects, input->shape.sizes, (size_t)input->shape.rank);
        if (input && input->contents && dtype_family(input->dtype) != FAMILY_FLOAT)
            suspect(&suspects, input->contents, input->count);
    }
    return suspects;
}

static bool is_related(const Suspects *suspects, Expr condition)
{
    SymbolIdVec ids = {0};
    expr_collect_symbols(suspects->rule->sym, condition, suspects->rule->scratch, &ids);
    for (uint32_t i = 0; i < ids.count; i++)
        for (uint32_t j = 0; j < suspects->ids.count; j++)
            if (suspects->ids.items[j] == ids.items[i])
                return true;
    return false;
}

/* The latest conditions about the suspects, or about anything if there are none. Gives how many. */
static int note_latest(const Rule *rule, const ConditionVec *list, const char *verb,
                       const Suspects *suspects, Text *notes)
{
    int noted = 0;
    uint32_t first = list->count > MOST_SEARCHED ? list->count - MOST_SEARCHED : 0;
    for (uint32_t i = list->count; i-- > first && noted < MOST_NOTES / 2;) {
        const Condition *earlier = &list->items[i];
        if (!earlier->node || earlier->holds == EXPR_TRUE ||
            (suspects && !is_related(suspects, earlier->holds)))
            continue;
        text_add(notes, "\n  note: ");
        node_print(notes, rule->model, earlier->node);
        text_format(notes, " %s %s", verb, condition_text(rule->sym, earlier->holds).data);
        noted++;
    }
    return noted;
}

/* One that pins a symbol or decides a branch leaves no trace in the sizes, and may be the cause. */
static void note_assumptions(const Suspects *suspects, Text *notes)
{
    const Rule *rule = suspects->rule;
    if (!note_latest(rule, &rule->walk->assumptions, "assumes", suspects, notes))
        note_latest(rule, &rule->walk->assumptions, "assumes", NULL, notes);
}

static void note_inputs(Rule *rule, Text *notes)
{
    for (uint32_t i = 0; i < rule->input_count && i < MOST_NOTES; i++) {
        if (!rule->inputs[i])
            continue;
        Str name = model_value(rule->model, rule->input_ids[i])->name;
        text_format(notes, "\n  note: input %u", i);
        if (name.size)
            text_format(notes, ", \"%.*s\",", STR_ARG(name));
        text_add(notes, " is ");
        abstract_print(notes, rule->pool, rule->inputs[i]);
    }
}

static _Noreturn void fail_with(Rule *rule, ErrorKind kind, Text *message)
{
    const char *text = text_view(message).data;
    if (rule->node)
        node_fail(rule->model, rule->node, kind, "%s", text);
    fail(rule->walk->context, kind, "%s: %s", rule->model->path.data, text);
}

static _Noreturn void refuse_with_notes(const Suspects *suspects, Text *message)
{
    note_inputs(suspects->rule, message);
    note_latest(suspects->rule, &suspects->rule->walk->checks, "needs", suspects, message);
    note_assumptions(suspects, message);
    fail_with(suspects->rule, ERROR_CONFLICT, message);
}

static _Noreturn void refuse_condition(Rule *rule, Condition condition)
{
    Text message = {.arena = rule->scratch};
    text_str(&message, condition.reason);
    if (condition.holds != EXPR_FALSE)
        text_format(&message, ": needs %s, which cannot hold",
                    condition_text(rule->sym, condition.holds).data);
    Suspects suspects =
        condition.holds == EXPR_FALSE ? suspect_inputs(rule) : (Suspects){.rule = rule};
    suspect(&suspects, &condition.holds, 1);
    refuse_with_notes(&suspects, &message);
}

void walk_require(Walk *walk, Condition condition)
{
    Rule rule = walk_rule(walk, condition.node);
    if (!record(walk, &walk->checks, condition))
        refuse_condition(&rule, condition);
}

bool walk_assume(Walk *walk, Condition condition)
{
    return record(walk, &walk->assumptions, condition);
}

void rule_require(Rule *rule, Expr condition, const char *reason)
{
    if (condition == EXPR_TRUE || rule->is_unfounded)
        return;
    Condition check = {condition, rule->node, str_of(reason)};
    if (!record(rule->walk, &rule->walk->checks, check))
        refuse_condition(rule, check);
}

/* Such a walk lists no conditions, and would gain little from the facts. */
static bool forgets_assumptions(const Walk *walk)
{
    return walk->options->avoids_assumptions && walk->options->forgoes_searches;
}

bool rule_overlooks_empty(Rule *rule, Shape shape)
{
    bool overlooks = forgets_assumptions(rule->walk) && shape_has_rank(shape);
    for (int axis = 0; overlooks && axis < shape.rank; axis++)
        overlooks = rule_is_positive_unless_empty(rule, shape.sizes[axis]) &&
                    sym_range(rule->sym, shape.sizes[axis]).max > 0;
    return overlooks;
}

bool rule_assume(Rule *rule, Expr condition, const char *reason)
{
    Walk *walk = rule->walk;
    if (condition == EXPR_UNKNOWN || condition == EXPR_FALSE)
        return false;
    bool is_granted = walk->options->is_wary
                          ? rule_holds_unless_empty(rule, condition)
                          : walk->analysis->is_conditional ||
                                rule_holds_unless_empty(rule, condition) || walk_may_assume(walk);
    if (!is_granted)
        return false;
    return forgets_assumptions(walk) ||
           walk_assume(walk, (Condition){condition, rule->node, str_of(reason)});
}

void rule_rely_on(Rule *rule, Expr condition, const char *reason)
{
    if (rule_assume(rule, condition, reason))
        return;
    rule->is_unfounded = true;
    ledger_doubt(rule->walk, (Condition){EXPR_FALSE, rule->node, str_of(reason)});
}

void rule_assume_in_words(Rule *rule, const char *statement)
{
    Walk *walk = rule->walk;
    if (!walk_may_assume(walk)) {
        rule->is_unfounded = true;
        return;
    }
    Str reason = arena_str(walk->arena, str_of(statement));
    VEC_PUSH(walk->arena, &walk->assumptions, (Condition){EXPR_TRUE, rule->node, reason});
}

static bool find_in(const Expr *items, int count, const Expr *size, bool by_address, int *index)
{
    for (*index = 0; *index < count; ++*index)
        if (by_address ? &items[*index] == size : items[*index] == *size)
            return true;
    return false;
}

/* Finds a size among the inputs: by its address, else by its value. Inputs of one type share their
 * sizes, so the second size is looked for from the back. */
static bool locate(Rule *rule, const Expr *size, bool from_back, SizePlace *place)
{
    for (int by_address = 1; by_address >= 0; by_address--) {
        for (uint32_t step = 0; step < rule->input_count; step++) {
            uint32_t i = from_back ? rule->input_count - 1 - step : step;
            const Abstract *input = rule->inputs[i];
            if (!input || rule->input_ids[i] == NO_VALUE)
                continue;
            *place = (SizePlace){.value = rule->input_ids[i]};
            if (find_in(input->shape.sizes, input->shape.rank, size, by_address, &place->index))
                return true;
            place->is_element = true;
            if (input->contents && dtype_family(input->dtype) == FAMILY_INTEGER &&
                find_in(input->contents, (int)input->count, size, by_address, &place->index))
                return true;
        }
    }
    return false;
}

static _Noreturn void refuse_sizes(Rule *rule, const char *problem, const Expr *a, const Expr *b)
{
    Text message = {.arena = rule->scratch};
    text_format(&message, "%s: %s and %s", problem, expr_text(rule->sym, *a).data,
                expr_text(rule->sym, *b).data);
    /* Values have not been copied to the analysis yet. */
    Analysis so_far = *rule->walk->analysis;
    so_far.values = rule->walk->values;
    for (int side = 0; side < 2; side++) {
        const Expr *size = side ? b : a;
        SizePlace place;
        if (locate(rule, size, side, &place)) {
            text_format(&message, "\n  note: %s is ", expr_text(rule->sym, *size).data);
            origin_print(&message, &so_far, place);
        }
    }
    Suspects suspects = {.rule = rule};
    suspect(&suspects, (Expr[]){*a, *b}, 2);
    refuse_with_notes(&suspects, &message);
}

void rule_require_of_sizes(Rule *rule, Expr condition, const char *problem, const Expr *a,
                           const Expr *b)
{
    if (rule->is_unfounded)
        return;
    Text reason = {.arena = rule->scratch};
    text_add(&reason, "otherwise ");
    text_add(&reason, problem);
    if (!record(rule->walk, &rule->walk->checks,
                (Condition){condition, rule->node, text_view(&reason)}))
        refuse_sizes(rule, problem, a, b);
}

/* Lower is better: constants, then input symbols, then short expressions. */
static uint64_t obscurity(const Sym *sym, Expr size)
{
    uint64_t kinds = 4U * expr_has_kind(sym, size, SYMBOL_OPAQUE) +
                     2U * expr_has_kind(sym, size, SYMBOL_DATA) +
                     expr_has_kind(sym, size, SYMBOL_INPUT);
    return kinds << 32 | expr_weight(sym, size);
}

Expr rule_simpler_size(const Rule *rule, Expr a, Expr b)
{
    if (a == EXPR_UNKNOWN || b == EXPR_UNKNOWN)
        return a ? a : b;
    return obscurity(rule->sym, b) < obscurity(rule->sym, a) ? b : a;
}

Expr rule_require_equal(Rule *rule, const char *what, const Expr *a, const Expr *b)
{
    if (*a == *b)
        return *a;
    Text problem = {.arena = rule->scratch};
    text_add(&problem, what);
    text_add(&problem, " differ");
    rule_require_of_sizes(rule, expr_eq(rule->sym, *a, *b), text_view(&problem).data, a, b);
    return rule_simpler_size(rule, *a, *b);
}

void rule_refuse(Rule *rule, const char *format, ...)
{
    Text message = {.arena = rule->scratch};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    note_inputs(rule, &message);
    Suspects suspects = suspect_inputs(rule);
    note_assumptions(&suspects, &message);
    fail_with(rule, ERROR_CONFLICT, &message);
}

void rule_invalid(Rule *rule, const char *format, ...)
{
    Text message = {.arena = rule->scratch};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    fail_with(rule, ERROR_MALFORMED, &message);
}
