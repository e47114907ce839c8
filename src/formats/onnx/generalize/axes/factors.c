/* Carries the factors of each axis from node to node, and compares the axes that meet. */
#include "formats/onnx/generalize/axes/follow.h"

#include "sym/print.h"

#include <inttypes.h>

bool is_free(const Follower *follower, const Sym *sym, Expr size)
{
    return size != EXPR_UNKNOWN && job_mentions_free_axis(follower->job, sym, size);
}

int64_t example_size(const Follower *follower, ValueId id, int axis)
{
    Shape shape = rewrite_shape(follower->example, id);
    return axis >= 0 && axis < shape.rank
               ? size_number(follower->example->analysis->sym, shape.sizes[axis])
               : -1;
}

Suspect *suspect_at(Follower *follower, ValueId value, int index)
{
    SuspectVec *suspects = &follower->suspects[value];
    for (uint32_t i = 0; i < suspects->count; i++)
        if (suspects->items[i]->index == index)
            return suspects->items[i];
    Suspect *suspect = NEW(follower->arena, Suspect);
    *suspect = (Suspect){.value = value, .index = index};
    VEC_PUSH(follower->arena, suspects, suspect);
    return suspect;
}

FactorVec axis_factors(Follower *follower, ValueId id, int axis, Expr size)
{
    const FactorVec *known = follower->values[id].factors;
    if (known && axis < rewrite_shape(follower->example, id).rank && known[axis].count)
        return known[axis];
    FactorVec whole = {0};
    VEC_PUSH(follower->arena, &whole, (Factor){size, example_size(follower, id, axis), NULL});
    return whole;
}

void set_factors(Follower *follower, ValueId id, int axis, FactorVec factors)
{
    int rank = rewrite_shape(follower->example, id).rank;
    Followed *value = &follower->values[id];
    if (axis >= rank)
        return;
    if (!value->factors)
        value->factors = NEW_ARRAY(follower->arena, FactorVec, (size_t)rank);
    value->factors[axis] = factors;
}

/* A loop's body is walked several times, and the last time is the general one. */
void add_edit(Follower *follower, const Node *node, Edit edit)
{
    Followed *value = &follower->values[first_output(node)];
    for (Edit *old = value->edits.items; old && old < value->edits.items + value->edits.count;
         old++)
        if (old->kind == edit.kind && old->input == edit.input && old->index == edit.index) {
            *old = edit;
            return;
        }
    VEC_PUSH(follower->arena, &value->edits, edit);
}

void force(Follower *follower, Suspect *suspect, const Sym *sym, Expr size)
{
    if (suspect->sym)
        return;
    suspect->sym = sym;
    suspect->forced = size;
    follower->has_learnt = true;
}

const char *size_text(const Follower *follower, Sym *sym, Expr size)
{
    int64_t example = job_evaluate(follower->job, sym, size, 0);
    Str text = expr_text(sym, size);
    return example < 0 ? text.data
                       : arena_format(follower->arena, "%s (%" PRId64 ")", text.data, example).data;
}

void replace_input(Rule *rule, uint32_t index, const Abstract *value)
{
    const Abstract **inputs =
        arena_copy(rule->scratch, rule->inputs, rule->input_count * sizeof(Abstract *));
    inputs[index] = value;
    rule->inputs = inputs;
}

/* One axis of one input of the node. */
typedef struct {
    uint32_t input;
    int axis;
    Expr size;
    FactorVec factors;
} Side;

static bool side_in(Follower *follower, const Rule *rule, const Lanes *lanes, uint32_t input,
                    int axis, Side *side)
{
    const Operand *operand = &lanes->inputs[input];
    if (axis < 0 || !rule->inputs[input] || rule->inputs[input]->shape.rank != operand->shape.rank)
        return false;
    Expr size = rule->inputs[input]->shape.sizes[axis];
    *side = (Side){input, axis, size, axis_factors(follower, operand->id, axis, size)};
    return true;
}

static void resize_input(Rule *rule, const Side *side, Expr size)
{
    const Abstract *old = rule->inputs[side->input];
    Expr *sizes =
        arena_copy(rule->scratch, old->shape.sizes, (size_t)old->shape.rank * sizeof(Expr));
    sizes[side->axis] = size;
    replace_input(rule, side->input,
                  abstract_tensor(rule->pool, old->dtype, (Shape){old->shape.rank, sizes}));
}

