/* Resolves a function's names and checks its types. Checking is gradual: it reports what no run
 * could get past, and leaves the rest to the evaluator. */
#include "lang/scope.h"

typedef struct {
    Routine *routine;
    Code *code;
    Arena *arena;
    uint32_t named_count;  /* The locals before those of comprehensions. */
    VEC(uint32_t) shadows; /* The variables of the enclosing comprehensions. */
    bool in_default;
} Checker;

#define CHECK_FAIL(checker, term, ...) ROUTINE_FAIL((checker)->routine, (term)->offset, __VA_ARGS__)
#define ANY hint_plain(HINT_ANY)

static const Hint *check_term(Checker *checker, Term *term);

static const char *describe(const Checker *checker, const Hint *hint)
{
    return hint_text(&checker->arena->context->scratch, hint);
}

static const Hint *check_as(Checker *checker, Term *term, const Hint *wanted)
{
    const Hint *given = check_term(checker, term);
    if (!hint_accepts(wanted, given))
        CHECK_FAIL(checker, term, "expected %s, not %s", describe(checker, wanted),
                   describe(checker, given));
    return given;
}

static bool find_slot(const Checker *checker, Str name, uint32_t *slot)
{
    const Local *locals = checker->code->locals.items;
    for (uint32_t i = checker->shadows.count; i-- > 0;) {
        *slot = checker->shadows.items[i];
        if (str_equal(locals[*slot].name, name))
            return true;
    }
    for (*slot = 0; *slot < checker->named_count && !checker->in_default; ++*slot)
        if (str_equal(locals[*slot].name, name))
            return true;
    return false;
}

static _Noreturn void fail_undefined(const Checker *checker, const Term *term)
{
    if (strmap_find(&checker->routine->scope->skipped, term->name))
        CHECK_FAIL(checker, term, "`%.*s` needs Python's modules, which a rule cannot use",
                   STR_ARG(term->name));
    CHECK_FAIL(checker, term, "`%.*s` is not defined", STR_ARG(term->name));
}

static const Hint *constant_hint(Object constant)
{
    static const HintKind kinds[OBJECT_TUPLE + 1] = {
        [OBJECT_NONE] = HINT_NONE,     [OBJECT_BOOL] = HINT_BOOL,   [OBJECT_INT] = HINT_INT,
        [OBJECT_STRING] = HINT_STRING, [OBJECT_DTYPE] = HINT_DTYPE,
    };
    return hint_plain(kinds[constant.kind]);
}

static Object builtin_constant(const Checker *checker, const Term *term)
{
    if (str_is(term->name, "unknown"))
        return UNKNOWN_OBJECT;
    if (str_is(term->name, "boolean"))
        return object_dtype(DTYPE_BOOL);
    for (int dtype = DTYPE_UNKNOWN + 1; dtype < DTYPE_COUNT; dtype++)
        if (str_is(term->name, dtype_name((DType)dtype)))
            return object_dtype((DType)dtype);
    fail_undefined(checker, term);
}

static const Hint *check_name(Checker *checker, Term *term)
{
    uint32_t slot;
    if (find_slot(checker, term->name, &slot)) {
        const Local *local = &checker->code->locals.items[slot];
        term->kind = TERM_LOCAL;
        term->slot = slot;
        bool is_rebound = slot < checker->code->parameter_count && local->assignments;
        return local->hint && !is_rebound ? local->hint : ANY;
    }
    Routine *routine = scope_find(checker->routine->scope, term->name);
    if (!routine) {
        term->constant = builtin_constant(checker, term);
        term->kind = TERM_CONSTANT;
        return constant_hint(term->constant);
    }
    if (!routine->is_constant)
        CHECK_FAIL(checker, term, "`%.*s` is a function, and can only be called",
                   STR_ARG(term->name));
    term->kind = TERM_CALL;
    term->routine = routine;
    return routine_parsed(routine)->result;
}

