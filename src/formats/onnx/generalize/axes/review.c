/* Looks through a walked graph for constants that may have come from a free size. */
#include "formats/onnx/generalize/axes/follow.h"

#include "base/integer.h"
#include "passes/contents.h"

#include <inttypes.h>

typedef struct {
    Follower *follower;
    const Rewrite *rewrite;
    Sym *sym;
    bool *varies;  /* By ValueId: it depends on an input's elements or sizes. */
    Total *totals; /* By ValueId. */
} Review;

static Expr size_at(const Review *review, ValueId id, int axis)
{
    Shape shape = rewrite_shape(review->rewrite, id);
    return axis >= 0 && axis < shape.rank ? shape.sizes[axis] : EXPR_UNKNOWN;
}

static bool is_free_at(const Review *review, ValueId id, int axis)
{
    return is_free(review->follower, review->sym, size_at(review, id, axis));
}

static bool is_constant(const Review *review, ValueId id)
{
    return id != NO_VALUE && !review->varies[id];
}

/* The product of the free sizes that a node adds up, or EXPR_UNKNOWN. */
static Expr summed_size(const Review *review, const Node *node, const Lanes *lanes)
{
    bool contracts = node_is(node, "MatMul|Gemm|Einsum");
    Expr product = EXPR_ONE;
    for (int axis = 0; axis < lanes->inputs->shape.rank; axis++) {
        int lane = lanes->inputs->lanes[axis];
        bool is_summed = contracts ? operand_axis(lanes->outputs, lane) < 0
                                   : lanes->kinds.items[lane] == LANE_REDUCED;
        if (is_summed && is_free_at(review, node->inputs[0], axis))
            product = expr_mul(review->sym, product, size_at(review, node->inputs[0], axis));
    }
    return product == EXPR_ONE ? EXPR_UNKNOWN : product;
}

static Total total_of_inputs(const Review *review, const Node *node)
{
    Total total = {.size = EXPR_UNKNOWN};
    for (uint32_t i = 0; i < node->input_count; i++) {
        Total other = review->totals[node->inputs[i]];
        if (other.size != EXPR_UNKNOWN && (total.size == EXPR_UNKNOWN || total.is_mean))
            total = other;
    }
    return total;
}

static Total total_after(const Review *review, const Node *node, const Lanes *lanes)
{
    bool is_mean = node_is(node, "ReduceMean|GlobalAveragePool");
    bool is_sum = node_is(node, "ReduceSum|ReduceSumSquare|ReduceL1|ReduceL2|CumSum");
    bool adds_up =
        is_mean || is_sum ||
        node_is(node, "MatMul|Gemm|Einsum|DFT|ArgMax|ArgMin|ReduceLogSum|ReduceLogSumExp");
    Expr size = adds_up && lanes ? summed_size(review, node, lanes) : EXPR_UNKNOWN;
    if (size != EXPR_UNKNOWN)
        return (Total){size, is_mean, is_sum};
    Total total = total_of_inputs(review, node);
    bool only_moves =
        node_only_reshapes(node) ||
        node_is(node, "Transpose|Cast|Concat|Slice|Split|Gather|ReduceSum|Sqrt|Identity|"
                      "QuantizeLinear|DequantizeLinear");
    total.is_plain_sum &= only_moves;
    return only_moves || analysis_properties(review->rewrite->analysis, node->op).elementwise
               ? total
               : (Total){.size = EXPR_UNKNOWN};
}

/* A mean may also divide first, and sum afterwards. */
static Total total_around(const Review *review, const Node *node)
{
    Total total = total_of_inputs(review, node);
    const Node *reader = rewrite_only_reader(review->rewrite, first_output(node));
    Lanes lanes;
    if (total.size == EXPR_UNKNOWN && reader && node_is(reader, "ReduceSum") &&
        lanes_of(review->follower->arena, review->follower->example, reader, &lanes))
        total.size = summed_size(review, reader, &lanes);
    return total;
}