/* True if a free part of a cut size was among them, which another part can then be instead. */
static bool fix_factors(Follower *follower, const Sym *sym, FactorVec factors)
{
    bool has_moved = false;
    for (uint32_t i = 0; i < factors.count; i++) {
        Suspect *suspect = factors.items[i].suspect;
        if (!suspect || suspect->is_fixed)
            continue;
        suspect->is_fixed = true;
        follower->has_learnt |= suspect->is_part;
        has_moved |= suspect->is_part && is_free(follower, sym, factors.items[i].size);
    }
    follower->has_moved_a_part |= has_moved;
    return has_moved;
}

static bool have_same_examples(FactorVec a, FactorVec b)
{
    for (uint32_t i = 0; a.count == b.count && i < a.count; i++)
        if (a.items[i].example != b.items[i].example)
            return false;
    return a.count == b.count;
}

/* True if every factor of `rigid` that faces a free one is a target that can be made to match. */
static bool force_factors(Follower *follower, const Sym *sym, FactorVec rigid, const Side *free)
{
    FactorVec whole = {&(Factor){free->size, rigid.items[0].example, NULL}, 1, 1};
    FactorVec facing = rigid.count == 1 ? whole : free->factors;
    if (!have_same_examples(rigid, facing))
        return false;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < rigid.count; i++) {
            Suspect *suspect = rigid.items[i].suspect;
            Expr size = facing.items[i].size;
            if (!is_free(follower, sym, size))
                continue;
            if (!suspect || suspect->is_part || suspect->sym ||
                job_evaluate(follower->job, sym, size, 0) < 0)
                return false;
            if (pass)
                force(follower, suspect, sym, size);
        }
    return true;
}

static void meet_table(Follower *follower, Rule *rule, const Lanes *lanes, const Side *table,
                       const Side *free)
{
    const Operand *operand = &lanes->inputs[table->input];
    Edit edit = {EDIT_STRETCH, .input = table->input, .index = table->axis, .value = free->size,
                 .broadcasts =
                     analysis_properties(follower->example->analysis, rule->node->op).elementwise ==
                     ELEMENTWISE_BROADCAST};
    int64_t length = size_number(rule->sym, table->size);
    if (repeats_along(&follower->constants, operand->id, table->axis, length, 1)) {
        add_edit(follower, rule->node, edit);
    } else if (!fix_factors(follower, rule->sym, free->factors)) {
        Str finding = arena_format(
            follower->arena, "reads a table %s, whose axis %d is as long as %s",
            job_shape_text(follower->job, follower->example->analysis->sym, operand->shape),
            table->axis, size_text(follower, rule->sym, free->size));
        SymbolIdVec symbols = {0};
        expr_collect_symbols(rule->sym, free->size, rule->scratch, &symbols);
        const char *following = free->factors.count > 1 || symbols.count > 1
                                    ? NULL
                                    : "use the start of the table, which allows no larger size";
        edit.kind = EDIT_TRIM;
        if (job_ask(follower->job, rule->node, finding, NULL, following) == DECISION_FOLLOW) {
            rule_require(rule, expr_le(rule->sym, free->size, table->size),
                         "the table is that long");
            add_edit(follower, rule->node, edit);
        }
    }
}

/* In a square example, rows then columns looks the same as columns then rows. */
static void meet_free(Follower *follower, const Rule *rule, const Side *a, const Side *b)
{
    bool is_alike = have_same_examples(a->factors, b->factors);
    for (uint32_t i = 0; is_alike && a->size == b->size && i < a->factors.count; i++)
        if (a->factors.items[i].size != b->factors.items[i].size)
            job_refuse(follower->job, rule->node,
                       "matches two axes of size %s whose factors come in different orders",
                       size_text(follower, rule->sym, a->size));
}

static bool is_stored(const Follower *follower, ValueId id)
{
    return rewrite_tensor(follower->example, id);
}

