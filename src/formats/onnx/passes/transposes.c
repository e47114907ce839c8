/* Moves Transposes through the nodes that work in any order of axes, so that they cancel.
 *
 * Such nodes that feed each other form a region. If fewer Transposes are needed around a region
 * when all its values have their axes in another order, it is built anew in that order. */
#include "formats/onnx/passes/reorder.h"

enum {
    MOST_CANDIDATES = 4,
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
    Arena *arena;
    Entry *entries; /* By ValueId. */
    uint32_t count, capacity, stamp;
    ValueId region;
    int rank;
} Mover;

typedef struct {
    int count;
    double elements;
} Saving;

static ValueId region_of(const Mover *mover, const Node *node)
{
    ValueId id = node && node->output_count ? node->outputs[0] : NO_VALUE;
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
                   working_rank(rewrite, producer) == working_rank(rewrite, reader) &&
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
            is_needed |=
                !is_inner_use(mover, use) || working_rank(rewrite, use->node) != mover->rank;
    }
    save(saving, rewrite, id, -is_needed);
}

static bool is_first_meeting(Mover *mover, ValueId id)
{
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
            Permutation rest = order_after_reduction(rewrite, node, &back);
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
    return mover->entries[id].copy = twin;
}

static void add_twin(Mover *mover, Node *node, const Permutation *order)
{
    Rewrite *rewrite = mover->rewrite;
    ValueId *inputs = NEW_ARRAY(mover->arena, ValueId, node->input_count + node->output_count);
    ValueId *outputs = inputs + node->input_count;
    rewrite_insert_before(rewrite, node);
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = twin_of_input(mover, node, i, order);
    add_in_order(rewrite, node, inputs, order, outputs);
    for (uint32_t i = 0; i < node->output_count; i++)
        mover->entries[node->outputs[i]].twin = outputs[i];
}

/* The Transposes that follow merge with the one that restores the old order at once, so that the
 * next region is estimated from what is really there. */
static void restore_order(Mover *mover, Node *node, ValueId id, const Permutation *back)
{
    Rewrite *rewrite = mover->rewrite;
    ValueId restored = mover->entries[id].twin;
    rewrite_insert_before(rewrite, node);
    if (!drops_axes(node))
        restored = onnx_add_transpose(rewrite, restored, back);
    for (const Use *use = rewrite_first_use(rewrite, id); use; use = use->next) {
        Permutation after;
        if (onnx_permutation(rewrite, use->node, &after)) {
            rewrite_insert_before(rewrite, use->node);
            rewrite_replace(rewrite, use->node->outputs[0],
                            onnx_add_transpose(rewrite, restored, &after));
        }
    }
    rewrite_replace(rewrite, id, restored);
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

static void cover_new_values(Mover *mover)
{
    uint32_t count = mover->rewrite->model->values.count;
    if (count > mover->capacity)
        mover->entries =
            vec_grown(mover->arena, mover->entries, &mover->capacity, count, sizeof(Entry));
    memset(mover->entries + mover->count, 0, (count - mover->count) * sizeof(Entry));
    mover->count = count;
}

static void improve_region(Mover *mover)
{
    const Rewrite *rewrite = mover->rewrite;
    Candidates candidates;
    candidates.count = 0;
    mover->rank = working_rank(rewrite, next_in_region(mover, NULL));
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
    cover_new_values(mover);
    Entry *entries = mover->entries;
    Node *first = rewrite->blocks.items[block->id].first;
    bool has_transpose = false;
    for (const Node *node = first; node && !has_transpose; node = node->place->next)
        has_transpose = node_is(node, "Transpose");
    for (const Node *node = first; node && has_transpose; node = node->place->next) {
        if (!works_in_any_order(rewrite, node))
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
            VEC_PUSH(mover->arena, &regions, region);
        *(leader->first ? &entries[leader->last->outputs[0]].next : &leader->first) = node;
        leader->last = node;
    }
    for (uint32_t i = 0; i < regions.count; i++) {
        mover->region = regions.items[i];
        cover_new_values(mover);
        improve_region(mover);
    }
}

void onnx_move_transposes(Rewrite *rewrite)
{
    if (onnx_opset(rewrite) < 7) /* Broadcasting was different before. */
        return;
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, rewrite->arena->context, &cleanup);
    rewrite_sweep(rewrite,
                  (Sweep){.enter = improve_block, .user = &(Mover){rewrite, .arena = &arena}});
    cleanup_pop(rewrite->arena->context);
}