static bool is_stretched(const Review *review, const Node *node, uint32_t input)
{
    const Followed *value = &review->follower->values[first_output(node)];
    for (uint32_t i = 0; i < value->edits.count; i++)
        if (value->edits.items[i].kind == EDIT_STRETCH && value->edits.items[i].input == input)
            return true;
    return false;
}

/* Arithmetic on sizes that are read at run time is full of small numbers, and follows by itself. */
static bool computes_sizes(const Review *review, const Node *node)
{
    const Abstract *known = rewrite_known(review->rewrite, first_output(node));
    for (uint32_t i = 0;
         known->contents && dtype_family(known->dtype) != FAMILY_FLOAT && i < known->count; i++)
        if (known->contents[i] == EXPR_UNKNOWN ||
            expr_has_kind(review->sym, known->contents[i], SYMBOL_DATA) ||
            (!is_free(review->follower, review->sym, known->contents[i]) &&
             expr_has_kind(review->sym, known->contents[i], SYMBOL_INPUT)))
            return false;
    return known->contents;
}

static void review_numbers(const Review *review, const Node *node)
{
    bool computes = analysis_properties(review->rewrite->analysis, node->op).elementwise ||
                    node_is(node, "Concat|Range");
    /* These take a count, which is a size far more often than a number in arithmetic is. */
    uint32_t count_input =
        node_is(node, "Loop")           ? 0
        : node_is(node, "RNN|GRU|LSTM") ? 4
        : node_is(node, "MaxUnpool")    ? 2
        : node_is(node, "TopK|Trilu|OneHot|DFT|ReverseSequence|Col2Im|CenterCropPad|Tile")
            ? 1
            : UINT32_MAX;
    if (computes_sizes(review, node))
        return;
    Total total = computes ? total_around(review, node) : review->totals[first_output(node)];
    if (node_is(node, "Gemm|Clip"))
        review_scalar(review->follower, review->rewrite, node, node->input_count, false, total);
    for (uint32_t i = 0; i < node->input_count; i++) {
        bool is_suspect =
            node_is(node, "Tile") && review->follower->suspects[node->outputs[0]].count;
        if (is_constant(review, node->inputs[i]) &&
            (computes || (i == count_input && !is_suspect) || is_stretched(review, node, i)))
            review_scalar(review->follower, review->rewrite, node, i, is_stretched(review, node, i),
                          total);
    }
}

/* The first position and the last few, counted from the end, mean the same at any size. */
static void review_indices(const Review *review, const Node *node, const Lanes *lanes)
{
    Follower *follower = review->follower;
    for (int axis = 0; axis < lanes->inputs->shape.rank; axis++) {
        if (lanes->kinds.items[lanes->inputs->lanes[axis]] != LANE_MOVED ||
            !is_free_at(review, node->inputs[0], axis))
            continue;
        Expr size = size_at(review, node->inputs[0], axis);
        IntList indices = node_list(follower->example, node, "", 1);
        bool is_single = indices.count == 1 && node_is(node, "Gather");
        if (is_single && indices.items[0] <= 0 && indices.items[0] >= -2)
            continue;
        const char *along = size_text(follower, review->sym, size);
        Str finding = is_single
                          ? arena_format(follower->arena, "takes index %" PRId64 " along %s",
                                         indices.items[0], along)
                          : arena_format(follower->arena, "has a table of indices along %s", along);
        int64_t length = example_size(follower, node->inputs[0], axis);
        bool can_follow = is_single && indices.items[0] > 0 && length > 0;
        if (job_ask(follower->job, node, finding, is_single ? "keep the index" : "keep the indices",
                    can_follow ? "count it from the end of the axis" : NULL) == DECISION_FOLLOW)
            add_edit(follower, node,
                     (Edit){EDIT_ELEMENT, "index", 1, 0,
                            .value = expr_const(review->sym, indices.items[0] - length)});
    }
}

