/* TorchScript's part in the passes. */
#include "formats/torchscript/torchscript.h"

#include "formats/torch/aliases.h"
#include "formats/torch/numbers.h"
#include "formats/torchscript/types.h"
#include "passes/contents.h"
#include "passes/passes.h"

static Torch *torch_in(const Rewrite *rewrite)
{
    return rewrite->dialect->state;
}

static bool may_change(const Rewrite *rewrite, ValueId id)
{
    return aliases_may_change(torch_in(rewrite)->aliases, id);
}

static const Type *type_of(const Rewrite *rewrite, ValueId id)
{
    return model_value(rewrite->model, id)->declared;
}

static bool is_op(const Node *node, const char *name)
{
    return node && str_is(node->op->name, name) && torch_is_own_domain(node->op->domain);
}

/* Whether it cannot trade places with an equal value, since its declared type is wider. */
static bool is_widely_typed(const Rewrite *rewrite, ValueId id)
{
    const Type *type = type_of(rewrite, id);
    type = type->kind == TYPE_LIST ? type->members : type;
    return rewrite_known(rewrite, id)->kind != ABSTRACT_NONE &&
           (type->kind == TYPE_OPTIONAL || type->kind == TYPE_ANY ||
            (type->kind == TYPE_SCALAR && !type->dtype));
}

static ValueId same_as(Rewrite *rewrite, const Node *node);

static unsigned effects_of(Rewrite *rewrite, const Node *node)
{
    Torch *torch = torch_in(rewrite);
    const OpRule *builtin = torch_builtin(torch, node->op);
    const OpRule *rule = builtin ? builtin : torch_registered(torch, node->op);
    bool has_modes = torch->modes || torch->mode.tracks_gradients != YES;
    unsigned effects = 0;
    Purity purity = rule ? rule->properties.purity : PURITY_UNKNOWN;
    /* A draw moves the generator on, used or not. A dropout outside training draws nothing. */
    if (purity == PURITY_RANDOM && same_as(rewrite, node) != NO_VALUE)
        purity = PURITY_PURE;
    if (purity != PURITY_PURE || torch_effects(torch, node).write)
        effects |= EFFECT_OBSERVABLE;
    /* Inside and outside a `with` statement, one operator gives different tensors. */
    if (purity != PURITY_PURE || (!builtin && has_modes))
        effects |= EFFECT_VARIES;
    /* Different weights all read "<Tensor>". */
    if (node->attribute_count && node->attributes[0].value.kind == LITERAL_OTHER)
        effects |= EFFECT_VARIES;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (may_change(rewrite, node->inputs[i]))
            effects |= EFFECT_VARIES;
    for (uint32_t i = 0; i < node->output_count; i++)
        if (may_change(rewrite, node->outputs[i]) || is_widely_typed(rewrite, node->outputs[i]))
            effects |= EFFECT_MUTABLE;
    return effects;
}

static bool as_branches(const Node *node, Branches *branches)
{
    if (!is_op(node, "If") || node->input_count != 1 || node->attribute_count != 2)
        return false;
    *branches = (Branches){node->inputs[0], node_block_at(node, 0), node_block_at(node, 1)};
    return branches->then && branches->otherwise;
}

/* Of none, a number or a list of ints. NULL for anything else. */
static const Type *spell_constant(Rewrite *rewrite, const Abstract *known, Literal *literal)
{
    static const Type none = {TYPE_NONE, .source = {"NoneType", 8}};
    const Analysis *analysis = rewrite->analysis;
    Number number = number_of(known);
    if (known->kind == ABSTRACT_NONE)
        return &none;
    if (number.dtype == DTYPE_FLOAT64) {
        literal->kind = LITERAL_FLOAT;
        element_as_float(&analysis->pool, number.element, &literal->real);
    } else if (number.dtype) {
        literal->kind = number.dtype == DTYPE_BOOL ? LITERAL_BOOL : LITERAL_INT;
        expr_as_const(analysis->sym, number.element, &literal->integer);
    }
    if (known->kind != ABSTRACT_LIST || !known->count)
        return script_plain_type(number.dtype);

    int64_t *integers = NEW_ARRAY(rewrite->arena, int64_t, known->count);
    for (uint32_t i = 0; i < known->count; i++) {
        Number item = number_of(known->items[i]);
        if (item.dtype != DTYPE_INT64 || !expr_as_const(analysis->sym, item.element, &integers[i]))
            return NULL;
    }
    *literal = (Literal){LITERAL_INTS, known->count, .integers = integers};
    Type list = {TYPE_LIST, .member_count = 1, .members = script_plain_type(DTYPE_INT64)};
    return arena_copy(rewrite->arena, &list, sizeof list);
}

static ValueId make_constant(Rewrite *rewrite, const Abstract *known)
{
    Attribute value = {.name = STR("value")};
    const Type *type = spell_constant(rewrite, known, &value.value);
    if (!type)
        return NO_VALUE;
    const Op *op = model_intern_op(rewrite->model, STR("prim"), STR("Constant"), (Str){0}, 0);
    NodeDraft draft = {op, .attributes = &value, .attribute_count = type->kind != TYPE_NONE};
    ValueId id = rewrite_add_known(rewrite, draft, known);
    model_value(rewrite->model, id)->declared = type;
    return id;
}

