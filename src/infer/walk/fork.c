/* Branching on a condition. */
#include "infer/walk/walk.h"

#include "infer/value/merge.h"

static void adopt_assumptions(Walk *walk, ConditionVec assumptions, Expr guard)
{
    Sym *sym = walk->analysis->sym;
    for (uint32_t i = 0; i < assumptions.count; i++) {
        Condition assumption = assumptions.items[i];
        bool is_note = assumption.holds == EXPR_TRUE;
        Expr guarded = expr_or(sym, expr_not(sym, guard), assumption.holds);
        if (guarded != EXPR_UNKNOWN)
            assumption.holds = guarded;
        /* Results rest on it, so it is listed whatever became of it. */
        if (is_note || !walk_assume(walk, assumption))
            VEC_PUSH(walk->arena, &walk->assumptions, assumption);
    }
}

static void adopt_checks(Walk *walk, ConditionVec checks, Expr guard)
{
    Sym *sym = walk->analysis->sym;
    for (uint32_t i = 0; i < checks.count; i++) {
        Condition check = checks.items[i];
        check.holds = expr_or(sym, expr_not(sym, guard), check.holds);
        walk_require(walk, check);
    }
}

void scope_adopt(Walk *walk, Findings findings, Expr guard)
{
    adopt_assumptions(walk, findings.assumptions, guard);
    adopt_checks(walk, findings.checks, guard);
}

typedef struct {
    Rule *rule;
    Arm arm;
    void *user;
    bool side;
    Expr condition;
    const Abstract **results;
    Findings findings;
    bool runs;
    Str refusal; /* The whole error, if it is possible but must fail. */
} Side;

static void run_arm(void *argument)
{
    Side *side = argument;
    side->arm(side->rule, side->side, side->user, side->results);
}

static void try_side(Side *side)
{
    Walk *walk = side->rule->walk;
    Scope scope = scope_enter(walk);
    if (!sym_assume(side->rule->sym, side->condition)) {
        scope_abandon(walk, scope);
        return;
    }
    ErrorKind error = attempt(walk->context, run_arm, side);
    if (error != ERROR_NONE && error != ERROR_CONFLICT)
        fail_again(walk->context);
    side->runs = error == ERROR_NONE;
    if (!side->runs)
        side->refusal = arena_str(side->rule->scratch, str_of(walk->context->message));
    if (!side->runs)
        ledger_truncate(walk, scope.ledger);
    side->findings = scope_leave(walk, scope);
    ledger_guard(walk, scope.ledger, side->condition);
    if (!side->runs) {
        walk->analysis->visits.count = scope.visits;
        walk->meetings.count = scope.meetings;
    }
}

/* The first line of a refusal, without the file, or the node if that is the rule's own. */
static const char *reason_of(Rule *rule, Str refusal)
{
    Text prefix = {.arena = rule->scratch};
    text_format(&prefix, "%s: ", rule->model->path.data);
    size_t skipped = str_starts_with(refusal, text_view(&prefix)) ? prefix.size : 0;
    if (rule->node) {
        node_print(&prefix, rule->model, rule->node);
        text_add(&prefix, ": ");
    }
    if (str_starts_with(refusal, text_view(&prefix)))
        skipped = prefix.size;
    return arena_str(rule->scratch, str_slice(refusal, skipped, str_find(refusal, '\n'))).data;
}

static _Noreturn void refuse_both(Rule *rule, const Side *first, const Side *second)
{
    if (!first->refusal.size && !second->refusal.size)
        rule_refuse(rule, "the conditions so far contradict each other");
    if (!first->refusal.size || !second->refusal.size)
        fail(rule->walk->context, ERROR_CONFLICT, "%s",
             (first->refusal.size ? first : second)->refusal.data);
    fail(rule->walk->context, ERROR_CONFLICT, "%s\n  note: the other branch fails too: %s",
         first->refusal.data, reason_of(rule, second->refusal));
}

/* What both sides require needs no guard. */
static void require_shared(Walk *walk, ConditionVec first, ConditionVec second)
{
    enum { MOST_COMPARED = 256 };
    for (uint32_t i = 0; i < first.count && i < MOST_COMPARED; i++)
        for (uint32_t j = 0; j < second.count && j < MOST_COMPARED; j++)
            if (first.items[i].holds == second.items[j].holds)
                walk_require(walk, first.items[i]);
}

void rule_fork(Rule *rule, Expr condition, Arm arm, void *user, const Abstract **results,
               size_t count)
{
    Sym *sym = rule->sym;
    Walk *walk = rule->walk;
    if (condition == EXPR_UNKNOWN)
        condition = rule_new_symbol(rule, SYMBOL_DATA, EXPR_ZERO, EXPR_ONE);
    condition = expr_ne(sym, condition, EXPR_ZERO);
    Proof proof = sym_prove(sym, condition);
    if (proof != PROOF_UNKNOWN) {
        arm(rule, proof == PROOF_TRUE, user, results);
        return;
    }

    Side sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = (Side){.rule = rule, .arm = arm, .user = user, .side = i == 0};
        sides[i].condition = i == 0 ? condition : expr_not(sym, condition);
        sides[i].results = NEW_ARRAY(rule->scratch, const Abstract *, count);
        try_side(&sides[i]);
    }
    for (int i = 0; i < 2; i++) /* A refusal may rest on them too. */
        adopt_assumptions(walk, sides[i].findings.assumptions, sides[i].condition);
    if (!sides[0].runs && !sides[1].runs)
        refuse_both(rule, &sides[0], &sides[1]);

    if (sides[0].runs && sides[1].runs) {
        require_shared(walk, sides[0].findings.checks, sides[1].findings.checks);
        for (int i = 0; i < 2; i++)
            adopt_checks(walk, sides[i].findings.checks, sides[i].condition);
        for (size_t i = 0; i < count; i++)
            results[i] =
                abstract_select(rule->pool, condition, sides[0].results[i], sides[1].results[i]);
        return;
    }
    const Side *taken = &sides[sides[0].runs ? 0 : 1];
    const Side *other = &sides[sides[0].runs ? 1 : 0];
    if (other->refusal.size)
        rule_require(rule, taken->condition, reason_of(rule, other->refusal));
    else
        sym_assume(sym, taken->condition);
    adopt_checks(walk, taken->findings.checks, EXPR_TRUE);
    for (size_t i = 0; i < count; i++)
        results[i] = taken->results[i];
}