static void meet(Follower *follower, Rule *rule, const Lanes *lanes, const Side *a, const Side *b)
{
    const Operand *first = &lanes->inputs[a->input], *second = &lanes->inputs[b->input];
    int64_t example = example_size(follower, first->id, a->axis);
    if (example < 0 || example != example_size(follower, second->id, b->axis))
        return;
    if (size_number(rule->sym, a->size) < 0) {
        if (is_free(follower, rule->sym, a->size) && is_free(follower, rule->sym, b->size))
            meet_free(follower, rule, a, b);
    } else if (example == 1 && first->broadcasts) {
        return;
    } else if (is_free(follower, rule->sym, b->size)) {
        if (!force_factors(follower, rule->sym, a->factors, b))
            meet_table(follower, rule, lanes, a, b);
        resize_input(rule, a, b->size);
    } else if (is_stored(follower, first->id) &&
               !repeats_along(&follower->constants, first->id, a->axis, example, 1)) {
        fix_factors(follower, rule->sym, b->factors);
    }
}

static void meet_weights(Follower *follower, Rule *rule, const Side *side)
{
    bool has_moved = fix_factors(follower, rule->sym, side->factors);
    int64_t example = example_size(follower, rule->node->inputs[side->input], side->axis);
    if (!is_free(follower, rule->sym, side->size) || example < 0)
        return;
    if (!has_moved)
        job_refuse(follower->job, rule->node, "has weights or attributes that fix %s",
                   size_text(follower, rule->sym, side->size));
    resize_input(rule, side, expr_const(rule->sym, example));
}

void meet_inputs(Follower *follower, Rule *rule, const Lanes *lanes)
{
    for (uint32_t lane = 0; lane < lanes->kinds.count; lane++) {
        LaneKind kind = lanes->kinds.items[lane];
        Side best = {0}, side;
        bool has_best = false;
        /* Every input is compared with one that is free along the lane, if any is. */
        for (uint32_t i = 0; kind != LANE_JOINED && i < rule->input_count; i++)
            if (side_in(follower, rule, lanes, i, operand_axis(&lanes->inputs[i], (int)lane),
                        &side) &&
                (!has_best || (is_free(follower, rule->sym, side.size) &&
                               !is_free(follower, rule->sym, best.size)))) {
                best = side;
                has_best = true;
            }
        if (has_best && kind == LANE_FIXED)
            meet_weights(follower, rule, &best);
        for (uint32_t i = 0; has_best && kind != LANE_FIXED && i < rule->input_count; i++)
            if (i != best.input && side_in(follower, rule, lanes, i,
                                           operand_axis(&lanes->inputs[i], (int)lane), &side)) {
                meet(follower, rule, lanes, &side, &best);
                if (!is_free(follower, rule->sym, best.size))
                    meet(follower, rule, lanes, &best, &side);
            }
    }
}

static bool inherit(Follower *follower, const Rule *rule, const Lanes *lanes, uint32_t input,
                    int from, uint32_t output, int axis)
{
    const FactorVec *known = follower->values[lanes->inputs[input].id].factors;
    Side side;
    if (!known || !side_in(follower, rule, lanes, input, from, &side) || !known[from].count ||
        side.size != rule->outputs[output]->shape.sizes[axis])
        return false;
    /* The rule may have been shown another size than the input has. */
    Expr product = EXPR_ONE;
    for (uint32_t i = 0; i < side.factors.count; i++)
        product = expr_mul(rule->sym, product, side.factors.items[i].size);
    if (is_free(follower, rule->sym, product) != is_free(follower, rule->sym, side.size))
        return false;
    set_factors(follower, lanes->outputs[output].id, axis, side.factors);
    return true;
}

/* An axis that keeps its place and its size keeps its factors, even if the node works along it. */
void pass_factors_on(Follower *follower, Rule *rule, const Lanes *lanes)
{
    for (uint32_t i = 0; i < rule->output_count; i++) {
        const Operand *output = &lanes->outputs[i];
        if (output->id == NO_VALUE || !rule->outputs[i] ||
            rule->outputs[i]->shape.rank != output->shape.rank)
            continue;
        for (int axis = 0; axis < output->shape.rank; axis++) {
            bool is_shared = false, is_done = false;
            for (uint32_t input = 0; input < rule->input_count && !is_done; input++) {
                int from = operand_axis(&lanes->inputs[input], output->lanes[axis]);
                is_shared |= from >= 0;
                is_done = inherit(follower, rule, lanes, input, from, i, axis);
            }
            if (!is_shared && axis < lanes->inputs->shape.rank &&
                lanes->kinds.items[output->lanes[axis]] != LANE_FIXED)
                inherit(follower, rule, lanes, 0, axis, i, axis);
        }
    }
}
