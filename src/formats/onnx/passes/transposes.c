/* Moves Transposes through the nodes that work in any order of axes, so that they cancel.
 *
 * Such nodes that feed each other form a region. If fewer Transposes are needed around a region
 * when all its values have their axes in another order, it is built anew in that order. */
#include "formats/onnx/passes/structure.h"
#include "infer/rule/rule.h"

enum {
    MOST_CANDIDATES = 4,
    NOMINAL_SIZE = 64,        /* Stands for a size that is not constant, in estimates. */
    SMALL_CONSTANT = 1 << 12, /* So many elements are worth a second copy. */
};

/* A node is known by its first output. */
typedef struct {
    ValueId leader;    /* Leads to the region's own leader. NO_VALUE for a node in no region. */
    Node *next, *last; /* The region's nodes in order. Only the leader has `last`. */
    Node *first;
    /* The value with its axes in the new order: from its own region, or as it enters another. */
    ValueId twin, copy;
    uint32_t stamp; /* Of the estimate or rebuilding that last met the value. */
} Entry;

typedef struct {
    Rewrite *rewrite;
    Entry *entries;
    uint32_t count, stamp;
    ValueId region;
    int rank;
} Mover;

typedef struct {
    int count;
    double elements;
} Saving;

static Elementwise elementwise_of(const Rewrite *rewrite, const Node *node)
{
    const OpRule *rule = analysis_rule(rewrite->analysis, node);
    return rule && rule->properties.purity == PURITY_PURE && !node->op->domain.size
               ? rule->properties.elementwise
               : ELEMENTWISE_NO;
}

static bool reads_each_input(const Rewrite *rewrite, const Node *node)
{
    return node_is(node, "Concat") || elementwise_of(rewrite, node) == ELEMENTWISE_BROADCAST;
}

static bool drops_axes(const Node *node)
{
    return node_is(node, ONNX_REDUCTIONS) && !node_int(node, "keepdims", 1);
}

static int rank_of(const Rewrite *rewrite, const Node *node)
{
    return rewrite_shape(rewrite, drops_axes(node) ? node->inputs[0] : node->outputs[0]).rank;
}

static bool has_valid_axes(const Rewrite *rewrite, const Node *node)
{
    int64_t axes[LIMIT_RANK];
    int count = onnx_axes(rewrite, node, axes);
    for (int i = 0; i < count; i++)
        if (onnx_axis(axes[i], rank_of(rewrite, node)) < 0)
            return false;
    return count > 0;
}

static bool works_in_any_order(const Rewrite *rewrite, const Node *node)
{
    if (!node->input_count || !node->output_count || node->op->function ||
        node->op->version != onnx_opset(rewrite) ||
        (node->flags & (NODE_KEEPS_FORM | NODE_HAS_REFERENCES)))
        return false;
    for (uint32_t i = 0; i < node->output_count; i++)
        if (!onnx_is_movable(rewrite, node->outputs[i]))
            return false;
    int rank = rank_of(rewrite, node);
    for (uint32_t i = 0; i < (reads_each_input(rewrite, node) ? node->input_count : 1); i++) {
        int own = rewrite_shape(rewrite, node->inputs[i]).rank;
        if (own < 0 || own > rank || (own < rank && node_is(node, "Concat")))
            return false;
    }
    if (rank < 2 || elementwise_of(rewrite, node))
        return rank >= 2;
    if (node_is(node, "Gather") && rewrite_shape(rewrite, node_input(node, 1)).rank != 1)
        return false;
    if (onnx_can_rearrange(rewrite, node, "Concat|Split|Gather"))
        return onnx_axis(node_int(node, "axis", 0), rank) >= 0;
    int64_t pads[2 * LIMIT_RANK];
    Slicing slicing;
    return onnx_pads(rewrite, node, pads) || onnx_slicing(rewrite, node, &slicing) ||
           (onnx_can_rearrange(rewrite, node, ONNX_REDUCTIONS) && has_valid_axes(rewrite, node));
}

static double nominal_elements(const Rewrite *rewrite, ValueId id)
{
    Shape shape = rewrite_shape(rewrite, id);
    double count = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t size;
        count *= expr_as_const(rewrite->analysis->sym, shape.sizes[axis], &size) ? (double)size
                                                                                 : NOMINAL_SIZE;
    }
    return count;
}

/* Whether an input must change its order of axes along with the node. */
static bool follows_order(const Rewrite *rewrite, const Node *node, uint32_t index)
{
    ValueId id = node->inputs[index];
    if (!reads_each_input(rewrite, node))
        return !index;
    return nominal_elements(rewrite, id) != 1 ||
           (rewrite_shape(rewrite, id).rank == rank_of(rewrite, node) &&
            !rewrite_tensor(rewrite, id));
}

