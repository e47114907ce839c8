#include "formats/torch/sequences.h"

#include "base/limits.h"
#include "formats/torch/blocks.h"
#include "formats/torch/numbers.h"
#include "infer/math/slice.h"
#include "infer/value/merge.h"

#include <stdlib.h>

enum { MOST_SELECTED = 8 }; /* Items among which a symbolic index chooses exactly. */

const Abstract *pylist_of(Rule *rule, const Abstract *value)
{
    value = abstract_without_choice(rule->pool, value);
    if (value->kind == ABSTRACT_TUPLE)
        return abstract_list(rule->pool, value->items, value->count);
    if (value->kind == ABSTRACT_LIST)
        return value;
    return abstract_uniform_list(rule->pool, EXPR_UNKNOWN,
                                 abstract_plain(rule->pool, ABSTRACT_UNKNOWN));
}

bool pylist_is_itemized(const Abstract *list)
{
    return list->items || list->length == EXPR_ZERO;
}

const Abstract *pylist_item(Rule *rule, const Abstract *list, Expr index)
{
    Expr place = index_normalize(rule, index, list->length);
    int64_t constant;
    if (list->items && expr_as_const(rule->sym, place, &constant) &&
        (uint64_t)constant < list->count)
        return list->items[constant];
    if (!list->items || !list->count || list->count > MOST_SELECTED || place == EXPR_UNKNOWN)
        return abstract_member(rule->pool, list);
    const Abstract *item = list->items[list->count - 1];
    for (uint32_t i = list->count - 1; i-- > 0;)
        item = abstract_select(rule->pool, expr_eq(rule->sym, place, EXPR_SMALL(i)), list->items[i],
                               item);
    return item;
}

const Abstract *pylist_concat(Rule *rule, const Abstract *front, const Abstract *back)
{
    Pool *pool = rule->pool;
    size_t count = (size_t)front->count + back->count;
    if (!pylist_is_itemized(front) || !pylist_is_itemized(back) || count > MOST_ITEMS)
        return abstract_uniform_list(
            pool, expr_add(rule->sym, front->length, back->length),
            abstract_common(pool, abstract_member(pool, front), abstract_member(pool, back)));
    const Abstract **items = torch_values(rule, front->items, front->count, count);
    for (uint32_t i = 0; i < back->count; i++)
        items[front->count + i] = back->items[i];
    return abstract_list(pool, items, count);
}

