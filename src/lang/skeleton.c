/* A rule to fill in, for an operator that has none. */
#include "lang/registry.h"

#include "lang/lexer.h"

enum { MOST_SHOWN = 16 }; /* Inputs or outputs; more are taken as variadic. */

/* Names come from the model, and only those that can stand in a program are shown. */
static bool is_identifier(Str name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!char_is_word(name.data[i]))
            return false;
    return name.size && name.data[0] > '9' && !is_keyword(name);
}

static const char *literal_type(const Literal *literal)
{
    static const char *const types[LITERAL_OTHER + 1] = {
        [LITERAL_NONE] = "Any",      [LITERAL_INT] = "int",       [LITERAL_BOOL] = "bool",
        [LITERAL_FLOAT] = "float",   [LITERAL_STRING] = "str",    [LITERAL_DEVICE] = "Device",
        [LITERAL_INTS] = "int[]",    [LITERAL_BOOLS] = "bool[]",  [LITERAL_FLOATS] = "float[]",
        [LITERAL_STRINGS] = "str[]", [LITERAL_TENSOR] = "Tensor",
    };
    return types[literal->kind];
}

static const char *value_type(RuleStyle style, const Model *model, ValueId id)
{
    if (id == NO_VALUE)
        return "Tensor?";
    const Value *value = model_value(model, id);
    if (style != STYLE_TORCH)
        return "Tensor";
    if (value->constant && literal_type(value->constant))
        return literal_type(value->constant);
    return !value->declared || value->declared->kind == TYPE_TENSOR ? "Tensor" : "Any";
}

static void add_argument(Text *schema, Text *parameters, const char *type, Str name)
{
    const char *comma = parameters->size ? ", " : "";
    text_format(schema, "%s%s%s%.*s", comma, type, *type ? " " : "", STR_ARG(name));
    text_format(parameters, "%s%.*s", comma, STR_ARG(name));
}

static void add_inputs(Text *schema, Text *parameters, RuleStyle style, const Model *model,
                       const Node *node)
{
    if (style != STYLE_TORCH && node->input_count > MOST_SHOWN) {
        add_argument(schema, parameters, "Tensor...", STR("inputs"));
        return;
    }
    for (uint32_t i = 0; i < node->input_count && i < UINT8_MAX; i++) {
        Str name =
            node->flags & NODE_HAS_KEYWORDS ? ((const KeywordNode *)node)->keywords[i] : (Str){0};
        if (!is_identifier(name))
            name = arena_format(schema->arena, "x%u", i);
        add_argument(schema, parameters, value_type(style, model, node->inputs[i]), name);
    }
}

static void add_attributes(Text *schema, Text *parameters, const Node *node)
{
    bool is_first = true;
    for (uint32_t i = 0; i < node->attribute_count && i < MOST_SHOWN; i++) {
        const Attribute *attribute = &node->attributes[i];
        if (!literal_type(&attribute->value) || !is_identifier(attribute->name))
            continue;
        if (is_first)
            add_argument(schema, parameters, "", STR("*"));
        is_first = false;
        add_argument(schema, parameters, literal_type(&attribute->value), attribute->name);
    }
}

static void add_results(Text *schema, Text *body, RuleStyle style, const Model *model,
                        const Node *node)
{
    uint32_t count = node->output_count;
    if (style != STYLE_TORCH && count > MOST_SHOWN) {
        text_add(schema, "Tensor...");
        text_add(body, " [Tensor(unknown, unknown)] * output_count()");
        return;
    }
    text_add(schema, count == 1 ? "" : "(");
    for (uint32_t i = 0; i < count && i < UINT8_MAX; i++) {
        const char *type = value_type(style, model, node->outputs[i]);
        text_format(schema, "%s%s", i ? ", " : "", type);
        text_format(body, "%s %s", i ? "," : "",
                    *type == 'T' ? "Tensor(unknown, unknown)" : "unknown");
    }
    text_add(schema, count == 1 ? "" : ")");
}

void registry_print_skeleton(Text *text, RuleStyle style, const Model *model, const Node *node)
{
    static const char *const decorators[STYLE_COUNT] = {"op", "onnx", "caffe2"};
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, text->arena->context, &cleanup);
    Text schema = {.arena = &arena}, parameters = {.arena = &arena}, body = {.arena = &arena};
    Op op = *node->op;
    if (style == STYLE_CAFFE2)
        op.domain.size = 0;
    op_print(&schema, &op);
    text_char(&schema, '(');
    add_inputs(&schema, &parameters, style, model, node);
    if (style != STYLE_TORCH)
        add_attributes(&schema, &parameters, node);
    text_add(&schema, ") -> ");
    add_results(&schema, &body, style, model, node);
    text_format(text,
                "\n  To add a rule, fill in the sizes and types, and pass the file with --rules:"
                "\n    @%s(\"%s\")\n    def _(%s):\n        return%s",
                decorators[style], text_view(&schema).data, text_view(&parameters).data,
                text_view(&body).data);
    cleanup_pop(text->arena->context);
}
