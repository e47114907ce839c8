#include "bounds/buffers.h"

enum { MOST_OVERWRITE_CANDIDATES = 4 };

static Storage storage_of(const Sharer *sharer, const Node *node)
{
    return sharer->storages[node->op->id];
}

static Placement *placement_of(const Sharer *sharer, ValueId id)
{
    return &sharer->bounds->placements[id];
}

static ValueId owner_of(const Sharer *sharer, ValueId id)
{
    ValueId owner = placement_of(sharer, id)->owner;
    return owner == NO_VALUE ? id : owner;
}

static void keep_until(Sharer *sharer, ValueId id, uint32_t last)
{
    Lifetime *lifetime = &sharer->bounds->lifetimes[id];
    lifetime->last = last > lifetime->last ? last : lifetime->last;
}

void buffers_grow_lists(Sharer *sharer, const Block *block)
{
    static const Extent unlimited = {
        .bytes = NO_LIMIT, .rank = RANK_UNKNOWN, .holds_tensors = true};
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        if (storage_of(sharer, node) != STORAGE_APPEND || node->input_count < 2 ||
            !placement_of(sharer, node->inputs[node->input_count - 1])->extent->holds_tensors)
            continue;
        const Extent *grown = placement_of(sharer, node->output_count ? *node->outputs : 0)->extent;
        grown = grown->holds_tensors ? grown : &unlimited;
        Placement *list = placement_of(sharer, node->inputs[0]);
        list->extent = grown->bytes > list->extent->bytes ? grown : list->extent;
        sharer->flags[node->inputs[0]].has_grown = true;
    }
}

typedef struct {
    Sharer *sharer;
    Arena *scratch;
    const Block *block;
    ValueIdVec owners;
} BlockSharer;

static void give_buffer(BlockSharer *local, ValueId id)
{
    if (id == NO_VALUE || !placement_of(local->sharer, id)->extent->holds_tensors)
        return;
    local->sharer->flags[id].has_buffer = true;
    VEC_PUSH(local->scratch, &local->owners, id);
}

static bool is_local(const BlockSharer *local, ValueId owner)
{
    return local->sharer->flags[owner].has_buffer &&
           local->sharer->bounds->lifetimes[owner].block == local->block->id;
}

static void share(BlockSharer *local, ValueId id, ValueId with, bool is_strided)
{
    Sharer *sharer = local->sharer;
    ValueId owner = owner_of(sharer, with);
    placement_of(sharer, id)->owner = owner;
    placement_of(sharer, id)->is_strided = is_strided;
    if (is_local(local, owner))
        keep_until(sharer, owner, sharer->bounds->lifetimes[id].last);
}

static bool have_one_layout(const Analysis *analysis, ValueId first, ValueId second)
{
    const Abstract *a = analysis->values[first];
    const Abstract *b = analysis->values[second];
    if (!a || !b || a->kind != ABSTRACT_TENSOR || b->kind != ABSTRACT_TENSOR ||
        !shape_has_rank(a->shape) || a->shape.rank != b->shape.rank ||
        dtype_bits(a->dtype) != dtype_bits(b->dtype) || !device_equal(a->device, b->device))
        return false;
    for (int axis = 0; axis < a->shape.rank; axis++)
        if (a->shape.sizes[axis] == EXPR_UNKNOWN || a->shape.sizes[axis] != b->shape.sizes[axis])
            return false;
    return true;
}

static bool may_overwrite(const BlockSharer *local, const Node *node, ValueId input)
{
    const Sharer *sharer = local->sharer;
    const Bounds *bounds = sharer->bounds;
    ValueId owner = owner_of(sharer, input);
    ValueId output = node->outputs[0];
    if (!is_local(local, owner) ||
        bounds->lifetimes[owner].last > bounds->lifetimes[output].first ||
        placement_of(sharer, owner)->extent->bytes < placement_of(sharer, output)->extent->bytes)
        return false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        ValueId read = node->inputs[i];
        if (owner_of(sharer, read) == owner && (placement_of(sharer, read)->is_strided ||
                                                !have_one_layout(bounds->analysis, read, output)))
            return false;
    }
    return true;
}

static bool share_in_place(BlockSharer *local, const Node *node, ValueId id)
{
    for (uint32_t i = 0; i < node->input_count && i < MOST_OVERWRITE_CANDIDATES; i++) {
        if (may_overwrite(local, node, node->inputs[i])) {
            share(local, id, node->inputs[i], false);
            return true;
        }
    }
    return false;
}

