/* Which values a change in place can reach. Found once, before the walk.
 *
 * Different inputs of the graph are taken to be different objects. */
#ifndef SHAPEC_FORMATS_TORCH_ALIASES_H
#define SHAPEC_FORMATS_TORCH_ALIASES_H

#include "formats/torch/effects.h"

typedef struct {
    ValueId id;
    /* It is the very object. Otherwise it may be that, be a view of it, or hold either. */
    bool is_certain;
} Alias;

/* One operand that a node writes to. */
typedef struct {
    WriteKind kind;
    uint32_t input;
    int output;         /* The result that is its new value, or -1. */
    VEC(Alias) aliases; /* Only those that are read again. */
} Change;

typedef struct {
    const Node *node;
    VEC(Change) changes;
    ValueIdVec carried; /* The outer values that its blocks change. */
} Mutation;

typedef struct Aliases Aliases;

/* NULL if no node writes to an operand. */
Aliases *aliases_find(Torch *torch, const Model *model);

/* Both accept NULL. */
const Mutation *aliases_mutation(const Aliases *aliases, const Node *node); /* Or NULL. */
/* Whether some node, at any time, may write to the value or to one that shares memory with it. */
bool aliases_may_change(const Aliases *aliases, ValueId id);

#endif
