/* Between a node and a shape function: its arguments, and its results. */
#ifndef SHAPEC_LANG_BIND_H
#define SHAPEC_LANG_BIND_H

#include "lang/eval.h"
#include "lang/scope.h"

/* One rule that could serve an operator. */
typedef struct {
    const Binding *binding;
    bool is_twin;
} Candidate;

/* What a node gives for one argument of the schema. */
typedef struct {
    const Abstract *value; /* None if it is left out. */
    int input;             /* Or -1. */
} Actual;

/* In the order of preference. */
typedef enum { FIT_EXACT, FIT_CONVERTED, FIT_MAYBE, FIT_NO } Fit;

/* The argument that takes a node's input, or -1. */
int schema_argument_of(const Schema *schema, const Node *node, size_t input);
/* How well a node without an overload's name suits a schema. */
Fit schema_fit(Rule *rule, const Schema *schema);
/* One for each argument, in scratch memory. Fails if the node lacks one or has too many. */
const Actual *bind_arguments(Rule *rule, const Declaration *declaration);
Object actual_object(Eval *eval, RuleStyle style, const Formal *formal, Actual actual);
Object object_convert(Eval *eval, RuleStyle style, Object object, const Hint *type);

/* Runs the rule, and sets the node's outputs. `work` is emptied. */
void run_candidate(Rule *rule, Arena *work, Candidate candidate, const Actual *actuals);

#endif
