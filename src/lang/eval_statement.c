/* Statements. After a `return` or `break` on one side of a branch, those that follow run under the
 * condition that it did not happen. */
#include "lang/eval.h"

static const Flow RUNNING = {EXPR_FALSE, EXPR_FALSE, EXPR_FALSE};

static void run_block(Eval *eval, const Statement *statement);

static Expr still_runs(const Eval *eval)
{
    Flow flow = eval->frame->flow;
    if (flow.broke == EXPR_FALSE && flow.continued == EXPR_FALSE && flow.returned == EXPR_FALSE)
        return EXPR_TRUE;
    Sym *sym = eval->sym;
    return expr_not(sym, expr_or(sym, flow.returned, expr_or(sym, flow.broke, flow.continued)));
}

/* Sets the flow for one side of a fork on still_runs, and returns the side. */
static bool resume(Eval *eval, bool side)
{
    Flow *flow = &eval->frame->flow;
    if (side)
        *flow = RUNNING;
    else if (flow->broke == EXPR_FALSE && flow->continued == EXPR_FALSE)
        flow->returned = EXPR_TRUE;
    return side;
}

static void unpack(Eval *eval, const Term *targets, Object value)
{
    Items items = object_items(eval, value);
    if (items.count >= 0 && items.count != (int)targets->count)
        rule_refuse(eval->rule, "expected %u sizes or items, but there are %d (%s)", targets->count,
                    items.count, eval_place(eval));
    if (items.count < 0)
        rule_require(eval->rule, expr_eq(eval->sym, items.length, EXPR_SMALL(targets->count)),
                     "the number of items must fit");
    else
        items = items_concat(eval, items, items_of(NULL, 0));
    for (uint32_t i = 0; i < targets->count; i++)
        eval_assign(eval, targets->operands[i],
                    items.count < 0 ? items_member(eval, items) : items.items[i]);
}

/* The list and the index or bounds of a target. */
static void eval_subscript(Eval *eval, const Term *target, Object parts[4])
{
    for (uint32_t i = 0; i < target->count; i++)
        parts[i] = eval_term(eval, target->operands[i]);
    eval->offset = target->offset;
}

void eval_assign(Eval *eval, const Term *target, Object value)
{
    if (target->kind == TERM_LOCAL) {
        eval->frame->slots[target->slot] = value;
        return;
    }
    eval->offset = target->offset;
    if (target->kind == TERM_TUPLE || target->kind == TERM_LIST) {
        unpack(eval, target, value);
        return;
    }
    Object parts[4] = {{0}};
    eval_subscript(eval, target, parts);
    if (target->kind == TERM_INDEX)
        list_store(eval, parts[0], object_as_int(eval, parts[1]), value);
    else
        list_store_slice(eval, parts[0], parts + 1, object_items(eval, value));
}

static void run_delete(Eval *eval, const Term *target)
{
    Object parts[4] = {{0}};
    eval_subscript(eval, target, parts);
    if (target->kind == TERM_INDEX)
        list_pop(eval, parts[0], object_as_int(eval, parts[1]));
    else
        list_store_slice(eval, parts[0], parts + 1, items_of(NULL, 0));
}

/* A list changes in place. */
static Object updated(Eval *eval, const Statement *statement, Object current)
{
    Object operand = eval_term(eval, statement->value);
    eval->offset = statement->offset;
    bool may_be_list = current.kind == OBJECT_UNKNOWN && !object_is_number(operand);
    if (statement->op == OPERATOR_ADD && (current.kind == OBJECT_LIST || may_be_list)) {
        list_extend(
            eval, current,
            object_items(eval, operand.kind == OBJECT_STRING && may_be_list ? current : operand));
        return current;
    }
    Object result = object_binary(eval, statement->op, current, operand);
    if (current.kind != OBJECT_LIST)
        return result;
    list_set(eval, list_to_change(eval, current), object_items(eval, result));
    return current;
}

static void run_update(Eval *eval, const Statement *statement)
{
    const Term *target = statement->target;
    if (target->kind == TERM_LOCAL) {
        eval_assign(eval, target, updated(eval, statement, eval_term(eval, target)));
        return;
    }
    Object parts[4] = {{0}};
    eval_subscript(eval, target, parts);
    Expr index = object_as_int(eval, parts[1]);
    list_store(eval, parts[0], index, updated(eval, statement, list_item(eval, parts[0], index)));
}

static Object assert_branch(Eval *eval, bool side, const void *user)
{
    if (side)
        return NONE_OBJECT;
    Object message = eval_term(eval, ((const Statement *)user)->extra);
    rule_refuse(eval->rule, "%s", object_as_text(eval, message));
}

static bool has_fixed_message(const Statement *assertion)
{
    return assertion->extra->kind == TERM_CONSTANT &&
           assertion->extra->constant.kind == OBJECT_STRING;
}

static void require(Eval *eval, Expr condition, const Statement *assertion)
{
    if (condition == EXPR_TRUE)
        return;
    if (condition != EXPR_FALSE && has_fixed_message(assertion))
        rule_require(eval->rule, condition, assertion->extra->constant.text);
    else if (condition == EXPR_UNKNOWN)
        rule_require(eval->rule, condition, "its rule asserts something of unknown sizes");
    else
        eval_fork(eval, condition, assert_branch, assertion);
}

