/* What a written model must not tell the runtime's loader.
 *
 * The loader infers shapes too, and some nodes fail or act otherwise when it finds more. An
 * annotation or a rewrite anywhere before such a node could let it, so an analysis for writing
 * says nothing of those values. Writers and passes then leave them as they are. */
#include "infer/finish/finish.h"

#include "infer/walk/new_nodes.h"
#include "sym/facts.h"

enum { LONGEST_CONDITION = 8 }; /* In nodes, from a tensor's sizes to a test of them. */

typedef struct {
    Walk *walk;
    Analysis *analysis;
    LoaderTest *tests;      /* By Op id. */
    Tristate *is_fragile;   /* By the Block id of a function's body. */
    bool *is_read;          /* By ValueId. */
    bool *is_forgotten;     /* By Block id. */
    bool *trips_in_a_call;  /* By the ValueId of a node's first output. NULL without functions. */
    uint32_t *visit_counts; /* By ValueId. Likewise. */
    uint32_t *measures;     /* By ValueId: how many nodes give its sizes as numbers. */
    const Node *misleading; /* One for whose result the loader may have a false shape, or NULL. */
    int function_depth;
} Shield;

static void forget_block(Shield *shield, const Block *block);

static void forget_node(Shield *shield, const Node *node)
{
    for (uint32_t i = 0; i < node->output_count; i++) {
        shield->analysis->values[node->outputs[i]] = NULL;
        shield->analysis->is_shielded[node->outputs[i]] = true;
    }
    for (uint32_t i = 0; i < node->attribute_count; i++)
        if (node_block_at(node, i))
            forget_block(shield, node_block_at(node, i));
    if (node->op->function && shield->analysis->block_runs[node->op->function->body->id])
        forget_block(shield, node->op->function->body);
}

static void forget_block(Shield *shield, const Block *block)
{
    if (shield->is_forgotten[block->id])
        return;
    shield->is_forgotten[block->id] = true;
    for (uint32_t i = 0; i < block->inputs.count; i++)
        shield->analysis->values[block->inputs.items[i]] = NULL;
    for (uint32_t i = 0; i < block->nodes.count; i++)
        forget_node(shield, block->nodes.items[i]);
}

/* The analysis keeps only what the calls of a function share, but the loader sees each call. */
static bool has_size_for_each_call(const Analysis *analysis, const Node *node)
{
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Abstract *input = analysis->values[node->inputs[i]];
        for (int axis = 0; input && axis < input->shape.rank; axis++)
            if (input->shape.sizes[axis] == EXPR_UNKNOWN)
                return true;
    }
    return false;
}

/* The loader also infers a block that no run enters, such as the branch that squeezes an axis which
 * is not 1. It refuses the model if a node there cannot take the sizes that it would get. */
static bool would_fail(Shield *shield, const Block *block)
{
    Analysis *analysis = shield->analysis;
    Arena *scratch = &shield->walk->context->scratch;
    const Abstract **walked = shield->walk->values;
    for (uint32_t i = 0; i < block->constants.count; i++) {
        ValueId id = block->constants.items[i];
        analysis->values[id] =
            abstract_of_literal(&analysis->pool, model_value(analysis->model, id)->constant);
    }
    bool fails = false;
    uint32_t count = 0;
    for (; count < block->nodes.count && !fails; count++) {
        const Node *node = block->nodes.items[count];
        const Abstract **outputs = NEW_ARRAY(scratch, const Abstract *, node->output_count);
        for (uint32_t i = 0; i < node->attribute_count; i++)
            fails |= node_block_at(node, i) && would_fail(shield, node_block_at(node, i));
        if (node->op->function || (node->flags & (NODE_HAS_BLOCKS | NODE_HAS_REFERENCES)) ||
            !analysis_rule(analysis, node))
            continue;
        fails = !analysis_infer_node(analysis, node, outputs) ||
                (shield->function_depth && has_size_for_each_call(analysis, node));
        for (uint32_t i = 0; i < node->output_count && !fails; i++)
            if (node->outputs[i] != NO_VALUE)
                analysis->values[node->outputs[i]] = outputs[i];
        LoaderTest test = shield->tests[node->op->id];
        fails = fails || (test && test(analysis, node));
    }
    for (uint32_t i = 0; i < block->constants.count; i++)
        analysis->values[block->constants.items[i]] = NULL;
    while (count-- > 0)
        for (uint32_t i = 0; i < block->nodes.items[count]->output_count; i++)
            analysis->values[block->nodes.items[count]->outputs[i]] = NULL;
    shield->walk->values = walked;
    return fails;
}