const Abstract *pylist_repeat(Rule *rule, const Abstract *list, Expr times)
{
    Expr length = expr_mul(rule->sym, list->length, expr_max(rule->sym, times, EXPR_ZERO));
    int64_t count;
    if (!list->items || !expr_as_const(rule->sym, length, &count) || count > MOST_ITEMS)
        return abstract_uniform_list(rule->pool, length, abstract_member(rule->pool, list));
    const Abstract **items = torch_values(rule, NULL, 0, (size_t)count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = list->items[i % list->count];
    return abstract_list(rule->pool, items, (size_t)count);
}

const Abstract *pylist_part(Rule *rule, const Abstract *list, Expr first, Expr count, Expr step)
{
    const int64_t *range = rule_constants(rule, (Ints){3, (Expr[]){first, count, step}});
    if (!list->items || !range)
        return abstract_uniform_list(rule->pool, count, abstract_member(rule->pool, list));
    const Abstract **items = torch_values(rule, NULL, 0, (size_t)range[1]);
    for (int64_t i = 0; i < range[1]; i++)
        items[i] = list->items[range[0] + i * range[2]];
    return abstract_list(rule->pool, items, (size_t)range[1]);
}

static int compare_ints(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

const Abstract *pylist_sorted(Rule *rule, const Abstract *list, Expr reverses)
{
    int64_t *values = NEW_ARRAY(rule->scratch, int64_t, list->count);
    bool is_known = list->items && (reverses == EXPR_TRUE || reverses == EXPR_FALSE);
    for (uint32_t i = 0; is_known && i < list->count; i++) {
        Number item = number_of(list->items[i]);
        is_known = item.dtype == DTYPE_INT64 && expr_as_const(rule->sym, item.element, &values[i]);
    }
    if (!is_known)
        return abstract_uniform_list(rule->pool, list->length, abstract_member(rule->pool, list));
    qsort(values, list->count, sizeof *values, compare_ints);
    const Abstract **items = torch_values(rule, NULL, 0, list->count);
    for (uint32_t i = 0; i < list->count; i++)
        items[reverses == EXPR_TRUE ? list->count - 1 - i : i] =
            abstract_scalar(rule->pool, DTYPE_INT64, expr_const(rule->sym, values[i]));
    return abstract_list(rule->pool, items, list->count);
}

/* A tensor on "cuda" is on some index, so that it may equal any. */
static Expr devices_equal(Device a, Device b)
{
    if (!a.type || !b.type)
        return EXPR_UNKNOWN;
    if (a.type != b.type || (a.ordinal && b.ordinal && a.ordinal != b.ordinal))
        return EXPR_FALSE;
    bool is_single = a.type == DEVICE_CPU || a.type == DEVICE_META;
    return a.ordinal == b.ordinal && (a.ordinal || is_single) ? EXPR_TRUE : EXPR_UNKNOWN;
}

static Expr lists_equal(Rule *rule, const Abstract *a, const Abstract *b)
{
    Expr equal = expr_eq(rule->sym, a->length, b->length);
    if (equal == EXPR_FALSE || !pylist_is_itemized(a) || !pylist_is_itemized(b))
        return equal == EXPR_FALSE ? equal : EXPR_UNKNOWN;
    for (uint32_t i = 0; i < a->count; i++)
        equal = expr_and(rule->sym, equal, torch_equal(rule, a->items[i], b->items[i]));
    return equal;
}

Expr torch_equal(Rule *rule, const Abstract *a, const Abstract *b)
{
    if (a->kind != b->kind)
        return EXPR_UNKNOWN;
    if (a->kind == ABSTRACT_SCALAR)
        return number_binary(rule, BINARY_EQ, number_of(a), number_of(b)).element;
    if (a->kind == ABSTRACT_STRING && a->string.data && b->string.data)
        return str_equal(a->string, b->string) ? EXPR_TRUE : EXPR_FALSE;
    if (a->kind == ABSTRACT_DEVICE)
        return devices_equal(a->device, b->device);
    if (a->kind == ABSTRACT_LIST || a->kind == ABSTRACT_TUPLE)
        return lists_equal(rule, pylist_of(rule, a), pylist_of(rule, b));
    return a->kind == ABSTRACT_NONE ? EXPR_TRUE : EXPR_UNKNOWN;
}

void torch_infer_equality(Rule *rule)
{
    Expr equal = torch_equal(rule, rule_input(rule, 0), rule_input(rule, 1));
    torch_set_bool(rule, rule->op->variant ? equal : expr_not(rule->sym, equal));
}

/* Counts shared parts each time, as everything that visits the value will. */
static bool is_shallow(const Abstract *value, int depth, int64_t *budget)
{
    if (depth > LIMIT_NESTING || --*budget < 0)
        return false;
    for (uint32_t i = 0; value->items && i < value->count; i++)
        if (!is_shallow(value->items[i], depth + 1, budget))
            return false;
    return !value->member || is_shallow(value->member, depth + 1, budget);
}

void torch_require_shallow(Rule *rule, const Abstract *value)
{
    if (!is_shallow(value, 1, &(int64_t){LIMIT_CONTAINER_PARTS}))
        node_fail(
            rule->model, rule->node, ERROR_LIMIT,
            "a value inside a container is nested more than %d deep, or has more than %d parts",
            LIMIT_NESTING, LIMIT_CONTAINER_PARTS);
}

static void infer_construct(Rule *rule)
{
    for (uint32_t i = 0; i < rule->input_count; i++)
        torch_require_shallow(rule, rule_input(rule, i));
    bool is_tuple = rule->op->variant;
    rule_set_value(
        rule, 0,
        (is_tuple ? abstract_tuple : abstract_list)(rule->pool, rule->inputs, rule->input_count));
}

static void infer_unpack(Rule *rule)
{
    const Abstract *list = pylist_of(rule, rule_input(rule, 0));
    if (pylist_is_itemized(list) && list->count != rule->output_count)
        rule_refuse(rule, "it unpacks %u items, but there are %u", rule->output_count, list->count);
    rule_require(rule, expr_eq(rule->sym, list->length, expr_const(rule->sym, rule->output_count)),
                 "the list must have an item for each result");
    for (uint32_t i = 0; i < rule->output_count; i++)
        rule_set_value(rule, i, list->items ? list->items[i] : abstract_member(rule->pool, list));
}

void torch_note_unpacking(Model *model, const Block *block, const Node *node)
{
    static const char *const cuts[] = {"split",        "split_copy",   "chunk",
                                       "unsafe_split", "unsafe_chunk", NULL};
    if (!str_is(node->op->name, "ListUnpack") || node->input_count != 1 || !block->nodes.count)
        return;
    Node *cut = VEC_LAST(&block->nodes);
    if (cut != model_value(model, node->inputs[0])->producer || cut->attribute_count ||
        !str_is(cut->op->domain, "aten") || !str_is_among(cut->op->name, cuts))
        return;
    Attribute count = {STR("_outputs"), {LITERAL_INT, .integer = node->output_count}};
    cut->attributes = arena_copy(model->arena, &count, sizeof count);
    cut->attribute_count = 1;
}

static void infer_tuple_index(Rule *rule)
{
    const Abstract *list = pylist_of(rule, rule_input(rule, 0));
    rule_set_value(rule, 0, pylist_item(rule, list, torch_int(rule, 1, EXPR_UNKNOWN)));
}

const OpRule torch_sequence_rules[] = {
    {"ListConstruct",
     0,
     {0, MANY},
     {1, 1},
     infer_construct,
     false,
     RULE_UNCACHED,
     .properties.storage = STORAGE_PACK},
    {"TupleConstruct",
     0,
     {0, MANY},
     {1, 1},
     infer_construct,
     true,
     RULE_UNCACHED | RULE_TAKES_CHOICES,
     .properties.storage = STORAGE_PACK},
    {"ListUnpack",
     0,
     {1, 1},
     {0, MANY},
     infer_unpack,
     0,
     RULE_UNCACHED,
     .properties.storage = STORAGE_UNPACK},
    {"TupleUnpack",
     0,
     {1, 1},
     {0, MANY},
     infer_unpack,
     0,
     RULE_UNCACHED,
     .properties.storage = STORAGE_UNPACK},
    {"TupleIndex", 0, {2, 2}, {1, 1}, infer_tuple_index, 0, 0, NULL},
    {0},
};
