#include "formats/onnx/simplify/simplify.h"

#include "base/integer.h"
#include "formats/onnx/file.h"
#include "formats/onnx/onnx.h"
#include "formats/onnx/simplify/simplifier.h"

enum {
    MOST_SIMPLIFY_ROUNDS = 16, /* Real models settle in three to five. */
    /* No evaluated tensor has more elements than this, or than a few times the largest weight. */
    USUAL_MOST_ELEMENTS = 1 << 24,
    LARGEST_WEIGHTS_IN_ONE = 8,
    /* All folds together may grow the weights by so many bytes, and by one part in so many. */
    SPARE_BYTES = 1 << 15,
    SPARE_PART = 32,
};

#define PASS(function, kind, name, summary)                                                        \
    {                                                                                              \
        name, summary, PASS_SIMPLIFY, .kind = (function)                                           \
    }

static const GraphPass own_passes[] = {
    PASS(hoist_constant, visit, "hoist-constants", "Turn Constant nodes into initializers"),
    PASS(fold_constants, run, "fold-constants", "Compute the nodes that read only constants"),
    PASS(fold_fill, visit, "fold-fills", "Compute on the one value of a ConstantOfShape"),
    PASS(fuse_normalization, visit, "fuse-normalizations",
         "Make LayerNormalization and RMSNormalization"),
    PASS(fuse_activation, visit, "fuse-activations", "Make Gelu, HardSwish and the like"),
    PASS(fuse_clips, visit, "fuse-clips", "Merge Relu, Clip, Min and Max"),
    PASS(fuse_padding, visit, "fuse-pads", "Move a Pad into a convolution or a pooling"),
    PASS(fuse_gemm, visit, "fuse-gemms", "Make Gemm from MatMul, Add and Transpose"),
    PASS(fuse_batch_normalization, visit, "fuse-batch-normalizations",
         "Move a BatchNormalization into the weights before it"),
    PASS(fuse_scale_and_bias, visit, "fuse-scales", "Move constant factors and terms into weights"),
    PASS(remove_neutral, visit, "remove-neutral", "Remove x * 1, x + 0 and biases of zeros"),
    PASS(merge_pair, visit, "merge-pairs",
         "Merge casts, negations and roundings that follow each other"),
    PASS(simplify_indexing, visit, "simplify-indexing",
         "Remove gathers and scatters of every place"),
    PASS(remove_broadcast, visit, "remove-broadcasts",
         "Leave broadcasting to the nodes that do it anyway"),
    PASS(merge_arithmetic, visit, "merge-arithmetic", "Merge constant factors, and constant terms"),
    PASS(merge_projections, run, "merge-projections", "Make one product of those for Q, K and V"),
    PASS(flatten_stacks, run, "flatten-stacks", "Work on matrices where that makes more Gemms"),
    PASS(merge_weights, run, "merge-weights", "Merge equal weights of any size"),
};

const GraphPass *onnx_simplify_pass_at(size_t index)
{
    for (const GraphPass *const *pass = onnx_editor.passes; *pass; pass++)
        if ((*pass)->use <= PASS_SIMPLIFY && !index--)
            return *pass;
    return index < COUNT_OF(own_passes) ? &own_passes[index] : NULL;
}

typedef void (*TensorVisitor)(void *user, const Tensor *tensor);

static void visit_literal(const Literal *literal, TensorVisitor visit, void *user);

static void visit_attributes(const Block *block, TensorVisitor visit, void *user)
{
    for (uint32_t i = 0; i < block->nodes.count; i++)
        for (uint32_t j = 0; j < block->nodes.items[i]->attribute_count; j++)
            visit_literal(&block->nodes.items[i]->attributes[j].value, visit, user);
}

static void visit_literal(const Literal *literal, TensorVisitor visit, void *user)
{
    if (literal && literal->kind == LITERAL_TENSOR)
        visit(user, literal->tensor);
    else if (literal && literal->kind == LITERAL_BLOCK)
        visit_attributes(literal->block, visit, user);
}

static void visit_tensors(const Model *model, TensorVisitor visit, void *user)
{
    for (ValueId id = 1; id < model->values.count; id++)
        visit_literal(model_value(model, id)->constant, visit, user);
    visit_attributes(model->graph, visit, user);
    for (uint32_t i = 0; i < model->functions.count; i++)
        visit_attributes(model->functions.items[i]->body, visit, user);
}

