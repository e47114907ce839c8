/* The driver: finds each node's rule, runs it or reuses its result, and records the outputs. */
#include "infer/walk/walk.h"

#include "base/integer.h"
#include "base/limits.h"
#include "infer/value/declared.h"
#include "infer/value/merge.h"
#include "infer/walk/new_nodes.h"

enum {
    MOST_CACHED = 1 << 14, /* Far more than a layer has distinct nodes, and little memory. */
    MOST_SPLITS = 4,       /* Of one node over its inputs' choices. Each doubles the work. */
};

static inline void define(Walk *walk, ValueId id, const Abstract *value)
{
    if (id == NO_VALUE)
        return;
    walk->values[id] = value;
    if (walk->position.block_depth && value)
        VEC_PUSH(walk->arena, &walk->analysis->visits, (Visit){id, value});
}

static void infer_call(Rule *rule)
{
    Walk *walk = rule->walk;
    const Block *body = rule->node->op->function->body;
    if (rule->input_count > body->inputs.count || rule->output_count > body->outputs.count)
        rule_invalid(rule, "the function has %u inputs and %u outputs, but the call has %u and %u",
                     body->inputs.count, body->outputs.count, rule->input_count,
                     rule->output_count);
    for (const Rule *caller = walk->position.caller; caller; caller = caller->caller)
        if (caller->node->op->function == rule->node->op->function)
            rule_invalid(rule, "the function is recursive");

    const Abstract **inputs = NEW_ARRAY(rule->scratch, const Abstract *, body->inputs.count);
    const Abstract **outputs = NEW_ARRAY(rule->scratch, const Abstract *, body->outputs.count);
    for (uint32_t i = 0; i < rule->input_count; i++)
        inputs[i] = rule->inputs[i];
    rule->caller = walk->position.caller;
    walk->position.caller = rule;
    walk_block(walk, body, inputs, outputs);
    walk->position.caller = rule->caller;
    for (uint32_t i = 0; i < rule->output_count; i++)
        rule_set_value(rule, i, outputs[i]);
}

static const OpRule call_rule = {.name = "call",
                                 .inputs = {0, MANY},
                                 .outputs = {0, MANY},
                                 .infer = infer_call,
                                 .flags = RULE_TAKES_CHOICES,
                                 .properties.purity = PURITY_UNKNOWN};

static const OpRule missing_rule = {.name = "unknown",
                                    .inputs = {0, MANY},
                                    .outputs = {0, MANY},
                                    .infer = walk_trust_declarations,
                                    .flags = RULE_TAKES_CHOICES | RULE_UNCACHED,
                                    .properties.purity = PURITY_UNKNOWN};

static const OpRule *look_up(Walk *walk, const Node *node)
{
    const Dialect *dialect = walk->dialect;
    const OpRule *rule = dialect->find_rule(dialect, walk, node);
    if (rule || node->op->function)
        return rule ? rule : &call_rule;
    Text advice = {.arena = &walk->context->scratch};
    if (dialect->advise)
        dialect->advise(dialect, &advice, walk->analysis->model, node);
    walk_warn(walk, node, "no rule for this operator, so %s%s",
              walk_has_declared_shapes(walk, node) ? "the shapes that the file records are assumed"
                                                   : "its outputs are unknown",
              text_view(&advice).data);
    return &missing_rule;
}

static inline const OpRule *rule_of(Walk *walk, const Node *node)
{
    Analysis *analysis = walk->analysis;
    uint32_t id = node->op->id;
    while (analysis->rules.count <= id)
        VEC_PUSH(walk->arena, &analysis->rules, NULL);
    if (!analysis->rules.items[id]) {
        const OpRule *rule = look_up(walk, node);
        analysis->rules.items[id] = rule;
    }
    return analysis->rules.items[id];
}

static void check_count(Rule *rule, const char *noun, Arity arity, uint32_t count)
{
    if (count < arity.min)
        rule_invalid(rule, "needs %s%u %s%s, but has %u", arity.min < arity.max ? "at least " : "",
                     arity.min, noun, arity.min == 1 ? "" : "s", count);
    if (arity.max != MANY && count > arity.max)
        rule_invalid(rule, "takes at most %u %s%s, but has %u", arity.max, noun,
                     arity.max == 1 ? "" : "s", count);
}

static void check_arity(Rule *rule)
{
    check_count(rule, "input", rule->op->inputs, rule->input_count);
    check_count(rule, "output", rule->op->outputs, rule->output_count);
    for (uint32_t i = 0; i < rule->op->inputs.min; i++)
        rule_input(rule, i);
}

