/* Turns ONNX's names into values, and puts nodes in an order that runs. */
#ifndef SHAPEC_FORMATS_ONNX_SCOPE_H
#define SHAPEC_FORMATS_ONNX_SCOPE_H

#include "base/hash.h"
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

void names_prefetch(const Names *names, Str name); /* It will be defined soon. */
/* For names_define: makes way for a new value of the same name, unless that is an error. */
void names_hide(Names *names, ValueId earlier, uint32_t hash, const Node *producer);

ALWAYS_INLINE ValueId names_probe(const Names *names, Str name, Probe *probe)
{
    *probe = table_probe(&names->visible, hash_str(name));
    for (ValueId id; table_next(probe, &id);)
        if (str_equal(model_value(names->model, id)->name, name))
            return id;
    return NO_VALUE;
}

ALWAYS_INLINE ValueId names_find(const Names *names, Str name) /* Or NO_VALUE. */
{
    Probe probe;
    return names_probe(names, name, &probe);
}

/* A new value. Fails if the open block has one of this name. */
ALWAYS_INLINE ValueId names_define(Names *names, Str name, Node *producer)
{
    if (!name.size)
        return NO_VALUE;
    Probe probe;
    ValueId earlier = names_probe(names, name, &probe);
    if (earlier != NO_VALUE)
        names_hide(names, earlier, probe.hash, producer);
    ValueId id = model_add_value(names->model, name);
    model_value(names->model, id)->producer = producer;
    if (earlier != NO_VALUE)
        table_insert(names->arena, &names->visible, probe.hash, id);
    else
        table_insert_after(names->arena, &names->visible, probe, id);
    return id;
}

/* Fills the slot, now or when a block closes. */
ALWAYS_INLINE void names_use(Names *names, Str name, ValueId *slot, const Node *reader)
{
    /* Most nodes read what the one before them gave, and that needs no hash. */
    const Value *newest = &VEC_LAST(&names->model->values);
    if (!name.size)
        *slot = NO_VALUE;
    else if (newest->producer && newest->producer + 1 == reader && str_equal(newest->name, name))
        *slot = names->model->values.count - 1;
    else if ((*slot = names_find(names, name)) == NO_VALUE)
        VEC_PUSH(names->arena, &names->early_uses, (EarlyUse){name, slot, reader});
}

#endif
