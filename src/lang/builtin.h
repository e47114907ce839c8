/* Functions of the shape language that are written in C. */
#ifndef SHAPEC_LANG_BUILTIN_H
#define SHAPEC_LANG_BUILTIN_H

#include "lang/object.h"

typedef struct {
    Eval *eval;
    Rule *rule;
    Sym *sym;
    const Object *args; /* One for each parameter, with defaults filled in. Any may be unknown. */
    size_t count;       /* More than the parameters only after `*rest`. */
    int variant;
} Call;

typedef struct {
    /* As in a `def`: "reduce(shape: Shape, keep: bool = False) -> list[int]". A last `*rest: T`
     * takes any number. A name that starts with a dot is a method, or without brackets after it in
     * a program a property, of its first argument. */
    const char *signature;
    Object (*run)(const Call *call);
    int variant; /* For a function that serves several rows. */
    /* Where this gives false, a call is skipped, arguments and all. May be NULL. */
    bool (*is_wanted)(const Rule *rule);
} Builtin;

/* Each ends with a zeroed row. scope.c lists the tables. */
extern const Builtin python_builtins[], list_builtins[], tensor_builtins[], knowledge_builtins[],
    shape_builtins[], axis_builtins[], element_builtins[], move_builtins[], layer_builtins[],
    ledger_builtins[], torch_builtins[], caffe2_builtins[], standard_builtins[];

bool changes_list(const Builtin *builtin); /* Only those of list_builtins may. */

/* The rule itself is at fault. Fails with the place in its source. */
_Noreturn void eval_fail(Eval *eval, const char *format, ...) PRINTF_LIKE(2, 3);

/* A call of an operator that is bound with `@op`. */
typedef struct {
    Eval *eval;
    Rule *rule;
    Str name;           /* As op_name() gives it. */
    const Object *args; /* All of the schema's, with tensors as tensors. */
    const Str *names;
    size_t count;
    bool in_place; /* A twin: afterwards the result takes the first argument's dtype and device. */
    bool mixes_meta; /* Some operands are on the meta device, and some are not. */
} TorchCall;

/* Gives a tensor result the device and `requires_grad` that its TENSOR_HAS_ flags leave open. It
 * runs for each one, in lists and choices too, and may refuse the node. */
void torch_complete_result(const TorchCall *call, Abstract *result, unsigned flags);

#endif
