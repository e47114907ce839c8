#include "formats/torchscript/torchscript.h"

#include "base/strmap.h"
#include "formats/torch/archive.h"
#include "formats/torch/dialect.h"
#include "formats/torchscript/constants.h"
#include "formats/torchscript/containers.h"
#include "formats/torchscript/types.h"

typedef VEC(Attribute) AttributeVec;

typedef struct {
    Scanner scanner;
    Model *model;
    StrMap names;       /* NO_VALUE once its block has ended. */
    ValueIdVec visible; /* In order of definition. */
    ValueIdVec pending; /* A stack of the values of the nodes being read. */
} Parser;

static const Type ANY_TYPE = {.kind = TYPE_ANY};
static const Type TENSOR_TYPE = {.kind = TYPE_TENSOR, .rank = RANK_UNKNOWN};

static void read_block(Parser *parser, Block *block, const char *ending);

static Str read_name(Scanner *scanner)
{
    Str name = scan_take(scanner, "%") ? scan_word(scanner, ".") : (Str){0};
    if (!name.size)
        scan_fail_expecting(scanner, "a value such as %x");
    return name;
}

static size_t offset_of(const Parser *parser, Str name)
{
    return (size_t)(name.data - parser->scanner.source.text.data) - 1;
}

static ValueId add_value(Parser *parser, Str name, const Type *type)
{
    ValueId id = model_add_value(parser->model, name);
    model_value(parser->model, id)->declared = type;
    return id;
}

/* declaration = name [":" type] */
static ValueId read_declaration(Parser *parser, const Type *otherwise)
{
    Str name = read_name(&parser->scanner);
    if (!scan_take(&parser->scanner, ":"))
        return add_value(parser, name, otherwise);
    Type type = script_read_type(&parser->scanner);
    return add_value(parser, name, arena_copy(parser->model->arena, &type, sizeof type));
}

static void make_visible(Parser *parser, ValueId id)
{
    Str name = model_value(parser->model, id)->name;
    const uint32_t *earlier = strmap_find(&parser->names, name);
    if (earlier && *earlier != NO_VALUE)
        SCAN_FAIL(&parser->scanner, offset_of(parser, name), "%%%.*s is defined twice",
                  STR_ARG(name));
    strmap_put(parser->model->arena, &parser->names, name, id);
    VEC_PUSH(parser->model->arena, &parser->visible, id);
}

/* uses = "(" [name {"," name}] ")" */
static void read_uses(Parser *parser, ValueIdVec *uses)
{
    scan_expect(&parser->scanner, "(");
    for (size_t count = 0; scan_next_item(&parser->scanner, ")", count); count++) {
        Str name = read_name(&parser->scanner);
        const uint32_t *id = strmap_find(&parser->names, name);
        if (!id || *id == NO_VALUE)
            SCAN_FAIL(&parser->scanner, offset_of(parser, name), "%%%.*s is %s", STR_ARG(name),
                      id ? "used outside the block that defines it" : "not defined");
        VEC_PUSH(parser->model->arena, uses, *id);
    }
}

/* attributes = [key "=" value {"," key "=" value}] "]" */
static AttributeVec read_attributes(Parser *parser, const Type *value_type)
{
    Scanner *scanner = &parser->scanner;
    AttributeVec attributes = {0};
    for (size_t count = 0; scan_next_item(scanner, "]", count); count++) {
        Str name = scan_word(scanner, "");
        scan_expect(scanner, "=");
        Literal value =
            script_read_literal(scanner, str_is(name, "value") ? value_type : &ANY_TYPE);
        if (value.kind != LITERAL_NONE) /* A constant without a value is None. */
            VEC_PUSH(scanner->arena, &attributes, (Attribute){name, value});
    }
    return attributes;
}

typedef struct {
    Str domain, name;
    AttributeVec attributes;
} Head;

/* head = domain "::" name ["[" attributes] | "^" name arguments. Pushes a container's members. */
static Head read_head(Parser *parser, Block *block, const Type *result)
{
    Scanner *scanner = &parser->scanner;
    if (scan_take(scanner, "^")) {
        Attribute callee = {STR("name"), {LITERAL_STRING, .string = scan_word(scanner, ".")}};
        scan_expect(scanner, "(");
        for (size_t count = 0; scan_next_item(scanner, ")", count); count++)
            scan_balanced(scanner);
        Attribute *attributes = arena_copy(scanner->arena, &callee, sizeof callee);
        return (Head){STR("prim"), STR("PythonOp"), {attributes, 1, 1}};
    }
    size_t start = scan_position(scanner);
    Head head = {.domain = scan_word(scanner, "")};
    if (!head.domain.size || !scan_take(scanner, "::") ||
        !(head.name = scan_word(scanner, "")).size)
        SCAN_FAIL(scanner, start, "expected an operator such as aten::add");
    bool is_constant = str_is(head.domain, "prim") && str_is(head.name, "Constant");
    const char *builder = is_constant ? script_builder_of(result) : NULL;
    if (builder && scan_take(scanner, "[value=")) {
        script_read_members(scanner, parser->model, block, result, &parser->pending);
        scan_expect(scanner, "]");
        head.name = str_of(builder);
    } else if (scan_take(scanner, "[")) {
        head.attributes = read_attributes(parser, is_constant ? result : &ANY_TYPE);
    }
    return head;
}

