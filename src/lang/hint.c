#include "lang/hint.h"

const Hint *hint_plain(HintKind kind)
{
    static const Hint plain[] = {
        {.kind = HINT_ANY},
        {.kind = HINT_NONE},
        {.kind = HINT_BOOL},
        {.kind = HINT_INT},
        {.kind = HINT_FLOAT},
        {.kind = HINT_NUMBER},
        {.kind = HINT_STRING},
        {.kind = HINT_DTYPE},
        {.kind = HINT_DEVICE},
        {.kind = HINT_TENSOR},
        {.kind = HINT_SHAPE, .member = &plain[HINT_INT]},
    };
    return &plain[kind];
}

const Hint *hint_of(Arena *arena, HintKind kind, const Hint *member)
{
    if (kind == HINT_OPTIONAL && member->kind == HINT_OPTIONAL)
        return member;
    return arena_copy(arena, &(Hint){.kind = kind, .member = member}, sizeof(Hint));
}

const Hint *hint_tuple(Arena *arena, const Hint *const *items, size_t count)
{
    Hint tuple = {.kind = HINT_TUPLE, .count = (uint32_t)count, .items = items};
    return arena_copy(arena, &tuple, sizeof tuple);
}

static bool accepts_tuple(const Hint *wanted, const Hint *given)
{
    if (wanted->kind == HINT_TUPLE ? wanted->count != given->count : !hint_is_list(wanted))
        return false;
    for (uint32_t i = 0; i < given->count; i++)
        if (!hint_accepts(wanted->items ? wanted->items[i] : wanted->member, given->items[i]))
            return false;
    return true;
}

bool hint_accepts(const Hint *wanted, const Hint *given)
{
    if (wanted->kind == HINT_OPTIONAL && given->kind == HINT_NONE)
        return true;
    wanted = hint_unwrapped(wanted);
    given = hint_unwrapped(given);
    if (wanted->kind == HINT_ANY || given->kind == HINT_ANY)
        return true;
    if (hint_is_number(wanted) && hint_is_number(given))
        return given->kind != HINT_FLOAT || wanted->kind >= HINT_FLOAT;
    if (given->kind == HINT_TUPLE)
        return accepts_tuple(wanted, given);
    if (hint_is_list(wanted) && hint_is_list(given))
        return hint_accepts(wanted->member, given->member);
    return wanted->kind == given->kind ||
           (wanted->kind == HINT_SHAPE && given->kind == HINT_TENSOR);
}

const Hint *hint_common(const Hint *a, const Hint *b)
{
    if (a == b)
        return a;
    if (hint_is_sizes(a) && hint_is_sizes(b))
        return hint_plain(HINT_SHAPE);
    return hint_plain(hint_is_number(a) && hint_is_number(b) ? HINT_NUMBER : HINT_ANY);
}

static void print_hint(Text *text, const Hint *hint)
{
    static const char *const names[] = {"Any",       "None",  "bool",      "int",    "float",
                                        "number",    "str",   "DType",     "Device", "Tensor",
                                        "list[int]", "list[", "Optional[", "tuple["};
    text_add(text, names[hint->kind]);
    if (hint->kind <= HINT_SHAPE)
        return;
    if (hint->member)
        print_hint(text, hint->member);
    for (uint32_t i = 0; hint->items && i < hint->count; i++) {
        text_add(text, i ? ", " : "");
        print_hint(text, hint->items[i]);
    }
    text_char(text, ']');
}

const char *hint_text(Arena *arena, const Hint *hint)
{
    Text text = {.arena = arena};
    print_hint(&text, hint);
    return text_view(&text).data;
}
