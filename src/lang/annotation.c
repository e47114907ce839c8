/* From the expression that an annotation is to the type that it means. */
#include "lang/parser.h"
#include "lang/scope.h"

static const struct {
    const char *name;
    HintKind kind;
} type_names[] = {
    {"int", HINT_INT},     {"Shape", HINT_SHAPE}, {"Tensor", HINT_TENSOR},
    {"bool", HINT_BOOL},   {"float", HINT_FLOAT}, {"number", HINT_NUMBER},
    {"str", HINT_STRING},  {"DType", HINT_DTYPE}, {"Device", HINT_DEVICE},
    {"Any", HINT_ANY},     {"list", HINT_LIST},   {"List", HINT_LIST},
    {"tuple", HINT_TUPLE}, {"Tuple", HINT_TUPLE}, {"Optional", HINT_OPTIONAL},
};

typedef struct {
    const Routine *routine;
    bool must;
    int *budget; /* Aliases may refer to each other. */
} Reading;

static const Hint *read_hint(Reading reading, const Term *term);

static const Hint *not_a_type(Reading reading, const Term *term)
{
    if (reading.must)
        ROUTINE_FAIL(reading.routine, term->offset,
                     "expected a type, such as int, list[int], Optional[int] or Tensor");
    return NULL;
}

static bool find_kind(const Term *term, HintKind *kind)
{
    for (size_t i = 0; term->kind == TERM_NAME && i < COUNT_OF(type_names); i++) {
        if (type_names[i].name[0] == term->name.data[0] && str_is(term->name, type_names[i].name)) {
            *kind = type_names[i].kind;
            return true;
        }
    }
    return false;
}

static const Hint *read_union(Reading reading, Term *const *terms, size_t count)
{
    const Hint *common = NULL;
    bool is_optional = false;
    for (size_t i = 0; i < count; i++) {
        const Hint *hint = read_hint(reading, terms[i]);
        if (!hint)
            return NULL;
        is_optional |= hint->kind == HINT_NONE || hint->kind == HINT_OPTIONAL;
        if (hint->kind != HINT_NONE)
            common = common ? hint_common(common, hint_unwrapped(hint)) : hint_unwrapped(hint);
    }
    if (!common)
        return hint_plain(HINT_NONE);
    return is_optional ? hint_of(&reading.routine->scope->arena, HINT_OPTIONAL, common) : common;
}

static const Hint *read_generic(Reading reading, const Term *term)
{
    Arena *arena = &reading.routine->scope->arena;
    const Term *head = term->operands[0], *inside = term->operands[1];
    Term *const *terms = inside->kind == TERM_TUPLE ? inside->operands : term->operands + 1;
    size_t count = inside->kind == TERM_TUPLE ? inside->count : 1;
    if (head->kind == TERM_NAME && str_is(head->name, "Union"))
        return read_union(reading, terms, count);
    HintKind kind;
    if (!find_kind(head, &kind) || kind < HINT_LIST || (kind != HINT_TUPLE && count != 1))
        return not_a_type(reading, head);
    const Hint **members = NEW_ARRAY(arena, const Hint *, count);
    for (size_t i = 0; i < count; i++) {
        members[i] = read_hint(reading, terms[i]);
        if (!members[i])
            return NULL;
    }
    return kind == HINT_TUPLE ? hint_tuple(arena, members, count)
                              : hint_of(arena, kind, members[0]);
}

static const Hint *read_name(Reading reading, const Term *term)
{
    Scope *scope = reading.routine->scope;
    HintKind kind;
    if (find_kind(term, &kind))
        return kind <= HINT_SHAPE ? hint_plain(kind)
                                  : hint_of(&scope->arena, kind == HINT_TUPLE ? HINT_LIST : kind,
                                            hint_plain(HINT_ANY));
    const Routine *alias = scope_find(scope, term->name);
    if (!alias || !alias->is_constant)
        return not_a_type(reading, term);
    reading.routine = alias;
    return read_hint(reading, parse_routine(&scope->arena, alias)->body->value);
}

static const Hint *read_hint(Reading reading, const Term *term)
{
    if (--*reading.budget < 0)
        return not_a_type(reading, term);
    if (term->kind == TERM_NAME)
        return read_name(reading, term);
    if (term->kind == TERM_INDEX)
        return read_generic(reading, term);
    if (term->kind == TERM_BINARY && term->op == OPERATOR_BIT_OR)
        return read_union(reading, term->operands, 2);
    if (term->kind == TERM_CONSTANT && term->constant.kind == OBJECT_NONE)
        return hint_plain(HINT_NONE);
    return not_a_type(reading, term);
}

const Hint *annotation_hint(const Routine *routine, const Term *term, bool must)
{
    if (!term)
        return hint_plain(HINT_ANY);
    if (!must && term->kind == TERM_CONSTANT)
        return NULL;
    int budget = LIMIT_NESTING;
    return read_hint((Reading){routine, must, &budget}, term);
}
