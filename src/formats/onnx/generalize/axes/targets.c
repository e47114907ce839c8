/* The constants that say how long an output is: targets, bounds and the sizes of parts.
 */
#include "formats/onnx/generalize/axes/follow.h"

#include "base/integer.h"
#include "sym/copy.h"
#include "sym/print.h"

#include <inttypes.h>

enum {
    NO_END = INT32_MAX, /* Exporters write this, or more, for "to the end". */
    /* A bound this close to an end of the axis is taken for a margin, and not for a size. */
    USUAL_MARGIN = 2,
};

static Expr forced_size(const Suspect *suspect, Sym *sym)
{
    return suspect->sym ? expr_copy(sym, suspect->sym, suspect->forced) : EXPR_UNKNOWN;
}

static void set_element(Follower *follower, Rule *rule, const char *name, uint32_t input,
                        int element, Expr value)
{
    add_edit(follower, rule->node, (Edit){EDIT_ELEMENT, name, input, element, .value = value});
    if (input >= rule->input_count || !rule->inputs[input]) {
        Attribute *attributes =
            arena_copy(rule->scratch, rule->attributes, rule->attribute_count * sizeof(Attribute));
        rule->attributes = attributes;
        for (uint32_t i = 0; i < rule->attribute_count; i++) {
            Literal *list = &attributes[i].value;
            if (!str_is(attributes[i].name, name) || list->kind != LITERAL_INTS ||
                (uint32_t)element >= list->count)
                continue;
            int64_t *numbers =
                arena_copy(rule->scratch, list->integers, list->count * sizeof *numbers);
            list->integers = numbers;
            if (!expr_as_const(rule->sym, value, &numbers[element]))
                job_refuse(follower->job, rule->node,
                           "has its %s in an attribute, which cannot follow a size; "
                           "onnx.version_converter can raise the model's operator set",
                           name);
        }
        return;
    }
    Abstract draft = *rule->inputs[input];
    if (!draft.contents || (uint32_t)element >= draft.count)
        return;
    Element *contents = arena_copy(rule->scratch, draft.contents, draft.count * sizeof(Element));
    contents[element] = value;
    draft.contents = contents;
    draft.least = draft.greatest = EXPR_UNKNOWN;
    replace_input(rule, input, abstract_intern(rule->pool, &draft));
}

/* The size of the first input's axis that an axis of the output comes from. */
static Expr source_size(const Node *node, Shape from, int rank, int axis)
{
    int at = axis - rank + from.rank;
    return node_is(node, "ConstantOfShape|AffineGrid") || at < 0 || !shape_has_rank(from)
               ? EXPR_ONE
               : from.sizes[at];
}

/* Whether the target holds a number for this axis which could have been a size. */
static bool is_open_target(const Follower *follower, const Sym *sym, const Node *node,
                           const Abstract *target, Expr source, int axis)
{
    int element = target_element(follower->example, node, axis);
    if (element < 0 || !target->contents || (uint32_t)element >= target->count)
        return false;
    int64_t number = size_number(sym, target->contents[element]);
    if (node_is(node, "Resize"))
        return number >= 0 && source != target->contents[element];
    return number > 1 && source == EXPR_ONE;
}

static void follow_target(Follower *follower, Rule *rule)
{
    const Node *node = rule->node;
    uint32_t input = (uint32_t)target_input(node);
    const Abstract *target = rule_input(rule, input);
    int rank = rewrite_shape(follower->example, node->outputs[0]).rank;
    for (int axis = 0; axis < rank; axis++) {
        Expr source = source_size(node, rule_shape(rule, 0), rank, axis);
        int element = target_element(follower->example, node, axis);
        if (is_open_target(follower, rule->sym, node, target, source, axis)) {
            const Suspect *suspect = suspect_at(follower, node->outputs[0], axis);
            if (suspect->sym)
                set_element(follower, rule, "sizes", input, element,
                            forced_size(suspect, rule->sym));
        } else if (node_is(node, "Expand") && is_free(follower, rule->sym, source) &&
                   element >= 0 && target->contents &&
                   size_number(rule->sym, target->contents[element]) > 1) {
            set_element(follower, rule, "sizes", input, element, EXPR_ONE);
        }
    }
}

