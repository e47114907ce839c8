/* The rule of one of the format's own operators, for an operator that is one in disguise. */
#include "lang/eval.h"

#include "infer/walk/control.h"

static const OpRule *find_standard(const Call *call, Str name, int count)
{
    const Dialect *dialect = walk_dialect(call->rule->walk);
    const OpRule *op = dialect->standard_rule ? dialect->standard_rule(name) : NULL;
    if (!op)
        eval_fail(call->eval, "this format has no standard operator \"%.*s\"", STR_ARG(name));
    if (count < op->inputs.min || count > op->inputs.max)
        eval_fail(call->eval, "%s cannot take %d input%s", op->name, count, count == 1 ? "" : "s");
    return op;
}

/* A list among the arguments stands for its items. */
static Items flat_inputs(const Call *call)
{
    Items all = items_of(NULL, 0);
    for (size_t i = 1; i < call->count; i++) {
        Object input = call->args[i];
        all = items_concat(call->eval, all,
                           object_is_sequence(input) ? input.list->now : items_of(&input, 1));
    }
    return all;
}

static void pass_inputs(const Call *call, Items given, Rule *inner)
{
    inner->input_count = (uint32_t)given.count;
    const Abstract **inputs = NEW_ARRAY(call->eval->arena, const Abstract *, inner->input_count);
    ValueId *ids = NEW_ARRAY(call->eval->arena, ValueId, inner->input_count);
    for (uint32_t i = 0; i < inner->input_count; i++) {
        Object input = given.items[i];
        inputs[i] = input.kind == OBJECT_NONE ? NULL : object_as_tensor(call->eval, input);
        ids[i] = input.input ? call->rule->input_ids[input.input - 1] : NO_VALUE;
    }
    inner->inputs = inputs;
    inner->input_ids = ids;
    for (uint32_t i = 0; i < inner->op->inputs.min; i++)
        rule_input(inner, i);
}

static Object standard(const Call *call)
{
    Eval *eval = call->eval;
    Str name = object_as_string(eval, call->args[0]);
    Items inputs = flat_inputs(call);
    if (!name.data || inputs.count < 0)
        return UNKNOWN_OBJECT;
    Rule inner = *call->rule;
    inner.op = find_standard(call, name, inputs.count);
    pass_inputs(call, inputs, &inner);
    if (inner.op->outputs.max != MANY)
        inner.output_count = inner.op->outputs.max;
    inner.outputs = NEW_ARRAY(eval->arena, const Abstract *, inner.output_count);
    inner.drafts = NEW_ARRAY(eval->arena, Abstract, inner.output_count + 1);
    inner.op->infer(&inner);

    Object *results = objects_new(eval, inner.output_count);
    for (uint32_t i = 0; i < inner.output_count; i++) {
        const Abstract *output = inner.outputs[i];
        if (output == &inner.drafts[i])
            output = abstract_intern(inner.pool, output);
        results[i] = output ? object_of_abstract(eval, output) : UNKNOWN_OBJECT;
    }
    return object_list(eval, results, inner.output_count);
}

const Builtin standard_builtins[] = {
    {"standard(name: str, *inputs) -> list", standard, 0},
    {0},
};