static ValueId region_of(const Mover *mover, const Node *node)
{
    ValueId id = node && node->output_count ? node->outputs[0] : NO_VALUE;
    if (id >= mover->count)
        return NO_VALUE;
    Entry *entries = mover->entries;
    for (; entries[id].leader != id && id != NO_VALUE; id = entries[id].leader)
        entries[id].leader = entries[entries[id].leader].leader;
    return id;
}

/* The region whose order of axes the value has, if `reader` can be part of it. */
static ValueId region_behind(const Mover *mover, const Node *reader, uint32_t index)
{
    const Rewrite *rewrite = mover->rewrite;
    const Node *producer = rewrite_producer(rewrite, reader->inputs[index]);
    ValueId region = region_of(mover, producer);
    return region && producer->place->block == reader->place->block && !drops_axes(producer) &&
                   rank_of(rewrite, producer) == rank_of(rewrite, reader) &&
                   follows_order(rewrite, reader, index)
               ? region
               : NO_VALUE;
}

static bool is_inner_use(const Mover *mover, const Use *use)
{
    return region_of(mover, use->node) == mover->region &&
           follows_order(mover->rewrite, use->node, use->index);
}

static void save(Saving *saving, const Rewrite *rewrite, ValueId id, int count)
{
    saving->count += count;
    saving->elements += count * nominal_elements(rewrite, id);
}

static bool cancels(const Permutation *first, const Permutation *second)
{
    Permutation both = permutation_then(first, second);
    return permutation_is_identity(&both);
}

static void estimate_entry(const Mover *mover, ValueId id, const Permutation *order, Saving *saving)
{
    const Rewrite *rewrite = mover->rewrite;
    Permutation before;
    if (rewrite_tensor(rewrite, id) &&
        (rewrite_use_count(rewrite, id) == 1 || nominal_elements(rewrite, id) <= SMALL_CONSTANT))
        return; /* It is folded. */
    if (!onnx_permutation(rewrite, rewrite_producer(rewrite, id), &before) ||
        before.rank != mover->rank) {
        save(saving, rewrite, id, rewrite_shape(rewrite, id).rank < mover->rank ? -2 : -1);
        return;
    }
    bool goes = !rewrite_is_output(rewrite, id);
    for (const Use *use = rewrite_first_use(rewrite, id); goes && use; use = use->next)
        goes = is_inner_use(mover, use);
    save(saving, rewrite, id, goes - !cancels(&before, order));
}

static void estimate_exit(const Mover *mover, ValueId id, const Permutation *back, Saving *saving)
{
    const Rewrite *rewrite = mover->rewrite;
    bool is_needed = rewrite_is_output(rewrite, id);
    for (const Use *use = rewrite_first_use(rewrite, id); use; use = use->next) {
        Permutation after;
        if (onnx_permutation(rewrite, use->node, &after))
            save(saving, rewrite, id, cancels(back, &after));
        else
            is_needed |= !is_inner_use(mover, use) || rank_of(rewrite, use->node) != mover->rank;
    }
    save(saving, rewrite, id, -is_needed);
}

/* A reduction's axes in the new order. Gives what puts the axes that it leaves back in theirs. */
static Permutation reorder_reduction(const Rewrite *rewrite, const Node *node,
                                     const Permutation *back, int64_t *axes, int *count)
{
    bool is_reduced[LIMIT_RANK] = {0};
    *count = onnx_axes(rewrite, node, axes);
    for (int i = 0; i < *count; i++)
        is_reduced[axes[i] = back->axes[onnx_axis(axes[i], back->rank)]] = true;
    Permutation rest = {0};
    for (int axis = 0; axis < back->rank; axis++) {
        if (is_reduced[back->axes[axis]])
            continue;
        for (int lower = 0; lower < back->axes[axis]; lower++)
            rest.axes[rest.rank] += !is_reduced[lower];
        rest.rank++;
    }
    return rest;
}

static bool is_first_meeting(Mover *mover, ValueId id)
{
    if (id >= mover->count)
        return true;
    bool is_first = mover->entries[id].stamp != mover->stamp;
    mover->entries[id].stamp = mover->stamp;
    return is_first;
}

static Node *next_in_region(const Mover *mover, const Node *node)
{
    return node ? mover->entries[node->outputs[0]].next : mover->entries[mover->region].first;
}