static uint32_t find_parameter(const Checker *checker, const Term *call, uint32_t index)
{
    const Code *code = call->routine->code;
    const Term *argument = call->operands[index];
    if (!argument->keyword.size) {
        if (index >= UINT16_MAX || (index >= code->positional_count && !code->is_variadic))
            CHECK_FAIL(checker, argument, "too many arguments for `%.*s`",
                       STR_ARG(call->routine->name));
        return index;
    }
    for (uint32_t i = 0; i < code->parameter_count - code->is_variadic; i++)
        if (str_equal(code->locals.items[i].name, argument->keyword))
            return i;
    CHECK_FAIL(checker, argument, "`%.*s` has no parameter `%.*s`", STR_ARG(call->routine->name),
               STR_ARG(argument->keyword));
}

/* Makes `call` a call of `routine` with its operands. */
static const Hint *check_arguments(Checker *checker, Term *call, Routine *routine)
{
    const Code *code = routine_parsed(routine);
    call->kind = TERM_CALL;
    call->routine = routine;
    bool *is_given = NEW_ARRAY(checker->arena, bool, code->parameter_count);
    for (uint32_t i = 0; i < call->count; i++) {
        Term *argument = call->operands[i];
        uint32_t position = find_parameter(checker, call, i);
        bool is_extra = position >= code->parameter_count;
        const Local *parameter =
            &code->locals.items[is_extra ? code->parameter_count - 1 : position];
        if (!is_extra && is_given[position])
            CHECK_FAIL(checker, argument, "`%.*s` is given twice", STR_ARG(parameter->name));
        if (!is_extra)
            is_given[position] = true;
        argument->position = (uint16_t)position;
        const Hint *given = check_term(checker, argument);
        if (!hint_accepts(parameter->hint, given))
            CHECK_FAIL(checker, argument, "`%.*s` takes %s for `%.*s`, not %s",
                       STR_ARG(routine->name), describe(checker, parameter->hint),
                       STR_ARG(parameter->name), describe(checker, given));
    }
    for (uint32_t i = 0; i < code->parameter_count - code->is_variadic; i++)
        if (!is_given[i] && !code->locals.items[i].fallback)
            CHECK_FAIL(checker, call, "`%.*s` needs an argument for `%.*s`", STR_ARG(routine->name),
                       STR_ARG(code->locals.items[i].name));
    return code->result;
}

static bool is_in_math(const Checker *checker, const Term *attribute)
{
    const Term *owner = attribute->operands[0];
    uint32_t slot;
    return owner->kind == TERM_NAME && str_is(owner->name, "math") &&
           !find_slot(checker, owner->name, &slot);
}

static Routine *find_member(Checker *checker, const Term *attribute)
{
    bool in_math = is_in_math(checker, attribute);
    Text name = {.arena = checker->arena};
    text_add(&name, in_math ? "math." : ".");
    text_str(&name, attribute->name);
    Routine *routine = scope_find(checker->routine->scope, text_view(&name));
    if (routine)
        return routine;
    if (!in_math)
        check_term(checker, attribute->operands[0]);
    CHECK_FAIL(checker, attribute, "there is no `%s`", name.data);
}

static const Hint *check_attribute(Checker *checker, Term *term)
{
    Routine *routine = find_member(checker, term);
    term->count = !is_in_math(checker, term);
    return check_arguments(checker, term, routine);
}

static const Hint *check_is_instance(Checker *checker, Term *term)
{
    if (term->count != 2)
        CHECK_FAIL(checker, term, "`isinstance` takes a value and a type");
    check_term(checker, term->operands[0]);
    term->kind = TERM_IS_INSTANCE;
    term->hint = annotation_hint(checker->routine, term->operands[1], true);
    term->count = 1;
    return hint_plain(HINT_BOOL);
}

static const Hint *check_apply(Checker *checker, Term *term)
{
    const Term *callee = term->operands[0];
    if (callee->kind == TERM_ATTRIBUTE && !is_in_math(checker, callee)) {
        term->operands[0] = callee->operands[0];
        return check_arguments(checker, term, find_member(checker, callee));
    }
    term->operands++;
    term->count--;
    if (callee->kind == TERM_ATTRIBUTE)
        return check_arguments(checker, term, find_member(checker, callee));
    uint32_t slot;
    if (callee->kind != TERM_NAME || find_slot(checker, callee->name, &slot))
        CHECK_FAIL(checker, callee, "only a function can be called, and this is a variable");
    Routine *routine = scope_find(checker->routine->scope, callee->name);
    if (!routine && str_is(callee->name, "isinstance"))
        return check_is_instance(checker, term);
    if (!routine)
        fail_undefined(checker, callee);
    if (routine->is_constant)
        CHECK_FAIL(checker, callee, "only a function can be called, and this is a constant");
    return check_arguments(checker, term, routine);
}

