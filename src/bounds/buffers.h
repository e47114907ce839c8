/* Which values of a block get a buffer, and which use another's memory. */
#ifndef SHAPEC_BOUNDS_BUFFERS_H
#define SHAPEC_BOUNDS_BUFFERS_H

#include "bounds/bounds.h"

typedef struct {
    bool has_buffer;
    bool has_grown; /* A list that some node adds tensors to. */
} ValueFlags;

typedef struct {
    Bounds *bounds;
    const Model *model;
    const Storage *storages; /* By Op id. */
    ValueFlags *flags;       /* By ValueId. */
} Sharer;

/* Gives each list that grows in place the extent of all that it may come to hold. Once for each
 * block, before any is shared. */
void buffers_grow_lists(Sharer *sharer, const Block *block);

/* The owners, in `scratch`, in the order in which they start. Sets `owner` for the other values,
 * and lengthens lifetimes. A loop's body holds its inputs; a graph or a function borrows them. */
ValueIdVec buffers_share(Sharer *sharer, Arena *scratch, const Block *block, bool holds_inputs);

#endif
