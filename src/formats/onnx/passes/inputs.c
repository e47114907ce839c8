/* Takes out of the signature the inputs that options have decided. */
#include "formats/onnx/passes/editor.h"
#include "passes/contents.h"

/* The graph builds the optional itself, from nothing or from a plain input. What unwraps or tests
 * it then folds like any other node. */
static ValueId resolve_optional(Rewrite *rewrite, ValueId input)
{
    const Value old = *model_value(rewrite->model, input);
    const Abstract *known = rewrite_known(rewrite, input);
    Attribute type = {STR("type"), {LITERAL_TYPE, .type = old.declared->members}};
    ValueId plain = NO_VALUE;
    if (known->kind != ABSTRACT_NONE) {
        Abstract draft = *known;
        draft.is_optional = false;
        const Abstract *present = abstract_intern(&rewrite->analysis->pool, &draft);
        plain = rewrite_add_value(rewrite, old.name, present);
        model_value(rewrite->model, plain)->declared = old.declared->members;
        rewrite->states.items[plain].stands_for = input;
    }
    NodeDraft wrap = {onnx_op(rewrite, "Optional"), &plain, plain != NO_VALUE, &type,
                      .attribute_count = plain == NO_VALUE};
    rewrite_replace(rewrite, input, rewrite_add_known(rewrite, wrap, known));
    return plain;
}

/* Gives the input that takes its place, or NO_VALUE. */
static ValueId resolve_input(Rewrite *rewrite, ValueId input)
{
    const Value *value = model_value(rewrite->model, input);
    const Abstract *known = rewrite_known(rewrite, input);
    if (!rewrite_has_option(rewrite, input)) {
        if (!value->constant || !rewrite->options->freeze_initializers)
            return input;
        VEC_PUSH(rewrite->arena, &rewrite->block->constants, input);
        return NO_VALUE;
    }
    if (rewrite_is_output(rewrite, input))
        return input;
    if (value->declared && value->declared->kind == TYPE_OPTIONAL)
        return known->kind == ABSTRACT_NONE || known->kind == ABSTRACT_TENSOR
                   ? resolve_optional(rewrite, input)
                   : input;
    bool has_value =
        known->contents && known->count && contents_of(rewrite, known) == CONTENTS_CONSTANT;
    ValueId constant = has_value ? rewrite->editor->make_constant(rewrite, known) : NO_VALUE;
    rewrite_replace(rewrite, input, constant);
    return constant != NO_VALUE ? NO_VALUE : input;
}

void onnx_resolve_inputs(Rewrite *rewrite)
{
    Block *graph = rewrite->model->graph;
    ValueIdVec kept = {0};
    bool is_same = true;
    rewrite_insert_at_start(rewrite, graph);
    for (uint32_t i = 0; i < graph->inputs.count; i++) {
        ValueId input = resolve_input(rewrite, graph->inputs.items[i]);
        is_same &= input == graph->inputs.items[i];
        if (input != NO_VALUE)
            VEC_PUSH(rewrite->arena, &kept, input);
    }
    if (!is_same)
        rewrite_set_inputs(rewrite, graph, kept.items, kept.count);
}
