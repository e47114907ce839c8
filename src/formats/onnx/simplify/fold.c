/* Constant folding.
 *
 * Every node that reads only constants is evaluated first, which is cheap since large results are
 * only recipes. Then the size rule decides which of them stay. It looks at whole chains, so a large
 * step in between does not matter if the chain ends small. Each weight that folding would free
 * gives its bytes to the nodes that read it, as credit, and a result that the rest of the graph
 * needs must be paid for with the credit that reaches it. */
#include "base/integer.h"
#include "formats/onnx/evaluate/evaluate.h"
#include "formats/onnx/simplify/simplifier.h"
#include "infer/rule/rule.h"
#include "passes/contents.h"

enum {
    NODE_BYTES = 64,        /* About the least that a node takes in a file. */
    TOLERATED_PART = 16,    /* A result may outweigh its credit by one part in so many. */
    LARGEST_SEED = 1 << 12, /* Elements. A table may be built from tensors up to this size. */
    MOST_DECISION_ROUNDS = 8,
    FIRST_OPSET_WITH_ANY_CONSTANT = 9,
};

typedef struct {
    const Tensor *tensor;
    double credit;
    double demand;        /* The bytes of the results of the nodes that read it and are folded. */
    uint32_t folded_uses; /* How many of its uses those are. */
    int64_t seed;         /* The elements of the largest stored tensor that it is computed from. */
} Account;

typedef struct {
    Node *node;
    bool stays;
} Candidate;

typedef struct {
    Rewrite *rewrite;
    Arena *arena;      /* For this pass only. */
    Account *accounts; /* By ValueId. */
    VEC(Candidate) candidates;
    int64_t spare_bytes;
} Folder;

static bool is_in_function(const Rewrite *rewrite, const Block *block)
{
    while (rewrite->blocks.items[block->id].owner)
        block = rewrite->blocks.items[block->id].owner->place->block;
    return block != rewrite->model->graph;
}

/* A function has no initializers, and a block's output must come from a node. */
void hoist_constant(Rewrite *rewrite, Node *node)
{
    if (!node_is(node, "Constant") || node->output_count != 1 || node->outputs[0] == NO_VALUE)
        return;
    ValueId output = node->outputs[0];
    if (rewrite_is_output(rewrite, output) || is_in_function(rewrite, node->place->block))
        return;
    const Tensor *tensor = onnx_constant_value(evaluator_of(rewrite), node);
    rewrite_replace(rewrite, output, add_weight(rewrite, output, tensor));
}

static Expected expected_of(const Folder *folder, ValueId id)
{
    int rank = rewrite_shape(folder->rewrite, id).rank;
    int64_t *sizes = NEW_ARRAY(folder->arena, int64_t, rank > 0 ? (size_t)rank : 0);
    return (Expected){dtype_of(folder->rewrite, id), fixed_sizes(folder->rewrite, id, sizes)};
}

static const Tensor *operand_of(const Folder *folder, ValueId id)
{
    const Tensor *computed = folder->accounts[id].tensor;
    return computed ? computed : weight_of(folder->rewrite, id);
}

static bool reads_only_constants(const Folder *folder, const Node *node)
{
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] != NO_VALUE && !operand_of(folder, node->inputs[i]))
            return false;
    return node->input_count && node->output_count;
}

static void evaluate_node(Rewrite *rewrite, Node *node, void *user)
{
    Folder *folder = user;
    const OpEvaluator *row =
        reads_only_constants(folder, node) ? onnx_find_evaluator(node->op) : NULL;
    /* Until Constant took every type, an Identity was how a block gave a constant as its output. */
    if (!row || (node->flags & NODE_KEEPS_FORM) ||
        (row->is_approximate && feeds_step(rewrite, node->outputs[0])) ||
        (node_is(node, "Identity") && onnx_opset(rewrite) < FIRST_OPSET_WITH_ANY_CONSTANT))
        return;
    const Tensor **inputs = NEW_ARRAY(folder->arena, const Tensor *, node->input_count);
    const Tensor **outputs = NEW_ARRAY(folder->arena, const Tensor *, node->output_count);
    Expected *expected = NEW_ARRAY(folder->arena, Expected, node->output_count);
    int64_t seed = 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Account *account = &folder->accounts[node->inputs[i]];
        inputs[i] = operand_of(folder, node->inputs[i]);
        seed =
            int_max(seed, account->tensor || !inputs[i] ? account->seed : tensor_count(inputs[i]));
    }
    for (uint32_t i = 0; i < node->output_count; i++)
        expected[i] = expected_of(folder, node->outputs[i]);
    if (!onnx_evaluate(row,
                       &(Evaluation){evaluator_of(rewrite), node, inputs, expected, outputs, 0}))
        return;
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE)
            folder->accounts[node->outputs[i]] = (Account){outputs[i], .seed = seed};
    VEC_PUSH(folder->arena, &folder->candidates, (Candidate){node, false});
}

