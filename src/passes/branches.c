/* Replaces a decided branch by the side that it takes. */
#include "passes/passes.h"

/* A side that is certain to fail goes too, since no input that the graph accepts takes it. */
static void prune_branch(Rewrite *rewrite, Node *node, void *user)
{
    (void)user;
    Branches branches;
    const bool *runs = rewrite->analysis->block_runs;
    if (!(node->flags & NODE_HAS_BLOCKS) || (node->flags & NODE_KEEPS_FORM) ||
        !rewrite->editor->as_branches(node, &branches) ||
        (!runs[branches.then->id] && !runs[branches.otherwise->id]))
        return;
    const Abstract *condition = rewrite_known(rewrite, branches.condition);
    Expr holds =
        condition->contents && condition->count == 1 ? condition->contents[0] : EXPR_UNKNOWN;
    if (runs[branches.then->id] != runs[branches.otherwise->id])
        holds = runs[branches.then->id] ? EXPR_TRUE : EXPR_FALSE;
    if (holds != EXPR_TRUE && holds != EXPR_FALSE)
        return;

    Block *taken = holds == EXPR_TRUE ? branches.then : branches.otherwise;
    rewrite_insert_after(rewrite, node); /* So that the sweep goes on with the side's nodes. */
    rewrite_replace_node(rewrite, node, rewrite_splice(rewrite, taken));
}

void prune_branches(Rewrite *rewrite)
{
    rewrite_sweep(rewrite, (Sweep){.visit = prune_branch});
}
