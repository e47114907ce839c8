/* What a node does to its operands, told without walking the graph. */
#ifndef SHAPEC_FORMATS_TORCH_EFFECTS_H
#define SHAPEC_FORMATS_TORCH_EFFECTS_H

#include "formats/torch/dialect.h"

typedef enum {
    WRITE_NONE,
    WRITE_ITEMS,    /* Of a list or a dictionary. Its rule gives the new value. */
    WRITE_ELEMENTS, /* Of a tensor. */
    WRITE_METADATA, /* A tensor's sizes or flags, and perhaps its elements. */
    WRITE_ANYTHING, /* It calls code that the graph does not hold. */
} WriteKind;

typedef enum {
    SHARES_NOTHING,
    SHARES_FIRST, /* Its results may be, or be views of, its first operand. */
    SHARES_ALL,
} Sharing;

typedef struct {
    WriteKind write;
    uint64_t written; /* Bit i stands for input i; the last bit for all further ones too. */
    Sharing sharing;
    bool returns_written; /* Its results are the operands that it writes to, in order. */
    bool returns_first;   /* Its one result is its first operand. */
} NodeEffects;

NodeEffects torch_effects(Torch *torch, const Node *node);

/* A bit for each input that Python passes as `out=`. `registered` may be NULL. */
uint64_t torch_out_arguments(const Torch *torch, const OpRule *registered, const Node *node);

static inline bool effects_write_to(const NodeEffects *effects, uint32_t input)
{
    return (effects->written >> (input < 63 ? input : 63)) & 1;
}

bool torch_is_own_domain(Str domain); /* "aten" or "prim". */

#endif