/* An empty tensor counts as one byte, so that shares of it can be taken. */
static double bytes_of(const Folder *folder, ValueId id)
{
    const Tensor *tensor = operand_of(folder, id);
    return tensor ? (double)tensor_byte_size(tensor) + !tensor_count(tensor) : 0;
}

static double result_bytes(const Folder *folder, const Node *node)
{
    double bytes = 0;
    for (uint32_t i = 0; i < node->output_count; i++)
        bytes += bytes_of(folder, node->outputs[i]);
    return bytes;
}

static bool is_needed(const Folder *folder, ValueId id)
{
    return id != NO_VALUE &&
           folder->accounts[id].folded_uses < rewrite_use_count(folder->rewrite, id);
}

/* `sign` is 1 to count the node among the folded readers of its inputs, and -1 to take it back. */
static void count_reads(Folder *folder, const Node *node, int sign)
{
    double bytes = result_bytes(folder, node);
    for (uint32_t i = 0; i < node->input_count; i++) {
        Account *account = &folder->accounts[node->inputs[i]];
        account->folded_uses += (uint32_t)sign;
        account->demand += sign * bytes;
    }
}

/* The readers of a value share its credit by the sizes of their results. */
static void hand_on_credit(Folder *folder, const Candidate *candidate)
{
    const Node *node = candidate->node;
    double bytes = result_bytes(folder, node);
    double credit = NODE_BYTES;
    for (uint32_t i = 0; i < node->input_count; i++) {
        ValueId id = node->inputs[i];
        const Account *account = &folder->accounts[id];
        if (id != NO_VALUE && !is_needed(folder, id) && bytes > 0)
            credit += (account->tensor ? account->credit : bytes_of(folder, id)) * bytes /
                      account->demand;
    }
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i] != NO_VALUE)
            folder->accounts[node->outputs[i]].credit =
                candidate->stays ? 0 : credit * bytes_of(folder, node->outputs[i]) / bytes;
}

/* What credit does not cover comes out of the spare bytes: a little for any node, and any amount
 * for a table, such as one of sines, that a chain of nodes builds from next to nothing. */
static bool pay_for(Folder *folder, const Node *node, bool has_credit)
{
    const Simplifier *simplifier = folder->rewrite->user;
    bool is_table = !node_is(node, "Expand|Tile|ConstantOfShape");
    double growth = 0;
    for (uint32_t i = 0; i < node->output_count; i++) {
        ValueId id = node->outputs[i];
        if (!is_needed(folder, id))
            continue;
        if (tensor_byte_size(folder->accounts[id].tensor) > simplifier->largest_fold)
            return false;
        double credit = has_credit ? folder->accounts[id].credit : 0;
        growth += bytes_of(folder, id) - credit - credit / TOLERATED_PART;
        int64_t seed = folder->accounts[id].seed;
        is_table &= seed <= LARGEST_SEED && tensor_count(folder->accounts[id].tensor) > 2 * seed;
    }
    if (growth <= 0)
        return true;
    if (growth > (double)folder->spare_bytes || (growth > NEGLIGIBLE_BYTES && !is_table))
        return false;
    folder->spare_bytes -= (int64_t)growth;
    return true;
}

/* A node that stays needs its inputs, which voids credit that others have had. So this repeats
 * until no more nodes stay, and after a few rounds does without credit. */
static void apply_size_rule(Folder *folder)
{
    Candidate *candidates = folder->candidates.items;
    for (uint32_t i = 0; i < folder->candidates.count; i++)
        count_reads(folder, candidates[i].node, 1);
    bool is_settled = false;
    for (int round = 0; !is_settled; round++) {
        bool has_credit = round < MOST_DECISION_ROUNDS;
        folder->spare_bytes = ((Simplifier *)folder->rewrite->user)->spare_bytes;
        for (uint32_t i = 0; i < folder->candidates.count; i++)
            hand_on_credit(folder, &candidates[i]);
        is_settled = true;
        for (uint32_t i = folder->candidates.count; i-- > 0;) {
            if (candidates[i].stays || pay_for(folder, candidates[i].node, has_credit))
                continue;
            candidates[i].stays = true;
            count_reads(folder, candidates[i].node, -1);
            is_settled = !has_credit;
        }
    }
}

