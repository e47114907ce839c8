#include "formats/torch/dialect.h"

#include "formats/torch/changes.h"
#include "formats/torch/effects.h"
#include "infer/rule/state.h"
#include "lang/registry.h"

/* What an operator's name stands for. Each is looked up once. */
struct Found {
    bool has_builtin, has_registered;
    const OpRule *builtin, *registered;
};

typedef struct {
    const char *overload;
    const OpRule *rules, *more;
} Family;

static const Family families[] = {
    [TYPE_SCALAR] = {"number", torch_number_rules, NULL},
    [TYPE_STRING] = {"str", torch_string_rules, NULL},
    [TYPE_DEVICE] = {"device", torch_device_rules, NULL},
    [TYPE_LIST] = {"list", torch_list_rules, torch_list_edit_rules},
    [TYPE_MAP] = {"dict", torch_dict_rules, NULL},
};

static const OpRule *find_row(const OpRule *rules, Str name)
{
    for (; rules && rules->name; rules++)
        if (str_is(name, rules->name))
            return rules;
    return NULL;
}

static const OpRule *find_in_family(const Family *family, Str name)
{
    const OpRule *row = find_row(family->rules, name);
    return row ? row : find_row(family->more, name);
}

Str torch_overload(const Model *model, Str domain, Str name, const ValueId *inputs, size_t count)
{
    if (!count || !torch_is_own_domain(domain))
        return (Str){0};
    TypeKind kind = model_value(model, inputs[0])->declared->kind;
    for (size_t i = 1; i < count && kind == TYPE_SCALAR; i++)
        kind = model_value(model, inputs[i])->declared->kind;
    if (kind >= COUNT_OF(families) || !find_in_family(&families[kind], name))
        return (Str){0};
    return str_of(families[kind].overload);
}

static const OpRule *find_builtin(const Torch *torch, const Op *op)
{
    static const char *const python_modules[] = {"_operator", "math", "torch", "builtins", NULL};
    if (str_is_among(op->domain, python_modules))
        return find_row(torch_number_rules, op->name);
    if (!torch_is_own_domain(op->domain) && !str_is(op->domain, "higher_order"))
        return NULL;
    for (const Family *family = families; family < families + COUNT_OF(families); family++)
        if (family->overload && str_is(op->overload, family->overload))
            return find_in_family(family, op->name);
    const OpRule *row = find_row(torch->structure, op->name);
    return row ? row
               : find_in_family(&(Family){NULL, torch_sequence_rules, torch_assertion_rules},
                                op->name);
}

const OpRule *torch_builtin(const Torch *torch, const Op *op)
{
    if (op->id >= torch->op_count) /* A pass has added it. */
        return find_builtin(torch, op);
    struct Found *found = &torch->found[op->id];
    if (!found->has_builtin)
        found->builtin = find_builtin(torch, op);
    found->has_builtin = true;
    return found->builtin;
}

const OpRule *torch_registered(Torch *torch, const Op *op)
{
    if (op->id >= torch->op_count)
        return registry_find(torch->registry, torch->arena, STYLE_TORCH, op);
    struct Found *found = &torch->found[op->id];
    if (!found->has_registered)
        found->registered = registry_find(torch->registry, torch->arena, STYLE_TORCH, op);
    found->has_registered = true;
    return found->registered;
}

/* The registry has no overloads with `out=`: the result is that of the plain one, in the dtype and
 * on the device of the tensor that takes it. */
static void infer_with_out(Rule *rule)
{
    Torch *torch = torch_of(rule);
    const OpRule *registered = torch_registered(torch, rule->node->op);
    const Node *node = rule->node;
    Rule plain = *rule;
    plain.op = registered;
    if (!(node->flags & NODE_HAS_KEYWORDS) && torch_out_arguments(torch, registered, node))
        plain.input_count -= node->output_count;
    registered->infer(&plain);
    for (uint32_t i = plain.input_count; i < rule->input_count; i++) {
        const Abstract *result = rule->outputs[i - plain.input_count], *out = rule_tensor(rule, i);
        if (result && result->kind == ABSTRACT_TENSOR) {
            Abstract *draft =
                rule_set_tensor(rule, i - plain.input_count, out->dtype, result->shape);
            draft->device = out->device;
        }
    }
}

static const OpRule *find_rule(const Dialect *dialect, Walk *walk, const Node *node)
{
    (void)walk;
    Torch *torch = dialect->state;
    const OpRule *row = torch_builtin(torch, node->op);
    const OpRule *found = row ? row : torch_registered(torch, node->op);
    if (!found || (!row && !torch->aliases))
        return found;
    OpRule *bound = arena_copy(torch->arena, found, sizeof *found);
    bound->infer = row ? row->infer : infer_with_out;
    bound->data = torch;
    return bound;
}

