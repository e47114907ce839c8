/* Building shapes. Results live in the rule's scratch memory; an unknown rank stays unknown. */
#ifndef SHAPEC_INFER_RULE_SHAPE_H
#define SHAPEC_INFER_RULE_SHAPE_H

#include "infer/rule/rule.h"

/* SHAPE_OF(rows, columns) lasts until the end of the enclosing block. */
#define SHAPE_OF(...)                                                                              \
    ((Shape){(int)(sizeof((Expr[]){__VA_ARGS__}) / sizeof(Expr)), (Expr[]){__VA_ARGS__}})

/* Room for the sizes of a new shape, all unknown. Fails past LIMIT_RANK. */
Expr *shape_sizes(Rule *rule, int64_t rank);
Expr *shape_copy_sizes(Rule *rule, Shape shape);
Shape shape_filled(Rule *rule, int64_t rank, Expr size);
/* Requires that none is negative. */
Shape shape_of_ints(Rule *rule, Ints ints);

/* Axes are already in range, as rule_axis gives them. */
Shape shape_with(Rule *rule, Shape shape, int axis, Expr size);
Shape shape_insert(Rule *rule, Shape shape, int axis, Expr size);
Shape shape_remove(Rule *rule, Shape shape, int axis);
Shape shape_part(Shape shape, int from, int to);
Shape shape_join(Rule *rule, Shape front, Shape back);

Expr shape_count(Sym *sym, Shape shape); /* Of its elements. */
Expr shape_is_empty(Sym *sym, Shape shape);
/* The number of elements if that is constant and their contents can be carried, else -1. */
int shape_small_count(Sym *sym, Shape shape);

/* Refuses a known rank outside the range. `what` names the operand: "the weight". */
void shape_require_rank(Rule *rule, const char *what, Shape shape, int least, int most);
/* Two shapes that must be equal, as one. */
Shape shape_unify(Rule *rule, Shape a, Shape b);

#endif