static Saving estimate(Mover *mover, const Permutation *order)
{
    const Rewrite *rewrite = mover->rewrite;
    Permutation back = permutation_inverse(order);
    Saving saving = {0};
    mover->stamp++;
    for (const Node *node = NULL; (node = next_in_region(mover, node));) {
        for (uint32_t i = 0; i < node->input_count; i++)
            if (follows_order(rewrite, node, i) && !region_behind(mover, node, i) &&
                is_first_meeting(mover, node->inputs[i]))
                estimate_entry(mover, node->inputs[i], order, &saving);
        if (drops_axes(node)) {
            int64_t axes[LIMIT_RANK];
            int count;
            Permutation rest = reorder_reduction(rewrite, node, &back, axes, &count);
            save(&saving, rewrite, node->outputs[0], -!permutation_is_identity(&rest));
        }
        for (uint32_t i = 0; i < node->output_count && !drops_axes(node); i++)
            estimate_exit(mover, node->outputs[i], &back, &saving);
    }
    return saving;
}

static ValueId twin_of_input(Mover *mover, const Node *node, uint32_t index,
                             const Permutation *order)
{
    Rewrite *rewrite = mover->rewrite;
    ValueId id = node->inputs[index], twin = id;
    if (!follows_order(rewrite, node, index))
        return id;
    if (region_behind(mover, node, index))
        return mover->entries[id].twin;
    if (!is_first_meeting(mover, id))
        return mover->entries[id].copy;
    int64_t axes[LIMIT_RANK];
    int missing = mover->rank - rewrite_shape(rewrite, id).rank;
    for (int axis = 0; axis < missing; axis++)
        axes[axis] = axis;
    if (missing)
        twin = onnx_add_with_axes(rewrite, "Unsqueeze", id, axes, (size_t)missing);
    twin = onnx_add_transpose(rewrite, twin, order);
    if (id < mover->count)
        mover->entries[id].copy = twin;
    return twin;
}

/* The first output, for the operators whose arguments list their axes. Else NO_VALUE. */
static ValueId add_with_lists(Rewrite *rewrite, const Node *node, ValueId data,
                              const Permutation *order)
{
    int rank = order->rank, count;
    int64_t old[2 * LIMIT_RANK], axes[2 * LIMIT_RANK];
    Slicing slicing;
    if (onnx_pads(rewrite, node, old)) {
        for (int i = 0; i < 2 * rank; i++)
            axes[i] = old[i / rank * rank + order->axes[i % rank]];
        return onnx_add_pad(rewrite, data, axes, node);
    }
    if (onnx_slicing(rewrite, node, &slicing)) {
        Slicing moved = {.rank = rank};
        for (int i = 0; i < rank; i++) {
            moved.starts[i] = slicing.starts[order->axes[i]];
            moved.ends[i] = slicing.ends[order->axes[i]];
            moved.steps[i] = slicing.steps[order->axes[i]];
        }
        return onnx_add_slice(rewrite, data, &moved);
    }
    if (!node_is(node, ONNX_REDUCTIONS))
        return NO_VALUE;
    Permutation back = permutation_inverse(order);
    Permutation rest = reorder_reduction(rewrite, node, &back, axes, &count);
    const char *name = arena_str(rewrite->arena, node->op->name).data;
    NodeDraft draft = onnx_with_axes(rewrite, name, data, axes, (size_t)count);
    Attribute attributes[2] = {int_attribute("keepdims", !drops_axes(node))};
    if (draft.attribute_count)
        attributes[1] = draft.attributes[0];
    draft.attributes = attributes;
    draft.attribute_count++;
    ValueId reduced = rewrite_add(rewrite, draft);
    return drops_axes(node) ? onnx_add_transpose(rewrite, reduced, &rest) : reduced;
}

static void add_twin(Mover *mover, Node *node, const Permutation *order)
{
    Rewrite *rewrite = mover->rewrite;
    ValueId *inputs = NEW_ARRAY(rewrite->arena, ValueId, node->input_count);
    rewrite_insert_before(rewrite, node);
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = twin_of_input(mover, node, i, order);
    mover->entries[node->outputs[0]].twin = add_with_lists(rewrite, node, inputs[0], order);
    if (mover->entries[node->outputs[0]].twin != NO_VALUE)
        return;
    Attribute *attributes = NEW_ARRAY(rewrite->arena, Attribute, (size_t)node->attribute_count + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < node->attribute_count; i++)
        if (!str_is(node->attributes[i].name, "axis"))
            attributes[count++] = node->attributes[i];
    if (node_is(node, "Concat|Split|Gather")) {
        int axis = onnx_axis(node_int(node, "axis", 0), mover->rank);
        attributes[count++] = int_attribute("axis", permutation_inverse(order).axes[axis]);
    }
    Node *twin = rewrite_add_node(rewrite, (NodeDraft){node->op, inputs, node->input_count,
                                                       attributes, count, node->output_count});
    twin->name = node->name;
    for (uint32_t i = 0; i < node->output_count; i++)
        mover->entries[node->outputs[i]].twin = twin->outputs[i];
}

