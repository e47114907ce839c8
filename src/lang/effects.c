/* Code that runs an unknown number of times: whatever it could change becomes unknown. */
#include "lang/eval.h"

void eval_give_up(Eval *eval)
{
    for (uint32_t i = 0; i < eval->frame->slot_count; i++)
        object_forget(eval, eval->frame->slots[i]);
    *frame_result(eval->frame) = UNKNOWN_OBJECT;
    eval->frame->flow = (Flow){EXPR_TRUE, EXPR_FALSE, EXPR_FALSE};
}

typedef struct {
    bool changes_lists, returns;
    bool *is_read, *is_assigned; /* By slot. */
} Reach;

static void scan_term(Eval *eval, Reach *reach, const Term *term)
{
    if (!term)
        return;
    eval_charge(eval, 1);
    if (term->kind == TERM_LOCAL)
        reach->is_read[term->slot] = true;
    if (term->kind == TERM_CALL && term->count)
        reach->changes_lists |= !term->routine->builtin || changes_list(term->routine->builtin);
    for (uint32_t i = 0; i < term->count; i++)
        scan_term(eval, reach, term->operands[i]);
}

static void scan_target(Eval *eval, Reach *reach, const Term *target)
{
    if (target->kind == TERM_LOCAL) {
        reach->is_assigned[target->slot] = true;
    } else if (target->kind == TERM_INDEX || target->kind == TERM_SLICE) {
        reach->changes_lists = true;
        scan_term(eval, reach, target);
    } else {
        for (uint32_t i = 0; i < target->count; i++)
            scan_target(eval, reach, target->operands[i]);
    }
}

static void scan_statement(Eval *eval, Reach *reach, const Statement *statement)
{
    const Term *target = statement->target;
    reach->returns |= statement->kind == STATEMENT_RETURN;
    if (target)
        scan_target(eval, reach, target);
    /* `+=` changes a list in place. What is a number now is taken to stay one. */
    if (statement->kind == STATEMENT_UPDATE && target->kind == TERM_LOCAL &&
        !object_is_number(eval->frame->slots[target->slot]))
        reach->changes_lists = reach->is_read[target->slot] = true;
    scan_term(eval, reach, statement->value);
    for (const Statement *inner = statement->body; inner; inner = inner->next)
        scan_statement(eval, reach, inner);
    for (const Statement *inner = statement->otherwise; inner; inner = inner->next)
        scan_statement(eval, reach, inner);
}

void eval_forget_statement(Eval *eval, const Statement *statement)
{
    Frame *frame = eval->frame;
    eval_charge(eval, frame->slot_count);
    Reach reach = {.is_read = NEW_ARRAY(eval->arena, bool, frame->slot_count),
                   .is_assigned = NEW_ARRAY(eval->arena, bool, frame->slot_count)};
    scan_statement(eval, &reach, statement);
    for (uint32_t i = 0; i < frame->slot_count; i++) {
        /* An assigned variable may be any list that was read. */
        if (reach.is_read[i] || reach.is_assigned[i])
            object_tangle(eval, frame->slots[i], ++eval->last_epoch);
        if (reach.is_read[i] && reach.changes_lists)
            object_forget(eval, frame->slots[i]);
        if (reach.is_assigned[i])
            frame->slots[i] = UNKNOWN_OBJECT;
    }
    if (reach.returns)
        eval_give_up(eval);
}

void eval_forget_effects(Eval *eval, const Term *term)
{
    eval_forget_statement(eval, &(Statement){STATEMENT_EVALUATE, .value = (Term *)term});
}
