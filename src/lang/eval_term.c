/* Expressions. */
#include "lang/eval.h"

#include "infer/element/element.h"
#include "infer/value/merge.h"

static Object eval_local(Eval *eval, const Term *term)
{
    Object value = eval->frame->slots[term->slot];
    if (value.kind == OBJECT_UNBOUND) {
        eval->offset = term->offset;
        eval_fail(eval, "`%.*s` has no value yet",
                  STR_ARG(eval->frame->routine->code->locals.items[term->slot].name));
    }
    return value;
}

static Object eval_format(Eval *eval, const Term *term)
{
    Text text = {.arena = eval->arena};
    for (uint32_t i = 0; i < term->count; i++)
        object_print(eval, &text, eval_term(eval, term->operands[i]));
    return object_string(text_view(&text));
}

/* The rest of `a and b`, `a or b` or a chain of comparisons, which runs on one side only. */
typedef struct {
    const Term *term;
    Object left;
    uint32_t next;
} Rest;

static Object eval_links(Eval *eval, const Term *term, Object left, uint32_t next);

static Object chain_branch(Eval *eval, bool side, const void *user)
{
    const Rest *rest = user;
    return side ? eval_links(eval, rest->term, rest->left, rest->next) : object_flag(false);
}

static Object eval_links(Eval *eval, const Term *term, Object left, uint32_t next)
{
    const Term *operand = term->operands[next];
    Object right = eval_term(eval, operand);
    eval->offset = term->offset;
    Expr holds = object_compare(eval, operand->link, left, right);
    if (next + 1 == term->count || holds == EXPR_FALSE)
        return object_bool(holds);
    eval_descend(eval);
    Object all =
        term->operands[next + 1]->is_plain && next + 2 == term->count
            ? object_bool(expr_and(eval->sym, holds, eval_links(eval, term, right, next + 1).expr))
            : eval_fork(eval, holds, chain_branch, &(Rest){term, right, next + 1});
    eval->depth--;
    return all;
}

static Object logic_branch(Eval *eval, bool side, const void *user)
{
    const Rest *rest = user;
    if (side == (rest->term->kind == TERM_AND))
        return eval_term(eval, rest->term->operands[1]);
    return rest->left.kind == OBJECT_BOOL ? object_flag(side) : rest->left;
}

static Object eval_logic(Eval *eval, const Term *term)
{
    Object left = eval_term(eval, term->operands[0]);
    Expr truth = object_truth(eval, left);
    if (left.kind == OBJECT_BOOL && truth != EXPR_TRUE && truth != EXPR_FALSE &&
        term->operands[1]->is_plain) {
        Object right = eval_term(eval, term->operands[1]);
        if (right.kind == OBJECT_BOOL)
            return object_bool(
                (term->kind == TERM_AND ? expr_and : expr_or)(eval->sym, truth, right.expr));
    }
    return eval_fork(eval, truth, logic_branch, &(Rest){.term = term, .left = left});
}

static Object conditional_branch(Eval *eval, bool side, const void *user)
{
    return eval_term(eval, ((const Term *)user)->operands[side ? 0 : 2]);
}

static Object eval_conditional(Eval *eval, const Term *term)
{
    Expr condition = object_truth(eval, eval_term(eval, term->operands[1]));
    if (condition != EXPR_UNKNOWN || !term->is_plain)
        return eval_fork(eval, condition, conditional_branch, term);
    Object then = eval_term(eval, term->operands[0]);
    return object_select(eval, condition, then, eval_term(eval, term->operands[2]));
}

static Object eval_display(Eval *eval, const Term *term)
{
    Object *values = objects_new(eval, term->count);
    bool has_star = false;
    for (uint32_t i = 0; i < term->count; i++) {
        has_star |= term->operands[i]->kind == TERM_STARRED;
        values[i] = eval_term(eval, term->operands[i]);
    }
    Object display = object_list(eval, values, has_star ? 0 : term->count);
    for (uint32_t i = 0; has_star && i < term->count; i++) {
        eval->offset = term->operands[i]->offset;
        list_extend(eval, display,
                    term->operands[i]->kind == TERM_STARRED ? object_items(eval, values[i])
                                                            : items_of(&values[i], 1));
    }
    display.kind = term->kind == TERM_LIST ? OBJECT_LIST : OBJECT_TUPLE;
    return display;
}

typedef struct {
    const Term *term;
    Object list; /* The result so far, or for a symbolic length what holds for each item. */
} Comprehension;

static Object keep_branch(Eval *eval, bool side, const void *user)
{
    const Comprehension *comprehension = user;
    if (side) {
        Object element = eval_term(eval, comprehension->term->operands[0]);
        list_extend(eval, comprehension->list, items_of(&element, 1));
    }
    return NONE_OBJECT;
}

static Object member_branch(Eval *eval, bool side, const void *user)
{
    const Comprehension *comprehension = user;
    if (!side)
        return (Object){0};
    eval_assign(eval, comprehension->term->operands[1], comprehension->list);
    return eval_term(eval, comprehension->term->operands[0]);
}

typedef struct {
    Sym *sym;
    SymbolId first;
} NewSymbols;

static Expr drop_new_symbols(void *user, SlotKind slot, Expr expr)
{
    (void)slot;
    const NewSymbols *symbols = user;
    return expr_has_symbol_from(symbols->sym, expr, symbols->first) ? EXPR_UNKNOWN : expr;
}