/* Whether the node gives the sizes of a tensor, as Shape does, and they are all numbers. */
static bool is_fixed_measure(const Analysis *analysis, const Node *node)
{
    bool is_unary = node->input_count == 1 && node->output_count == 1;
    const Abstract *input = is_unary ? analysis->values[node->inputs[0]] : NULL;
    const Abstract *sizes = is_unary ? analysis->values[node->outputs[0]] : NULL;
    bool is_fixed = input && sizes && sizes->contents && sizes->dtype == DTYPE_INT64 &&
                    sizes->shape.rank == 1 && sizes->count == (uint32_t)input->shape.rank;
    for (int axis = 0; is_fixed && axis < input->shape.rank; axis++)
        is_fixed = sizes->contents[axis] == input->shape.sizes[axis] &&
                   expr_as_const(analysis->sym, sizes->contents[axis], &(int64_t){0});
    return is_fixed;
}

static void count_measures(Shield *shield, const Block *block)
{
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        if (is_fixed_measure(shield->analysis, node))
            shield->measures[node->inputs[0]]++;
        for (uint32_t j = 0; j < node->attribute_count; j++)
            if (node_block_at(node, j))
                count_measures(shield, node_block_at(node, j));
    }
}

static bool comes_from_measure(const Analysis *analysis, ValueId id, ValueId measured, int depth)
{
    const Node *node = model_value(analysis->model, id)->producer;
    if (!node || !depth)
        return false;
    if (is_fixed_measure(analysis, node))
        return node->inputs[0] == measured;
    for (uint32_t i = 0; i < node->input_count && i < 2; i++)
        if (comes_from_measure(analysis, node->inputs[i], measured, depth - 1))
            return true;
    return false;
}

typedef struct {
    const Shield *shield;
    const Node *owner;
    ValueId first_own;
    bool has_measured;
} BranchReads;

static void note_measured(void *argument, ValueId id)
{
    BranchReads *reads = argument;
    const Analysis *analysis = reads->shield->analysis;
    uint32_t count = reads->shield->measures[id];
    if (count && id < reads->first_own && model_value(analysis->model, id)->producer)
        reads->has_measured |= count > 1 || !comes_from_measure(analysis, reads->owner->inputs[0],
                                                                id, LONGEST_CONDITION);
}

/* The optimizer puts a decided branch in its node's place, and forgets for a while what the branch
 * reads. If it then folds the sizes of such a value, it drops the value's producer as unused. The
 * sizes that the condition is made of were folded before that. */
static bool would_lose_an_input(Shield *shield, const Node *owner, const Block *branch)
{
    const Model *model = shield->analysis->model;
    if (!shield->measures) {
        shield->measures =
            NEW_ARRAY(&shield->walk->context->scratch, uint32_t, model->values.count);
        count_measures(shield, model->graph);
    }
    /* The values of a branch are numbered after the outer ones that it reads. */
    ValueId first_own = UINT32_MAX;
    for (uint32_t i = 0; i < branch->nodes.count; i++) {
        const Node *node = branch->nodes.items[i];
        if (node->output_count && node->outputs[0] != NO_VALUE && node->outputs[0] < first_own)
            first_own = node->outputs[0];
    }
    BranchReads reads = {shield, owner, first_own, false};
    for (uint32_t i = 0; i < branch->nodes.count; i++)
        node_visit_reads(branch->nodes.items[i], note_measured, &reads);
    return reads.has_measured;
}

static bool is_fragile(Shield *shield, const Node *node);

static bool has_fragile_node(Shield *shield, const Block *block)
{
    for (uint32_t i = 0; i < block->nodes.count; i++)
        if (is_fragile(shield, block->nodes.items[i]))
            return true;
    return false;
}

/* The loader holds a branch's annotations against every call, even one that does not take it. */
static bool is_taken_by_some_calls(const Shield *shield, const Node *owner, const Block *branch)
{
    const Node *first = branch->nodes.count ? branch->nodes.items[0] : NULL;
    return shield->function_depth && first && first->output_count && owner->output_count &&
           shield->visit_counts[first->outputs[0]] < shield->visit_counts[owner->outputs[0]];
}

/* Such a branch is not pruned, since the rank of a declared scalar is no ground for a rewrite. The
 * loader trusts that rank, and then finds sizes that the branch was never walked with. */
static bool is_dead_only_to_loader(const Analysis *analysis, const Block *branch)
{
    const Analysis *trusting = analysis->options->trusting;
    return trusting && trusting->trusts_declarations && analysis_is_for_rewriting(analysis) &&
           !trusting->block_runs[branch->id];
}

