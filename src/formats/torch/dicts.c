/* While all its keys are constant, a dictionary's `items` are its values in order, and its `string`
 * has a line for each key. */
#include "formats/torch/dicts.h"

#include "formats/torch/blocks.h"
#include "formats/torch/changes.h"
#include "formats/torch/numbers.h"
#include "formats/torch/sequences.h"
#include "infer/value/merge.h"

enum { UNDECIDED = -2, ABSENT = -1 };

static const Abstract *uniform_dict(Rule *rule, DType key, const Abstract *member)
{
    return abstract_intern(rule->pool,
                           &(Abstract){.kind = ABSTRACT_MAP, .dtype = key, .member = member});
}

static const Abstract *itemized_dict(Rule *rule, DType key, Str keys, const Abstract *values)
{
    Abstract dict = {.kind = ABSTRACT_MAP, .dtype = key, .string = keys};
    dict.items = values->items;
    dict.count = values->count;
    return abstract_intern(rule->pool, &dict);
}

static const Abstract *empty_dict(Rule *rule, DType key)
{
    return itemized_dict(rule, key, STR(""), abstract_list(rule->pool, NULL, 0));
}

static const Abstract *dict_operand(Rule *rule, size_t index)
{
    const Abstract *value = abstract_without_choice(rule->pool, rule_input(rule, index));
    if (value->kind == ABSTRACT_MAP)
        return value;
    return uniform_dict(rule, DTYPE_UNKNOWN, abstract_plain(rule->pool, ABSTRACT_UNKNOWN));
}

/* Its `data` is NULL unless the key is a constant string or int. */
static Str spell_key(Rule *rule, const Abstract *key)
{
    int64_t number;
    if (number_of(key).dtype == DTYPE_INT64 && expr_as_const(rule->sym, key->contents[0], &number))
        return arena_format(rule->scratch, "%lld", (long long)number);
    bool is_line = key->kind == ABSTRACT_STRING && str_find(key->string, '\n') == key->string.size;
    return is_line ? key->string : (Str){0};
}

static Str take_line(Str *lines)
{
    Str line = str_slice(*lines, 0, str_find(*lines, '\n'));
    *lines = str_slice(*lines, line.size + 1, lines->size);
    return line;
}

static int find_key(Rule *rule, const Abstract *dict, const Abstract *key)
{
    Str wanted = spell_key(rule, key), keys = dict->string;
    if (!dict->items || !wanted.data)
        return UNDECIDED;
    for (int place = 0; keys.size; place++)
        if (str_equal(take_line(&keys), wanted))
            return place;
    return ABSENT;
}

static const Abstract *with_entry(Rule *rule, const Abstract *dict, const Abstract *key,
                                  const Abstract *value)
{
    Pool *pool = rule->pool;
    torch_require_shallow(rule, value);
    int place = find_key(rule, dict, key);
    if (place == UNDECIDED || dict->count == MOST_ITEMS)
        return uniform_dict(rule, dict->dtype,
                            abstract_common(pool, abstract_member(pool, dict), value));
    Text keys = {.arena = rule->scratch};
    text_str(&keys, dict->string);
    if (place == ABSENT) {
        text_str(&keys, spell_key(rule, key));
        text_char(&keys, '\n');
    }
    size_t count = dict->count + (place == ABSENT);
    const Abstract **values = torch_values(rule, dict->items, dict->count, count);
    values[place == ABSENT ? dict->count : (size_t)place] = value;
    return itemized_dict(rule, dict->dtype, text_view(&keys), abstract_list(pool, values, count));
}

void torch_infer_dict(Rule *rule)
{
    DType key = model_value(rule->model, rule->node->outputs[0])->declared->dtype;
    const Abstract *dict = empty_dict(rule, key);
    for (uint32_t i = 0; i < rule->input_count; i += 2)
        dict = with_entry(rule, dict, rule_input(rule, i), rule_input(rule, i + 1));
    rule_set_value(rule, 0, dict);
}