static const Hint *operation_hint(Checker *checker, const Term *at, Operator op, const Hint *a,
                                  const Hint *b)
{
    a = hint_unwrapped(a);
    b = hint_unwrapped(b);
    if (a->kind == HINT_ANY || b->kind == HINT_ANY)
        return ANY;
    if (hint_is_number(a) && hint_is_number(b)) {
        if (op == OPERATOR_DIV || a->kind == HINT_FLOAT || b->kind == HINT_FLOAT)
            return hint_plain(HINT_FLOAT);
        bool may_be_float = op == OPERATOR_POW || a->kind == HINT_NUMBER || b->kind == HINT_NUMBER;
        return hint_plain(may_be_float ? HINT_NUMBER : HINT_INT);
    }
    bool a_has_items = a->kind >= HINT_SHAPE, b_has_items = b->kind >= HINT_SHAPE;
    if (op == OPERATOR_ADD && a->kind == HINT_STRING && b->kind == HINT_STRING)
        return a;
    if (op == OPERATOR_ADD && a_has_items && b_has_items)
        return hint_is_sizes(a) && hint_is_sizes(b) ? a : ANY;
    if (op == OPERATOR_MUL && hint_is_number(a_has_items ? b : a) && a_has_items != b_has_items)
        return hint_is_list(a) ? a : ANY;
    CHECK_FAIL(checker, at, "`%s` does not apply to %s and %s", operator_text(op),
               describe(checker, a), describe(checker, b));
}

static const Hint *item_hint(const Checker *checker, const Term *term, const Hint *sequence)
{
    sequence = hint_unwrapped(sequence);
    if (hint_is_list(sequence))
        return sequence->member;
    if (sequence->kind != HINT_ANY && sequence->kind != HINT_TUPLE)
        CHECK_FAIL(checker, term, "expected a list, not %s%s", describe(checker, sequence),
                   sequence->kind == HINT_TENSOR ? "; its sizes are `.shape`" : "");
    return ANY;
}

static const Hint *check_items(Checker *checker, Term *sequence)
{
    return item_hint(checker, sequence, check_term(checker, sequence));
}

static const Hint *check_comparison(Checker *checker, Term *term)
{
    for (uint32_t i = 0; i < term->count; i++) {
        Term *operand = term->operands[i];
        Operator op = term->operands[i ? i : 1]->link;
        if (op >= OPERATOR_LT && op <= OPERATOR_GE)
            check_as(checker, operand, hint_plain(HINT_NUMBER));
        else
            check_term(checker, operand);
    }
    return hint_plain(HINT_BOOL);
}

static const Hint *check_display(Checker *checker, Term *term)
{
    const Hint **items = NEW_ARRAY(checker->arena, const Hint *, term->count);
    const Hint *member = ANY;
    bool has_star = false;
    for (uint32_t i = 0; i < term->count; i++) {
        has_star |= term->operands[i]->kind == TERM_STARRED;
        items[i] = check_term(checker, term->operands[i]);
        /* Nested types stay shallow, however many variables pass them on. */
        if (items[i]->kind > HINT_SHAPE)
            items[i] = hint_is_sizes(items[i]) ? hint_plain(HINT_SHAPE) : ANY;
        member = i ? hint_common(member, items[i]) : items[i];
    }
    if (term->kind == TERM_LIST)
        return hint_of(checker->arena, HINT_LIST, member);
    return has_star ? ANY : hint_tuple(checker->arena, items, term->count);
}