/* A symbol that arose for one item says nothing about the others. */
static Object without_new_symbols(Eval *eval, Object object, NewSymbols *symbols)
{
    if (object.kind == OBJECT_TENSOR) {
        object.tensor = abstract_rewrite(eval->rule->pool, object.tensor,
                                         (Rewriter){drop_new_symbols, symbols});
    } else if (object_is_number(object)) {
        object.expr = object.kind == OBJECT_FLOAT
                          ? ELEMENT_UNKNOWN
                          : drop_new_symbols(symbols, SLOT_INTEGER, object.expr);
    } else if (object_is_sequence(object)) {
        object_tangle(eval, object, ++eval->last_epoch);
        return UNKNOWN_OBJECT;
    }
    return object;
}

/* The element is evaluated once, for an item that stands for all. */
static Object comprehend_uniform(Eval *eval, const Term *term, Items source)
{
    if (term->count == 4) {
        eval_forget_effects(eval, term);
        return object_uniform_list(eval, EXPR_UNKNOWN, UNKNOWN_OBJECT);
    }
    NewSymbols symbols = {eval->sym, sym_symbol_count(eval->sym)};
    Comprehension comprehension = {term, items_member(eval, source)};
    uint32_t outer = eval->epoch, mark = eval->trail.count;
    uint32_t epoch = eval->epoch = ++eval->last_epoch;
    Object member = eval_fork(eval, expr_gt(eval->sym, source.length, EXPR_ZERO), member_branch,
                              &comprehension);
    eval->epoch = outer;
    bool has_effects = false;
    for (uint32_t i = mark; i < eval->trail.count; i++)
        has_effects |= eval->trail.items[i].list->born < epoch;
    if (has_effects)
        eval_forget_effects(eval, term);
    if (has_effects || member.kind == OBJECT_UNBOUND)
        member = UNKNOWN_OBJECT;
    else if (sym_symbol_count(eval->sym) != symbols.first)
        member = without_new_symbols(eval, member, &symbols);
    return object_of_items(eval, items_uniform(source.length, member));
}

static Object eval_comprehension(Eval *eval, const Term *term)
{
    Object sequence = eval_term(eval, term->operands[2]);
    Items source = object_items(eval, sequence);
    if (source.count < 0)
        return comprehend_uniform(eval, term, source);
    source = items_concat(eval, source, items_of(NULL, 0));
    Comprehension comprehension = {term, object_list(eval, NULL, 0)};
    for (int i = 0; i < source.count; i++) {
        eval_assign(eval, term->operands[1], source.items[i]);
        Expr keeps =
            term->count == 4 ? object_truth(eval, eval_term(eval, term->operands[3])) : EXPR_TRUE;
        eval_fork(eval, keeps, keep_branch, &comprehension);
    }
    return comprehension.list;
}

/* A term whose operands are all evaluated first. */
static Object eval_strict(Eval *eval, const Term *term)
{
    Object values[4] = {{0}};
    for (uint32_t i = 0; i < term->count; i++)
        values[i] = eval_term(eval, term->operands[i]);
    eval->offset = term->offset;
    if (term->kind == TERM_BINARY)
        return object_binary(eval, term->op, values[0], values[1]);
    if (term->kind == TERM_INDEX)
        return list_item(eval, values[0], object_as_int(eval, values[1]));
    if (term->kind == TERM_SLICE)
        return list_slice(eval, values[0], values + 1);
    if (term->kind == TERM_NOT)
        return object_bool(expr_not(eval->sym, object_truth(eval, values[0])));
    if (term->kind == TERM_IS_INSTANCE)
        return object_bool(object_is_instance(values[0], term->hint));
    if (values[0].kind == OBJECT_FLOAT)
        return object_float(element_unary(eval->rule, UNARY_NEG, DTYPE_FLOAT64, values[0].expr));
    return object_binary(eval, OPERATOR_SUB, object_int(EXPR_ZERO), values[0]);
}

static Object eval_compound(Eval *eval, const Term *term)
{
    switch (term->kind) {
    case TERM_FORMAT:
        return eval_format(eval, term);
    case TERM_CALL:
        return eval_call(eval, term);
    case TERM_COMPARE:
        return eval_links(eval, term, eval_term(eval, term->operands[0]), 1);
    case TERM_AND:
    case TERM_OR:
        return eval_logic(eval, term);
    case TERM_CONDITIONAL:
        return eval_conditional(eval, term);
    case TERM_LIST:
    case TERM_TUPLE:
        return eval_display(eval, term);
    case TERM_STARRED:
        return eval_term(eval, term->operands[0]);
    case TERM_COMPREHENSION:
        return eval_comprehension(eval, term);
    default:
        return eval_strict(eval, term);
    }
}

Object eval_term(Eval *eval, const Term *term)
{
    if (term->kind == TERM_LOCAL)
        return eval_local(eval, term);
    if (term->kind == TERM_INT)
        return object_int(expr_const(eval->sym, term->integer));
    if (term->kind == TERM_FLOAT)
        return object_float(element_of_float(eval->rule->pool, term->real));
    if (term->kind == TERM_CONSTANT)
        return term->constant;
    eval_descend(eval);
    Object value = eval_compound(eval, term);
    eval->depth--;
    return value;
}
