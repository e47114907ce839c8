/* Turns ONNX's names into values, and puts nodes in an order that runs. */
#ifndef SHAPEC_FORMATS_ONNX_SCOPE_H
#define SHAPEC_FORMATS_ONNX_SCOPE_H

#include "ir/graph.h"

/* A use of a name that nothing has defined so far. */
typedef struct {
    Str name;
    ValueId *slot;
    const Node *reader; /* NULL for a block's output. */
} EarlyUse;

typedef struct {
    Model *model;
    Arena *arena; /* For what is not needed after reading. */
    Table visible;
    ValueIdVec hidden; /* Outer values whose names an open block has taken. */
    VEC(EarlyUse) early_uses;
    ValueId first_local; /* The values of the innermost open block start here. */
} Names;

typedef struct {
    ValueId outer_first_local;
    uint32_t hidden_count, early_use_count;
} Scope;

Scope scope_open(Names *names, size_t expected_values);
/* Resolves early uses, and sorts the block if it had any. Those left are an enclosing block's. */
void scope_close(Names *names, Scope scope, Block *block);
/* Hides the names of a closed block. */
void scope_forget(Names *names, Scope scope, const Block *block);
/* Fails if a name is still undefined. */
void names_check(const Names *names);

ValueId names_find(const Names *names, Str name);  /* Or NO_VALUE. */
void names_prefetch(const Names *names, Str name); /* It will be defined soon. */
/* A new value. Fails if the open block has one of this name. */
ValueId names_define(Names *names, Str name, Node *producer);
/* Fills the slot, now or when a block closes. */
void names_use(Names *names, Str name, ValueId *slot, const Node *reader);

#endif