/* The value under input 1. Where that is absent, `fallback`, or a refusal if that is NULL. */
static const Abstract *look_up(Rule *rule, const Abstract *dict, const Abstract *fallback)
{
    int place = find_key(rule, dict, rule_input(rule, 1));
    if (place == ABSENT && !fallback)
        rule_refuse(rule, "the dictionary has no key \"%.*s\"",
                    STR_ARG(spell_key(rule, rule_input(rule, 1))));
    if (place != UNDECIDED)
        return place == ABSENT ? fallback : dict->items[place];
    const Abstract *member = abstract_member(rule->pool, dict);
    return fallback ? abstract_common(rule->pool, member, fallback) : member;
}

static const Abstract *fallback_operand(Rule *rule)
{
    return rule->input_count > 2 ? rule_input(rule, 2) : NULL;
}

static void infer_getitem(Rule *rule)
{
    rule_set_value(rule, 0, look_up(rule, dict_operand(rule, 0), NULL));
}

static void infer_get(Rule *rule)
{
    const Abstract *fallback = fallback_operand(rule);
    fallback = fallback ? fallback : abstract_plain(rule->pool, ABSTRACT_NONE);
    rule_set_value(rule, 0, look_up(rule, dict_operand(rule, 0), fallback));
}

static void infer_contains(Rule *rule)
{
    int place = find_key(rule, dict_operand(rule, 0), rule_input(rule, 1));
    torch_set_bool(rule, place == UNDECIDED ? EXPR_UNKNOWN : EXPR_SMALL(place != ABSENT));
}

static void infer_len(Rule *rule)
{
    const Abstract *dict = dict_operand(rule, 0);
    torch_set_int(rule, dict->items ? EXPR_SMALL(dict->count) : EXPR_UNKNOWN);
}

static void infer_copy(Rule *rule)
{
    rule_set_value(rule, 0, dict_operand(rule, 0));
}

static const Abstract *take_key(Rule *rule, DType dtype, Str *keys)
{
    Str line = take_line(keys);
    int64_t number;
    if (dtype == DTYPE_INT64 && str_to_int(line, &number))
        return abstract_scalar(rule->pool, dtype, expr_const(rule->sym, number));
    return abstract_intern(rule->pool, &(Abstract){.kind = ABSTRACT_STRING, .string = line});
}

typedef enum { VIEW_KEYS, VIEW_VALUES, VIEW_ITEMS } View;

static const Abstract *view_entry(Rule *rule, const Abstract *key, const Abstract *value)
{
    const Abstract *entry[] = {[VIEW_KEYS] = key, [VIEW_VALUES] = value};
    View view = (View)rule->op->variant;
    return view == VIEW_ITEMS ? abstract_tuple(rule->pool, entry, 2) : entry[view];
}

static void infer_view(Rule *rule)
{
    Pool *pool = rule->pool;
    const Abstract *dict = dict_operand(rule, 0);
    if (!dict->items) {
        const Abstract *entry =
            view_entry(rule, abstract_plain(pool, ABSTRACT_UNKNOWN), abstract_member(pool, dict));
        rule_set_value(rule, 0, abstract_uniform_list(pool, EXPR_UNKNOWN, entry));
        return;
    }
    const Abstract **entries = torch_values(rule, NULL, 0, dict->count);
    Str keys = dict->string;
    for (uint32_t i = 0; i < dict->count; i++)
        entries[i] = view_entry(rule, take_key(rule, dict->dtype, &keys), dict->items[i]);
    rule_set_value(rule, 0, abstract_list(pool, entries, dict->count));
}

static void infer_set_item(Rule *rule)
{
    const Abstract *dict =
        with_entry(rule, dict_operand(rule, 0), rule_input(rule, 1), rule_input(rule, 2));
    torch_replace_container(rule, dict);
    rule_set_value(rule, 0, dict);
}

