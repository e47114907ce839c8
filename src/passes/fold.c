/* The passes that replace what the analysis has decided. */
#include "passes/contents.h"
#include "passes/passes.h"

static bool has_option(const Rewrite *rewrite, ValueId input)
{
    Str name = model_value(rewrite->model, input)->name;
    for (size_t i = 0; input < rewrite->first_new_value && i < rewrite->options->input_count; i++)
        if (str_equal(rewrite->options->inputs[i].name, name))
            return true;
    return false;
}

static ValueId resolve_input(Rewrite *rewrite, ValueId input)
{
    const Editor *editor = rewrite->editor;
    if (editor->resolve_input && has_option(rewrite, input))
        return editor->resolve_input(rewrite, input);
    if (model_value(rewrite->model, input)->constant && rewrite->options->freeze_initializers) {
        VEC_PUSH(rewrite->arena, &rewrite->block->constants, input);
        return NO_VALUE;
    }
    const Abstract *known = rewrite_known(rewrite, input);
    if (!editor->resolve_input &&
        (known->kind == ABSTRACT_NONE || known->kind == ABSTRACT_SCALAR) &&
        rewrite_resolve(rewrite, input) == input &&
        contents_of(rewrite, known) == CONTENTS_CONSTANT)
        rewrite_replace(rewrite, input, editor->make_constant(rewrite, known));
    return input;
}

static void resolve_block_inputs(Rewrite *rewrite, Block *block, void *user)
{
    (void)user;
    if (block != rewrite->model->graph)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->inputs.count; i++) {
        ValueId input = resolve_input(rewrite, block->inputs.items[i]);
        rewrite->changed |= input != block->inputs.items[i];
        if (input != NO_VALUE)
            block->inputs.items[kept++] = input;
    }
    block->inputs.count = kept;
}

void resolve_inputs(Rewrite *rewrite)
{
    rewrite_sweep(rewrite, (Sweep){.enter = resolve_block_inputs});
}

/* A branch that is certain to fail goes too, since no input that the graph accepts takes it. */
static bool prune_branch(Rewrite *rewrite, Node *node, void *user)
{
    (void)user;
    Branches branches;
    const bool *runs = rewrite->analysis->block_runs;
    if (!(node->flags & NODE_HAS_BLOCKS) || !rewrite->editor->as_branches(node, &branches) ||
        (!runs[branches.then->id] && !runs[branches.otherwise->id]))
        return true;
    const Abstract *condition = rewrite_known(rewrite, branches.condition);
    Expr holds =
        condition->contents && condition->count == 1 ? condition->contents[0] : EXPR_UNKNOWN;
    if (runs[branches.then->id] != runs[branches.otherwise->id])
        holds = runs[branches.then->id] ? EXPR_TRUE : EXPR_FALSE;
    if (holds != EXPR_TRUE && holds != EXPR_FALSE)
        return true;

    Block *taken = holds == EXPR_TRUE ? branches.then : branches.otherwise;
    rewrite_splice(rewrite, taken);
    for (uint32_t i = 0; i < node->output_count; i++)
        rewrite_replace(rewrite, node->outputs[i], taken->outputs.items[i]);
    return false;
}

void prune_branches(Rewrite *rewrite)
{
    rewrite_sweep(rewrite, (Sweep){.visit = prune_branch});
}

static bool remove_no_op(Rewrite *rewrite, Node *node, void *user)
{
    (void)user;
    if (node->output_count)
        rewrite_replace(rewrite, node->outputs[0], rewrite->editor->same_as(rewrite, node));
    return true;
}

void remove_no_ops(Rewrite *rewrite)
{
    rewrite_sweep(rewrite, (Sweep){.visit = remove_no_op});
}

/* Whether the output stays, and could stand for later values with its contents. */
static bool fold_output(Rewrite *rewrite, const Node *node, ValueId output)
{
    const Editor *editor = rewrite->editor;
    const Abstract *known = rewrite_known(rewrite, output);
    Contents contents = contents_of(rewrite, known);
    if (contents == CONTENTS_UNKNOWN || rewrite_resolve(rewrite, output) != output ||
        (editor->effects(rewrite, node) & EFFECT_MUTABLE) ||
        (editor->is_constant && editor->is_constant(rewrite, node)))
        return false;
    ValueId same = contents_find(rewrite, known);
    if (same == NO_VALUE && contents == CONTENTS_CONSTANT) {
        same = editor->make_constant(rewrite, known);
        if (same != NO_VALUE)
            contents_remember(rewrite, same);
    }
    if (same != NO_VALUE)
        rewrite_replace(rewrite, output, same);
    return same == NO_VALUE;
}

static bool fold_node(Rewrite *rewrite, Node *node, void *user)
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
    return true;
}

void fold_sizes(Rewrite *rewrite)
{
    rewrite_sweep(rewrite, (Sweep){.visit = fold_node});
}

void simplify_reshapes(Rewrite *rewrite)
{
    if (rewrite->editor->simplify_reshapes)
        rewrite->editor->simplify_reshapes(rewrite);
}

void rebuild_sizes(Rewrite *rewrite)
{
    if (rewrite->editor->rebuild_sizes)
        rewrite->editor->rebuild_sizes(rewrite);
}