static void require_weight(void *user, const Tensor *tensor)
{
    (void)user;
    onnx_require_data(tensor);
}

void onnx_require_weights(const Model *model)
{
    visit_tensors(model, require_weight, NULL);
}

/* A sparse tensor can claim any size. */
static void allow_for_weight(void *user, const Tensor *tensor)
{
    Simplifier *simplifier = user;
    if (!tensor_can_be_operand(tensor) ||
        (tensor->source.size && ((const OnnxTensor *)tensor)->is_sparse))
        return;
    simplifier->spare_bytes += tensor_byte_size(tensor) / SPARE_PART;
    simplifier->evaluator.most_elements =
        int_max(simplifier->evaluator.most_elements, LARGEST_WEIGHTS_IN_ONE * tensor_count(tensor));
}

/* In any letter case, and with underscores for hyphens. */
static bool is_called(const GraphPass *pass, Str name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!pass->name[i] ||
            pass->name[i] != (name.data[i] == '_' ? '-' : char_lowered(name.data[i])))
            return false;
    return !pass->name[name.size];
}

static size_t find_pass(Context *context, Str name)
{
    const GraphPass *pass;
    for (size_t i = 0; (pass = onnx_simplify_pass_at(i)); i++)
        if (is_called(pass, name))
            return i;
    error_begin(context, ERROR_USAGE);
    error_append(context, "no pass is called \"%.*s\"\n  the passes are", STR_ARG(name));
    for (size_t i = 0; (pass = onnx_simplify_pass_at(i)); i++)
        error_append(context, "%s %s", i ? "," : "", pass->name);
    fail_again(context);
}

/* For each pass, whether the list names it. */
static const bool *find_skipped(Arena *arena, Str list)
{
    size_t count = 0;
    while (onnx_simplify_pass_at(count))
        count++;
    bool *is_skipped = NEW_ARRAY(arena, bool, count);
    for (size_t start = 0, end = 0; start < list.size; start = ++end) {
        while (end < list.size && list.data[end] != ',' && !char_is_space(list.data[end]))
            end++;
        if (end > start)
            is_skipped[find_pass(arena->context, str_slice(list, start, end))] = true;
    }
    return is_skipped;
}

static bool run_round(Rewrite *rewrite, const SimplifySettings *settings, const bool *is_skipped,
                      size_t round)
{
    bool changed = false;
    const GraphPass *pass;
    for (size_t i = 0; (pass = onnx_simplify_pass_at(i)); i++) {
        if (pass == own_passes)
            find_stepped_values(rewrite);
        /* These would stand in the way of other fusions, so they wait until none is left. */
        bool waits = pass->run == merge_projections || pass->run == flatten_stacks ||
                     pass->run == merge_weights;
        if (is_skipped[i] || (waits && changed))
            continue;
        if (settings->announce)
            settings->announce(settings->user, pass->name, round);
        changed |= pass_run(rewrite, pass);
    }
    return changed;
}

void onnx_simplify(Rewrite *rewrite, const SimplifySettings *settings)
{
    const bool *is_skipped = find_skipped(rewrite->arena, settings->skipped);
    Simplifier *simplifier = rewrite->user = NEW(rewrite->arena, Simplifier);
    *simplifier = (Simplifier){
        {rewrite->arena, USUAL_MOST_ELEMENTS}, settings->largest_fold, .spare_bytes = SPARE_BYTES};
    visit_tensors(rewrite->model, allow_for_weight, simplifier);
    if (settings->inlines_functions)
        pass_run_named(rewrite, "inline-functions");

    bool changed = true;
    for (size_t round = 0; changed && round < MOST_SIMPLIFY_ROUNDS; round++)
        changed = run_round(rewrite, settings, is_skipped, round);
    /* Even the last round may have made constants for a fusion that it then gave up. */
    size_t cleaning = find_pass(rewrite->arena->context, STR("remove-dead"));
    if (!is_skipped[cleaning])
        pass_run(rewrite, onnx_simplify_pass_at(cleaning));
}
