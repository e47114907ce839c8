/* Types as annotations and schemas state them, and as the checker derives them. */
#ifndef SHAPEC_LANG_HINT_H
#define SHAPEC_LANG_HINT_H

#include "base/text.h"

typedef enum {
    HINT_ANY,
    HINT_NONE,
    HINT_BOOL,
    HINT_INT,
    HINT_FLOAT,
    HINT_NUMBER,
    HINT_STRING,
    HINT_DTYPE,
    HINT_DEVICE,
    HINT_TENSOR,
    HINT_SHAPE, /* A list[int], for which a tensor may be passed. */
    HINT_LIST,
    HINT_OPTIONAL,
    HINT_TUPLE,
} HintKind;

typedef struct Hint {
    HintKind kind;
    uint32_t count;                  /* Of a tuple's items. In a schema, the N of `int[N]`. */
    const struct Hint *member;       /* Of a shape, a list or an optional. */
    const struct Hint *const *items; /* Of a tuple. */
} Hint;

const Hint *hint_plain(HintKind kind); /* For the kinds up to HINT_SHAPE. */
const Hint *hint_of(Arena *arena, HintKind kind, const Hint *member);
const Hint *hint_tuple(Arena *arena, const Hint *const *items, size_t count);

static inline const Hint *hint_unwrapped(const Hint *hint)
{
    return hint->kind == HINT_OPTIONAL ? hint->member : hint;
}

static inline bool hint_is_number(const Hint *hint)
{
    return hint->kind >= HINT_BOOL && hint->kind <= HINT_NUMBER;
}

static inline bool hint_is_list(const Hint *hint)
{
    return hint->kind == HINT_SHAPE || hint->kind == HINT_LIST;
}

/* A list[int] under either name. */
static inline bool hint_is_sizes(const Hint *hint)
{
    return hint_is_list(hint) && hint->member->kind == HINT_INT;
}

/* False only if no value of the type `given` will do. None is left to the run, for an optional. */
bool hint_accepts(const Hint *wanted, const Hint *given);
const Hint *hint_common(const Hint *a, const Hint *b); /* One that covers both. */
const char *hint_text(Arena *arena, const Hint *hint);

#endif
