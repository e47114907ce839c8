/* Best effort: a rule may deduce its own inputs, and a node that still lacks one is skipped. */
#include "formats/caffe2/caffe2.h"

#include "infer/rule/work.h"
#include "infer/walk/control.h"

/* One unknown input can cost a net all of its nodes. Only the first few of those are named. */
enum { MOST_NAMED_IN_WAKE = 8 };

typedef struct {
    Registry *registry;
    bool *is_blamed; /* By ValueId: a warning explains why it is unknown. */
    uint32_t skipped_in_wake;
} Caffe2;

typedef struct {
    OpRule rule;
    const OpRule *found;
    Caffe2 *state;
} Wrapper;

static bool is_unknown(const Abstract *value)
{
    return value->kind == ABSTRACT_UNKNOWN ||
           (value->kind == ABSTRACT_TENSOR && !shape_has_rank(value->shape));
}

/* A blob that was given a shape but no type is float32, unless its first reader has said more. */
static bool assume_float(Walk *walk, ValueId id)
{
    const Abstract *value = walk_value(walk, id);
    Analysis *analysis = walk_analysis(walk);
    if (is_unknown(value) || value->kind != ABSTRACT_TENSOR || value->dtype != DTYPE_UNKNOWN ||
        model_value(analysis->model, id)->producer)
        return false;
    walk_set_value(walk, id, abstract_tensor(&analysis->pool, DTYPE_FLOAT32, value->shape));
    return true;
}

static bool reads_weight_at(const Op *op, uint32_t index)
{
    static const char *const layers[] = {"FC", "FbFC", "Conv", "Int8FC", "Int8Conv", "SpatialBN"};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        if (str_starts_with(op->name, str_of(layers[i])))
            return index == 1;
    return index == 0 && str_starts_with(op->name, STR("SparseLengths"));
}

static void require_weights(Rule *rule)
{
    for (uint32_t i = 0; i < rule->input_count && !caffe2_has_init_net(rule->model); i++) {
        const Value *value = model_value(rule->model, rule->node->inputs[i]);
        if (is_unknown(rule->inputs[i]) && !value->producer && reads_weight_at(rule->node->op, i))
            node_fail(rule->model, rule->node, ERROR_USAGE,
                      "the init net is missing, so the weight \"%.*s\" has no shape; give the net "
                      "with --init FILE",
                      STR_ARG(value->name));
    }
}

static void skip(Rule *rule, Caffe2 *state, ValueId unknown)
{
    const Value *value = model_value(rule->model, unknown);
    if (!state->is_blamed[unknown] || state->skipped_in_wake++ < MOST_NAMED_IN_WAKE)
        walk_warn(rule->walk, rule->node, "skipped, since the shape of \"%.*s\" is unknown%s",
                  STR_ARG(value->name),
                  value->producer || state->is_blamed[unknown] ? "" : "; --input can give it");
    state->is_blamed[unknown] = true;
    for (uint32_t i = 0; i < rule->output_count; i++) {
        state->is_blamed[rule->node->outputs[i]] = true;
        rule_set_value(rule, i, abstract_plain(rule->pool, ABSTRACT_UNKNOWN));
    }
}

static void infer_or_skip(Rule *rule)
{
    const Wrapper *wrapper = rule->op->data;
    const ValueId *ids = rule->node->inputs;
    Effects effects;
    require_weights(rule);
    uint32_t work = rule_work_mark(rule);
    registry_apply(wrapper->found, rule, &effects);

    bool has_new_type = false;
    const Abstract **inputs = NEW_ARRAY(rule->scratch, const Abstract *, rule->input_count);
    for (uint32_t i = 0; i < rule->input_count; i++) {
        if (is_unknown(walk_value(rule->walk, ids[i]))) {
            skip(rule, wrapper->state, ids[i]);
            return;
        }
        assume_float(rule->walk, ids[i]);
        inputs[i] = walk_value(rule->walk, ids[i]);
        has_new_type |= !is_unknown(rule->inputs[i]) && inputs[i] != rule->inputs[i];
    }
    if (has_new_type) {
        rule->inputs = inputs;
        rule_repeat_work(rule, work, EXPR_ZERO); /* The second run counts it again. */
        registry_apply(wrapper->found, rule, &effects);
    }
}