/* An attribute that refers to one which the call neither gives nor has a default for is absent. */
static void resolve_references(Rule *rule)
{
    const Rule *caller = rule->walk->position.caller;
    Attribute *resolved = NEW_ARRAY(rule->scratch, Attribute, rule->attribute_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < rule->attribute_count; i++) {
        const Literal *value = &rule->attributes[i].value;
        if (value->kind == LITERAL_REFERENCE) {
            if (!caller)
                rule_invalid(rule, "an attribute refers to \"%.*s\" outside any function",
                             STR_ARG(value->string));
            const Function *function = caller->node->op->function;
            Str name = value->string;
            value = attributes_find(caller->attributes, caller->attribute_count, name);
            if (!value)
                value = attributes_find(function->defaults, function->default_count, name);
        }
        if (value)
            resolved[count++] = (Attribute){rule->attributes[i].name, *value};
    }
    rule->attributes = resolved;
    rule->attribute_count = count;
}

/* An unknown element depends on data, unless it may come from a shape that was not derived. */
static SymbolKind kind_of_unknown_elements(const Rule *rule)
{
    for (uint32_t i = 0; i < rule->input_count; i++)
        if (rule->inputs[i] && rule->inputs[i]->dtype == DTYPE_INT64 &&
            !analysis_is_derived(rule->walk->analysis, rule->inputs[i]))
            return SYMBOL_OPAQUE;
    return rule->op == &missing_rule ? SYMBOL_OPAQUE : SYMBOL_DATA;
}

static const Abstract *finish_output(Rule *rule, uint32_t index)
{
    const Abstract *output = rule->outputs[index];
    if (!output)
        return abstract_plain(rule->pool, ABSTRACT_UNKNOWN);
    if (rule->is_unfounded && output->kind == ABSTRACT_TENSOR)
        return abstract_tensor(rule->pool, output->dtype, SHAPE_UNKNOWN);
    if (output == &rule->drafts[index])
        output = abstract_intern_draft(rule->pool, &rule->drafts[index]);
    output = abstract_decide_choices(rule->pool, output);
    if (output->is_open && rule->node->outputs[index] != NO_VALUE)
        return walk_complete(rule, output, kind_of_unknown_elements(rule));
    return output;
}

static void apply(Rule *rule, const Abstract **outputs, int splits_left);

typedef struct {
    uint32_t input;
    int splits_left;
} Split;

static void apply_to_alternative(Rule *rule, bool side, void *user, const Abstract **results)
{
    const Split *split = user;
    const Abstract **inputs =
        arena_copy(rule->scratch, rule->inputs, rule->input_count * sizeof(Abstract *));
    inputs[split->input] = inputs[split->input]->items[side ? 0 : 1];
    Rule alternative = *rule;
    alternative.inputs = inputs;
    apply(&alternative, results, split->splits_left);
}

/* False if no input is a choice, or none is left as one. */
static bool split_on_choice(Rule *rule, const Abstract **outputs, int splits_left)
{
    for (uint32_t i = 0; i < rule->input_count; i++) {
        const Abstract *input = rule->inputs[i];
        if (!input || input->kind != ABSTRACT_CHOICE)
            continue;
        bool is_decided = sym_prove(rule->sym, input->condition) != PROOF_UNKNOWN;
        if (is_decided || splits_left) {
            Split split = {i, splits_left - !is_decided};
            rule_fork(rule, input->condition, apply_to_alternative, &split, outputs,
                      rule->output_count);
            return true;
        }
        const Abstract *shared = abstract_without_choice(rule->pool, input);
        const Abstract **inputs =
            arena_copy(rule->scratch, rule->inputs, rule->input_count * sizeof(Abstract *));
        inputs[i] = shared->is_optional ? abstract_plain(rule->pool, ABSTRACT_UNKNOWN)
                                        : walk_complete(rule, shared, SYMBOL_OPAQUE);
        rule->inputs = inputs;
    }
    return false;
}

