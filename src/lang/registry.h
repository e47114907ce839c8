/* The rules written in the shape language: the built-in library, and the user's files.
 *
 * A folder of the library is indexed when one of its operators is first asked for, and a function
 * is parsed when it first runs. docs/rules.md describes the language. */
#ifndef SHAPEC_LANG_REGISTRY_H
#define SHAPEC_LANG_REGISTRY_H

#include "base/source.h"
#include "infer/rule/rule.h"

typedef struct Registry Registry;

/* How a node passes its arguments, and so which decorator binds its rules. */
typedef enum { STYLE_TORCH, STYLE_ONNX, STYLE_CAFFE2, STYLE_COUNT } RuleStyle;

/* The numbers that a format gives its element types. The first gives -1 if there is none. */
int64_t dtype_number(RuleStyle style, DType dtype);
DType dtype_of_number(RuleStyle style, int64_t number);

/* Loads nothing yet. It owns its memory, and must outlive the walks that use it. */
Registry *registry_new(Context *context);
void registry_free(Registry *registry); /* Accepts NULL. */

/* Copies and checks a file. If that fails, with ERROR_MALFORMED, the registry is as it was. */
void registry_load(Registry *registry, Source source);
/* Counts successful loads. Whatever was derived under another count may be stale. */
uint32_t registry_generation(const Registry *registry);

/* The rule for an operator, in `arena`, or NULL. A user's comes before the library's.
 *
 * With STYLE_TORCH, the overload "default" is the unnamed one, and an empty overload is chosen for
 * each node by the number and kinds of its inputs; if none fits, the outputs stay unknown, with a
 * warning. A KeywordNode may omit defaults. Each result of the schema is one output, a list too.
 * Its properties hold for every overload that a node could take. */
const OpRule *registry_find(Registry *registry, Arena *arena, RuleStyle style, const Op *op);
/* Whether a user's file has a rule for it, which then comes before a table in C. */
bool registry_overrides(const Registry *registry, RuleStyle style, const Op *op);

/* What the schema's alias marks say about a node. Bit i stands for its input i. */
typedef struct {
    uint64_t written;     /* `Tensor(a!)`. */
    uint64_t aliased;     /* `Tensor(a)` or `(a!)`: some result may share its storage. */
    bool returns_written; /* A result has the mark `(a!)` too, and is the new value. */
} Effects;

/* What `found->infer` does, for a rule in C that wraps it: `rule->op` may be any. It changes no
 * value but the outputs; the caller acts on the effects. False if no overload fits. */
bool registry_apply(const OpRule *found, Rule *rule, Effects *effects);
/* The effects of all the overloads that could take the node, without a walk. */
Effects registry_effects(const OpRule *rule, const Node *node);
/* For a node whose last inputs are tensors, one for each output: whether an overload takes it only
 * without them, so that they must be what Python passes as `out=`. */
bool registry_has_out_arguments(const OpRule *found, const Node *node);

/* Adds a rule to fill in, for the warning about a node that has none. Its lines are indented. */
void registry_print_skeleton(Text *text, RuleStyle style, const Model *model, const Node *node);

/* Visits each bound operator, twins too. `op->version` is the first that the rule serves. */
typedef void (*OperatorVisitor)(void *user, const Op *op);
void registry_visit_library(Registry *registry, OperatorVisitor visit, void *user);

typedef struct {
    size_t functions;
    size_t skipped; /* Top-level statements that only Python can run. */
} LoadSummary;

LoadSummary registry_visit_loaded(const Registry *registry, OperatorVisitor visit, void *user);

/* Parses and checks all of the library, as loading does for a user's file. */
void registry_check_library(Registry *registry);

#endif
