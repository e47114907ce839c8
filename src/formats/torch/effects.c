#include "formats/torch/effects.h"

#include "lang/registry.h"

/* These may return their operand or a view of it, though their schemas mark no alias. */
static const char *const passing_on[] = {"dropout",
                                         "alpha_dropout",
                                         "feature_dropout",
                                         "feature_alpha_dropout",
                                         "type_as",
                                         "_unsafe_view",
                                         "conj_physical",
                                         "data",
                                         "dequantize",
                                         "grad",
                                         "lift",
                                         "sum_to_size",
                                         "to_dense",
                                         "unsafe_chunk",
                                         "unsafe_split",
                                         "unsafe_split_with_sizes",
                                         NULL};

static const char *const sharing_all[] = {
    "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_tensors", "cartesian_prod", "einsum",
    "meshgrid",   "set_",       "set_data",   "IfThenElse",        "SetAttr",        "GetAttr",
    "wait",       NULL};

static const char *const reshaping[] = {
    "unsqueeze_", "squeeze_",       "t_",         "transpose_",      "swapaxes_",
    "swapdims_",  "resize_",        "resize_as_", "as_strided_",     "set_",
    "set_data",   "requires_grad_", "detach_",    "_resize_output_", NULL};

static const char *const augmenting[] = {"__iand__",    "__ior__",     "__ixor__",
                                         "__ilshift__", "__irshift__", NULL};

static const char *const calling[] = {"CallMethod", "CallFunction", "PythonOp",
                                      "fork",       "awaitable",    NULL};

static const char *const casting[] = {"unchecked_cast", "unchecked_unwrap_optional",
                                      "_unwrap_optional", NULL};

bool torch_is_own_domain(Str domain)
{
    return str_is(domain, "aten") || str_is(domain, "prim");
}

static bool is_in_place(Str name)
{
    if (str_ends_with(name, STR("__")))
        return str_is_among(name, augmenting);
    return str_ends_with(name, STR("_")) || str_is(name, "set_data");
}

static Sharing sharing_of(Str name, bool has_rule)
{
    if (str_is_among(name, sharing_all))
        return SHARES_ALL;
    return !has_rule || is_in_place(name) || str_is_among(name, passing_on) ? SHARES_FIRST
                                                                            : SHARES_NOTHING;
}

static NodeEffects builtin_effects(const Node *node, const OpRule *row)
{
    static const char *const chaining[] = {"append", "add_", "mul_", "_set_item", NULL};
    const Op *op = node->op;
    bool is_container = str_is(op->overload, "list") || str_is(op->overload, "dict");
    if (is_container && row->properties.purity == PURITY_EFFECT)
        return (NodeEffects){WRITE_ITEMS, 1, SHARES_ALL, false, str_is_among(op->name, chaining)};
    return (NodeEffects){.sharing = SHARES_ALL, .returns_first = str_is_among(op->name, casting)};
}

uint64_t torch_out_arguments(const Torch *torch, const OpRule *registered, const Node *node)
{
    uint32_t count = node->output_count;
    if (is_in_place(node->op->name) || !count || node->input_count <= count ||
        node->input_count >= 64)
        return 0;
    uint32_t first = node->input_count - count;
    for (uint32_t i = first; i < node->input_count; i++) {
        const Type *type = model_value(torch->model, node->inputs[i])->declared;
        if (!type || type->kind != TYPE_TENSOR)
            return 0;
    }
    Str overload = node->op->overload;
    bool are_out = overload.size ? str_is(overload, "out") || str_ends_with(overload, STR("_out"))
                                 : registered && registry_has_out_arguments(registered, node);
    return are_out ? (((uint64_t)1 << count) - 1) << first : 0;
}

NodeEffects torch_effects(Torch *torch, const Node *node)
{
    const Op *op = node->op;
    const OpRule *row = torch_builtin(torch, op);
    if (row)
        return builtin_effects(node, row);
    bool is_own = torch_is_own_domain(op->domain);
    if (is_own && (str_is_among(op->name, calling) || str_starts_with(op->name, STR("fork_")) ||
                   str_starts_with(op->name, STR("awaitable_"))))
        return (NodeEffects){WRITE_ANYTHING, UINT64_MAX, SHARES_ALL, false, false};
    const OpRule *registered = torch_registered(torch, op);
    if (!is_own && !registered)
        return (NodeEffects){WRITE_ELEMENTS, UINT64_MAX, SHARES_ALL, false, false};

    Effects marked = registered ? registry_effects(registered, node) : (Effects){0};
    uint64_t out = torch_out_arguments(torch, registered, node);
    marked = (Effects){marked.written | out, marked.aliased | out, marked.returns_written || out};
    NodeEffects effects = {.written = marked.written,
                           .sharing = sharing_of(op->name, registered != NULL)};
    if (marked.aliased > 1)
        effects.sharing = SHARES_ALL;
    else if (marked.aliased && !effects.sharing)
        effects.sharing = SHARES_FIRST;
    if (is_own && is_in_place(op->name)) {
        effects.write = str_is_among(op->name, reshaping) ? WRITE_METADATA : WRITE_ELEMENTS;
        effects.written = 1;
        effects.returns_written = true;
        effects.returns_first = node->output_count == 1;
    } else if (marked.written) {
        /* As `out=` does, it may resize what it returns. */
        effects.returns_written = marked.returns_written &&
                                  __builtin_popcountll(marked.written) == (int)node->output_count;
        effects.write = effects.returns_written ? WRITE_METADATA : WRITE_ELEMENTS;
    }
    return effects;
}