static void infer_setdefault(Rule *rule)
{
    const Abstract *dict = dict_operand(rule, 0), *value = look_up(rule, dict, rule_input(rule, 2));
    torch_replace_container(rule, with_entry(rule, dict, rule_input(rule, 1), value));
    rule_set_value(rule, 0, value);
}

/* Adds the entries of `added`, apart from the one at `skipped`. */
static const Abstract *with_entries(Rule *rule, const Abstract *dict, const Abstract *added,
                                    int skipped)
{
    if (!added->items || skipped == UNDECIDED)
        return with_entry(rule, dict, abstract_plain(rule->pool, ABSTRACT_UNKNOWN),
                          abstract_member(rule->pool, added));
    Str keys = added->string;
    for (int i = 0; i < (int)added->count; i++) {
        const Abstract *key = take_key(rule, added->dtype, &keys);
        dict = i == skipped ? dict : with_entry(rule, dict, key, added->items[i]);
    }
    return dict;
}

static void infer_update(Rule *rule)
{
    torch_replace_container(
        rule, with_entries(rule, dict_operand(rule, 0), dict_operand(rule, 1), ABSENT));
}

/* Without a key, as popitem, it drops an entry that is not told apart. */
static void infer_pop(Rule *rule)
{
    const Abstract *dict = dict_operand(rule, 0);
    int place = UNDECIDED;
    if (rule->input_count > 1) {
        rule_set_value(rule, 0, look_up(rule, dict, fallback_operand(rule)));
        place = find_key(rule, dict, rule_input(rule, 1));
    }
    torch_replace_container(rule, with_entries(rule, empty_dict(rule, dict->dtype), dict, place));
}

static void infer_clear(Rule *rule)
{
    torch_replace_container(rule, empty_dict(rule, dict_operand(rule, 0)->dtype));
}

const OpRule torch_dict_rules[] = {
    {"__getitem__", 0, {2, 2}, {1, 1}, infer_getitem, 0, 0, NULL},
    {"get", 0, {2, 3}, {1, 1}, infer_get, 0, 0, NULL},
    {"__contains__", 0, {2, 2}, {1, 1}, infer_contains, 0, 0, NULL},
    {"len", 0, {1, 1}, {1, 1}, infer_len, 0, 0, NULL},
    {"copy", 0, {1, 1}, {1, 1}, infer_copy, 0, 0, NULL},
    {"dict", 0, {1, 1}, {1, 1}, infer_copy, 0, 0, NULL},
    {"keys", 0, {1, 1}, {1, 1}, infer_view, VIEW_KEYS, 0, NULL},
    {"values", 0, {1, 1}, {1, 1}, infer_view, VIEW_VALUES, 0, NULL},
    {"items", 0, {1, 1}, {1, 1}, infer_view, VIEW_ITEMS, 0, NULL},
    {"_set_item", 0, {3, 3}, {0, 1}, infer_set_item, 0, HAS_EFFECT(STORAGE_APPEND)},
    {"setdefault", 0, {3, 3}, {1, 1}, infer_setdefault, 0, HAS_EFFECT(STORAGE_OWN)},
    {"update", 0, {2, 2}, {0, 1}, infer_update, 0, HAS_EFFECT(STORAGE_OWN)},
    {"pop", 0, {2, 3}, {1, 1}, infer_pop, 0, HAS_EFFECT(STORAGE_OWN)},
    {"popitem", 0, {1, 1}, {1, 1}, infer_pop, 0, HAS_EFFECT(STORAGE_OWN)},
    {"Delete", 0, {2, 2}, {0, 0}, infer_pop, 0, HAS_EFFECT(STORAGE_OWN)},
    {"clear", 0, {1, 1}, {0, 1}, infer_clear, 0, HAS_EFFECT(STORAGE_OWN)},
    {0},
};
