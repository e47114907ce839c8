/* The operators on strings and devices. */
#include "formats/torch/sequences.h"

static void set_string(Rule *rule, Str string)
{
    rule_set_value(
        rule, 0,
        abstract_intern(rule->pool, &(Abstract){.kind = ABSTRACT_STRING, .string = string}));
}

static void infer_concat(Rule *rule)
{
    enum { LONGEST = 4096 };
    Str front = rule_input(rule, 0)->string, back = rule_input(rule, 1)->string;
    if (!front.data || !back.data || front.size + back.size > LONGEST)
        return;
    Text text = {.arena = rule->scratch};
    text_str(&text, front);
    text_str(&text, back);
    set_string(rule, text_view(&text));
}

/* Its result has its declared type, and says nothing about sizes. */
static void infer_undetermined(Rule *rule)
{
    (void)rule;
}

static void infer_device(Rule *rule)
{
    Abstract device = {.kind = ABSTRACT_DEVICE};
    device.device = device_from_name(rule_input(rule, 0)->string);
    rule_set_value(rule, 0, abstract_intern(rule->pool, &device));
}

static void infer_device_type(Rule *rule)
{
    Device device = {rule_input(rule, 0)->device.type, 0};
    Text text = {.arena = rule->scratch};
    if (device.type) {
        device_print(&text, device);
        set_string(rule, text_view(&text));
    }
}

const OpRule torch_string_rules[] = {
    {"eq", 0, {2, 2}, {1, 1}, torch_infer_equality, true, 0, NULL},
    {"ne", 0, {2, 2}, {1, 1}, torch_infer_equality, false, 0, NULL},
    {"add", 0, {2, 2}, {1, 1}, infer_concat, 0, 0, NULL},
    {"device", 0, {1, 1}, {1, 1}, infer_device, 0, 0, NULL},
    {"format", 0, {1, MANY}, {1, 1}, infer_undetermined, 0, RULE_TAKES_CHOICES, NULL},
    {"percentFormat", 0, {1, MANY}, {1, 1}, infer_undetermined, 0, RULE_TAKES_CHOICES, NULL},
    {"join", 0, {2, 2}, {1, 1}, infer_undetermined, 0, 0, NULL},
    {"len", 0, {1, 1}, {1, 1}, infer_undetermined, 0, 0, NULL},
    {0},
};

const OpRule torch_device_rules[] = {
    {"eq", 0, {2, 2}, {1, 1}, torch_infer_equality, true, 0, NULL},
    {"ne", 0, {2, 2}, {1, 1}, torch_infer_equality, false, 0, NULL},
    {"type", 0, {1, 1}, {1, 1}, infer_device_type, 0, 0, NULL},
    {0},
};
