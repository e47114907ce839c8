/* Running both sides of an undecided condition, and joining what they leave. */
#include "lang/eval.h"

#include "infer/element/element.h"
#include "infer/value/merge.h"
#include "infer/walk/control.h"

enum { FORK_STEPS = 100 }; /* A fork costs about as much as so many steps. */

/* The state at the end of one side. */
typedef struct {
    bool is_complete;
    Object *slots;
    Flow flow;
    Object value;
    ListStates changes; /* Of the lists that are older than the fork. */
} Side;

typedef struct {
    Eval *eval;
    Expr condition;    /* EXPR_UNKNOWN keeps only what the sides share. */
    const Side *sides; /* By the condition's value. NULL outside a fork. */
} Join;

void eval_wish_split(Eval *eval, Expr condition)
{
    Expr wanted = eval->outermost != EXPR_UNKNOWN ? eval->outermost : condition;
    if (eval->split == EXPR_UNKNOWN && wanted != EXPR_UNKNOWN &&
        !expr_has_symbol_from(eval->sym, wanted, eval->first_symbol))
        eval->split = wanted;
}

static Expr select_condition(Sym *sym, Expr condition, Expr a, Expr b)
{
    if (a == b)
        return a;
    if (a == EXPR_TRUE || b == EXPR_FALSE)
        return a == EXPR_TRUE ? expr_or(sym, condition, b) : expr_and(sym, condition, a);
    Expr other = expr_not(sym, condition);
    if (b == EXPR_TRUE || a == EXPR_FALSE)
        return b == EXPR_TRUE ? expr_or(sym, other, a) : expr_and(sym, other, b);
    return expr_or(sym, expr_and(sym, condition, a), expr_and(sym, other, b));
}

static const ListState *find_change(Eval *eval, const ListStates *changes, const List *list)
{
    eval_charge(eval, changes->count / 16);
    for (uint32_t i = 0; i < changes->count; i++)
        if (changes->items[i].list == list)
            return &changes->items[i];
    return NULL;
}

static Items items_on_side(const Join *join, bool side, const List *list)
{
    const ListState *change =
        join->sides ? find_change(join->eval, &join->sides[side].changes, list) : NULL;
    return change ? change->state.now : list->now;
}

static Object join_objects(const Join *join, Object a, Object b);

/* Describes every item of a list, as one side of the fork left it. */
static Object member_on_side(const Join *join, bool side, Items items)
{
    Side same[2] = {{0}};
    if (join->sides)
        same[0] = same[1] = join->sides[side];
    Join common = {join->eval, EXPR_UNKNOWN, same};
    Object member = items.count < 0 ? items.member : (Object){0};
    for (int i = 0; i < items.count; i++)
        member = join_objects(&common, member, items.items[i]);
    return member;
}

static Items join_items(const Join *join, const List *first, const List *second)
{
    Eval *eval = join->eval;
    Items a = items_on_side(join, true, first), b = items_on_side(join, false, second), joined;
    eval_descend(eval);
    if (a.count == b.count && a.count >= 0) {
        joined = items_of(objects_new(eval, (size_t)a.count), (size_t)a.count);
        for (int i = 0; i < a.count; i++)
            joined.items[i] = join_objects(join, a.items[i], b.items[i]);
    } else {
        if (a.count >= 0 || b.count >= 0)
            eval_wish_split(eval, join->condition);
        Object member = member_on_side(join, true, a);
        joined = items_uniform(join_objects(join, object_int(a.length), object_int(b.length)).expr,
                               join_objects(join, member, member_on_side(join, false, b)));
    }
    eval->depth--;
    return joined;
}

static Object join_lists(const Join *join, Object a, Object b)
{
    if (a.list == b.list)
        return a;
    Eval *eval = join->eval;
    Object joined = object_of_items(eval, join_items(join, a.list, b.list));
    if (a.kind == OBJECT_TUPLE && b.kind == OBJECT_TUPLE) {
        joined.kind = OBJECT_TUPLE;
        return joined;
    }
    uint32_t tangle = ++eval->last_epoch;
    list_tangle(eval, a.list, tangle);
    list_tangle(eval, b.list, tangle);
    list_tangle(eval, joined.list, tangle);
    return joined;
}

