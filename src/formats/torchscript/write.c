/* PyTorch's parser reads less than its printer writes. So scopes and unused function constants are
 * left out, a class is written as Any, and a tensor's type is refined only where both its dtype and
 * its rank are known. */
#include "formats/torchscript/torchscript.h"

#include "base/hash.h"
#include "base/strmap.h"
#include "formats/torchscript/constants.h"
#include "formats/torchscript/types.h"
#include "infer/value/merge.h"

typedef struct {
    Text text;
    const Analysis *analysis;
    Pool *pool;
    Str *names; /* By ValueId. */
    bool *is_read;
    StrMap taken; /* The value that has each name. */
    uint32_t next_number;
    ExprVec sizes; /* Those that have an SS number. */
    Table size_index;
} Writer;

static void print_size(Writer *writer, Expr size)
{
    int64_t constant;
    if (size == EXPR_UNKNOWN) {
        text_char(&writer->text, '*');
        return;
    }
    if (expr_as_const(writer->analysis->sym, size, &constant)) {
        text_int(&writer->text, constant);
        return;
    }
    uint32_t id;
    bool is_numbered = false;
    for (Probe probe = table_probe(&writer->size_index, hash_mix(0, size));
         !is_numbered && table_next(&probe, &id);)
        is_numbered = writer->sizes.items[id] == size;
    if (!is_numbered) {
        id = writer->sizes.count;
        VEC_PUSH(writer->text.arena, &writer->sizes, size);
        table_insert(writer->text.arena, &writer->size_index, hash_mix(0, size), id);
    }
    text_format(&writer->text, "SS(-%u)", id + 2);
}

static void separate(Text *text, size_t *items_so_far)
{
    if ((*items_so_far)++)
        text_add(text, ", ");
}

static void print_tensor(Writer *writer, const Abstract *tensor)
{
    Text *text = &writer->text;
    if (!tensor || tensor->kind != ABSTRACT_TENSOR || !shape_has_rank(tensor->shape) ||
        !script_dtype_name(tensor->dtype)) {
        text_add(text, "Tensor");
        return;
    }
    text_add(text, script_dtype_name(tensor->dtype));
    text_char(text, '(');
    size_t items = 0;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        separate(text, &items);
        print_size(writer, tensor->shape.sizes[axis]);
    }
    if (tensor->requires_grad != MAYBE) {
        separate(text, &items);
        text_format(text, "requires_grad=%d", tensor->requires_grad == YES);
    }
    if (tensor->device.type == DEVICE_CPU || tensor->device.type == DEVICE_CUDA) {
        separate(text, &items);
        text_add(text, "device=");
        device_print(text, tensor->device);
    }
    text_char(text, ')');
}

/* `known` may be NULL. A list's type cannot be narrowed, since it must accept any later item. */
static void print_type(Writer *writer, const Type *type, const Abstract *known)
{
    Text *text = &writer->text;
    known = known ? abstract_without_choice(writer->pool, known) : NULL;
    if (type->kind == TYPE_TENSOR) {
        print_tensor(writer, known);
    } else if (type->kind == TYPE_OPTIONAL || type->kind == TYPE_LIST) {
        print_type(writer, type->members, type->kind == TYPE_LIST ? NULL : known);
        text_add(text, type->kind == TYPE_LIST ? "[]" : "?");
    } else if (type->kind == TYPE_TUPLE) {
        bool fits = known && known->kind == ABSTRACT_TUPLE && known->count == type->member_count;
        text_char(text, '(');
        for (size_t i = 0, items = 0; i < type->member_count; i++) {
            separate(text, &items);
            print_type(writer, &type->members[i], fits ? known->items[i] : NULL);
        }
        text_char(text, ')');
    } else if (type->kind == TYPE_MAP) {
        const Type *key = script_plain_type(type->dtype);
        text_format(text, "Dict(%s, ", key ? key->source.data : "Tensor");
        print_type(writer, type->members, NULL);
        text_char(text, ')');
    } else {
        Str name = type->source;
        bool is_class = str_find(name, '.') < name.size || str_is(name, "Function") ||
                        str_starts_with(name, STR("Future["));
        text_str(text, name.size && !is_class ? name : STR("Any"));
    }
}

/* The parser reads a name as words and numbers between dots, where no word is reserved. */
static bool is_readable_name(Str name)
{
    static const char *const reserved[] = {
        "and",   "as",   "assert",   "break",    "class",  "continue", "def",    "del",
        "elif",  "else", "False",    "for",      "global", "if",       "import", "in",
        "is",    "None", "not",      "or",       "pass",   "raise",    "return", "True",
        "while", "with", "NoneType", "Ellipsis", NULL};
    for (size_t start = 0; start <= name.size;) {
        Str rest = str_slice(name, start, name.size),
            part = str_slice(rest, 0, str_find(rest, '.'));
        int64_t number;
        if (!part.size || str_is_among(part, reserved) ||
            (char_is_digit(part.data[0]) && !str_to_int(part, &number)))
            return false;
        start += part.size + 1;
    }
    return true;
}

/* Its own name, unless that is unreadable or an earlier value had the same. */
static Str name_of(Writer *writer, ValueId id)
{
    Str *name = &writer->names[id];
    if (name->size)
        return *name;
    *name = model_value(writer->analysis->model, id)->name;
    if (is_readable_name(*name) && *strmap_find(&writer->taken, *name) == NO_VALUE) {
        *strmap_find(&writer->taken, *name) = id;
        return *name;
    }
    do
        *name = arena_format(writer->text.arena, "%u", writer->next_number++);
    while (strmap_find(&writer->taken, *name));
    return *name;
}