/* A Slice along a free axis, as far as its bounds are numbers. */
typedef struct {
    int element;
    int64_t length, start, end, step;
    bool doubts_start, doubts_end;
} Cut;

static bool may_be_fraction(int64_t part, int64_t length)
{
    return part > USUAL_MARGIN && (length % part == 0 || part >= length / 4);
}

static bool is_number_in(const Sym *sym, const Node *node, const Abstract *const *inputs,
                         uint32_t input, int element)
{
    int64_t number;
    return input >= node->input_count ||
           (inputs[input] && inputs[input]->contents && (uint32_t)element < inputs[input]->count &&
            expr_as_const(sym, inputs[input]->contents[element], &number));
}

static bool cut_along(const Follower *follower, const Sym *sym, const Node *node,
                      const Abstract *const *inputs, int axis, Cut *cut)
{
    const Sym *example = follower->example->analysis->sym;
    SliceAxis slice;
    *cut = (Cut){.length = example_size(follower, node->inputs[0], axis)};
    if (!is_free(follower, sym, inputs[0]->shape.sizes[axis]) || cut->length < 1 ||
        !slice_axis(follower->example, node, axis, &slice) || slice.element < 0 ||
        !expr_as_const(example, slice.step, &cut->step))
        return false;
    cut->element = slice.element;
    bool has_start = is_number_in(sym, node, inputs, 1, slice.element) &&
                     expr_as_const(example, slice.start, &cut->start);
    bool has_end = is_number_in(sym, node, inputs, 2, slice.element) &&
                   expr_as_const(example, slice.end, &cut->end);
    int64_t start = int_max(cut->start, -NO_END), end = int_max(cut->end, -NO_END),
            length = cut->length;
    if (cut->step < 0) {
        cut->doubts_start =
            has_start && start < NO_END && (start >= 0 || may_be_fraction(-start, length));
        cut->doubts_end = has_end && end > -NO_END && end != 0;
    } else {
        bool is_margin =
            start < cut->step || start == -end || (start <= USUAL_MARGIN && start < length / 3);
        cut->doubts_start =
            has_start && (start < 0 ? start > -NO_END && may_be_fraction(-start, length)
                                    : !is_margin || may_be_fraction(start, length));
        cut->doubts_end =
            has_end && (end < 0 ? may_be_fraction(-end, length) : end > 1 && end / 2 < length);
    }
    return cut->doubts_start || cut->doubts_end;
}

static bool can_be_forced(const Cut *cut)
{
    return cut->step == 1 && cut->start == 0 && cut->end > 0;
}

static bool can_count_from_end(const Cut *cut)
{
    return cut->step > 0 && (!cut->doubts_start || cut->start > 0) &&
           (!cut->doubts_end || cut->end > 0);
}

static void follow_slice(Follower *follower, Rule *rule)
{
    const Node *node = rule->node;
    const Abstract *const *inputs = rule->inputs;
    for (int axis = 0; axis < rule_shape(rule, 0).rank; axis++) {
        Cut cut;
        if (!cut_along(follower, rule->sym, node, inputs, axis, &cut))
            continue;
        const Suspect *suspect = suspect_at(follower, node->outputs[0], axis);
        /* An undecided node is listed anyway, and following it spares the later ones false
         * findings. */
        Decision decision = job_decision(follower->job, node);
        bool follows =
            decision == DECISION_FOLLOW || (decision == DECISION_NONE && !can_be_forced(&cut));
        if (follows && can_count_from_end(&cut) && !suspect->sym) {
            int64_t end = cut.end < cut.length ? cut.end - cut.length : INT64_MAX;
            if (cut.doubts_start)
                set_element(follower, rule, "starts", 1, cut.element,
                            expr_const(rule->sym, cut.start - cut.length));
            if (cut.doubts_end)
                set_element(follower, rule, "ends", 2, cut.element, expr_const(rule->sym, end));
        } else if (suspect->sym) {
            Expr end = forced_size(suspect, rule->sym);
            bool is_whole = end == inputs[0]->shape.sizes[axis];
            set_element(follower, rule, "ends", 2, cut.element,
                        is_whole ? expr_const(rule->sym, INT64_MAX) : end);
        }
    }
}