/* What later nodes require may decide a condition after both of its branches were walked. */
static bool is_decided_late(const Analysis *analysis, const Node *owner)
{
    for (uint32_t i = 0; i < owner->attribute_count; i++)
        if (node_block_at(owner, i) && !analysis->block_runs[node_block_at(owner, i)->id])
            return false;
    const Abstract *condition = owner->input_count ? analysis->values[owner->inputs[0]] : NULL;
    return !analysis_is_for_rewriting(analysis) && condition && condition->contents &&
           condition->count == 1 &&
           (condition->contents[0] == EXPR_TRUE || condition->contents[0] == EXPR_FALSE);
}

static bool is_fragile_block(Shield *shield, const Node *owner, const Block *block)
{
    const Analysis *analysis = shield->analysis;
    bool is_branch = !block->inputs.count;
    if (analysis->block_runs[block->id])
        return has_fragile_node(shield, block) ||
               (is_branch &&
                (is_taken_by_some_calls(shield, owner, block) ||
                 is_dead_only_to_loader(analysis, block) ||
                 (is_decided_late(analysis, owner) && would_lose_an_input(shield, owner, block))));
    if (!analysis_rule(shield->analysis, owner) ||
        (is_branch && analysis_is_for_rewriting(analysis)))
        return false; /* A pass prunes such a branch. */
    if (!analysis->options->avoids_assumptions || would_fail(shield, block))
        return true;
    for (uint32_t i = 0; is_branch && owner->input_count && i < owner->attribute_count; i++) {
        const Block *taken = node_block_at(owner, i);
        if (taken && taken != block && would_lose_an_input(shield, owner, taken))
            return true;
    }
    return false;
}

static bool lacks_an_input(const Analysis *analysis, const Node *node)
{
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Abstract *input = analysis->values[node->inputs[i]];
        if (input && !shape_has_rank(input->shape))
            return true;
    }
    return false;
}

static bool trips_loader(const Shield *shield, const Node *node)
{
    LoaderTest test = shield->tests[node->op->id];
    const Analysis *trusting = shield->analysis->options->trusting;
    bool is_in_function = shield->function_depth && node->output_count;
    return test && (test(shield->analysis, node) ||
                    (is_in_function && shield->trips_in_a_call[node->outputs[0]]) ||
                    (trusting && lacks_an_input(shield->analysis, node) && test(trusting, node)));
}

static bool is_fragile(Shield *shield, const Node *node)
{
    if (trips_loader(shield, node)) {
        if (!(node->flags & NODE_HAS_BLOCKS))
            shield->misleading = node;
        return true;
    }
    for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++)
        if (node_block_at(node, i) && is_fragile_block(shield, node, node_block_at(node, i)))
            return true;
    const Block *body = node->op->function ? node->op->function->body : NULL;
    if (!body || !shield->analysis->block_runs[body->id])
        return false;
    if (shield->is_fragile[body->id] == MAYBE) {
        shield->is_fragile[body->id] = NO;
        shield->function_depth++;
        shield->is_fragile[body->id] = has_fragile_node(shield, body) ? YES : NO;
        shield->function_depth--;
    }
    return shield->is_fragile[body->id] == YES;
}

/* After no trip, ONNX Runtime gives a scan output the sizes that its own inference found for the
 * body's output, and 0 for the others. A size that varies may still be a number in the body, where
 * only one trip can complete. */
static bool could_be_found(Sym *sym, Expr size)
{
    int64_t value;
    return size == EXPR_UNKNOWN || (expr_as_const(sym, sym_simplify(sym, size), &value) && value);
}

/* A size that an option fixes would tell the loader more too, so the input stays as declared. */
static void reopen_input(Shield *shield, Visit *given, const Node *fragile)
{
    const Value *input = model_value(shield->analysis->model, given->id);
    const Type *declared = input->declared;
    const Abstract *value = given->value;
    if (!declared || declared->kind != TYPE_TENSOR || value->kind != ABSTRACT_TENSOR ||
        declared->dtype != value->dtype || declared->rank != value->shape.rank)
        return;
    bool is_pinned = false;
    for (int axis = 0; axis < declared->rank; axis++) {
        int64_t size = -1;
        bool is_number = expr_as_const(shield->analysis->sym, value->shape.sizes[axis], &size);
        if (declared->sizes[axis].size >= 0 && (!is_number || size != declared->sizes[axis].size))
            return;
        is_pinned |= is_number && declared->sizes[axis].size < 0;
    }
    if (!is_pinned)
        return;
    given->value = abstract_plain(&shield->analysis->pool, ABSTRACT_UNKNOWN);
    Analysis *analysis = shield->analysis;
    Text text = {.arena = analysis->arena};
    node_print(&text, analysis->model, fragile);
    text_format(
        &text,
        ": ONNX Runtime would mistake or refuse it if the sizes of \"%.*s\" were fixed, so the "
        "written model declares that input as before",
        STR_ARG(input->name));
    VEC_PUSH(analysis->arena, &analysis->shield_warnings, (Warning){fragile, text_view(&text)});
}