static void advise(const Dialect *dialect, Text *warning, const Model *model, const Node *node)
{
    static const char *const module_parts[] = {"GetAttr", "SetAttr", "CallMethod", "CallFunction",
                                               NULL};
    (void)dialect;
    if (str_is(node->op->domain, "prim") && str_is_among(node->op->name, module_parts))
        text_add(warning, "\n  The text holds no attributes or callees of a module: write "
                          "torch.jit.freeze(module.eval()).graph, or a function's inlined_graph");
    else if (!(node->flags & NODE_HAS_BLOCKS))
        registry_print_skeleton(warning, STYLE_TORCH, model, node);
}

/* A constant that the program writes to keeps that change, so only the first run sees the file's
 * elements. */
static void forget_changing_constants(const Torch *torch, Walk *walk)
{
    const ValueIdVec *constants = &torch->model->graph->constants;
    Rule rule = walk_rule(walk, NULL);
    for (uint32_t i = 0; i < constants->count; i++) {
        ValueId id = constants->items[i];
        if (aliases_may_change(torch->aliases, id))
            walk_set_value(walk, id, torch_without_elements(&rule, walk_value(walk, id)));
    }
}

void torch_begin(const Dialect *dialect, Walk *walk)
{
    Torch *torch = dialect->state;
    const Model *model = walk_analysis(walk)->model;
    /* One analysis may walk its model several times. */
    if (torch->model != model || model->is_rewritten) {
        torch->found = NEW_ARRAY(torch->arena, struct Found, model->ops.count);
        torch->op_count = model->ops.count;
        torch->model = model;
        torch->aliases = aliases_find(torch, model);
    }
    if (torch->aliases)
        torch->defined = NEW_ARRAY(torch->arena, const Abstract *, model->values.count);
    forget_changing_constants(torch, walk);
    torch->mode = (TorchMode){.tracks_gradients = YES};
}

const Abstract *torch_kind_of(Pool *pool, const Type *type)
{
    switch (type ? type->kind : TYPE_ANY) {
    case TYPE_TENSOR:
        return abstract_tensor(pool, DTYPE_UNKNOWN, SHAPE_UNKNOWN);
    case TYPE_SCALAR:
        return abstract_scalar(pool, type->dtype, ELEMENT_UNKNOWN);
    case TYPE_STRING:
        return abstract_intern(pool, &(Abstract){.kind = ABSTRACT_STRING});
    case TYPE_DEVICE:
        return abstract_intern(pool, &(Abstract){.kind = ABSTRACT_DEVICE});
    case TYPE_NONE:
        return abstract_plain(pool, ABSTRACT_NONE);
    case TYPE_LIST:
        return abstract_uniform_list(pool, EXPR_UNKNOWN, torch_kind_of(pool, type->members));
    case TYPE_ANY:
    case TYPE_OPTIONAL:
    case TYPE_MAP:
    case TYPE_TUPLE:
        break;
    }
    return abstract_plain(pool, ABSTRACT_UNKNOWN);
}

static void adjust(const Dialect *dialect, Rule *rule, const Abstract **outputs)
{
    Torch *torch = dialect->state;
    for (uint32_t i = 0; i < rule->output_count; i++) {
        TorchMode mode = torch->modes ? torch->modes[rule->node->outputs[i]] : torch->mode;
        bool is_plain = mode.tracks_gradients == YES && !mode.may_autocast;
        if (outputs[i]->kind == ABSTRACT_UNKNOWN)
            outputs[i] = torch_kind_of(rule->pool,
                                       model_value(rule->model, rule->node->outputs[i])->declared);
        if (!is_plain && !torch_builtin(torch, rule->node->op))
            outputs[i] = torch_in_mode(rule, mode, outputs[i]);
    }
    if (torch->aliases)
        torch_apply_changes(torch, rule, outputs);
}

/* A value is reported as it was defined, or as it is returned. */
static void end(const Dialect *dialect, Walk *walk)
{
    Torch *torch = dialect->state;
    const Model *model = torch->model;
    const Block *graph = model->graph;
    if (!torch->aliases)
        return;
    for (uint32_t i = 0; i < graph->outputs.count; i++)
        if (model_value(model, graph->outputs.items[i])->producer)
            torch->defined[graph->outputs.items[i]] = NULL;
    for (ValueId id = 1; id < model->values.count; id++)
        if (torch->defined[id])
            walk_set_value(walk, id, torch->defined[id]);
}

Dialect torch_dialect(Arena *arena, struct Registry *registry, const OpRule *structure)
{
    Torch *torch = NEW(arena, Torch);
    *torch = (Torch){.arena = arena, .registry = registry, .structure = structure};
    return (Dialect){.find_rule = find_rule,
                     .advise = advise,
                     .begin = torch_begin,
                     .adjust = adjust,
                     .end = end,
                     .state = torch,
                     .default_device = {DEVICE_CPU, 0}};
}
