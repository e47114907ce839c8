#include "bounds/bounds.h"

#include "base/limits.h"
#include "bounds/buffers.h"
#include "bounds/causes.h"
#include "bounds/reorder.h"
#include "bounds/variables.h"

enum { NOT_PLANNED = -1 };

typedef struct {
    Sharer sharer;
    Bounds *bounds;
    Arena *arena;
    int64_t *needs; /* By Block id: its arena and its own scratch space, or NOT_PLANNED. */
    int depth;
} Planner;

typedef struct {
    Layout layout;
    int64_t scratch;
    const Node *scratch_node;
} BlockPlan;

static void find_extents(Bounds *bounds)
{
    const Analysis *analysis = bounds->analysis;
    const Extent *nothing = extent_of(bounds->extents, NULL);
    for (ValueId id = 0; id < analysis->model->values.count; id++) {
        bool is_nested = bounds->lifetimes[id].block != analysis->model->graph->id;
        bounds->placements[id] = (Placement){
            .extent = is_nested ? nothing : extent_of(bounds->extents, analysis->values[id]),
            .offset = NO_OFFSET};
    }
    for (uint32_t i = 0; i < analysis->visits.count; i++) {
        const Extent *extent = extent_of(bounds->extents, analysis->visits.items[i].value);
        const Extent **largest = &bounds->placements[analysis->visits.items[i].id].extent;
        if (!(*largest)->holds_tensors || extent->bytes > (*largest)->bytes)
            *largest = extent;
    }
}

static void grow_lists(Sharer *sharer, const Block *block)
{
    buffers_grow_lists(sharer, block);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        for (uint32_t j = 0; (node->flags & NODE_HAS_BLOCKS) && j < node->attribute_count; j++)
            if (node_block_at(node, j))
                grow_lists(sharer, node_block_at(node, j));
    }
}

static int64_t buffer_size(const Bounds *bounds, ValueId id)
{
    return limit_align(bounds->placements[id].extent->bytes, bounds->options.alignment);
}

/* Leaves in `owners` those that got an offset. */
static Layout place_owners(Planner *planner, const Block *block, ValueIdVec *owners)
{
    Bounds *bounds = planner->bounds;
    Context *context = planner->arena->context;
    Buffer *buffers = NEW_ARRAY(&context->scratch, Buffer, owners->count);
    uint32_t count = 0;
    bool overflows = false;
    for (uint32_t i = 0; i < owners->count; i++) {
        ValueId id = owners->items[i];
        int64_t size = buffer_size(bounds, id);
        Lifetime lifetime = bounds->lifetimes[id];
        if (size == NO_LIMIT) {
            VEC_PUSH(planner->arena, &bounds->unplanned, id);
            overflows = overflows || cause_of(bounds->causes, id)->kind == CAUSE_OVERFLOW;
        } else if (size) {
            buffers[count] = (Buffer){.size = size, .span = {lifetime.first, lifetime.last}};
            owners->items[count++] = id;
        } else {
            bounds->placements[id].offset = 0;
        }
    }
    owners->count = count;
    bool searches = bounds->options.has_capacity && !planner->depth && !bounds->unplanned.count;
    Layout layout = offsets_assign(context, buffers, count, block->nodes.count,
                                   searches ? bounds->options.capacity : NO_LIMIT);
    for (uint32_t i = 0; i < count && layout.arena != NO_LIMIT; i++)
        bounds->placements[owners->items[i]].offset = buffers[i].offset;
    return overflows ? (Layout){NO_LIMIT, NO_LIMIT, 0} : layout;
}

static void list_peak(Planner *planner, ValueIdVec owners, uint32_t position)
{
    Bounds *bounds = planner->bounds;
    ValueIdVec *largest = &bounds->largest_at_peak;
    bounds->peak_node = bounds->analysis->model->graph->nodes.items[position];
    VEC_RESERVE(planner->arena, largest, MOST_LISTED_AT_PEAK + 1);
    for (uint32_t i = 0; i < owners.count; i++) {
        ValueId id = owners.items[i];
        if (bounds->lifetimes[id].first > position || bounds->lifetimes[id].last < position)
            continue;
        bounds->peak_buffer_count++;
        uint32_t at = largest->count;
        for (; at && buffer_size(bounds, largest->items[at - 1]) < buffer_size(bounds, id); at--)
            largest->items[at] = largest->items[at - 1];
        largest->items[at] = id;
        largest->count += largest->count < MOST_LISTED_AT_PEAK;
    }
}