/* The parts that nothing forces stay as long as they are, and the longest takes what is left. */
static void follow_split(Follower *follower, Rule *rule)
{
    const Node *node = rule->node;
    Shape shape = rule_shape(rule, 0);
    int axis = axis_from_front(node_int(node, "axis", 0), shape.rank);
    IntList sizes = node_list(follower->example, node, "split", 1);
    bool are_numbers = sizes.count == (int)node->output_count;
    for (int i = 0; are_numbers && i < sizes.count; i++)
        are_numbers = is_number_in(rule->sym, node, rule->inputs, 1, i);
    if (axis < 0 || !are_numbers || !is_free(follower, rule->sym, shape.sizes[axis]))
        return;
    Expr rest = shape.sizes[axis];
    int longest = -1, open = 0;
    bool are_equal = true;
    for (int i = 0; i < sizes.count; i++) {
        const Suspect *suspect = suspect_at(follower, node->outputs[i], axis);
        Expr size =
            suspect->sym ? forced_size(suspect, rule->sym) : expr_const(rule->sym, sizes.items[i]);
        rest = expr_sub(rule->sym, rest, size);
        are_equal &= sizes.items[i] == sizes.items[0] && !suspect->sym;
        open += !suspect->sym && sizes.items[i] > 1;
        if (suspect->sym)
            set_element(follower, rule, "split", 1, i, size);
        else if (longest < 0 || sizes.items[i] > sizes.items[longest])
            longest = i;
    }
    Decision decision = DECISION_KEEP;
    if (open > 1 || (are_equal && sizes.count > 1))
        decision =
            job_ask(follower->job, node,
                    arena_format(follower->arena, "cuts %s into parts of fixed lengths",
                                 size_text(follower, rule->sym, shape.sizes[axis])),
                    "let the longest part take what is left", are_equal ? "cut equal parts" : NULL);
    Expr share = expr_floor_div(rule->sym, shape.sizes[axis], expr_const(rule->sym, sizes.count));
    for (int i = 0; decision == DECISION_FOLLOW && i < sizes.count; i++)
        set_element(follower, rule, "split", 1, i, share);
    if (decision != DECISION_FOLLOW && longest >= 0)
        set_element(follower, rule, "split", 1, longest,
                    expr_add(rule->sym, rest, expr_const(rule->sym, sizes.items[longest])));
}

bool follow_targets(Follower *follower, Rule *rule)
{
    if (node_is(rule->node, "AveragePool|MaxPool|LpPool"))
        return follow_pool(follower, rule);
    if (node_is(rule->node, "Slice"))
        follow_slice(follower, rule);
    else if (node_is(rule->node, "Split"))
        follow_split(follower, rule);
    else if (target_input(rule->node) >= 0)
        follow_target(follower, rule);
    return false;
}