static Object join_tensors(const Join *join, Object a, Object b)
{
    Pool *pool = join->eval->rule->pool;
    if (a.flags != b.flags)
        eval_wish_split(join->eval, join->condition);
    if ((a.flags ^ b.flags) & TENSOR_IS_NUMBER)
        return UNKNOWN_OBJECT;
    return (Object){OBJECT_TENSOR, a.flags | b.flags, a.item,
                    a.input == b.input && a.item == b.item ? a.input : 0,
                    .tensor = join->condition == EXPR_UNKNOWN
                                  ? abstract_common(pool, a.tensor, b.tensor)
                                  : abstract_select(pool, join->condition, a.tensor, b.tensor)};
}

static Object join_numbers(const Join *join, Object a, Object b)
{
    Eval *eval = join->eval;
    Object joined = {.kind = a.kind};
    if (a.expr == b.expr) {
        joined.expr = a.expr;
        joined.place = a.place == b.place ? a.place : NULL;
    } else if (join->condition == EXPR_UNKNOWN) {
        joined.expr = EXPR_UNKNOWN;
    } else if (joined.kind == OBJECT_FLOAT) {
        joined.expr = element_select(eval->rule, DTYPE_FLOAT64, join->condition, a.expr, b.expr);
        if (joined.expr == ELEMENT_UNKNOWN)
            eval_wish_split(eval, join->condition);
    } else {
        joined.expr = (joined.kind == OBJECT_BOOL ? select_condition : expr_select)(
            eval->sym, join->condition, a.expr, b.expr);
    }
    return joined;
}

static Object join_objects(const Join *join, Object a, Object b)
{
    Eval *eval = join->eval;
    eval_charge(eval, 1);
    if (a.kind == OBJECT_UNBOUND || b.kind == OBJECT_UNBOUND)
        return a.kind == OBJECT_UNBOUND ? b : a;
    if (object_is_sequence(a) && object_is_sequence(b))
        return join_lists(join, a, b);
    if (a.kind == b.kind && object_is_number(a))
        return join_numbers(join, a, b);
    if (a.kind == b.kind && a.kind == OBJECT_TENSOR)
        return join_tensors(join, a, b);
    if (a.kind == b.kind &&
        (a.kind == OBJECT_UNKNOWN || object_compare(eval, OPERATOR_EQ, a, b) == EXPR_TRUE))
        return a;
    eval_wish_split(eval, join->condition);
    uint32_t tangle = ++eval->last_epoch;
    object_tangle(eval, a, tangle);
    object_tangle(eval, b, tangle);
    return (Object){.kind = a.kind == b.kind ? a.kind : OBJECT_UNKNOWN};
}

Object object_select(Eval *eval, Expr condition, Object a, Object b)
{
    if (b.kind != OBJECT_UNBOUND && (condition == EXPR_TRUE || condition == EXPR_FALSE))
        return condition == EXPR_TRUE ? a : b;
    return join_objects(&(Join){eval, condition, NULL}, a, b);
}

typedef struct {
    Eval *eval;
    Expr condition;
    Branch branch;
    const void *user;
    Eval before;
    Frame frame; /* With a copy of the slots. */
    Side sides[2];
} Fork;

static Object *copy_slots(Eval *eval, const Frame *frame)
{
    return memcpy(objects_new(eval, frame->slot_count), frame->slots,
                  frame->slot_count * sizeof(Object));
}

/* Restores the state from before the fork, even if a side was refused deep inside other calls. */
static void rewind_to_fork(Fork *fork)
{
    Eval *eval = fork->eval;
    while (eval->trail.count > fork->before.trail.count) {
        const ListState *old = &eval->trail.items[--eval->trail.count];
        old->list->now = old->state.now;
        old->list->capacity = old->state.capacity;
        old->list->owner = old->state.owner;
    }
    eval->frame = fork->before.frame;
    eval->offset = fork->before.offset;
    eval->depth = fork->before.depth;
    eval->call_depth = fork->before.call_depth;
    eval->epoch = fork->before.epoch;
    eval->outermost = fork->before.outermost;
    eval->frame->flow = fork->frame.flow;
    memcpy(eval->frame->slots, fork->frame.slots, fork->frame.slot_count * sizeof(Object));
}

/* Lists that the side made itself keep their state, and leave the trail. */
static void collect_changes(Eval *eval, uint32_t mark, uint32_t epoch, ListStates *changes)
{
    uint32_t kept = mark;
    for (uint32_t i = mark; i < eval->trail.count; i++) {
        List *list = eval->trail.items[i].list;
        if (list->born >= epoch)
            continue;
        eval->trail.items[kept++] = eval->trail.items[i];
        if (!find_change(eval, changes, list))
            VEC_PUSH(eval->arena, changes, {list, *list});
    }
    eval->trail.count = kept;
}

