#include "bounds/reorder.h"

#include "bounds/schedule.h"

typedef struct {
    Arena *scratch;
    const Bounds *bounds;
    const Model *model;
    Task *tasks;
    uint32_t task; /* The one that is being described. */
    /* Each of these holds a task's index plus one, or 0. */
    uint32_t *producers;   /* By ValueId. */
    uint32_t *last_waiter; /* By task. */
    uint32_t *last_user;   /* By ValueId. */
    int64_t *sizes;        /* By ValueId. It is 0 for one without a buffer in the arena. */
} Builder;

static void wait_for(Builder *builder, uint32_t task_plus_one)
{
    if (!task_plus_one || builder->last_waiter[task_plus_one - 1] == builder->task + 1)
        return;
    builder->last_waiter[task_plus_one - 1] = builder->task + 1;
    VEC_PUSH(builder->scratch, &builder->tasks[builder->task].after, task_plus_one - 1);
}

static ValueId owner_of(const Builder *builder, ValueId id)
{
    ValueId owner = builder->bounds->placements[id].owner;
    return owner == NO_VALUE ? id : owner;
}

static void use(Builder *builder, ValueId id)
{
    ValueId owner = owner_of(builder, id);
    if (!builder->sizes[owner] || builder->last_user[owner] == builder->task + 1)
        return;
    builder->last_user[owner] = builder->task + 1;
    VEC_PUSH(builder->scratch, &builder->tasks[builder->task].uses, owner);
}

static void add_read(void *user, ValueId id)
{
    Builder *builder = user;
    wait_for(builder, builder->producers[id]);
    use(builder, id);
}

/* The least pure of the node and those inside it. A call is taken to be random. */
static Purity purity_of(const Builder *builder, const Node *node)
{
    OpProperties properties = analysis_properties(builder->bounds->analysis, node->op);
    Purity purity = node->op->function ? PURITY_RANDOM : properties.purity;
    bool overwrites = properties.storage == STORAGE_MUTATE || properties.storage == STORAGE_APPEND;
    for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->nodes.count; j++) {
            Purity inner = purity_of(builder, block->nodes.items[j]);
            purity = inner > purity ? inner : purity;
        }
    }
    return overwrites ? PURITY_EFFECT : purity;
}

/* Whether it writes a variable that some other node writes too. */
static bool rewrites_variable(const Builder *builder, const Node *node, const bool *is_rewritten)
{
    for (uint32_t i = 0; i < node->output_count; i++)
        if (is_rewritten[model_final_value(builder->model, node->outputs[i])])
            return true;
    return false;
}

/* Random nodes keep their order among themselves, and nothing moves past a node with an effect. */
static void describe_tasks(Builder *builder)
{
    const Model *model = builder->model;
    const NodeVec *nodes = &model->graph->nodes;
    bool *is_rewritten = NEW_ARRAY(builder->scratch, bool, model->values.count);
    for (ValueId id = 1; id < model->values.count; id++)
        is_rewritten[model_final_value(model, id)] |= model_final_value(model, id) != id;
    uint32_t last_random = 0;
    uint32_t last_effect = 0;
    for (builder->task = 0; builder->task < nodes->count; builder->task++) {
        const Node *node = nodes->items[builder->task];
        Purity purity = rewrites_variable(builder, node, is_rewritten) ? PURITY_EFFECT
                                                                       : purity_of(builder, node);
        wait_for(builder, last_effect);
        node_visit_reads(node, add_read, builder);
        if (purity == PURITY_RANDOM) {
            wait_for(builder, last_random);
            last_random = builder->task + 1;
        }
        for (; purity > PURITY_RANDOM && last_effect <= builder->task; last_effect++)
            wait_for(builder, last_effect);
        for (uint32_t i = 0; i < node->output_count; i++) {
            if (node->outputs[i] != NO_VALUE)
                builder->producers[node->outputs[i]] = builder->task + 1;
            use(builder, node->outputs[i]);
        }
    }
}

/* False if together they pass 63 bits. */
static bool find_sizes(Builder *builder)
{
    const Bounds *bounds = builder->bounds;
    int64_t total = 0;
    for (ValueId id = 1; id < builder->model->values.count; id++) {
        const Placement *placement = &bounds->placements[id];
        if (placement->owner == NO_VALUE && placement->offset != NO_OFFSET &&
            bounds->lifetimes[id].block == builder->model->graph->id)
            builder->sizes[id] = limit_align(placement->extent->bytes, bounds->options.alignment);
        total = limit_add(total, builder->sizes[id]);
    }
    return total != NO_LIMIT;
}

const Analysis *reorder_nodes(Arena *arena, const Bounds *bounds)
{
    Arena *scratch = &arena->context->scratch;
    const Model *model = bounds->analysis->model;
    const Block *graph = model->graph;
    Analysis *analysis = arena_copy(arena, bounds->analysis, sizeof *analysis);
    Model *reordered = arena_copy(arena, model, sizeof *model);
    reordered->graph = arena_copy(arena, graph, sizeof *graph);
    Node **nodes = arena_copy(arena, graph->nodes.items, graph->nodes.count * sizeof(Node *));
    reordered->graph->nodes = (NodeVec){nodes, graph->nodes.count, graph->nodes.count};
    reordered->is_rewritten = true;
    analysis->model = reordered;
    if (analysis->unconditional) { /* A model is written from this one. */
        Analysis *proved = arena_copy(arena, analysis->unconditional, sizeof *proved);
        proved->model = reordered;
        analysis->unconditional = proved;
    }

    ArenaMark mark = arena_mark(scratch);
    Builder builder = {
        .scratch = scratch,
        .bounds = bounds,
        .model = model,
        .tasks = NEW_ARRAY(scratch, Task, graph->nodes.count),
        .producers = NEW_ARRAY(scratch, uint32_t, model->values.count),
        .last_waiter = NEW_ARRAY(scratch, uint32_t, graph->nodes.count),
        .last_user = NEW_ARRAY(scratch, uint32_t, model->values.count),
        .sizes = NEW_ARRAY(scratch, int64_t, model->values.count),
    };
    if (find_sizes(&builder)) {
        describe_tasks(&builder);
        bool *is_kept = NEW_ARRAY(scratch, bool, model->values.count);
        for (uint32_t i = 0; i < graph->outputs.count; i++)
            is_kept[owner_of(&builder, graph->outputs.items[i])] = true;
        uint32_t *order = NEW_ARRAY(scratch, uint32_t, graph->nodes.count);
        Tasks tasks = {builder.tasks, graph->nodes.count, model->values.count, builder.sizes,
                       is_kept};
        schedule_for_memory(arena->context, &tasks, order);
        for (uint32_t i = 0; i < graph->nodes.count; i++)
            nodes[i] = graph->nodes.items[order[i]];
    }
    arena_release(scratch, mark);
    return analysis;
}