/* An axis whose length is a suspect carries that mark until it meets a free axis, or weights. */
void suspect_outputs(Follower *follower, Rule *rule)
{
    const Node *node = rule->node;
    for (uint32_t i = 0; i < rule->output_count && !node_only_reshapes(node); i++) {
        const SuspectVec *suspects = &follower->suspects[node->outputs[i]];
        const Abstract *output = rule->outputs[i];
        for (uint32_t j = 0; node->outputs[i] != NO_VALUE && output && j < suspects->count; j++) {
            Suspect *suspect = suspects->items[j];
            int axis = suspect->index;
            Cut cut;
            if (suspect->sym || axis >= output->shape.rank)
                continue;
            Expr size = output->shape.sizes[axis];
            int64_t example = example_size(follower, node->outputs[i], axis);
            if (node_is(node, "Slice")) {
                if (!cut_along(follower, rule->sym, node, rule->inputs, axis, &cut) ||
                    !can_be_forced(&cut) || job_decision(follower->job, node) != DECISION_NONE)
                    continue;
                /* It is `min(end, size)`, which hides that the end is a number. */
                size = expr_const(rule->sym, example);
                Expr *sizes = arena_copy(rule->scratch, output->shape.sizes,
                                         (size_t)output->shape.rank * sizeof *sizes);
                sizes[axis] = size;
                output =
                    rule_set_tensor(rule, i, output->dtype, (Shape){output->shape.rank, sizes});
            }
            FactorVec factors = {0};
            VEC_PUSH(follower->arena, &factors, (Factor){size, example, suspect});
            if (size_number(rule->sym, size) >= 0)
                set_factors(follower, node->outputs[i], axis, factors);
        }
    }
}

static void review_slice(Follower *follower, const Rewrite *rewrite, const Node *node)
{
    Sym *sym = rewrite->analysis->sym;
    const Abstract **inputs = NEW_ARRAY(follower->arena, const Abstract *, node->input_count);
    for (uint32_t i = 0; i < node->input_count; i++)
        inputs[i] = rewrite_known(rewrite, node->inputs[i]);
    for (int axis = 0; axis < inputs[0]->shape.rank; axis++) {
        Cut cut;
        if (!cut_along(follower, sym, node, inputs, axis, &cut) ||
            suspect_at(follower, node->outputs[0], axis)->sym)
            continue;
        Str finding = arena_format(follower->arena, "%s at %" PRId64 " along %s",
                                   cut.doubts_start ? "starts" : "ends",
                                   cut.doubts_start ? cut.start : cut.end,
                                   size_text(follower, sym, inputs[0]->shape.sizes[axis]));
        job_ask(follower->job, node, finding, "keep the bounds",
                can_count_from_end(&cut) ? "count them from the end of the axis" : NULL);
    }
}

static void review_target(Follower *follower, const Rewrite *rewrite, const Node *node,
                          Suspect *suspect)
{
    Sym *sym = rewrite->analysis->sym;
    int axis = suspect->index, rank = rewrite_shape(follower->example, node->outputs[0]).rank;
    Expr source = source_size(node, rewrite_shape(rewrite, node->inputs[0]), rank, axis);
    int64_t number = example_size(follower, node->outputs[0], axis);
    int64_t before = job_evaluate(follower->job, sym, source, 0);
    const FreeSize *like = free_size_like(follower, sym, number, source, rank - 1 - axis);
    bool has_free_source = is_free(follower, sym, source);
    if (suspect->sym || suspect->is_fixed || (!like && !has_free_source))
        return;
    Expr size = like         ? like->size
                : before > 0 ? expr_floor_div(sym, expr_mul(sym, source, expr_const(sym, number)),
                                              expr_const(sym, before))
                             : EXPR_UNKNOWN;
    Str finding = arena_format(follower->arena,
                               "makes axis %d as long as %" PRId64 ", which may have been %s", axis,
                               number, expr_text(sym, size).data);
    if (job_ask(follower->job, node, finding, "keep the number",
                size == EXPR_UNKNOWN ? NULL : "use that size") == DECISION_FOLLOW)
        force(follower, suspect, sym, size);
}

void review_targets(Follower *follower, const Rewrite *rewrite, const Node *node)
{
    const SuspectVec *suspects = &follower->suspects[first_output(node)];
    if (node_is(node, "Slice"))
        review_slice(follower, rewrite, node);
    else if (target_input(node) >= 0 && !node_only_reshapes(node))
        for (uint32_t i = 0; i < suspects->count; i++)
            review_target(follower, rewrite, node, suspects->items[i]);
}