static void print_name(Writer *writer, ValueId id)
{
    Str name = name_of(writer, id);
    text_char(&writer->text, '%');
    text_str(&writer->text, name);
}

static bool is_constant(const Node *node)
{
    return node && str_is(node->op->name, "Constant");
}

/* Whether the node is a constant that the parser can make. For a tensor, it needs the strides. */
static bool is_readable_constant(const Writer *writer, const Node *node)
{
    if (!is_constant(node) || node->attribute_count != 1 || node->output_count != 1)
        return false;
    const Literal *value = &node->attributes[0].value;
    const Type *type = model_value(writer->analysis->model, node->outputs[0])->declared;
    if (value->kind != LITERAL_TENSOR)
        return value->kind != LITERAL_OTHER;
    return (type->device.type == DEVICE_CPU || type->device.type == DEVICE_CUDA) &&
           (!type->rank || str_find(type->source, '[') < type->source.size);
}

static void print_declarations(Writer *writer, const ValueId *ids, size_t count,
                               const char *between)
{
    for (size_t i = 0; i < count; i++) {
        const Value *value = model_value(writer->analysis->model, ids[i]);
        text_add(&writer->text, i ? between : "");
        print_name(writer, ids[i]);
        text_add(&writer->text, " : ");
        if (value->declared->kind == TYPE_TENSOR && is_readable_constant(writer, value->producer))
            text_str(&writer->text, value->declared->source);
        else
            print_type(writer, value->declared, writer->analysis->values[ids[i]]);
    }
}

static void print_uses(Writer *writer, const ValueId *ids, size_t count)
{
    text_char(&writer->text, '(');
    for (size_t i = 0, items = 0; i < count; i++) {
        separate(&writer->text, &items);
        print_name(writer, ids[i]);
    }
    text_char(&writer->text, ')');
}

static void print_attributes(Text *text, const Node *node)
{
    size_t items = 0;
    for (uint32_t i = 0; i < node->attribute_count && !node_block_at(node, i); i++) {
        text_add(text, items++ ? ", " : "[");
        text_str(text, node->attributes[i].name);
        text_char(text, '=');
        script_print_literal(text, &node->attributes[i].value);
    }
    text_add(text, items ? "]" : "");
}

static void start_line(Writer *writer, int depth)
{
    text_format(&writer->text, "\n%*s", 2 * depth, "");
}

static void print_nodes(Writer *writer, const Block *block, int depth);

static void print_node(Writer *writer, const Node *node, int depth)
{
    Text *text = &writer->text;
    start_line(writer, depth);
    print_declarations(writer, node->outputs, node->output_count, ", ");
    text_add(text, node->output_count ? " = " : "");
    op_print(text, &(Op){.domain = node->op->domain, .name = node->op->name});
    if (is_constant(node) && node->attribute_count && !is_readable_constant(writer, node))
        text_add(text, "[omitted=1]");
    else
        print_attributes(text, node);
    print_uses(writer, node->inputs, node->input_count);
    if (node->source.size) {
        text_char(text, ' ');
        text_str(text, node->source);
    }
    for (uint32_t i = 0; i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        if (!block)
            continue;
        start_line(writer, depth + 1);
        text_str(text, block->name);
        text_char(text, '(');
        print_declarations(writer, block->inputs.items, block->inputs.count, ", ");
        text_add(text, "):");
        print_nodes(writer, block, depth + 2);
        text_add(text, "-> ");
        print_uses(writer, block->outputs.items, block->outputs.count);
    }
}

/* Also starts the block's last line. */
static void print_nodes(Writer *writer, const Block *block, int depth)
{
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        bool is_unused_object =
            is_constant(node) && node->output_count == 1 && !writer->is_read[node->outputs[0]] &&
            model_value(writer->analysis->model, node->outputs[0])->declared->kind == TYPE_ANY;
        if (!is_unused_object)
            print_node(writer, node, depth);
    }
    start_line(writer, depth);
}

static void mark_read(void *is_read, ValueId id)
{
    ((bool *)is_read)[id] = true;
}

Rope torchscript_write(Arena *arena, const Analysis *analysis)
{
    const Model *model = analysis->model;
    const Block *graph = model->graph;
    if (model->format_data)
        fail(arena->context, ERROR_USAGE,
             "%s: cannot write a graph with subgraphs after \"with\", which PyTorch does not parse",
             model->path.data);
    Writer writer = {
        .text = {.arena = arena}, .analysis = analysis, .pool = (Pool *)&analysis->pool};
    writer.names = NEW_ARRAY(arena, Str, model->values.count);
    writer.is_read = NEW_ARRAY(arena, bool, model->values.count);
    for (ValueId id = 1; id < model->values.count; id++)
        strmap_put(arena, &writer.taken, model_value(model, id)->name, NO_VALUE);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        node_visit_reads(graph->nodes.items[i], mark_read, writer.is_read);
    for (uint32_t i = 0; i < graph->outputs.count; i++)
        writer.is_read[graph->outputs.items[i]] = true;

    text_add(&writer.text, "graph(");
    print_declarations(&writer, graph->inputs.items, graph->inputs.count, ",\n      ");
    text_add(&writer.text, "):");
    print_nodes(&writer, graph, 1);
    text_add(&writer.text, "return ");
    print_uses(&writer, graph->outputs.items, graph->outputs.count);
    text_char(&writer.text, '\n');

    Rope rope = {0};
    rope_add(arena, &rope, text_view(&writer.text));
    return rope;
}