/* Whether inference could not follow the value, and may now find sizes that depend on it. */
static bool teaches_sizes(const Rewrite *rewrite, ValueId old, ValueId constant)
{
    const Abstract *known = rewrite_known(rewrite, constant);
    if (!rewrite_same_shape(rewrite, old, constant))
        return true;
    if (!known->contents || contents_of(rewrite, rewrite_known(rewrite, old)) == CONTENTS_CONSTANT)
        return false;
    return dtype_family(known->dtype) != FAMILY_FLOAT || feeds_step(rewrite, old);
}

/* Returns whether the model should be analysed again. */
static bool replace_outputs(const Folder *folder, Node *node)
{
    Rewrite *rewrite = folder->rewrite;
    bool is_news = false;
    rewrite_insert_before(rewrite, node);
    for (uint32_t i = 0; i < node->output_count; i++) {
        ValueId id = node->outputs[i];
        if (!is_needed(folder, id))
            continue;
        const Tensor *tensor = folder->accounts[id].tensor;
        ValueId constant = add_weight(rewrite, id, tensor);
        is_news |= teaches_sizes(rewrite, id, constant);
        if (rewrite_is_output(rewrite, id) && onnx_opset(rewrite) >= FIRST_OPSET_WITH_ANY_CONSTANT)
            constant = ONNX_ADD(rewrite, "Constant",
                                ATTRIBUTES({STR("value"), {LITERAL_TENSOR, .tensor = tensor}}));
        rewrite_replace(rewrite, id, constant);
    }
    return is_news;
}

void fold_constants(Rewrite *rewrite)
{
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, rewrite->arena->context, &cleanup);
    Folder folder = {rewrite, &arena,
                     .accounts = NEW_ARRAY(&arena, Account, rewrite->model->values.count)};
    rewrite_sweep(rewrite, (Sweep){.visit = evaluate_node, .user = &folder});
    apply_size_rule(&folder);
    ((Simplifier *)rewrite->user)->spare_bytes = folder.spare_bytes;
    bool is_news = false;
    for (uint32_t i = 0; i < folder.candidates.count; i++)
        if (!folder.candidates.items[i].stays)
            is_news |= replace_outputs(&folder, folder.candidates.items[i].node);
    cleanup_pop(rewrite->arena->context);
    rewrite_insert_at_end(rewrite, rewrite->model->graph);
    rewrite_erase_unused(rewrite);
    if (is_news)
        rewrite_analyze(rewrite);
    if (rewrite->changed)
        find_stepped_values(rewrite);
}

/* An elementwise operator on a fill and on numbers gives a fill, whatever its sizes. */
void fold_fill(Rewrite *rewrite, Node *node)
{
    enum { MOST_INPUTS = 3 };
    const Node *filler = NULL;
    for (uint32_t i = 0; i < node->input_count && !filler; i++)
        if (node_is(rewrite_producer(rewrite, node->inputs[i]), "ConstantOfShape"))
            filler = rewrite_producer(rewrite, node->inputs[i]);
    const OpEvaluator *row = filler ? onnx_find_evaluator(node->op) : NULL;
    if (!row || row->is_approximate || node->input_count > MOST_INPUTS || node->output_count != 1 ||
        analysis_rule(rewrite->analysis, node)->properties.elementwise == ELEMENTWISE_NO)
        return;
    const Tensor *inputs[MOST_INPUTS];
    for (uint32_t i = 0; i < node->input_count; i++) {
        ValueId id = node->inputs[i];
        inputs[i] = id == filler->outputs[0] ? fill_of(rewrite, filler) : weight_of(rewrite, id);
        if (id != NO_VALUE && (!inputs[i] || inputs[i]->rank))
            return;
    }
    Expected expected = {dtype_of(rewrite, node->outputs[0]), {0}};
    const Tensor *fill;
    /* ConstantOfShape was slower than other operators to take the narrow floats. */
    bool is_usual = dtype_family(expected.dtype) != FAMILY_FLOAT ||
                    expected.dtype == DTYPE_FLOAT64 || is_usual_float(rewrite, node->outputs[0]);
    if (!is_usual || !onnx_evaluate(row, &(Evaluation){evaluator_of(rewrite), node, inputs,
                                                       &expected, &fill, 0}))
        return;
    fill = tensor_reshape(evaluator_of(rewrite), fill, (Sizes){1, &(int64_t){1}});
    rewrite_replace(rewrite, node->outputs[0],
                    ONNX_ADD(rewrite, "ConstantOfShape", INPUTS(node_input(filler, 0)),
                             ATTRIBUTES({STR("value"), {LITERAL_TENSOR, .tensor = fill}})));
}
