/* Why a value has no limit. */
#ifndef SHAPEC_BOUNDS_CAUSES_H
#define SHAPEC_BOUNDS_CAUSES_H

#include "bounds/bounds.h"

enum { MOST_CAUSES = 6 };

typedef enum {
    CAUSE_SYMBOLS,
    CAUSE_UNKNOWN,  /* Its shape or its element type is. */
    CAUSE_STRINGS,  /* Its elements have no fixed size. */
    CAUSE_OVERFLOW, /* It has one, but past 64 bits. */
} CauseKind;

typedef struct {
    CauseKind kind;
    uint32_t count;
    SymbolId symbols[MOST_CAUSES]; /* The oldest that need a limit, in order. */
} Cause;

typedef struct Causes Causes;

Causes *causes_new(Arena *arena, const Bounds *bounds);
const Cause *cause_of(Causes *causes, ValueId id); /* For a value that has no limit. */
/* "batch and seq need a limit", "the shape is unknown" */
Str cause_text(Arena *arena, const Analysis *analysis, const Cause *cause);

typedef struct {
    const Cause *cause;
    ValueId first;
    uint32_t count;
} CauseGroup;

typedef VEC(CauseGroup) CauseGroupVec;

/* The unplanned values, by cause. */
CauseGroupVec causes_group(Arena *arena, const Bounds *bounds);

#endif