static const OpRule *find_rule(const Dialect *dialect, Walk *walk, const Node *node)
{
    Caffe2 *state = dialect->state;
    Arena *arena = walk_analysis(walk)->arena;
    Op op = {.domain = node->op->domain, .name = node->op->name};
    const OpRule *found = registry_find(state->registry, arena, STYLE_CAFFE2, &op);
    if (!found)
        return NULL;
    Wrapper *wrapper = NEW(arena, Wrapper);
    *wrapper = (Wrapper){*found, found, state};
    wrapper->rule.infer = infer_or_skip;
    wrapper->rule.data = wrapper;
    wrapper->rule.flags |= RULE_UNCACHED;
    if (node->op->overload.size) /* What the init net computes is a weight. */
        wrapper->rule.properties = (OpProperties){found->properties.purity, STORAGE_CONSTANT};
    return &wrapper->rule;
}

static void advise(const Dialect *dialect, Text *warning, const Model *model, const Node *node)
{
    (void)dialect;
    registry_print_skeleton(warning, STYLE_CAFFE2, model, node);
}

static void warn_of_init_net(Walk *walk, const Model *model)
{
    if (!model->graph->inputs.count && !caffe2_has_init_net(model))
        walk_warn(walk, NULL,
                  "this looks like an init net, since it has no inputs; give it to --init, and the "
                  "predict net as the model");
}

static void take_defaults(Walk *walk, const Model *model)
{
    for (uint32_t i = 0; i < model->graph->inputs.count; i++) {
        ValueId id = model->graph->inputs.items[i];
        const Literal *fill = model_value(model, id)->constant;
        if (fill && walk_value(walk, id)->kind == ABSTRACT_UNKNOWN)
            walk_set_value(walk, id, abstract_of_literal(&walk_analysis(walk)->pool, fill));
    }
}

static void begin(const Dialect *dialect, Walk *walk)
{
    Caffe2 *state = dialect->state;
    Analysis *analysis = walk_analysis(walk);
    const Model *model = analysis->model;
    state->is_blamed = NEW_ARRAY(analysis->arena, bool, model->values.count);
    walk_input_symbol(walk, STR("batch"), INTERVAL_SIZE, NO_VALUE);
    walk_input_symbol(walk, STR("seq"), INTERVAL_SIZE, NO_VALUE);
    take_defaults(walk, model);
    warn_of_init_net(walk, model);
}

static void end(const Dialect *dialect, Walk *walk)
{
    const Caffe2 *state = dialect->state;
    const ValueIdVec *inputs = &walk_analysis(walk)->model->graph->inputs;
    for (uint32_t i = 0; i < inputs->count; i++)
        assume_float(walk, inputs->items[i]);
    if (state->skipped_in_wake > MOST_NAMED_IN_WAKE)
        walk_warn(walk, NULL, "more nodes that depend on those were skipped: %u",
                  state->skipped_in_wake - MOST_NAMED_IN_WAKE);
}

Dialect caffe2_dialect(Arena *arena, Registry *registry)
{
    Caffe2 *state = NEW(arena, Caffe2);
    state->registry = registry;
    return (Dialect){
        .find_rule = find_rule, .advise = advise, .begin = begin, .end = end, .state = state};
}

const char *caffe2_kind_of_size(const Analysis *analysis, Expr size)
{
    Arena *scratch = &analysis->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    if (size != EXPR_UNKNOWN)
        expr_collect_symbols(analysis->sym, size, scratch, &ids);
    Str name = ids.count == 1 ? sym_symbol(analysis->sym, ids.items[0])->name : (Str){0};
    arena_release(scratch, mark);
    if (size != EXPR_UNKNOWN && !ids.count)
        return "constant";
    return str_is(name, "batch") ? "batch" : str_is(name, "seq") ? "seq" : "unknown";
}
