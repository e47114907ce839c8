/* Constants, control flow, optionals and exceptions. */
#include "formats/torchscript/torchscript.h"

#include "formats/torch/blocks.h"
#include "formats/torch/changes.h"
#include "formats/torch/dicts.h"
#include "formats/torch/numbers.h"
#include "formats/torchscript/modes.h"
#include "formats/torchscript/scanner.h"

static void infer_constant(Rule *rule)
{
    const Literal *literal = attributes_find(rule->attributes, rule->attribute_count, STR("value"));
    if (!rule->attribute_count)
        rule_set_value(rule, 0, abstract_plain(rule->pool, ABSTRACT_NONE));
    if (!literal || literal->kind == LITERAL_OTHER)
        return;
    const Abstract *value = abstract_of_literal(rule->pool, literal);
    /* The graph keeps one object for all its runs. */
    if (aliases_may_change(torch_of(rule)->aliases, rule->node->outputs[0]))
        value = torch_without_elements(rule, value);
    rule_set_value(rule, 0, value);
}

static void infer_if(Rule *rule)
{
    torch_branch(rule, torch_truth(rule, rule_input(rule, 0)), NULL, 0);
}

static Expr walk_trip(Rule *rule, void *body, Expr index, const Abstract **carried)
{
    uint32_t count = rule->output_count;
    const Abstract **inputs = torch_values(rule, NULL, 0, count + 1);
    const Abstract **results = torch_values(rule, NULL, 0, count + 1);
    inputs[0] = abstract_scalar(rule->pool, DTYPE_INT64, index);
    memcpy(inputs + 1, carried, count * sizeof *carried);
    walk_block(rule->walk, body, inputs, results);
    memcpy(carried, results + 1, count * sizeof *carried);
    return torch_truth(rule, results[0]);
}

static void infer_loop(Rule *rule)
{
    uint32_t count = rule->output_count;
    if (rule->input_count != count + 2)
        rule_invalid(rule, "it carries %u values, but has %u results", rule->input_count - 2,
                     count);
    Loop loop = {.max_trips = torch_int(rule, 0, EXPR_UNKNOWN),
                 .enters = torch_truth(rule, rule_input(rule, 1)),
                 .count = count,
                 .carried = torch_values(rule, rule->inputs + 2, count, count),
                 .body = walk_trip,
                 .user = (void *)torch_block(rule, 0, count + 1, count + 1)};
    torch_loop(rule, &loop);
    torch_set_outputs(rule, loop.carried);
}

/* As much of a message as the text shows: a format's template stands for its result. */
static void print_message(Rule *rule, Text *text, ValueId id, int depth)
{
    enum { DEEPEST = 4 };
    const Abstract *value = walk_value(rule->walk, id);
    const Node *producer = model_value(rule->model, id)->producer;
    if (value && value->kind == ABSTRACT_STRING && value->string.data) {
        text_str(text, value->string);
    } else if (producer && str_is(producer->op->overload, "str") && depth < DEEPEST) {
        print_message(rule, text, producer->inputs[0], depth + 1);
        if (str_is(producer->op->name, "add"))
            print_message(rule, text, producer->inputs[1], depth + 1);
    }
}

static void infer_raise(Rule *rule)
{
    Text message = {.arena = rule->scratch};
    print_message(rule, &message, rule->node->inputs[0], 0);
    rule_refuse(rule, "the program raises an exception%s%.*s", message.size ? ": " : "",
                STR_ARG(message));
}

static void infer_uninitialized(Rule *rule)
{
    rule_set_value(rule, 0, abstract_plain(rule->pool, ABSTRACT_NEVER));
}

/* The compiler puts a cast only where the value has the narrower type. */
static const Abstract *narrowed(const Abstract *value, bool wants_none)
{
    if (value->kind != ABSTRACT_CHOICE)
        return value;
    for (size_t i = 0; i < 2; i++)
        if (value->items[i]->kind == ABSTRACT_NONE)
            return narrowed(value->items[wants_none ? i : !i], wants_none);
    return value;
}

static void infer_cast(Rule *rule)
{
    TypeKind kind = model_value(rule->model, rule->node->outputs[0])->declared->kind;
    const Abstract *value = rule_input(rule, 0);
    bool keeps_all = kind == TYPE_OPTIONAL || kind == TYPE_ANY;
    rule_set_value(rule, 0, keeps_all ? value : narrowed(value, kind == TYPE_NONE));
}

static void infer_unwrap(Rule *rule)
{
    if (!rule_has_input(rule, 0))
        rule_refuse(rule, "it unwraps None");
    rule_set_value(rule, 0, rule_input(rule, 0));
}

static Expr is_same_object(Rule *rule, const Abstract *a, const Abstract *b)
{
    if (a->kind == ABSTRACT_UNKNOWN || b->kind == ABSTRACT_UNKNOWN)
        return EXPR_UNKNOWN;
    if (a->kind == ABSTRACT_NONE || b->kind == ABSTRACT_NONE)
        return a->kind == b->kind ? EXPR_TRUE : EXPR_FALSE;
    Number left = number_of(a), right = number_of(b);
    if (left.dtype == DTYPE_BOOL && right.dtype == DTYPE_BOOL)
        return number_binary(rule, BINARY_EQ, left, right).element;
    return EXPR_UNKNOWN;
}