static void check_store(Checker *checker, Term *target, const Hint *given)
{
    uint32_t slot;
    find_slot(checker, target->name, &slot);
    Local *local = &checker->code->locals.items[slot];
    target->kind = TERM_LOCAL;
    target->slot = slot;
    if (slot < checker->code->parameter_count)
        return;
    if (local->annotation && !hint_accepts(local->hint, given))
        CHECK_FAIL(checker, target, "`%.*s` is annotated %s, and cannot take %s",
                   STR_ARG(local->name), describe(checker, local->hint), describe(checker, given));
    /* Without an annotation, a list may yet get other items. */
    if (!local->annotation && local->assignments <= 1)
        local->hint = hint_is_list(given) ? hint_of(checker->arena, HINT_LIST, ANY) : given;
}

static void check_target(Checker *checker, Term *target, const Hint *given, bool is_shadow)
{
    if (target->kind == TERM_NAME) {
        if (is_shadow) {
            VEC_PUSH(checker->arena, &checker->shadows, checker->code->locals.count);
            VEC_PUSH(checker->arena, &checker->code->locals, {.name = target->name});
        }
        check_store(checker, target, given);
    } else if (target->kind == TERM_TUPLE || target->kind == TERM_LIST) {
        const Hint *member = item_hint(checker, target, given);
        if (given->kind == HINT_TUPLE && given->count != target->count)
            CHECK_FAIL(checker, target, "%u values cannot be unpacked into %u", given->count,
                       target->count);
        for (uint32_t i = 0; i < target->count; i++)
            check_target(checker, target->operands[i],
                         given->kind == HINT_TUPLE ? given->items[i] : member, is_shadow);
    } else if (target->kind == TERM_INDEX || target->kind == TERM_SLICE) {
        check_term(checker, target);
    } else if (target->kind == TERM_STARRED) {
        CHECK_FAIL(checker, target,
                   "a starred target is outside the subset of Python that rules use");
    } else {
        CHECK_FAIL(checker, target, "only a variable or a list's items can be assigned");
    }
}

static const Hint *check_comprehension(Checker *checker, Term *term)
{
    uint32_t outer = checker->shadows.count;
    if (checker->in_default)
        CHECK_FAIL(checker, term, "a default cannot be a comprehension");
    check_target(checker, term->operands[1], check_items(checker, term->operands[2]), true);
    if (term->count == 4)
        check_term(checker, term->operands[3]);
    const Hint *member = check_term(checker, term->operands[0]);
    checker->shadows.count = outer;
    return hint_of(checker->arena, HINT_LIST, member->kind <= HINT_SHAPE ? member : ANY);
}

static const Hint *check_subscript(Checker *checker, Term *term)
{
    const Hint *sequence = hint_unwrapped(check_term(checker, term->operands[0]));
    const Hint *member = item_hint(checker, term->operands[0], sequence);
    const Hint *index = hint_plain(HINT_INT);
    for (uint32_t i = 1; i < term->count; i++)
        check_as(checker, term->operands[i],
                 term->kind == TERM_SLICE ? &(Hint){HINT_OPTIONAL, .member = index} : index);
    if (term->kind == TERM_INDEX)
        return member;
    return hint_is_list(sequence) ? sequence : ANY;
}

static const Hint *check_either(Checker *checker, Term *a, Term *b)
{
    const Hint *first = check_term(checker, a);
    return hint_common(first, check_term(checker, b));
}

static const Hint *term_hint(Checker *checker, Term *term)
{
    Term **operands = term->operands;
    switch (term->kind) {
    case TERM_INT:
        return hint_plain(HINT_INT);
    case TERM_FLOAT:
        return hint_plain(HINT_FLOAT);
    case TERM_CONSTANT:
        return constant_hint(term->constant);
    case TERM_FORMAT:
        check_display(checker, term);
        return hint_plain(HINT_STRING);
    case TERM_NAME:
        return check_name(checker, term);
    case TERM_ATTRIBUTE:
        return check_attribute(checker, term);
    case TERM_APPLY:
        return check_apply(checker, term);
    case TERM_NEGATE:
        return check_as(checker, operands[0], hint_plain(HINT_NUMBER));
    case TERM_NOT:
        check_term(checker, operands[0]);
        return hint_plain(HINT_BOOL);
    case TERM_BINARY: {
        const Hint *left = check_term(checker, operands[0]);
        return operation_hint(checker, term, term->op, left, check_term(checker, operands[1]));
    }
    case TERM_COMPARE:
        return check_comparison(checker, term);
    case TERM_AND:
    case TERM_OR:
        return check_either(checker, operands[0], operands[1]);
    case TERM_CONDITIONAL:
        check_term(checker, operands[1]);
        return check_either(checker, operands[0], operands[2]);
    case TERM_INDEX:
    case TERM_SLICE:
        return check_subscript(checker, term);
    case TERM_LIST:
    case TERM_TUPLE:
        return check_display(checker, term);
    case TERM_STARRED:
        return check_items(checker, operands[0]);
    case TERM_COMPREHENSION:
        return check_comprehension(checker, term);
    case TERM_LOCAL: /* Only the checker makes these three. */
    case TERM_CALL:
    case TERM_IS_INSTANCE:
        break;
    }
    return ANY;
}