static void run_side(Rule *rule, bool side, void *user, const Abstract **results)
{
    (void)rule;
    (void)results;
    Fork *fork = user;
    Eval *eval = fork->eval;
    rewind_to_fork(fork);
    uint32_t epoch = eval->epoch = ++eval->last_epoch;
    if (eval->outermost == EXPR_UNKNOWN)
        eval->outermost = fork->condition;
    eval->last_fork = eval->outermost;

    Object value = fork->branch(eval, side, fork->user);
    Side *end = &fork->sides[side];
    *end = (Side){true, copy_slots(eval, eval->frame), eval->frame->flow, value, {0}};
    collect_changes(eval, fork->before.trail.count, epoch, &end->changes);
}

static Object adopt_side(Eval *eval, const Side *side)
{
    for (uint32_t i = 0; i < side->changes.count; i++)
        list_set(eval, side->changes.items[i].list, side->changes.items[i].state.now);
    memcpy(eval->frame->slots, side->slots, eval->frame->slot_count * sizeof(Object));
    eval->frame->flow = side->flow;
    return side->value;
}

static Flow join_flows(Sym *sym, Expr condition, Flow a, Flow b)
{
    return (Flow){select_condition(sym, condition, a.returned, b.returned),
                  select_condition(sym, condition, a.broke, b.broke),
                  select_condition(sym, condition, a.continued, b.continued)};
}

static Object join_sides(Eval *eval, Expr condition, const Side sides[2])
{
    /* A condition that stands for an unknown one decides the flow, but no value. */
    bool is_guess = expr_has_kind(eval->sym, condition, SYMBOL_OPAQUE) &&
                    expr_has_symbol_from(eval->sym, condition, eval->first_symbol);
    Join join = {eval, is_guess ? EXPR_UNKNOWN : condition, sides};
    const Side *a = &sides[true], *b = &sides[false];
    uint32_t count = eval->frame->slot_count;
    Side joined = {.slots = objects_new(eval, count),
                   .value = join_objects(&join, a->value, b->value)};
    for (uint32_t i = 0; i < count; i++) {
        /* A side that has returned needs only its result. */
        if (i + 1 < count && (a->flow.returned == EXPR_TRUE || b->flow.returned == EXPR_TRUE))
            joined.slots[i] = (a->flow.returned == EXPR_TRUE ? b : a)->slots[i];
        else
            joined.slots[i] = join_objects(&join, a->slots[i], b->slots[i]);
    }
    for (int side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < sides[side].changes.count; i++) {
            List *list = sides[side].changes.items[i].list;
            if (!find_change(eval, &joined.changes, list))
                VEC_PUSH(eval->arena, &joined.changes,
                         {list, {.now = join_items(&join, list, list)}});
        }
    }
    joined.flow = join_flows(eval->sym, condition, a->flow, b->flow);
    Object value = adopt_side(eval, &joined);
    /* The conditions grew too large to tell which statements run. */
    if (joined.flow.returned == EXPR_UNKNOWN || joined.flow.broke == EXPR_UNKNOWN ||
        joined.flow.continued == EXPR_UNKNOWN)
        eval_give_up(eval);
    return value;
}

Object eval_fork(Eval *eval, Expr condition, Branch branch, const void *user)
{
    if (condition == EXPR_TRUE || condition == EXPR_FALSE)
        return branch(eval, condition == EXPR_TRUE, user);
    if (condition == EXPR_UNKNOWN) {
        Expr guess = rule_new_symbol(eval->rule, SYMBOL_OPAQUE, EXPR_ZERO, EXPR_ONE);
        condition = expr_ne(eval->sym, guess, EXPR_ZERO);
    } else {
        Proof proof = sym_prove(eval->sym, condition);
        if (proof != PROOF_UNKNOWN)
            return branch(eval, proof == PROOF_TRUE, user);
    }
    eval_charge(eval, FORK_STEPS);
    Fork *fork = NEW(eval->arena, Fork);
    *fork = (Fork){eval, condition, branch, user, .before = *eval, .frame = *eval->frame};
    fork->frame.slots = copy_slots(eval, eval->frame);
    rule_fork(eval->rule, condition, run_side, fork, NULL, 0);
    rewind_to_fork(fork);
    if (fork->sides[true].is_complete && fork->sides[false].is_complete)
        return join_sides(eval, condition, fork->sides);
    return adopt_side(eval, &fork->sides[fork->sides[true].is_complete]);
}