/* More padding behind than in front, which just reaches a multiple of a power of two. */
static void review_pads(const Review *review, const Node *node)
{
    Follower *follower = review->follower;
    IntList pads = node_list(review->rewrite, node, "pads", 1);
    IntList axes = node_list(review->rewrite, node, "axes", 3);
    for (int i = 0; axes.count >= 0 && i < pads.count / 2; i++) {
        int rank = rewrite_shape(review->rewrite, node->inputs[0]).rank;
        int axis = i < axes.count ? axis_from_front(axes.items[i], rank) : i;
        int64_t padded = example_size(follower, node->outputs[0], axis);
        int64_t before = example_size(follower, node->inputs[0], axis), added = padded - before;
        bool rounds_up = added > 0 && added < (padded & -padded) &&
                         pads.items[i] < pads.items[i + pads.count / 2];
        if (is_free_at(review, node->inputs[0], axis) &&
            (rounds_up || added < 0 || added >= before))
            job_ask(follower->job, node,
                    arena_format(
                        follower->arena,
                        "pads %s to %" PRId64 ", by an amount that may have come from it",
                        size_text(follower, review->sym, size_at(review, node->inputs[0], axis)),
                        padded),
                    "always pad by this much", NULL);
    }
}

/* An exporter may write a size to resize to as the scale that gives it. */
static void review_scales(const Review *review, const Node *node)
{
    Follower *follower = review->follower;
    for (int axis = 0; axis < rewrite_shape(review->rewrite, node->inputs[0]).rank; axis++) {
        int64_t from = example_size(follower, node->inputs[0], axis),
                to = example_size(follower, node->outputs[0], axis);
        bool is_whole = from > 0 && to > 0 &&
                        (2 * to % from == 0 || (from / to <= 4 && (from / to) * to + 1 >= from));
        if (is_free_at(review, node->inputs[0], axis) && !is_whole)
            job_ask(follower->job, node,
                    arena_format(
                        follower->arena,
                        "scales %s to %" PRId64 ", by a factor that may have come from it",
                        size_text(follower, review->sym, size_at(review, node->inputs[0], axis)),
                        to),
                    "keep the factor", NULL);
    }
}

/* For a constant that no lane compares with a free axis, such as a sampling grid. */
static void review_table(const Review *review, const Node *node, ValueId id)
{
    Follower *follower = review->follower;
    Shape shape = rewrite_shape(review->rewrite, id);
    for (int axis = 0; node && is_constant(review, id) && axis < shape.rank; axis++) {
        int64_t number = size_number(review->sym, shape.sizes[axis]);
        const FreeSize *like =
            free_size_like(follower, review->sym, number, EXPR_UNKNOWN, shape.rank - 1 - axis);
        if (like && number > 2)
            job_ask(follower->job, node,
                    arena_format(follower->arena, "has a table %s, whose axis %d is as long as %s",
                                 job_shape_text(follower->job, review->sym, shape), axis,
                                 size_text(follower, review->sym, like->size)),
                    "keep the table", NULL);
    }
}

/* A model may return the size of its input, for whoever scales its boxes back. */
static void review_result(const Review *review, const Node *node, ValueId id)
{
    int64_t numbers[LIMIT_RANK];
    int count =
        is_constant(review, id) ? rewrite_ints(review->rewrite, id, numbers, LIMIT_RANK) : 0;
    for (int i = 0; node && i < count; i++) {
        const FreeSize *like =
            free_size_like(review->follower, review->sym, numbers[i], EXPR_UNKNOWN, -1);
        if (like && numbers[i] > 1)
            job_ask(review->follower->job, node,
                    arena_format(review->follower->arena, "gives a number that may have been %s",
                                 size_text(review->follower, review->sym, like->size)),
                    "keep the number", NULL);
    }
}

