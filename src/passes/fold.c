/* Makes constants of the values that the analysis has decided, and shares equal ones. */
#include "passes/contents.h"
#include "passes/passes.h"

static bool makes_constant(const Rewrite *rewrite, const Node *node)
{
    return str_is(node->op->name, "Constant") ||
           (rewrite->copy_op && str_equal(node->op->name, rewrite->copy_op->name) &&
            node->input_count == 1 && rewrite_tensor(rewrite, node->inputs[0]));
}

/* Where constants are no nodes, only a block's output needs a node to come from. */
static bool is_folded(const Rewrite *rewrite, const Node *node, ValueId output)
{
    return (!rewrite->copy_op || rewrite_is_output(rewrite, output)) &&
           makes_constant(rewrite, node);
}

/* Whether the output stays, and could stand for later values with its contents. */
static bool fold_output(Rewrite *rewrite, const Node *node, ValueId output)
{
    const Editor *editor = rewrite->editor;
    const Abstract *known = rewrite_known(rewrite, output);
    Contents contents = contents_of(rewrite, known);
    if (contents == CONTENTS_UNKNOWN || !rewrite_use_count(rewrite, output) ||
        (editor->effects(rewrite, node) & EFFECT_MUTABLE) || is_folded(rewrite, node, output))
        return false;
    if (node->flags & NODE_KEEPS_FORM)
        return true;
    ValueId same = contents_find(rewrite, known);
    if (same == NO_VALUE && contents == CONTENTS_CONSTANT) {
        same = editor->make_constant(rewrite, known);
        if (same != NO_VALUE)
            contents_remember(rewrite, same);
    }
    rewrite_replace(rewrite, output, same);
    return same == NO_VALUE;
}

static void fold_node(Rewrite *rewrite, Node *node, void *user)
{
    (void)user;
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    bool *stays = NEW_ARRAY(scratch, bool, node->output_count);
    for (uint32_t i = 0; i < node->output_count; i++)
        stays[i] = fold_output(rewrite, node, node->outputs[i]);
    /* Only now, since a replacement goes before the node. Its blocks cannot see the outputs. */
    for (uint32_t i = 0; i < node->output_count && !(node->flags & NODE_HAS_BLOCKS); i++)
        if (stays[i])
            contents_remember(rewrite, node->outputs[i]);
    arena_release(scratch, mark);
}

/* A size that has lost its uses may yet serve a later node. */
void fold_sizes(Rewrite *rewrite)
{
    rewrite_sweep(rewrite, (Sweep){.visit = fold_node, .keeps_unused = true});
}
