#include "bounds/variables.h"

static bool contradict(const Extent *a, const Extent *b)
{
    if (a->rank == RANK_UNKNOWN || b->rank == RANK_UNKNOWN)
        return false;
    for (int axis = 0; axis < a->rank && a->rank == b->rank; axis++)
        if (a->sizes[axis] != b->sizes[axis] && int_max(a->sizes[axis], b->sizes[axis]) != NO_LIMIT)
            return true;
    return a->rank != b->rank;
}

static void append_bound(const Bounds *bounds, ValueId id)
{
    const Model *model = bounds->analysis->model;
    Context *context = model->arena->context;
    const Node *producer = model_value(model, id)->producer;
    Text text = {.arena = &context->scratch};
    extent_print(&text, bounds->placements[id].extent);
    text_add(&text, producer ? " from " : " before the first node");
    if (producer)
        node_print(&text, model, producer);
    error_append(context, "\n  note: %s", text_view(&text).data);
}

static _Noreturn void refuse(const Bounds *bounds, ValueId earlier, ValueId later)
{
    const Model *model = bounds->analysis->model;
    Context *context = model->arena->context;
    error_begin(context, ERROR_CONFLICT);
    error_append(context, "%s: blob \"%.*s\" is bounded in two different ways", model->path.data,
                 STR_ARG(model_value(model, later)->name));
    append_bound(bounds, earlier);
    append_bound(bounds, later);
    fail_again(context);
}

typedef struct {
    ValueId first;
    ValueId ranked; /* The latest with a known rank. */
    const Extent *largest;
} Variable;

static void take_in(Bounds *bounds, Variable *variable, ValueId id)
{
    Placement *placement = &bounds->placements[id];
    const Extent *extent = placement->extent;
    if (contradict(bounds->placements[variable->ranked].extent, extent))
        refuse(bounds, variable->ranked, id);
    /* All values of a variable have one bound, so the first that is known holds for those before.
     */
    if (variable->ranked == NO_VALUE || extent->bytes > variable->largest->bytes)
        variable->largest = extent;
    if (extent->rank != RANK_UNKNOWN)
        variable->ranked = id;
    placement->owner = variable->first;
    if (variable->first == NO_VALUE)
        variable->first = id;
}

void variables_unite(Bounds *bounds)
{
    const Model *model = bounds->analysis->model;
    Variable *variables = /* By final value. */
        NEW_ARRAY(&model->arena->context->scratch, Variable, model->values.count);
    for (ValueId id = 1; id < model->values.count; id++)
        take_in(bounds, &variables[model_final_value(model, id)], id);
    for (ValueId id = 1; id < model->values.count; id++) {
        const Variable *variable = &variables[id];
        if (variable->first == NO_VALUE)
            continue;
        bounds->placements[variable->first].extent = variable->largest;
        bounds->placements[id].extent = variable->largest;
        bounds->lifetimes[variable->first] = bounds->lifetimes[id];
    }
}
