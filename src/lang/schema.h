/* Operator signatures in PyTorch's syntax, which also serves for inputs and attributes. */
#ifndef SHAPEC_LANG_SCHEMA_H
#define SHAPEC_LANG_SCHEMA_H

#include "lang/hint.h"
#include "lang/registry.h"

/* An argument or a result. */
typedef struct {
    Str name;
    const Hint *type;
    const Literal *fallback; /* Its default, or NULL. */
    bool is_named;           /* After the `*`: keyword-only, or an attribute. */
    bool is_variadic;        /* `Tensor...`, whose type is a list. */
    bool is_aliased, is_written;
} Formal;

typedef VEC(Formal) FormalVec;

typedef struct {
    FormalVec arguments, results;
    uint32_t input_count; /* The arguments before the `*`. */
    bool is_open;         /* It has a bare `...`. */
} Schema;

/* A schema as it stands in a file: a byte of `text` is at the same distance from `offset`. */
typedef struct {
    Context *context;
    const Source *source;
    uint32_t offset;
    Str text;
    RuleStyle style;
    size_t position;
} SchemaReader;

/* Reads one of the names before the bracket, and returns whether another follows. A name without a
 * domain keeps the one that `op` has. */
bool schema_read_name(SchemaReader *reader, Op *op);
/* Reads the rest. */
Schema *schema_read(SchemaReader *reader, Arena *arena);

#endif