static BlockPlan plan_block(Planner *planner, const Block *block, bool holds_inputs);

static int64_t need_of(Planner *planner, const Block *block, bool holds_inputs)
{
    const Analysis *analysis = planner->bounds->analysis;
    int64_t *need = &planner->needs[block->id];
    if (*need != NOT_PLANNED)
        return *need;
    *need = 0; /* Also for a function's call of itself, which no run reaches. */
    if (!analysis->block_runs[block->id])
        return 0;
    if (planner->depth++ >= LIMIT_NESTING)
        fail(planner->arena->context, ERROR_LIMIT, "%s: subgraphs and calls nest more than %d deep",
             analysis->model->path.data, LIMIT_NESTING);
    BlockPlan plan = plan_block(planner, block, holds_inputs);
    planner->depth--;
    *need = limit_add(plan.layout.arena, plan.scratch);
    return *need;
}

/* A node's subgraphs run one at a time, but one that a function is given runs inside that. */
static int64_t scratch_of(Planner *planner, const Node *node)
{
    int64_t bytes = 0;
    for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++)
        if (node_block_at(node, i))
            bytes = int_max(bytes, need_of(planner, node_block_at(node, i), true));
    const Function *function = node->op->function;
    return function ? limit_add(bytes, need_of(planner, function->body, false)) : bytes;
}

static BlockPlan plan_block(Planner *planner, const Block *block, bool holds_inputs)
{
    Arena *scratch = &planner->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    ValueIdVec owners = buffers_share(&planner->sharer, scratch, block, holds_inputs);
    BlockPlan plan = {.layout = place_owners(planner, block, &owners)};
    if (!planner->depth && plan.layout.peak && plan.layout.peak != NO_LIMIT)
        list_peak(planner, owners, plan.layout.peak_position);
    arena_release(scratch, mark);
    for (uint32_t i = 0; planner->sharer.model->block_count > 1 && i < block->nodes.count; i++) {
        int64_t bytes = scratch_of(planner, block->nodes.items[i]);
        if (bytes > plan.scratch) {
            plan.scratch = bytes;
            plan.scratch_node = block->nodes.items[i];
        }
    }
    return plan;
}

static Planner new_planner(Arena *arena, Bounds *bounds)
{
    Arena *scratch = &arena->context->scratch;
    const Model *model = bounds->analysis->model;
    Storage *storages = NEW_ARRAY(scratch, Storage, model->ops.count);
    for (uint32_t i = 0; i < model->ops.count; i++)
        storages[i] = analysis_properties(bounds->analysis, model->ops.items[i]).storage;
    Planner planner = {
        .sharer = {bounds, model, storages, NEW_ARRAY(scratch, ValueFlags, model->values.count)},
        .bounds = bounds,
        .arena = arena,
        .needs = NEW_ARRAY(scratch, int64_t, model->block_count),
    };
    for (uint32_t i = 0; i < model->block_count; i++)
        planner.needs[i] = NOT_PLANNED;
    return planner;
}

/* With extents and lifetimes, and nothing placed yet. */
static Planner start_planning(Arena *arena, const Analysis *analysis, BoundOptions options)
{
    const Model *model = analysis->model;
    Bounds *bounds = NEW(arena, Bounds);
    bounds->analysis = analysis;
    bounds->options = options;
    bounds->extents = extents_new(arena, analysis, options.alignment);
    bounds->causes = causes_new(arena, bounds);
    bounds->lifetimes = lifetimes_find(arena, model);
    bounds->placements = NEW_ARRAY(arena, Placement, model->values.count);
    find_extents(bounds);
    if (model->final_values)
        variables_unite(bounds);

    Planner planner = new_planner(arena, bounds);
    grow_lists(&planner.sharer, model->graph);
    return planner;
}

