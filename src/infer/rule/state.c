#include "infer/rule/state.h"

Analysis *walk_analysis(Walk *walk)
{
    return walk->analysis;
}

const Dialect *walk_dialect(const Walk *walk)
{
    return walk->dialect;
}

const InferOptions *walk_options(const Walk *walk)
{
    return walk->options;
}

const Abstract *walk_value(const Walk *walk, ValueId id)
{
    return walk->values[id];
}

void walk_warn(Walk *walk, const Node *node, const char *format, ...)
{
    Text text = {.arena = &walk->context->scratch};
    if (node) {
        node_print(&text, walk->analysis->model, node);
        text_add(&text, ": ");
    }
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    if (strmap_find(&walk->warned, text_view(&text)))
        return;
    Warning warning = {node, arena_str(walk->arena, text_view(&text))};
    strmap_put(walk->arena, &walk->warned, warning.text, 0);
    VEC_PUSH(walk->arena, &walk->analysis->warnings, warning);
}

Rule walk_rule(Walk *walk, const Node *node)
{
    Analysis *analysis = walk->analysis;
    return (Rule){
        .walk = walk,
        .pool = &analysis->pool,
        .sym = analysis->sym,
        .scratch = &walk->context->scratch,
        .model = analysis->model,
        .node = node,
        .input_ids = node ? node->inputs : NULL,
    };
}

bool walk_may_assume(Walk *walk)
{
    walk->analysis->is_conditional = !walk->options->avoids_assumptions;
    return walk->analysis->is_conditional;
}

OpProperties analysis_properties(const Analysis *analysis, const Op *op)
{
    const OpRule *rule = op->id < analysis->rules.count ? analysis->rules.items[op->id] : NULL;
    return rule ? rule->properties : (OpProperties){.purity = PURITY_UNKNOWN};
}

void rule_depends_on_loader(Rule *rule, Expr size)
{
    Walk *walk = rule->walk;
    VEC_PUSH(walk->arena, &walk->loader_sizes, (LoaderSize){walk->top_node, size});
}