static void infer_is(Rule *rule)
{
    Expr same = is_same_object(rule, rule_input(rule, 0), rule_input(rule, 1));
    torch_set_bool(rule, rule->op->variant ? same : expr_not(rule->sym, same));
}

/* NULL for a container, whose type depends on its members. */
static const char *type_name(const Abstract *value)
{
    if (value->kind == ABSTRACT_SCALAR && value->dtype)
        return value->dtype == DTYPE_BOOL ? "bool" : value->dtype == DTYPE_INT64 ? "int" : "float";
    if (value->kind == ABSTRACT_TENSOR)
        return "Tensor";
    if (value->kind == ABSTRACT_STRING)
        return "str";
    return value->kind == ABSTRACT_NONE ? "NoneType" : NULL;
}

static void infer_isinstance(Rule *rule)
{
    static const char *const plain[] = {"Tensor", "int", "float", "bool", "str", "NoneType", NULL};
    const char *name = type_name(rule_input(rule, 0));
    Str types = rule_required_attribute(rule, "types", LITERAL_OTHER)->string;
    Scanner scanner = scan_begin(rule->scratch, (Source){.text = types});
    Expr matches = name && scan_take(&scanner, "[") ? EXPR_FALSE : EXPR_UNKNOWN;
    for (size_t i = 0; name && matches != EXPR_TRUE && scan_next_item(&scanner, "]", i); i++) {
        Str type = scan_balanced(&scanner);
        if (str_is(type, name))
            matches = EXPR_TRUE;
        else if (!str_is_among(type, plain) && !str_ends_with(type, STR("[]")))
            matches = EXPR_UNKNOWN;
    }
    torch_set_bool(rule, matches);
}

static void infer_answer(Rule *rule)
{
    torch_set_bool(rule, EXPR_SMALL(rule->op->variant));
}

/* Its results, if any, have their declared types. */
static void infer_effect(Rule *rule)
{
    (void)rule;
}

enum { READS_TYPES = RULE_UNCACHED | RULE_TAKES_CHOICES };

static const OpRule structure_rules[] = {
    {"Constant",
     0,
     {0, 0},
     {1, 1},
     infer_constant,
     0,
     RULE_UNCACHED,
     .properties.storage = STORAGE_CONSTANT},
    {"If", 0, {1, 1}, {0, MANY}, infer_if, 0, WALKS_BLOCKS, NULL},
    {"Loop", 0, {2, MANY}, {0, MANY}, infer_loop, 0, WALKS_BLOCKS, NULL},
    {"RaiseException", 0, {1, 2}, {0, 1}, infer_raise, 0, HAS_EFFECT(STORAGE_OWN)},
    {"Uninitialized", 0, {0, 0}, {1, 1}, infer_uninitialized, 0, 0, NULL},
    {"unchecked_cast", 0, {1, 1}, {1, 1}, infer_cast, 0, READS_TYPES, NULL},
    {"unchecked_unwrap_optional", 0, {1, 1}, {1, 1}, infer_cast, 0, READS_TYPES, NULL},
    {"_unwrap_optional", 0, {1, 1}, {1, 1}, infer_unwrap, 0, 0, NULL},
    {"__is__", 0, {2, 2}, {1, 1}, infer_is, true, 0, NULL},
    {"__isnot__", 0, {2, 2}, {1, 1}, infer_is, false, 0, NULL},
    {"isinstance", 0, {1, 1}, {1, 1}, infer_isinstance, 0, RULE_UNCACHED, NULL},
    {"DictConstruct", 0, {0, MANY}, {1, 1}, torch_infer_dict, 0, READS_TYPES, NULL},
    {"is_scripting", 0, {0, 0}, {1, 1}, infer_answer, true, 0, NULL},
    {"has_torch_function", 0, {0, MANY}, {1, 1}, infer_answer, false, RULE_TAKES_CHOICES, NULL},
    {"str", 0, {1, 1}, {1, 1}, infer_effect, 0, RULE_TAKES_CHOICES, NULL},
    {"warn", 0, {1, 2}, {0, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"Print", 0, {0, MANY}, {0, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"CreateObject", 0, {0, 0}, {1, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"SetAttr", 0, {2, 2}, {0, 0}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"Enter", 0, {1, 1}, {0, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"Exit", 0, {1, 1}, {0, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"set_grad_enabled", 0, {1, 1}, {0, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"is_grad_enabled", 0, {0, 0}, {1, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"is_autocast_enabled", 0, {0, 1}, {1, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {"is_autocast_cpu_enabled", 0, {0, 0}, {1, 1}, infer_effect, 0, HAS_EFFECT(STORAGE_OWN)},
    {0},
};

static void begin(const Dialect *dialect, Walk *walk)
{
    torch_begin(dialect, walk);
    script_find_modes(dialect->state);
}

Dialect torchscript_dialect(Arena *arena, struct Registry *registry)
{
    Dialect dialect = torch_dialect(arena, registry, structure_rules);
    dialect.begin = begin;
    return dialect;
}
