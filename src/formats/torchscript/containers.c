#include "formats/torchscript/containers.h"

#include "formats/torch/sequences.h"
#include "formats/torchscript/constants.h"
#include "formats/torchscript/types.h"

Node *script_add_node(Model *model, Block *block, const Op *op, ValueIdVec outputs,
                      ValueIdVec inputs)
{
    Node *node = node_new(model, op, inputs.count, outputs.count);
    for (size_t i = 0; i < inputs.count; i++)
        node->inputs[i] = inputs.items[i];
    for (size_t i = 0; i < outputs.count; i++) {
        node->outputs[i] = outputs.items[i];
        model_value(model, outputs.items[i])->producer = node;
    }
    torch_note_unpacking(model, block, node);
    VEC_PUSH(model->arena, &block->nodes, node);
    return node;
}

const char *script_builder_of(const Type *type)
{
    if (type->kind == TYPE_TUPLE)
        return "TupleConstruct";
    if (type->kind == TYPE_MAP)
        return script_plain_type(type->dtype) ? "DictConstruct" : NULL;
    /* A list of numbers is a literal, and the text does not show a list of tensors. */
    TypeKind member = type->kind == TYPE_LIST ? type->members->kind : TYPE_ANY;
    bool is_literal = member == TYPE_SCALAR || member == TYPE_TENSOR || member == TYPE_ANY;
    return is_literal ? NULL : "ListConstruct";
}

static void read_member(Scanner *scanner, Model *model, Block *block, const Type *type,
                        ValueIdVec *operands)
{
    const Type *present = type->kind == TYPE_OPTIONAL ? type->members : type;
    const char *builder = scan_peek(scanner) == 'N' ? NULL : script_builder_of(present);
    ValueIdVec members = {0};
    Attribute value = {.name = STR("value")};
    if (builder)
        script_read_members(scanner, model, block, present, &members);
    else
        value.value = script_read_literal(scanner, type);

    ValueId id = model_add_value(model, (Str){0});
    model_value(model, id)->declared = builder ? present : type;
    const Op *op =
        model_intern_op(model, STR("prim"), str_of(builder ? builder : "Constant"), (Str){0}, 0);
    Node *node = script_add_node(model, block, op, (ValueIdVec){&id, 1, 1}, members);
    node->attributes = arena_copy(model->arena, &value, sizeof value);
    node->attribute_count = value.value.kind != LITERAL_NONE;
    VEC_PUSH(model->arena, operands, id);
}

/* tuple = "(" [member {"," member} [","]] ")"
 * list  = "[" [member {"," member}] "]"
 * dict  = "{" [member ":" member {"," member ":" member}] "}" */
void script_read_members(Scanner *scanner, Model *model, Block *block, const Type *type,
                         ValueIdVec *operands)
{
    bool is_annotated = script_take_annotation(scanner), is_dict = type->kind == TYPE_MAP;
    if (type->kind == TYPE_TUPLE) {
        scan_expect(scanner, "(");
        for (uint32_t i = 0; i < type->member_count; i++) {
            read_member(scanner, model, block, &type->members[i], operands);
            scan_take(scanner, ",");
        }
        scan_expect(scanner, ")");
    } else {
        scan_expect(scanner, is_dict ? "{" : "[");
        for (size_t count = 0; scan_next_item(scanner, is_dict ? "}" : "]", count); count++) {
            if (is_dict) {
                read_member(scanner, model, block, script_plain_type(type->dtype), operands);
                scan_expect(scanner, ":");
            }
            read_member(scanner, model, block, type->members, operands);
        }
    }
    if (is_annotated)
        scan_expect(scanner, ")");
}