/* The Transposes that follow then cancel, or merge, with the one that restores the old order. */
static void restore_order(Mover *mover, Node *node, ValueId id, const Permutation *back)
{
    Rewrite *rewrite = mover->rewrite;
    ValueId twin = mover->entries[id].twin;
    rewrite_insert_before(rewrite, node);
    rewrite_replace(rewrite, id, drops_axes(node) ? twin : onnx_add_transpose(rewrite, twin, back));
}

static void rebuild(Mover *mover, const Permutation *order)
{
    Permutation back = permutation_inverse(order);
    mover->stamp++;
    for (Node *node = NULL; (node = next_in_region(mover, node));)
        add_twin(mover, node, order);
    for (Node *node = NULL; (node = next_in_region(mover, node));)
        for (uint32_t i = 0; i < node->output_count; i++)
            restore_order(mover, node, node->outputs[i], &back);
    rewrite_erase_unused(mover->rewrite);
}

typedef struct {
    Permutation orders[MOST_CANDIDATES];
    int count;
} Candidates;

static void propose(const Mover *mover, Candidates *candidates, const Node *node, bool is_before)
{
    Permutation order;
    if (candidates->count == MOST_CANDIDATES || !onnx_permutation(mover->rewrite, node, &order) ||
        order.rank != mover->rank)
        return;
    order = is_before ? permutation_inverse(&order) : order;
    for (int i = 0; i < candidates->count; i++)
        if (!memcmp(candidates->orders[i].axes, order.axes, (size_t)order.rank * sizeof(int64_t)))
            return;
    candidates->orders[candidates->count++] = order;
}

static void improve_region(Mover *mover)
{
    const Rewrite *rewrite = mover->rewrite;
    Candidates candidates;
    candidates.count = 0;
    mover->rank = rank_of(rewrite, next_in_region(mover, NULL));
    for (const Node *node = NULL; (node = next_in_region(mover, node));) {
        if (!node->place->block)
            return;
        for (uint32_t i = 0; i < node->input_count; i++)
            propose(mover, &candidates, rewrite_producer(rewrite, node->inputs[i]), true);
        for (uint32_t i = 0; i < node->output_count; i++)
            for (const Use *use = rewrite_first_use(rewrite, node->outputs[i]); use;
                 use = use->next)
                propose(mover, &candidates, use->node, false);
    }
    int best = -1, most = 0;
    for (int i = 0; i < candidates.count; i++) {
        Saving saving = estimate(mover, &candidates.orders[i]);
        if (saving.count > most && saving.elements >= 0) {
            best = i;
            most = saving.count;
        }
    }
    if (best >= 0)
        rebuild(mover, &candidates.orders[best]);
}

static void improve_block(Rewrite *rewrite, Block *block, void *user)
{
    Mover *mover = user;
    Entry *entries = mover->entries;
    Node *first = rewrite->blocks.items[block->id].first;
    bool has_transpose = false;
    for (const Node *node = first; node && !has_transpose; node = node->place->next)
        has_transpose = node_is(node, "Transpose");
    for (const Node *node = first; node && has_transpose; node = node->place->next) {
        if (!works_in_any_order(rewrite, node) || node->outputs[0] >= mover->count)
            continue;
        entries[node->outputs[0]].leader = node->outputs[0];
        for (uint32_t i = 0; i < node->input_count; i++)
            if (region_behind(mover, node, i))
                entries[region_of(mover, node)].leader = region_behind(mover, node, i);
    }
    ValueIdVec regions = {0};
    for (Node *node = first; node && has_transpose; node = node->place->next) {
        ValueId region = region_of(mover, node);
        if (region == NO_VALUE)
            continue;
        Entry *leader = &entries[region];
        if (!leader->first)
            VEC_PUSH(rewrite->arena, &regions, region);
        *(leader->first ? &entries[leader->last->outputs[0]].next : &leader->first) = node;
        leader->last = node;
    }
    for (uint32_t i = 0; i < regions.count; i++) {
        mover->region = regions.items[i];
        improve_region(mover);
    }
}

void onnx_move_transposes(Rewrite *rewrite)
{
    if (onnx_opset(rewrite) < 7) /* Broadcasting was different before. */
        return;
    Arena *scratch = &rewrite->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    uint32_t count = rewrite->model->values.count;
    Mover mover = {rewrite, NEW_ARRAY(scratch, Entry, count), .count = count};
    rewrite_sweep(rewrite, (Sweep){.enter = improve_block, .user = &mover});
    arena_release(scratch, mark);
}