/* Whether the result lies in memory that an input has. */
static bool share_with_input(BlockSharer *local, const Node *node, ValueId id)
{
    const BoundOptions *options = &local->sharer->bounds->options;
    ValueId first = node->input_count ? node->inputs[0] : NO_VALUE;
    const Placement *source = placement_of(local->sharer, first);
    bool is_strided = source->is_strided;
    bool shares = false;
    ValueId owner = owner_of(local->sharer, first);
    bool may_view = source->extent->rank != RANK_UNKNOWN &&
                    model_final_value(local->sharer->model, owner) == owner;
    switch (storage_of(local->sharer, node)) {
    case STORAGE_ELEMENTWISE:
        return options->works_in_place && node->output_count == 1 &&
               share_in_place(local, node, id);
    case STORAGE_RESHAPE:
        shares = options->shares_views && may_view && !is_strided && id == node->outputs[0];
        break;
    case STORAGE_VIEW:
        shares = options->shares_views && may_view;
        is_strided = true;
        break;
    case STORAGE_UNPACK: /* The items of a list of views. */
        shares = is_strided;
        break;
    case STORAGE_MUTATE:
        shares = (options->shares_views || options->works_in_place) && may_view;
        break;
    case STORAGE_APPEND:
        shares = first != NO_VALUE;
        break;
    case STORAGE_OWN:
    case STORAGE_CONSTANT:
    case STORAGE_PACK:
        break;
    }
    if (shares)
        share(local, id, first, is_strided);
    return shares;
}

/* A reader passes several results as a list without a name, which the next node takes apart. */
static bool is_unpacked_at_once(const BlockSharer *local, ValueId id, uint32_t position)
{
    const NodeVec *nodes = &local->block->nodes;
    const Sharer *sharer = local->sharer;
    return !model_value(sharer->model, id)->name.size && position + 1 < nodes->count &&
           storage_of(sharer, nodes->items[position + 1]) == STORAGE_UNPACK &&
           nodes->items[position + 1]->input_count == 1 &&
           nodes->items[position + 1]->inputs[0] == id &&
           sharer->bounds->lifetimes[id].last == position + 1;
}

static void share_results(BlockSharer *local, uint32_t position)
{
    Sharer *sharer = local->sharer;
    const Node *node = local->block->nodes.items[position];
    for (uint32_t i = 0; i < node->output_count; i++) {
        ValueId id = node->outputs[i];
        Storage storage = storage_of(sharer, node);
        if (id == NO_VALUE || placement_of(sharer, id)->owner != NO_VALUE ||
            storage == STORAGE_CONSTANT ||
            (storage == STORAGE_PACK && !sharer->flags[id].has_grown))
            continue;
        bool is_overwritten = model_final_value(sharer->model, id) != id;
        if (!is_overwritten && !sharer->flags[id].has_grown && share_with_input(local, node, id))
            continue;
        if (!is_unpacked_at_once(local, id, position)) {
            give_buffer(local, id);
            continue;
        }
        const Node *unpack = local->block->nodes.items[position + 1];
        for (uint32_t j = 0; j < unpack->output_count; j++)
            sharer->bounds->lifetimes[unpack->outputs[j]].first = position;
    }
}

/* What a list refers to lasts as long as the list. An outer value outlasts the block anyway. */
static void keep_packed(BlockSharer *local)
{
    Sharer *sharer = local->sharer;
    const NodeVec *nodes = &local->block->nodes;
    const Lifetime *lifetimes = sharer->bounds->lifetimes;
    for (uint32_t position = nodes->count; position-- > 0;) {
        const Node *node = nodes->items[position];
        if (storage_of(sharer, node) != STORAGE_PACK || !node->output_count)
            continue;
        for (uint32_t i = 0; i < node->input_count; i++)
            if (lifetimes[node->inputs[i]].block == local->block->id)
                keep_until(sharer, node->inputs[i], lifetimes[node->outputs[0]].last);
    }
}

ValueIdVec buffers_share(Sharer *sharer, Arena *scratch, const Block *block, bool holds_inputs)
{
    BlockSharer local = {.sharer = sharer, .scratch = scratch, .block = block};
    keep_packed(&local);
    for (uint32_t i = 0; holds_inputs && i < block->inputs.count; i++)
        give_buffer(&local, block->inputs.items[i]);
    for (uint32_t position = 0; position < block->nodes.count; position++)
        share_results(&local, position);
    return local.owners;
}