const Lifetime *bounds_find_owners(Arena *arena, const Analysis *analysis, BoundOptions options,
                                   ValueIdVec *owners)
{
    ArenaMark mark = arena_mark(&arena->context->scratch);
    Planner planner = start_planning(arena, analysis, options);
    *owners = buffers_share(&planner.sharer, arena, analysis->model->graph, false);
    arena_release(&arena->context->scratch, mark);
    return planner.bounds->lifetimes;
}

static void count_outside(Bounds *bounds, int64_t *total, const ValueId *ids, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const Placement *placement = &bounds->placements[ids[i]];
        if (ids[i] == NO_VALUE || placement->owner != NO_VALUE || !placement->extent->holds_tensors)
            continue;
        *total = limit_add(*total, placement->extent->bytes);
        if (placement->extent->bytes == NO_LIMIT && bounds->unlimited_outside == NO_VALUE)
            bounds->unlimited_outside = ids[i];
    }
}

static void count_weights(const Planner *planner, const Block *block)
{
    Bounds *bounds = planner->bounds;
    count_outside(bounds, &bounds->weight_bytes, block->constants.items, block->constants.count);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        if (planner->sharer.storages[node->op->id] == STORAGE_CONSTANT)
            count_outside(bounds, &bounds->weight_bytes, node->outputs, node->output_count);
        for (uint32_t j = 0; (node->flags & NODE_HAS_BLOCKS) && j < node->attribute_count; j++)
            if (node_block_at(node, j))
                count_weights(planner, node_block_at(node, j));
    }
}

static void count_weights_and_inputs(const Planner *planner)
{
    Bounds *bounds = planner->bounds;
    const Model *model = bounds->analysis->model;
    for (uint32_t i = 0; i < model->graph->inputs.count; i++) {
        const ValueId *input = &model->graph->inputs.items[i];
        count_outside(bounds,
                      model_value(model, *input)->constant ? &bounds->weight_bytes
                                                           : &bounds->input_bytes,
                      input, 1);
    }
    count_weights(planner, model->graph);
    for (uint32_t i = 0; i < model->functions.count; i++)
        count_weights(planner, model->functions.items[i]->body);
}

int64_t bounds_total(const Bounds *bounds)
{
    return limit_add(limit_add(bounds->arena_bytes, bounds->scratch_bytes),
                     limit_add(bounds->weight_bytes, bounds->input_bytes));
}

static Bounds *plan_in_order(Arena *arena, const Analysis *analysis, BoundOptions options)
{
    const Model *model = analysis->model;
    ArenaMark mark = arena_mark(&arena->context->scratch);
    Planner planner = start_planning(arena, analysis, options);
    Bounds *bounds = planner.bounds;
    BlockPlan plan = plan_block(&planner, model->graph, false);
    count_weights_and_inputs(&planner);
    bounds->peak_bytes = bounds->peak_in_file_order = plan.layout.peak;
    bounds->packing = bounds->unplanned.count ? PACKING_UNDECIDED : plan.layout.packing;
    bounds->arena_bytes = plan.layout.arena;
    bounds->scratch_bytes = plan.scratch;
    bounds->scratch_node = plan.scratch_node;
    for (ValueId id = 1; id < model->values.count; id++) {
        Placement *placement = &bounds->placements[id];
        if (placement->owner != NO_VALUE)
            placement->offset = bounds->placements[placement->owner].offset;
    }
    arena_release(&arena->context->scratch, mark);
    return bounds;
}

Bounds *bounds_find(Arena *arena, const Analysis *analysis, BoundOptions options)
{
    if (!options.reorders)
        return plan_in_order(arena, analysis, options);
    BoundOptions quick = options;
    quick.has_capacity = false;
    Bounds *given = plan_in_order(arena, analysis, quick);
    /* The search knows nothing of reuse in place, so only a whole plan can tell what it gains. */
    quick.works_in_place = false;
    const Bounds *plain = options.works_in_place ? plan_in_order(arena, analysis, quick) : given;
    quick.works_in_place = options.works_in_place;
    Bounds *best = plan_in_order(arena, reorder_nodes(arena, plain), quick);
    if (best->peak_bytes >= given->peak_bytes)
        best = given;
    if (options.has_capacity)
        best = plan_in_order(arena, best->analysis, options);
    best->peak_in_file_order = given->peak_bytes;
    return best;
}
