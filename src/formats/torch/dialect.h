/* PyTorch's operators, as both of its graph formats use them. Those on tensors come from the
 * registry; those on Python's own values, and all that changes a value in place, are here. */
#ifndef SHAPEC_FORMATS_TORCH_DIALECT_H
#define SHAPEC_FORMATS_TORCH_DIALECT_H

#include "infer/walk/control.h"

struct Registry;

/* Settings that change what operators on tensors return. */
typedef struct {
    Tristate tracks_gradients;
    bool may_autocast;
} TorchMode;

typedef struct {
    Arena *arena;
    struct Registry *registry;
    const Model *model;
    const OpRule *structure;  /* The format's own rules. A table ends with a nameless row. */
    struct Found *found;      /* By Op id, */
    uint32_t op_count;        /* for the operators that the model had when the walk began. */
    struct Aliases *aliases;  /* NULL if nothing changes in place. */
    const Abstract **defined; /* By ValueId: what a changed value was at first. */
    TorchMode mode;
    const TorchMode *modes; /* By ValueId, in place of `mode`. May be NULL. */
} Torch;

/* A row of `structure` is found by name in the domains "aten", "prim" and "higher_order". */
Dialect torch_dialect(Arena *arena, struct Registry *registry, const OpRule *structure);
/* The dialect's `begin`, for a format that adds to it. */
void torch_begin(const Dialect *dialect, Walk *walk);

/* For a rule in one of the tables. */
static inline Torch *torch_of(const Rule *rule)
{
    return (Torch *)rule->op->data;
}

/* "number", "list", "dict", "str" or "device" if the operands' declared types pick an operator on
 * such values. Otherwise empty. */
Str torch_overload(const Model *model, Str domain, Str name, const ValueId *inputs, size_t count);

/* The row that serves an operator, or NULL. */
const OpRule *torch_builtin(const Torch *torch, const Op *op);
/* The registry's rule, or NULL. */
const OpRule *torch_registered(Torch *torch, const Op *op);

/* Only what kind of value a type describes: traced dtypes and sizes may be stale. */
const Abstract *torch_kind_of(Pool *pool, const Type *type);

extern const OpRule torch_number_rules[], torch_assertion_rules[], torch_sequence_rules[],
    torch_list_rules[], torch_list_edit_rules[], torch_dict_rules[], torch_string_rules[],
    torch_device_rules[];

#endif