static void review_operator(const Review *review, const Node *node, const Lanes *lanes)
{
    review_numbers(review, node);
    bool has_free_input = false;
    for (uint32_t i = 0; i < node->input_count; i++)
        for (int axis = 0; axis < rewrite_shape(review->rewrite, node->inputs[i]).rank; axis++)
            has_free_input |= is_free_at(review, node->inputs[i], axis);
    if (!has_free_input)
        return;
    if (!analysis_rule(review->follower->example->analysis, node))
        job_refuse(review->follower->job, node, "has no rule, so its sizes cannot be followed");
    if (lanes &&
        node_is(node, "Gather|GatherElements|GatherND|Scatter|ScatterElements|ScatterND") &&
        is_constant(review, node->inputs[1]))
        review_indices(review, node, lanes);
    if (node_is(node, "Pad"))
        review_pads(review, node);
    if (node_is(node, "Resize|Upsample") && target_input(node) < 0 &&
        is_constant(review, node->inputs[node->input_count - 1]))
        review_scales(review, node);
    if (node_attribute(node, "output_shape", LITERAL_INTS))
        job_ask(review->follower->job, node, STR("has the size of its output in an attribute"),
                "keep that size", NULL);
    bool has_unseen_tables =
        lanes ? node_is(node, "GridSample|Attention|Concat|com.microsoft::Attention|"
                              "com.microsoft::MultiHeadAttention")
              : !node_only_reshapes(node);
    for (uint32_t i = 0; has_unseen_tables && i < node->input_count; i++)
        if (!node_is(node, "Concat") || !is_stretched(review, node, i))
            review_table(review, node, node->inputs[i]);
}

static void review_block(const Review *review, const Block *block, const Node *owner);

static void note_variation(void *user, ValueId id)
{
    bool *varies = user;
    varies[NO_VALUE] |= varies[id];
}

static void review_node(const Review *review, const Node *node)
{
    Follower *follower = review->follower;
    for (uint32_t i = 0; i < node->attribute_count; i++)
        if (node_block_at(node, i))
            review_block(review, node_block_at(node, i), node);
    if (first_output(node) == NO_VALUE)
        return;
    node_visit_reads(node, note_variation, review->varies);
    bool varies = review->varies[NO_VALUE];
    review->varies[NO_VALUE] = false;
    Lanes found;
    const Lanes *lanes =
        varies && lanes_of(follower->arena, follower->example, node, &found) ? &found : NULL;
    Total total = total_after(review, node, lanes);
    for (uint32_t i = 0; i < node->output_count; i++) {
        bool is_number =
            contents_of(review->rewrite, rewrite_known(review->rewrite, node->outputs[i])) ==
            CONTENTS_CONSTANT;
        if (node->outputs[i] == NO_VALUE)
            continue;
        review->varies[node->outputs[i]] =
            (varies && !is_number) || follower->suspects[node->outputs[i]].count;
        review->totals[node->outputs[i]] = total;
    }
    review_targets(follower, review->rewrite, node);
    if (varies)
        review_operator(review, node, lanes);
}

static void review_block(const Review *review, const Block *block, const Node *owner)
{
    Follower *follower = review->follower;
    if (!review->rewrite->analysis->block_runs[block->id])
        return;
    if (!follower->example->analysis->block_runs[block->id])
        job_ask(follower->job, owner, STR("has a subgraph that the example's sizes do not reach"),
                "trust that it holds no fixed size", NULL);
    for (uint32_t i = 0; i < block->inputs.count; i++)
        review->varies[block->inputs.items[i]] =
            !model_value(follower->job->model, block->inputs.items[i])->constant;
    for (uint32_t i = 0; i < block->nodes.count; i++)
        review_node(review, block->nodes.items[i]);
    for (uint32_t i = 0; i < block->outputs.count; i++) {
        ValueId output = block->outputs.items[i];
        const Node *maker = rewrite_producer(review->rewrite, output);
        review_table(review, owner ? owner : maker, output);
        review_result(review, owner ? owner : maker, output);
    }
}

void review_constants(Follower *follower, const Rewrite *rewrite)
{
    Review review = {follower, rewrite, rewrite->analysis->sym,
                     NEW_ARRAY(follower->arena, bool, follower->value_count),
                     NEW_ARRAY(follower->arena, Total, follower->value_count)};
    collect_free_sizes(follower, rewrite);
    review_block(&review, follower->job->model->graph, NULL);
}