static void apply(Rule *rule, const Abstract **outputs, int splits_left)
{
    LedgerMark mark = ledger_mark(rule->walk);
    rule->outputs = outputs;
    rule->drafts = arena_alloc(rule->scratch, (rule->output_count + 1) * sizeof(Abstract));
    bool is_whole =
        (rule->op->flags & RULE_TAKES_CHOICES) || !split_on_choice(rule, outputs, splits_left);
    if (is_whole) {
        for (uint32_t i = 0; i < rule->output_count; i++)
            outputs[i] = NULL;
        rule->op->infer(rule);
    }
    for (uint32_t i = 0; i < rule->output_count; i++)
        outputs[i] = finish_output(rule, i);
    rule->walk->analysis->has_unfounded_node |= rule->is_unfounded;
    if (is_whole && rule->walk->analysis->ledger)
        ledger_close_node(rule, mark);
}

static Rule node_rule(Walk *walk, const Node *node, const OpRule *op, const Abstract *const *inputs)
{
    Rule rule = walk_rule(walk, node);
    rule.op = op;
    rule.inputs = inputs;
    rule.input_count = node->input_count;
    rule.output_count = node->output_count;
    rule.attributes = node->attributes;
    rule.attribute_count = node->attribute_count;
    return rule;
}

static const Abstract *const *adjusted(Rule rule, const Abstract *const *found)
{
    const Dialect *dialect = rule.walk->dialect;
    const Abstract **outputs =
        arena_copy(rule.scratch, found, rule.output_count * sizeof(Abstract *));
    dialect->adjust(dialect, &rule, outputs);
    for (uint32_t i = 0; i < rule.output_count; i++)
        if (outputs[i]->is_open && rule.node->outputs[i] != NO_VALUE)
            outputs[i] = walk_complete(&rule, outputs[i], SYMBOL_OPAQUE);
    return outputs;
}

static const Abstract *const *run_rule(Rule *rule, uint32_t hash)
{
    Walk *walk = rule->walk;
    const Node *node = rule->node;
    const Abstract *const *inputs = rule->inputs;
    check_arity(rule);
    if (node->flags & NODE_HAS_REFERENCES)
        resolve_references(rule);

    const Abstract **outputs = arena_alloc(rule->scratch, node->output_count * sizeof(Abstract *));
    size_t fresh_before = walk->fresh_count;
    apply(rule, outputs, MOST_SPLITS);
    if (walk->fresh_count == fresh_before && cache_takes(node) &&
        !(rule->op->flags & RULE_UNCACHED) && !walk->options->counts_work) {
        if (walk->cache.entries.count >= MOST_CACHED && !walk->scope_depth)
            cache_truncate(&walk->cache, 0);
        cache_store(walk->arena, &walk->cache, hash, node, inputs, outputs);
    }
    return outputs;
}

static inline void define_outputs(Walk *walk, const Node *node, const Abstract *const *outputs)
{
    for (uint32_t i = 0; i < node->output_count; i++)
        define(walk, node->outputs[i], outputs[i]);
}

/* `outputs` is what the cache has for the node, or NULL. */
__attribute__((noinline)) static void infer_node(Walk *walk, const Node *node, uint32_t hash,
                                                 const Abstract *const *outputs)
{
    Arena *scratch = &walk->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    const OpRule *op = rule_of(walk, node);
    const Abstract **inputs = arena_alloc(scratch, node->input_count * sizeof(Abstract *));
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = walk->values[node->inputs[i]];
    if (!outputs) {
        Rule rule = node_rule(walk, node, op, inputs);
        outputs = run_rule(&rule, hash);
    }
    if (walk->dialect->adjust)
        outputs = adjusted(node_rule(walk, node, op, inputs), outputs);
    define_outputs(walk, node, outputs);
    arena_release(scratch, mark);
}

static inline void walk_node(Walk *walk, const Node *node)
{
    uint32_t hash = cache_hash(node, walk->values);
    const Abstract *const *found = cache_find(&walk->cache, hash, node, walk->values);
    if (found && !walk->dialect->adjust)
        define_outputs(walk, node, found);
    else
        infer_node(walk, node, hash, found);
}

void walk_constants(Walk *walk, const Block *block)
{
    Rule rule = walk_rule(walk, NULL);
    for (uint32_t i = 0; i < block->constants.count; i++) {
        ValueId id = block->constants.items[i];
        const Abstract *value =
            abstract_of_literal(rule.pool, model_value(rule.model, id)->constant);
        define(walk, id, walk_complete(&rule, value, SYMBOL_OPAQUE));
    }
}

void walk_graph(Walk *walk)
{
    const Block *graph = walk->analysis->model->graph;
    cache_reserve(walk->arena, &walk->cache,
                  (uint32_t)int_min(graph->nodes.count, USUAL_DISTINCT_NODES));
    for (; walk->top_node < graph->nodes.count; walk->top_node++)
        walk_node(walk, graph->nodes.items[walk->top_node]);
    walk->analysis->block_runs[graph->id] = true;
}

