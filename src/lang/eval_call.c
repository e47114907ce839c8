/* Calls, their budgets, and errors at run time. */
#include "lang/eval.h"

#include "base/limits.h"
#include "lang/scope.h"

enum { MOST_DEPTH = 10 * LIMIT_NESTING }; /* Of the evaluator's own recursion. */

static _Noreturn void fail_here(Eval *eval, ErrorKind kind, const char *message)
{
    Text node = {.arena = eval->arena};
    node_print(&node, eval->rule->model, eval->rule->node);
    source_fail(eval->arena->context, kind, eval->frame->routine->source, eval->offset,
                "%s, in the rule for %s", message, text_view(&node).data);
}

void eval_fail(Eval *eval, const char *format, ...)
{
    Text message = {.arena = eval->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    fail_here(eval, ERROR_MALFORMED, text_view(&message).data);
}

const char *eval_place(Eval *eval)
{
    const Source *source = eval->frame->routine->source;
    return arena_format(eval->arena, "%.*s:%zu", STR_ARG(source->name),
                        source_line(source, eval->offset))
        .data;
}

void eval_charge(Eval *eval, size_t steps)
{
    eval->steps += steps;
    if (eval->steps > LIMIT_RULE_STEPS)
        fail_here(eval, ERROR_LIMIT,
                  arena_format(eval->arena, "stopped after %d steps", LIMIT_RULE_STEPS).data);
}

void eval_descend(Eval *eval)
{
    eval_charge(eval, 1);
    if (++eval->depth > MOST_DEPTH)
        fail_here(eval, ERROR_LIMIT,
                  arena_format(eval->arena, "calls, blocks and lists nest more than %d deep in all",
                               MOST_DEPTH)
                      .data);
}

static bool takes_sizes(const Hint *type, bool is_binding)
{
    return type->kind == HINT_SHAPE || (is_binding && hint_is_sizes(type));
}

Object object_coerce(Eval *eval, Object object, const Hint *type, bool is_binding)
{
    type = hint_unwrapped(type);
    if (object.kind == OBJECT_TENSOR)
        return takes_sizes(type, is_binding) ? object_sizes(eval, object) : object;
    if (object.kind != OBJECT_LIST || type->kind != HINT_LIST ||
        !takes_sizes(hint_unwrapped(type->member), is_binding))
        return object;
    Items items = items_concat(eval, object.list->now, items_of(NULL, 0));
    bool has_tensor = items.member.kind == OBJECT_TENSOR;
    items.member = object_coerce(eval, items.member, type->member, is_binding);
    for (int i = 0; i < items.count; i++) {
        has_tensor |= items.items[i].kind == OBJECT_TENSOR;
        items.items[i] = object_coerce(eval, items.items[i], type->member, is_binding);
    }
    return has_tensor ? object_of_items(eval, items) : object;
}

Object *routine_slots(Eval *eval, Routine *routine, size_t argument_count)
{
    size_t count = routine_checked(routine)->locals.count;
    return objects_new(eval, (count > argument_count ? count : argument_count) + 1);
}

static void fill_defaults(Eval *eval, const Code *code, Object *slots)
{
    for (uint32_t i = 0; i < code->parameter_count - code->is_variadic; i++)
        if (slots[i].kind == OBJECT_UNBOUND)
            slots[i] = eval_term(eval, code->locals.items[i].fallback);
}

static Object run_builtin(Eval *eval, const Routine *routine, Object *slots, size_t argument_count)
{
    const Code *code = routine->code;
    uint32_t offset = eval->offset;
    fill_defaults(eval, code, slots);
    eval->offset = offset;
    Call call = {eval,
                 eval->rule,
                 eval->sym,
                 slots,
                 code->is_variadic ? argument_count : code->parameter_count,
                 routine->builtin->variant};
    return routine->builtin->run(&call);
}

Object eval_routine(Eval *eval, const Routine *routine, Object *slots, size_t argument_count)
{
    if (routine->builtin)
        return run_builtin(eval, routine, slots, argument_count);
    if (++eval->call_depth > LIMIT_NESTING)
        fail_here(eval, ERROR_LIMIT,
                  arena_format(eval->arena, "calls nest more than %d deep", LIMIT_NESTING).data);
    const Code *code = routine->code;
    Frame *caller = eval->frame;
    uint32_t offset = eval->offset;
    Frame frame = {routine, slots, code->locals.count + 1, {EXPR_FALSE, EXPR_FALSE, EXPR_FALSE}};
    eval->frame = &frame;
    eval->offset = routine->offset;
    fill_defaults(eval, code, slots);
    for (uint32_t i = 0; i < code->parameter_count; i++)
        slots[i] = object_coerce(eval, slots[i], code->locals.items[i].hint, false);
    eval_body(eval, code->body);
    eval->frame = caller;
    eval->offset = offset;
    eval->call_depth--;
    return slots[code->locals.count];
}

Object eval_call(Eval *eval, const Term *call)
{
    const Builtin *builtin = call->routine->builtin;
    if (builtin && builtin->is_wanted && !builtin->is_wanted(eval->rule))
        return NONE_OBJECT;
    Object *slots = routine_slots(eval, call->routine, call->count);
    for (uint32_t i = 0; i < call->count; i++)
        slots[call->operands[i]->position] = eval_term(eval, call->operands[i]);
    eval->offset = call->offset;
    return eval_routine(eval, call->routine, slots, call->count);
}