/* Whether no option of a conversion or a dropout asks for more than the operand as it is. */
static bool has_no_flags(const Rewrite *rewrite, const Node *node)
{
    for (uint32_t i = 1; i < node->input_count; i++) {
        Number flag = number_of(rewrite_known(rewrite, node->inputs[i]));
        bool is_memory_format = flag.dtype == DTYPE_INT64 && i + 1 == node->input_count;
        TypeKind kind = type_of(rewrite, node->inputs[i])->kind;
        if ((flag.dtype == DTYPE_BOOL && flag.element != EXPR_FALSE) || is_memory_format ||
            kind == TYPE_OPTIONAL)
            return false;
    }
    return true;
}

static bool returns_its_tensor(const Rewrite *rewrite, const Node *node)
{
    static const char *const views[] = {"view",    "reshape",   "view_as",      "reshape_as",
                                        "expand",  "expand_as", "slice",        "narrow",
                                        "flatten", "squeeze",   "broadcast_to", NULL};
    static const char *const conversions[] = {"to", "type_as", "dropout", NULL};
    ValueId input = node->inputs[0], output = node->outputs[0];
    const Abstract *before = rewrite_known(rewrite, input), *after = rewrite_known(rewrite, output);
    if (may_change(rewrite, input) || !rewrite_same_shape(rewrite, input, output) ||
        !before->dtype || before->dtype != after->dtype)
        return false;
    return str_is_among(node->op->name, views) ||
           (str_is_among(node->op->name, conversions) && has_no_flags(rewrite, node) &&
            before->device.type && device_equal(before->device, after->device));
}

/* The operand of the node that built a list or tuple, where the index is constant. */
static ValueId built_item(const Rewrite *rewrite, const Node *node)
{
    const Node *builder = model_value(rewrite->model, node->inputs[0])->producer;
    int64_t index;
    if ((!is_op(builder, "TupleConstruct") && !is_op(builder, "ListConstruct")) ||
        node->input_count != 2 || may_change(rewrite, node->inputs[0]) ||
        !expr_as_const(rewrite->analysis->sym,
                       number_of(rewrite_known(rewrite, node->inputs[1])).element, &index))
        return NO_VALUE;
    index += index < 0 ? builder->input_count : 0;
    return (uint64_t)index < builder->input_count ? builder->inputs[index] : NO_VALUE;
}

static ValueId same_as(Rewrite *rewrite, const Node *node)
{
    if (!node->input_count || node->output_count != 1 || !torch_is_own_domain(node->op->domain))
        return NO_VALUE;
    if (is_op(node, "TupleIndex") || is_op(node, "__getitem__"))
        return built_item(rewrite, node);
    NodeEffects effects = torch_effects(torch_in(rewrite), node);
    TypeKind kind = type_of(rewrite, node->inputs[0])->kind;
    bool is_needless_cast = effects.returns_first && !effects.write && kind != TYPE_ANY &&
                            kind == type_of(rewrite, node->outputs[0])->kind;
    return is_needless_cast || returns_its_tensor(rewrite, node) ? node->inputs[0] : NO_VALUE;
}

static void remove_no_op(Rewrite *rewrite, Node *node)
{
    if (node->output_count)
        rewrite_replace(rewrite, node->outputs[0], same_as(rewrite, node));
}

/* Every input keeps its place, and its id, by which it is known what may change it. */
static void resolve_input(Rewrite *rewrite, ValueId input)
{
    const Type *type = type_of(rewrite, input);
    const Abstract *known = rewrite_known(rewrite, input);
    if (contents_of(rewrite, known) == CONTENTS_CONSTANT && rewrite_use_count(rewrite, input) &&
        (known->kind == ABSTRACT_NONE || !may_change(rewrite, input)))
        rewrite_replace(rewrite, input, make_constant(rewrite, known));
    if (type->kind == TYPE_OPTIONAL && known->kind != ABSTRACT_NONE &&
        known->kind != ABSTRACT_CHOICE && known->kind != ABSTRACT_UNKNOWN) {
        model_value(rewrite->model, input)->declared = type->members;
        rewrite->changed = true;
    }
}

static void resolve_inputs(Rewrite *rewrite)
{
    Block *graph = rewrite->model->graph;
    rewrite_insert_at_start(rewrite, graph);
    for (uint32_t i = 0; i < graph->inputs.count; i++)
        if (rewrite_has_option(rewrite, graph->inputs.items[i]))
            resolve_input(rewrite, graph->inputs.items[i]);
}

/* A view has its base's strides, so a further reshape may as well start from the base. */
static void skip_inner_view(Rewrite *rewrite, Node *node)
{
    if ((!is_op(node, "view") && !is_op(node, "reshape")) || node->input_count != 2)
        return;
    const Node *inner = model_value(rewrite->model, node->inputs[0])->producer;
    if (is_op(inner, "view") && inner->input_count == 2 && !may_change(rewrite, node->inputs[0]) &&
        type_of(rewrite, inner->inputs[1])->kind == TYPE_LIST &&
        type_of(rewrite, node->inputs[1])->kind == TYPE_LIST)
        rewrite_set_input(rewrite, node, 0, inner->inputs[0]);
}

static const GraphPass *const passes[] = {
    &(const GraphPass){"resolve-inputs", .run = resolve_inputs},
    &(const GraphPass){"prune-branches", .run = prune_branches},
    &(const GraphPass){"remove-no-ops", .visit = remove_no_op},
    &(const GraphPass){"fold-sizes", .run = fold_sizes},
    &(const GraphPass){"simplify-reshapes", .visit = skip_inner_view},
    &(const GraphPass){"merge-duplicates", .run = merge_duplicates},
    &(const GraphPass){"remove-dead", .run = remove_dead},
    NULL,
};

const Editor torchscript_editor = {passes, effects_of, as_branches, make_constant};
