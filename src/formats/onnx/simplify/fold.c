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
    ValueIdVec revealed; /* The new constants of which inference knew less. */
    bool *is_news;       /* By ValueId: those, and the values that they have told more about. */
} Folder;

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

/* The runtime computes a chain of float16 nodes in float32, and rounds only at its end. */
static bool is_half(Rewrite *rewrite, const Node *node)
{
    return node->outputs[0] != NO_VALUE && dtype_of(rewrite, node->outputs[0]) == DTYPE_FLOAT16;
}

static void evaluate_node(Rewrite *rewrite, Node *node, void *user)
{
    Folder *folder = user;
    const OpEvaluator *row =
        reads_only_constants(folder, node) ? onnx_find_evaluator(node->op) : NULL;
    /* Until Constant took every type, an Identity was how a block gave a constant as its output. */
    if (!row || (node->flags & NODE_KEEPS_FORM) ||
        ((row->is_approximate || is_half(rewrite, node)) &&
         feeds_step(rewrite, node->outputs[0])) ||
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

/* How many of a value's rank, sizes and elements are known as numbers. */
static int count_known(const Rewrite *rewrite, const Abstract *known)
{
    if (!known || known->kind != ABSTRACT_TENSOR || !shape_has_rank(known->shape))
        return 0;
    int count = 1 + (contents_of(rewrite, known) == CONTENTS_CONSTANT);
    for (int axis = 0; axis < known->shape.rank; axis++)
        count += expr_as_const(rewrite->analysis->sym, known->shape.sizes[axis], &(int64_t){0});
    return count;
}

/* Inference does not follow every operator, so a fold may reveal sizes to the nodes after it. */
static void learn_from_folds(Rewrite *rewrite, Node *node, void *user)
{
    Folder *folder = user;
    bool reads_news = false;
    for (uint32_t i = 0; i < node->input_count; i++)
        reads_news |= folder->is_news[node->inputs[i]];
    if (!reads_news || (node->flags & (NODE_HAS_BLOCKS | NODE_KEEPS_FORM)) || node->op->function)
        return;
    const Abstract **outputs = NEW_ARRAY(folder->arena, const Abstract *, node->output_count);
    if (!analysis_infer_node(rewrite->analysis, node, outputs))
        return;
    for (uint32_t i = 0; i < node->output_count; i++) {
        ValueId id = node->outputs[i];
        if (id != NO_VALUE &&
            count_known(rewrite, outputs[i]) > count_known(rewrite, rewrite_known(rewrite, id))) {
            rewrite_set_known(rewrite, id, outputs[i]);
            folder->is_news[id] = true;
        }
    }
}

static void replace_outputs(Folder *folder, Node *node)
{
    Rewrite *rewrite = folder->rewrite;
    rewrite_insert_before(rewrite, node);
    for (uint32_t i = 0; i < node->output_count; i++) {
        ValueId id = node->outputs[i];
        if (!is_needed(folder, id))
            continue;
        const Tensor *tensor = folder->accounts[id].tensor;
        ValueId constant = add_weight(rewrite, id, tensor);
        if (rewrite_is_output(rewrite, id) && onnx_opset(rewrite) >= FIRST_OPSET_WITH_ANY_CONSTANT)
            constant = ONNX_ADD(rewrite, "Constant",
                                ATTRIBUTES({STR("value"), {LITERAL_TENSOR, .tensor = tensor}}));
        if (count_known(rewrite, rewrite_known(rewrite, constant)) >
            count_known(rewrite, rewrite_known(rewrite, id)))
            VEC_PUSH(folder->arena, &folder->revealed, constant);
        rewrite_replace(rewrite, id, constant);
    }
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
    for (uint32_t i = 0; i < folder.candidates.count; i++)
        if (!folder.candidates.items[i].stays)
            replace_outputs(&folder, folder.candidates.items[i].node);
    rewrite_insert_at_end(rewrite, rewrite->model->graph);
    rewrite_erase_unused(rewrite);
    folder.is_news = NEW_ARRAY(&arena, bool, rewrite->model->values.count);
    for (uint32_t i = 0; i < folder.revealed.count; i++)
        folder.is_news[folder.revealed.items[i]] = true;
    if (folder.revealed.count)
        rewrite_sweep(rewrite, (Sweep){.visit = learn_from_folds, .user = &folder});
    cleanup_pop(rewrite->arena->context);
    rewrite_settle(rewrite);
    if (rewrite->changed)
        find_stepped_values(rewrite);
}
