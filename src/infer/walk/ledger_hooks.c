/* The points at which the driver fills the ledger. */
#include "infer/walk/walk.h"

void ledger_open(Walk *walk)
{
    if (!walk->options->finds_doubts && !walk->options->counts_work)
        return;
    walk->analysis->ledger = NEW(walk->arena, Ledger);
    Rule rule = walk_rule(walk, NULL);
    const ValueIdVec *inputs = &rule.model->graph->inputs;
    for (uint32_t i = 0; walk->options->finds_doubts && i < inputs->count; i++)
        typical_bind_input(&rule, inputs->items[i]);
}

/* A doubt needs no change: it must be settled for every value of the symbols that it mentions. */
void ledger_repeat(Walk *walk, LedgerMark mark, Expr index, Expr trips)
{
    Rule rule = walk_rule(walk, NULL);
    if (walk->options->counts_work)
        work_sum_over_trips(&rule, mark, index, trips);
}

void ledger_close_node(Rule *rule, LedgerMark mark)
{
    if (rule->walk->options->finds_doubts)
        doubt_unstated_failures(rule, mark.symbols);
    if (rule->walk->options->counts_work)
        work_close_node(rule, mark.work);
}