static void note_read(void *shield, ValueId id)
{
    ((Shield *)shield)->is_read[id] = true;
}

static void forget_sources(Shield *shield, bool *is_shielded)
{
    const Model *model = shield->analysis->model;
    Arena *scratch = &shield->walk->context->scratch;
    shield->analysis->is_shielded = NEW_ARRAY(shield->analysis->arena, bool, model->values.count);
    shield->is_read = NEW_ARRAY(scratch, bool, model->values.count);
    shield->is_forgotten = NEW_ARRAY(scratch, bool, model->block_count);
    const Node *last = shield->misleading;
    for (uint32_t i = model->graph->nodes.count; i-- > 0;) {
        const Node *node = model->graph->nodes.items[i];
        for (uint32_t j = 0; j < node->output_count; j++)
            is_shielded[i] |= node->outputs[j] != NO_VALUE && shield->is_read[node->outputs[j]];
        if (is_shielded[i]) {
            last = last ? last : node;
            node_visit_reads(node, note_read, shield);
            forget_node(shield, node);
        }
    }
    for (uint32_t i = 0; i < shield->walk->given_inputs.count; i++)
        if (shield->is_read[shield->walk->given_inputs.items[i].id])
            reopen_input(shield, &shield->walk->given_inputs.items[i], last);
}

/* The analysis keeps only what the calls of a function share, so each is gone through again. */
static void test_each_call(Shield *shield)
{
    Analysis call = *shield->analysis;
    const Model *model = call.model;
    Arena *scratch = &shield->walk->context->scratch;
    shield->trips_in_a_call = NEW_ARRAY(scratch, bool, model->values.count);
    shield->visit_counts = NEW_ARRAY(scratch, uint32_t, model->values.count);
    call.values = arena_copy(scratch, call.values, model->values.count * sizeof *call.values);
    for (uint32_t i = 0; i < call.visits.count; i++) {
        Visit visit = call.visits.items[i];
        call.values[visit.id] = visit.value;
        shield->visit_counts[visit.id]++;
        const Node *node = model_value(model, visit.id)->producer;
        LoaderTest test = node && node->outputs[0] == visit.id ? shield->tests[node->op->id] : NULL;
        if (test && !(node->flags & NODE_HAS_BLOCKS) && test(&call, node))
            shield->trips_in_a_call[visit.id] = true;
    }
}

/* The loader may have had a false shape all along. It would refuse a node where that met a true
 * one, or let any tensor that truly has it share the memory. So then every node is shielded. */
static bool find_fragile_nodes(Shield *shield, bool *is_shielded)
{
    const NodeVec *nodes = &shield->analysis->model->graph->nodes;
    bool has_any = false;
    for (uint32_t i = 0; i < nodes->count; i++) {
        const Node *node = nodes->items[i];
        if (shield->tests[node->op->id] || node->op->function || (node->flags & NODE_HAS_BLOCKS))
            has_any |= is_shielded[i] = is_fragile(shield, node);
    }
    for (uint32_t i = 0; shield->misleading && i < nodes->count; i++)
        is_shielded[i] = true;
    return has_any;
}

void walk_shield_from_loader(Walk *walk)
{
    Analysis *analysis = walk->analysis;
    const Model *model = analysis->model;
    if (!walk->dialect->loader_test || analysis->is_conditional)
        return;
    Arena *scratch = &walk->context->scratch;
    Shield shield = {walk, analysis, NEW_ARRAY(scratch, LoaderTest, model->ops.count),
                     .is_fragile = NEW_ARRAY(scratch, Tristate, model->block_count)};
    for (uint32_t i = 0; i < model->ops.count; i++)
        shield.tests[i] = walk->dialect->loader_test(model->ops.items[i]);

    if (model->functions.count)
        test_each_call(&shield);
    bool *is_shielded = NEW_ARRAY(scratch, bool, model->graph->nodes.count);
    bool has_any = find_fragile_nodes(&shield, is_shielded);
    for (uint32_t i = 0; i < walk->loader_sizes.count; i++)
        if (could_be_found(analysis->sym, walk->loader_sizes.items[i].size))
            has_any = is_shielded[walk->loader_sizes.items[i].top_node] = true;
    if (has_any && !walk_may_assume(walk))
        forget_sources(&shield, is_shielded);
}