/* ending = [", scope:" text] ["#" text]. Gives the comment, which names a line of Python. */
static Str read_comment(Scanner *scanner)
{
    size_t start = scanner->at;
    if (scan_take(scanner, ",")) {
        scan_expect(scanner, "scope:");
        scan_skip_line(scanner);
    }
    Str rest = str_slice(scanner->source.text, start, scanner->at);
    rest = str_slice(rest, 0, str_find(rest, '\n'));
    rest = str_slice(rest, 0, str_find(rest, '\r'));
    return str_trim(str_slice(rest, str_find(rest, '#'), rest.size));
}

/* Whether a word and "::" come next, as in a node without results that PyTorch's parser reads. */
static bool is_at_operator(const Scanner *scanner)
{
    Scanner ahead = *scanner;
    return scan_word(&ahead, "").size && scan_take(&ahead, "::");
}

/* node = [[declaration {"," declaration}] "="] head uses ending {"block" N block} */
static void read_node(Parser *parser, Block *block)
{
    Scanner *scanner = &parser->scanner;
    Model *model = parser->model;
    ValueIdVec *pending = &parser->pending;
    pending->count = 0;
    for (bool has_results = !is_at_operator(scanner);
         has_results && scan_next_item(scanner, "=", pending->count);)
        VEC_PUSH(model->arena, pending, read_declaration(parser, &ANY_TYPE));
    uint32_t output_count = pending->count;
    Head head = read_head(
        parser, block, output_count ? model_value(model, pending->items[0])->declared : &ANY_TYPE);
    read_uses(parser, pending);
    ValueIdVec outputs = {pending->items, output_count, 0};
    ValueIdVec inputs = {pending->count ? pending->items + output_count : NULL,
                         pending->count - output_count, 0};
    Str overload = torch_overload(model, head.domain, head.name, inputs.items, inputs.count);
    const Op *op = model_intern_op(model, head.domain, head.name, overload, 0);
    Node *node = script_add_node(model, block, op, outputs, inputs);

    node->source = read_comment(scanner);
    while (scan_peek(scanner) == 'b' && !is_at_operator(scanner)) {
        Block *inner = model_add_block(model);
        inner->name = scan_word(scanner, "");
        if (!str_starts_with(inner->name, STR("block")))
            SCAN_FAIL(scanner, scanner->at - inner->name.size, "expected a node or a block");
        read_block(parser, inner, "->");
        VEC_PUSH(model->arena, &head.attributes,
                 (Attribute){inner->name, {.kind = LITERAL_BLOCK, .block = inner}});
        node->flags |= NODE_HAS_BLOCKS;
    }
    node->attributes = head.attributes.items;
    node->attribute_count = head.attributes.count;
    for (size_t i = 0; i < output_count; i++)
        make_visible(parser, node->outputs[i]);
}

/* block = "(" [declaration {"," declaration}] "):" {node} ending uses */
static void read_block(Parser *parser, Block *block, const char *ending)
{
    Scanner *scanner = &parser->scanner;
    Model *model = parser->model;
    uint32_t outer_count = parser->visible.count;
    scan_enter(scanner);
    scan_expect(scanner, "(");
    while (scan_next_item(scanner, ")", block->inputs.count)) {
        ValueId id = read_declaration(parser, block == model->graph ? &TENSOR_TYPE : &ANY_TYPE);
        make_visible(parser, id);
        VEC_PUSH(model->arena, &block->inputs, id);
    }
    scan_expect(scanner, ":");
    while (scan_peek(scanner) == '%' || scan_peek(scanner) == '=' || is_at_operator(scanner))
        read_node(parser, block);
    if (!scan_take(scanner, ending))
        scan_fail_expecting(scanner, arena_format(model->arena, "a node or \"%s\"", ending).data);
    read_uses(parser, &block->outputs);
    for (; parser->visible.count > outer_count; parser->visible.count--)
        *strmap_find(&parser->names, model_value(model, VEC_LAST(&parser->visible))->name) =
            NO_VALUE;
    scan_leave(scanner);
}

bool torchscript_detect(Str bytes)
{
    Scanner scanner = scan_begin(NULL, (Source){.text = bytes});
    return scan_take(&scanner, "graph") && scan_take(&scanner, "(");
}

Model *torchscript_read(Arena *arena, Str path, Str bytes)
{
    Model *model = model_new(arena, path, bytes);
    if (archive_detect(bytes)) {
        Archive archive;
        archive_open(&archive, arena->context, model->path, bytes);
        fail(arena->context, ERROR_MALFORMED,
             "%s: this is a zip file, not TorchScript text; a torch.export archive ends in .pt2",
             model->path.data);
    }
    if (str_starts_with(bytes, STR("\xFF\xFE")) || str_starts_with(bytes, STR("\xFE\xFF")))
        fail(arena->context, ERROR_MALFORMED, "%s: the text is UTF-16; save it as UTF-8",
             model->path.data);

    Parser parser = {.scanner = scan_begin(arena, (Source){model->path, bytes}), .model = model};
    Scanner *scanner = &parser.scanner;
    if (!scan_take(scanner, "graph"))
        scan_fail_expecting(scanner, "\"graph(\", which starts the text of str(module.graph)");
    read_block(&parser, model->graph, "return");
    /* "with" starts the subgraphs of forks and fusion groups, which have no rule. */
    if (scan_take(scanner, "with "))
        model->format_data = model;
    else if (scan_position(scanner) < scanner->source.text.size)
        SCAN_FAIL(scanner, scanner->at, "unexpected text after the graph");
    return model;
}