static bool is_plain(const Term *term)
{
    for (uint32_t i = 0; i < term->count; i++)
        if (!term->operands[i]->is_plain)
            return false;
    if (term->kind == TERM_BINARY)
        return term->op <= OPERATOR_MUL;
    if (term->kind == TERM_CALL)
        return term->routine->builtin && term->count == 1 &&
               !changes_list(term->routine->builtin) &&
               (term->routine->name.data[0] == '.' || str_is(term->routine->name, "len"));
    return term->kind != TERM_INDEX && term->kind != TERM_SLICE && term->kind != TERM_COMPREHENSION;
}

static const Hint *check_term(Checker *checker, Term *term)
{
    const Hint *hint = term_hint(checker, term);
    term->is_plain = is_plain(term);
    return hint;
}

static void check_assignment(Checker *checker, Statement *statement)
{
    const Hint *given = check_term(checker, statement->value);
    uint32_t slot;
    if (statement->extra && find_slot(checker, statement->target->name, &slot) &&
        slot >= checker->code->parameter_count) {
        checker->code->locals.items[slot].annotation = statement->extra;
        checker->code->locals.items[slot].hint =
            annotation_hint(checker->routine, statement->extra, true);
    }
    check_target(checker, statement->target, given, false);
}

static void check_change(Checker *checker, Statement *statement)
{
    Term *target = statement->target;
    bool is_item = target->kind == TERM_INDEX || target->kind == TERM_SLICE;
    if (statement->kind == STATEMENT_DELETE && !is_item)
        CHECK_FAIL(checker, target, "only a list's items can be deleted");
    if (statement->kind == STATEMENT_UPDATE && target->kind != TERM_NAME &&
        target->kind != TERM_INDEX)
        CHECK_FAIL(checker, target, "only a variable or a list's item can be updated");
    const Hint *current = check_term(checker, target);
    if (statement->value)
        operation_hint(checker, target, statement->op, current,
                       check_term(checker, statement->value));
}

static void check_block(Checker *checker, Statement *statement)
{
    for (; statement; statement = statement->next) {
        Code *code = checker->code;
        if (statement->kind == STATEMENT_ASSIGN) {
            check_assignment(checker, statement);
        } else if (statement->kind == STATEMENT_UPDATE || statement->kind == STATEMENT_DELETE) {
            check_change(checker, statement);
        } else if (statement->kind == STATEMENT_FOR) {
            check_target(checker, statement->target, check_items(checker, statement->value), false);
        } else if (statement->kind == STATEMENT_RETURN) {
            const Hint *given = check_as(checker, statement->value, code->result);
            if (code->returned->kind == HINT_ANY && given->kind != HINT_NONE)
                code->returned = given;
        } else if (statement->value) {
            check_term(checker, statement->value);
        }
        if (statement->kind == STATEMENT_ASSERT)
            check_term(checker, statement->extra);
        check_block(checker, statement->body);
        check_block(checker, statement->otherwise);
    }
}

void check_routine(Routine *routine)
{
    Code *code = routine->code;
    Checker checker = {routine, code, &routine->scope->arena, code->locals.count,
                       .in_default = true};
    for (uint32_t i = 0; i < code->parameter_count; i++)
        if (code->locals.items[i].fallback)
            check_as(&checker, code->locals.items[i].fallback, code->locals.items[i].hint);
    checker.in_default = false;
    code->returned = ANY;
    check_block(&checker, code->body);
}
