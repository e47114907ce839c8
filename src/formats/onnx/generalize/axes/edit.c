/* Makes the edits that the last round planned. */
#include "formats/onnx/generalize/axes/follow.h"

#include "sym/facts.h"
#include "sym/print.h"

/* Each axis becomes the output's positions by what is left, and the second of those is reduced. */
static void pool_to_fixed_size(const Emitter *emitter)
{
    Rewrite *rewrite = emitter->rewrite;
    Node *node = emitter->node;
    Shape from = rewrite_shape(rewrite, node->inputs[0]),
          to = rewrite_shape(rewrite, node->outputs[0]);
    bool is_average = node_is(node, "AveragePool"), is_global = true;
    Expr sizes[2 * LIMIT_RANK] = {from.sizes[0], from.sizes[1]};
    int64_t axes[LIMIT_RANK];
    int rank = 2;
    for (int axis = 2; axis < from.rank; axis++) {
        is_global &= to.sizes[axis] == EXPR_ONE;
        sizes[rank++] = to.sizes[axis];
        axes[axis - 2] = rank;
        sizes[rank++] = expr_floor_div(rewrite->analysis->sym, from.sizes[axis], to.sizes[axis]);
    }
    job_note_change(emitter->job, node, "now always gives %s",
                    job_shape_text(emitter->job, rewrite->analysis->sym, to));
    if (is_global) {
        ONNX_CHANGE(rewrite, node, is_average ? "GlobalAveragePool" : "GlobalMaxPool",
                    INPUTS(node->inputs[0]));
        return;
    }
    ValueId windows = emit_reshape(emitter, node->inputs[0], (Shape){rank, sizes});
    rewrite_change(rewrite, node,
                   onnx_with_axes(rewrite, is_average ? "ReduceMean" : "ReduceMax", windows, axes,
                                  (size_t)from.rank - 2));
    rewrite_set_attribute(rewrite, node, int_attribute("keepdims", 0));
}

static void fit_table(const Emitter *emitter, const Edit *edit, Expr length)
{
    Rewrite *rewrite = emitter->rewrite;
    ValueId table = emitter->node->inputs[edit->input];
    const Abstract *known = rewrite_known(rewrite, table);
    Expr *sizes =
        arena_copy(rewrite->arena, known->shape.sizes, (size_t)known->shape.rank * sizeof *sizes);
    bool trims = edit->kind == EDIT_TRIM;
    job_note_change(emitter->job, emitter->node, "now %s axis %d of its input %s to %s",
                    trims ? "cuts" : "stretches", edit->index,
                    job_shape_text(emitter->job, rewrite->analysis->sym, known->shape),
                    expr_text(rewrite->analysis->sym, length).data);
    table = emit_slice(emitter, table, edit->index, EXPR_ZERO, trims ? length : EXPR_ONE);
    sizes[edit->index] = length;
    if (!trims && !edit->broadcasts)
        table = emit_expand(emitter, table, (Shape){known->shape.rank, sizes});
    rewrite_set_input(rewrite, emitter->node, edit->input, table);
}

/* All the edits of one list are made together. */
static void edit_list(const Emitter *emitter, const Edit *first, const Edit *end)
{
    Sym *sym = emitter->rewrite->analysis->sym;
    int count;
    Expr *items = list_items(emitter, first->name, first->input, &count);
    for (const Edit *edit = first; edit < end; edit++)
        if (edit->kind == EDIT_ELEMENT && edit->input == first->input && edit->index < count)
            items[edit->index] = sym_simplify(sym, edit->value);
    if (count)
        change_list(emitter, first->name, first->input, items, count);
}

static bool is_first_of_list(const Edit *edits, const Edit *edit)
{
    for (const Edit *earlier = edits; earlier < edit; earlier++)
        if (earlier->kind == EDIT_ELEMENT && earlier->input == edit->input)
            return false;
    return true;
}

static void edit_node(const Emitter *emitter, void *user)
{
    const Follower *follower = user;
    Rewrite *rewrite = emitter->rewrite;
    Node *node = emitter->node;
    const Followed *value = &follower->values[first_output(node)];
    for (uint32_t i = 0; i < value->edits.count; i++) {
        const Edit *edit = &value->edits.items[i];
        switch (edit->kind) {
        case EDIT_RESHAPE:
            change_reshape(emitter, node->inputs[0], rewrite_shape(rewrite, node->outputs[0]));
            break;
        case EDIT_ELEMENT:
            if (is_first_of_list(value->edits.items, edit))
                edit_list(emitter, edit, value->edits.items + value->edits.count);
            break;
        case EDIT_STRETCH:
        case EDIT_TRIM:
            fit_table(emitter, edit, sym_simplify(rewrite->analysis->sym, edit->value));
            break;
        case EDIT_POOL:
            pool_to_fixed_size(emitter);
            break;
        case EDIT_SCALAR:
            job_note_change(emitter->job, node, "now computes %s", edit->name);
            rewrite_set_input(rewrite, node, edit->input, emit_scalar(emitter, edit));
            break;
        }
    }
}

void edit_for_axes(Follower *follower, Rewrite *rewrite)
{
    emit_sweep(follower->job, rewrite, edit_node, follower);
}