static Object if_branch(Eval *eval, bool side, const void *user)
{
    const Statement *statement = user;
    run_block(eval, side ? statement->body : statement->otherwise);
    return NONE_OBJECT;
}

static bool only_raises(const Statement *block)
{
    return block && block->kind == STATEMENT_ASSERT && block->value->kind == TERM_CONSTANT &&
           block->value->constant.kind == OBJECT_BOOL && block->value->constant.expr == EXPR_FALSE;
}

static void run_if(Eval *eval, const Statement *statement)
{
    Expr condition = object_truth(eval, eval_term(eval, statement->value));
    if (!only_raises(statement->body)) {
        eval_fork(eval, condition, if_branch, statement);
        return;
    }
    require(eval, expr_not(eval->sym, condition), statement->body);
    run_block(eval, statement->otherwise);
}

typedef struct {
    const Statement *loop;
    Object item;
} Trip;

static Object trip_branch(Eval *eval, bool side, const void *user)
{
    const Trip *trip = user;
    if (!resume(eval, side))
        return NONE_OBJECT;
    if (trip->loop->target)
        eval_assign(eval, trip->loop->target, trip->item);
    run_block(eval, trip->loop->body);
    eval->frame->flow.continued = EXPR_FALSE;
    return NONE_OBJECT;
}

static Object forget_branch(Eval *eval, bool side, const void *loop)
{
    if (resume(eval, side))
        eval_forget_statement(eval, loop);
    return NONE_OBJECT;
}

static void run_for(Eval *eval, const Statement *loop)
{
    Object sequence = eval_term(eval, loop->value);
    eval->offset = loop->value->offset;
    for (int i = 0; still_runs(eval) != EXPR_FALSE; i++) {
        eval_charge(eval, 1);
        Items items = object_items(eval, sequence);
        if (items.count < 0) {
            if (items.length != EXPR_UNKNOWN)
                eval_wish_split(eval, eval->last_fork);
            object_tangle(eval, sequence, ++eval->last_epoch);
            eval_fork(eval, still_runs(eval), forget_branch, loop);
        }
        if (i >= items.count)
            break;
        eval_fork(eval, still_runs(eval), trip_branch, &(Trip){loop, items.items[i]});
    }
    eval->frame->flow.broke = EXPR_FALSE;
}

static void run_while(Eval *eval, const Statement *loop)
{
    for (Expr goes_on; (goes_on = still_runs(eval)) != EXPR_FALSE;) {
        eval->offset = loop->offset;
        eval_charge(eval, 1);
        Proof proof = PROOF_UNKNOWN;
        if (goes_on == EXPR_TRUE)
            proof = sym_prove(eval->sym, object_truth(eval, eval_term(eval, loop->value)));
        if (proof == PROOF_UNKNOWN)
            eval_fork(eval, goes_on, forget_branch, loop);
        if (proof != PROOF_TRUE)
            break;
        trip_branch(eval, true, &(Trip){.loop = loop});
    }
    eval->frame->flow.broke = EXPR_FALSE;
}

static void run_statement(Eval *eval, const Statement *statement)
{
    Frame *frame = eval->frame;
    eval->offset = statement->offset;
    switch (statement->kind) {
    case STATEMENT_EVALUATE:
        eval_term(eval, statement->value);
        break;
    case STATEMENT_ASSIGN:
        eval_assign(eval, statement->target, eval_term(eval, statement->value));
        break;
    case STATEMENT_UPDATE:
        run_update(eval, statement);
        break;
    case STATEMENT_DELETE:
        run_delete(eval, statement->target);
        break;
    case STATEMENT_IF:
        run_if(eval, statement);
        break;
    case STATEMENT_FOR:
        run_for(eval, statement);
        break;
    case STATEMENT_WHILE:
        run_while(eval, statement);
        break;
    case STATEMENT_BREAK:
        frame->flow.broke = EXPR_TRUE;
        break;
    case STATEMENT_CONTINUE:
        frame->flow.continued = EXPR_TRUE;
        break;
    case STATEMENT_RETURN:
        *frame_result(frame) = eval_term(eval, statement->value);
        frame->flow.returned = EXPR_TRUE;
        break;
    case STATEMENT_ASSERT:
        require(eval, object_truth(eval, eval_term(eval, statement->value)), statement);
        break;
    }
}

static Object rest_branch(Eval *eval, bool side, const void *rest)
{
    if (resume(eval, side))
        run_block(eval, rest);
    return NONE_OBJECT;
}

static void run_block(Eval *eval, const Statement *statement)
{
    eval_descend(eval);
    for (; statement && still_runs(eval) == EXPR_TRUE; statement = statement->next) {
        eval_charge(eval, 1);
        run_statement(eval, statement);
    }
    if (statement)
        eval_fork(eval, still_runs(eval), rest_branch, statement);
    eval->depth--;
}

static Object end_branch(Eval *eval, bool side, const void *user)
{
    (void)user;
    if (side)
        *frame_result(eval->frame) = NONE_OBJECT;
    eval->frame->flow.returned = EXPR_TRUE;
    return NONE_OBJECT;
}

void eval_body(Eval *eval, const Statement *body)
{
    run_block(eval, body);
    eval_fork(eval, still_runs(eval), end_branch, NULL);
    if (frame_result(eval->frame)->kind == OBJECT_UNBOUND)
        *frame_result(eval->frame) = UNKNOWN_OBJECT;
}
