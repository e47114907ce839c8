/* The operators that change a list in place. */
#include "formats/torch/blocks.h"
#include "formats/torch/changes.h"
#include "formats/torch/numbers.h"
#include "formats/torch/sequences.h"
#include "infer/math/slice.h"
#include "infer/value/merge.h"

typedef enum {
    EDIT_APPEND,
    EDIT_EXTEND,
    EDIT_REPEAT,
    EDIT_INSERT,
    EDIT_SET,
    EDIT_POP,
    EDIT_REMOVE,
    EDIT_CLEAR,
    EDIT_REVERSE,
    EDIT_SORT,
} ListEdit;

static const Abstract *item_operand(Rule *rule, size_t index)
{
    torch_require_shallow(rule, rule_input(rule, index));
    return rule_input(rule, index);
}

/* Drops `dropped` items at a place in the list, and puts in `item` unless it is NULL. */
static const Abstract *splice(Rule *rule, const Abstract *list, Expr place, Expr dropped,
                              const Abstract *item)
{
    Sym *sym = rule->sym;
    const Abstract *middle = abstract_list(rule->pool, &item, item != NULL);
    if (!rule_constants(rule, (Ints){1, &place})) {
        Expr kept = expr_sub(sym, list->length, dropped);
        return pylist_concat(rule, pylist_part(rule, list, EXPR_UNKNOWN, kept, EXPR_ONE), middle);
    }
    Expr after = expr_add(sym, place, dropped);
    const Abstract *front = pylist_part(rule, list, EXPR_ZERO, place, EXPR_ONE);
    const Abstract *back =
        pylist_part(rule, list, after, expr_sub(sym, list->length, after), EXPR_ONE);
    return pylist_concat(rule, pylist_concat(rule, front, middle), back);
}

static Expr insertion_place(Rule *rule, const Abstract *list)
{
    Expr index = torch_int(rule, 1, EXPR_UNKNOWN);
    return slice_range(rule, list->length, EXPR_ZERO, index, EXPR_ONE, SLICE_PYTHON).count;
}

static const Abstract *without_first_match(Rule *rule, const Abstract *list)
{
    uint32_t place = 0;
    Expr matches = EXPR_FALSE;
    while (place < list->count &&
           (matches = torch_equal(rule, list->items[place], rule_input(rule, 1))) == EXPR_FALSE)
        place++;
    if (pylist_is_itemized(list) && place == list->count)
        rule_refuse(rule, "the item to remove is not in the list");
    rule_require(rule, expr_gt(rule->sym, list->length, EXPR_ZERO), "the list must not be empty");
    return splice(rule, list, matches == EXPR_TRUE ? EXPR_SMALL(place) : EXPR_UNKNOWN, EXPR_ONE,
                  NULL);
}

static const Abstract *apply_edit(Rule *rule, const Abstract *list, const Abstract **popped)
{
    Sym *sym = rule->sym;
    Expr index = torch_int(rule, 1, EXPR_SMALL(-1));
    switch ((ListEdit)rule->op->variant) {
    case EDIT_APPEND:
        return abstract_append(rule->pool, list, item_operand(rule, 1));
    case EDIT_EXTEND:
        return pylist_concat(rule, list, pylist_of(rule, rule_input(rule, 1)));
    case EDIT_REPEAT:
        return pylist_repeat(rule, list, index);
    case EDIT_INSERT:
        return splice(rule, list, insertion_place(rule, list), EXPR_ZERO, item_operand(rule, 2));
    case EDIT_SET:
        return splice(rule, list, index_normalize(rule, index, list->length), EXPR_ONE,
                      item_operand(rule, 2));
    case EDIT_POP:
        *popped = pylist_item(rule, list, index);
        return splice(rule, list, index_normalize(rule, index, list->length), EXPR_ONE, NULL);
    case EDIT_REMOVE:
        return without_first_match(rule, list);
    case EDIT_REVERSE:
        return pylist_part(rule, list, expr_sub(sym, list->length, EXPR_ONE), list->length,
                           EXPR_SMALL(-1));
    case EDIT_SORT:
        return pylist_sorted(rule, list, torch_int(rule, 1, EXPR_FALSE));
    case EDIT_CLEAR:
        break;
    }
    return abstract_list(rule->pool, NULL, 0);
}

enum { CHANGED_LIST, POPPED_ITEM, RESULT_COUNT };

static void edit_side(Rule *rule, bool side, void *choice, const Abstract **results);

static void edit_value(Rule *rule, const Abstract *list, const Abstract **results)
{
    results[POPPED_ITEM] = abstract_plain(rule->pool, ABSTRACT_NONE);
    if (list->kind == ABSTRACT_CHOICE)
        rule_fork(rule, list->condition, edit_side, (void *)list, results, RESULT_COUNT);
    else
        results[CHANGED_LIST] = apply_edit(rule, pylist_of(rule, list), &results[POPPED_ITEM]);
}

static void edit_side(Rule *rule, bool side, void *choice, const Abstract **results)
{
    edit_value(rule, ((const Abstract *)choice)->items[!side], results);
}

static void infer_edit(Rule *rule)
{
    const Abstract *results[RESULT_COUNT];
    edit_value(rule, rule_input(rule, 0), results);
    torch_replace_container(rule, results[CHANGED_LIST]);
    bool returns_list = torch_effects(torch_of(rule), rule->node).returns_first;
    rule_set_value(rule, 0, results[returns_list ? CHANGED_LIST : POPPED_ITEM]);
}

const OpRule torch_list_edit_rules[] = {
    {"append", 0, {2, 2}, {0, 1}, infer_edit, EDIT_APPEND, HAS_EFFECT(STORAGE_APPEND)},
    {"extend", 0, {2, 2}, {0, 1}, infer_edit, EDIT_EXTEND, HAS_EFFECT(STORAGE_APPEND)},
    {"add_", 0, {2, 2}, {0, 1}, infer_edit, EDIT_EXTEND, HAS_EFFECT(STORAGE_APPEND)},
    {"mul_", 0, {2, 2}, {0, 1}, infer_edit, EDIT_REPEAT, HAS_EFFECT(STORAGE_APPEND)},
    {"insert", 0, {3, 3}, {0, 1}, infer_edit, EDIT_INSERT, HAS_EFFECT(STORAGE_APPEND)},
    {"_set_item", 0, {3, 3}, {0, 1}, infer_edit, EDIT_SET, HAS_EFFECT(STORAGE_APPEND)},
    {"pop", 0, {1, 2}, {0, 1}, infer_edit, EDIT_POP, HAS_EFFECT(STORAGE_OWN)},
    {"Delete", 0, {2, 2}, {0, 0}, infer_edit, EDIT_POP, HAS_EFFECT(STORAGE_OWN)},
    {"remove", 0, {2, 2}, {0, 1}, infer_edit, EDIT_REMOVE, HAS_EFFECT(STORAGE_OWN)},
    {"clear", 0, {1, 1}, {0, 1}, infer_edit, EDIT_CLEAR, HAS_EFFECT(STORAGE_OWN)},
    {"reverse", 0, {1, 1}, {0, 1}, infer_edit, EDIT_REVERSE, HAS_EFFECT(STORAGE_OWN)},
    {"sort", 0, {1, 2}, {0, 1}, infer_edit, EDIT_SORT, HAS_EFFECT(STORAGE_OWN)},
    {0},
};