void walk_block(Walk *walk, const Block *block, const Abstract *const *inputs,
                const Abstract **outputs)
{
    Rule rule = walk_rule(walk, block->nodes.count ? block->nodes.items[0] : NULL);
    if (walk->position.block_depth >= LIMIT_NESTING)
        fail(walk->context, ERROR_LIMIT, "%s: subgraphs and calls nest more than %d deep",
             rule.model->path.data, LIMIT_NESTING);
    size_t cost =
        (size_t)block->nodes.count + block->inputs.count + block->constants.count + BLOCK_COST;
    if (walk->visits_left < cost)
        fail(walk->context, ERROR_LIMIT, "%s: functions and loops expand to more than %d nodes",
             rule.model->path.data, LIMIT_REVISITED_NODES);
    walk->visits_left -= cost;

    /* A value of this block means another tensor on the next visit. */
    uint32_t counts = walk->counts.count;
    walk->position.block_depth++;
    for (uint32_t i = 0; i < block->inputs.count; i++)
        define(walk, block->inputs.items[i],
               inputs[i] ? walk_complete(&rule, inputs[i], SYMBOL_DATA) : NULL);
    walk_constants(walk, block);
    for (uint32_t i = 0; i < block->nodes.count; i++)
        walk_node(walk, block->nodes.items[i]);
    walk->analysis->block_runs[block->id] = true;
    walk->position.block_depth--;
    if (walk->counts.count > counts)
        walk->counts.count = counts;

    for (uint32_t i = 0; i < block->outputs.count; i++) {
        const Abstract *output = walk->values[block->outputs.items[i]];
        outputs[i] = output ? output : abstract_plain(rule.pool, ABSTRACT_NONE);
    }
}

const Abstract *abstract_of_type(Rule *rule, const Type *type)
{
    return abstract_of_declaration(rule->pool, type, (SizeReader){0});
}

const OpRule *analysis_rule(Analysis *analysis, const Node *node)
{
    uint32_t warnings = analysis->warnings.count;
    const OpRule *rule = rule_of(analysis->walk, node);
    analysis->warnings.count = warnings;
    return rule == &missing_rule ? NULL : rule;
}

typedef struct {
    Rule rule;
    SymbolId first_fresh;
    const Abstract **outputs;
} LateNode;

static Expr unless_fresh(void *user, SlotKind slot, Expr expr)
{
    const LateNode *late = user;
    (void)slot;
    return expr_has_symbol_from(late->rule.sym, expr, late->first_fresh) ? EXPR_UNKNOWN : expr;
}

static void infer_late_node(void *argument)
{
    LateNode *late = argument;
    check_arity(&late->rule);
    apply(&late->rule, late->outputs, MOST_SPLITS);
    for (uint32_t i = 0; i < late->rule.output_count; i++)
        late->outputs[i] =
            abstract_rewrite(late->rule.pool, late->outputs[i], (Rewriter){unless_fresh, late});
}

bool analysis_infer_node(Analysis *analysis, const Node *node, const Abstract **outputs)
{
    Walk *walk = analysis->walk;
    const OpRule *op = analysis_rule(analysis, node);
    if (!op || op == &call_rule || (node->flags & (NODE_HAS_BLOCKS | NODE_HAS_REFERENCES)))
        return false;
    Arena *scratch = &walk->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Abstract **inputs = NEW_ARRAY(scratch, const Abstract *, node->input_count);
    for (uint32_t i = 0; i < node->input_count; i++) {
        inputs[i] = analysis->values[node->inputs[i]];
        if (!inputs[i] && node->inputs[i] != NO_VALUE)
            inputs[i] = abstract_plain(&analysis->pool, ABSTRACT_UNKNOWN);
    }
    walk->values = analysis->values;
    LateNode late = {node_rule(walk, node, op, inputs), sym_symbol_count(analysis->sym), outputs};
    uint32_t warnings = analysis->warnings.count;
    Scope scope = scope_enter(walk);
    ErrorKind error = attempt(walk->context, infer_late_node, &late);
    scope_abandon(walk, scope);
    analysis->warnings.count = warnings;
    if (error == ERROR_MEMORY)
        fail_again(walk->context);
    arena_release(scratch, mark);
    return error == ERROR_NONE;
}
