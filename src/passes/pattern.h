/* Matches a tree of nodes, from its last node back to its operands.
 *
 *     ValueId x, weight, bias;
 *     if (pattern_match(rewrite, node,
 *                       COMMUTED("Add", ONCE(OP("MatMul", ANY(&x), TENSOR(&weight))), ANY(&bias))))
 *
 * A pointer that a pattern fills may be NULL. After a mismatch, what it holds means nothing. */
#ifndef SHAPEC_PASSES_PATTERN_H
#define SHAPEC_PASSES_PATTERN_H

#include "passes/rewrite.h"

typedef enum {
    PATTERN_ANY,
    PATTERN_SAME,
    PATTERN_TENSOR,
    PATTERN_NUMBER,
    PATTERN_OP,
    PATTERN_COMMUTED,
    PATTERN_ONCE,
    PATTERN_NODE,
} PatternKind;

typedef struct Pattern {
    PatternKind kind;
    const char *names;
    const struct Pattern *const *operands; /* NULL ends them. */
    ValueId *value;
    Node **node;
    double number;
} Pattern;

#define OPERANDS(...) .operands = ((const Pattern *const[]){__VA_ARGS__, NULL})

#define ANY(id) (&(const Pattern){PATTERN_ANY, .value = (id)})
/* The value that an earlier part of the pattern has put there. */
#define SAME(id) (&(const Pattern){PATTERN_SAME, .value = (id)})
/* A value for which rewrite_tensor gives a tensor. */
#define TENSOR(id) (&(const Pattern){PATTERN_TENSOR, .value = (id)})
/* A tensor of one element, in any rank, that is this number. One that floats cannot hold
 * exactly may be off by a step of the type. */
#define SCALAR(wanted) (&(const Pattern){PATTERN_NUMBER, .number = (wanted)})
/* The first output of a node for which node_is holds, whose first inputs match. It may have more.
 */
#define OP(op_names, ...) (&(const Pattern){PATTERN_OP, op_names, OPERANDS(__VA_ARGS__)})
/* The same for a node with just two inputs, in either order. */
#define COMMUTED(op_names, a, b) (&(const Pattern){PATTERN_COMMUTED, op_names, OPERANDS(a, b)})
/* A value whose node can go: nothing else uses it, it is in the block of the pattern's last node,
 * and it need not keep its form. */
#define ONCE(pattern) (&(const Pattern){PATTERN_ONCE, OPERANDS(pattern)})
/* Also gives the node that makes the value. */
#define NODE(found, pattern) (&(const Pattern){PATTERN_NODE, OPERANDS(pattern), .node = (found)})

bool pattern_match(const Rewrite *rewrite, Node *node, const Pattern *pattern);

/* Whether the node, which may be NULL, is one of these operators, and its attributes are its own.
 * `names` reads "Add", "Add|Sub" or "com.microsoft::Gelu". A call of a function is none of them. */
bool node_is(const Node *node, const char *names);

#endif
