#include "formats/torchscript/modes.h"

typedef struct {
    ValueId object;
    TorchMode outer;
} Statement;

typedef struct {
    Torch *torch;
    TorchMode *modes;
    VEC(Statement) open;
    bool is_plain, may_autocast;
} Search;

static bool is_prim(const Node *node, const char *name)
{
    return str_is(node->op->name, name) && str_is(node->op->domain, "prim") &&
           node->input_count == 1;
}

/* The text shows only the class of a statement's object. Any other may set any mode, for good. */
static TorchMode entered(Search *search, TorchMode mode, ValueId object)
{
    Str name = model_value(search->torch->model, object)->declared->source;
    bool is_pytorchs = str_starts_with(name, STR("__torch__.torch."));
    if (is_pytorchs && str_ends_with(name, STR(".no_grad")))
        return (TorchMode){NO, mode.may_autocast};
    search->is_plain &= is_pytorchs && str_ends_with(name, STR(".autocast"));
    search->may_autocast = true;
    return (TorchMode){mode.tracks_gradients, true};
}

static void search_block(Search *search, const Block *block, TorchMode mode)
{
    uint32_t outer_count = search->open.count;
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        if (is_prim(node, "Enter")) {
            VEC_PUSH(search->torch->arena, &search->open, (Statement){node->inputs[0], mode});
            mode = entered(search, mode, node->inputs[0]);
        } else if (is_prim(node, "Exit")) {
            bool ends_last = search->open.count > outer_count &&
                             VEC_LAST(&search->open).object == node->inputs[0];
            search->is_plain &= ends_last;
            mode = ends_last ? search->open.items[--search->open.count].outer : mode;
        }
        for (uint32_t j = 0; j < node->output_count; j++)
            search->modes[node->outputs[j]] = mode;
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j))
                search_block(search, node_block_at(node, j), mode);
    }
    search->is_plain &= search->open.count == outer_count;
}

static bool uses(const Model *model, const char *name)
{
    for (uint32_t i = 0; i < model->ops.count; i++)
        if (str_is(model->ops.items[i]->name, name))
            return true;
    return false;
}

void script_find_modes(Torch *torch)
{
    const Model *model = torch->model;
    Search search = {.torch = torch, .is_plain = !uses(model, "set_grad_enabled")};
    if (uses(model, "Enter")) {
        search.modes = NEW_ARRAY(torch->arena, TorchMode, model->values.count);
        search_block(&search, model->graph, torch->mode);
    }
    torch->modes = search.is_plain ? search.modes : NULL;
    if (!search.is_plain)
        torch->mode = (TorchMode){MAYBE, search.may_autocast};
}
