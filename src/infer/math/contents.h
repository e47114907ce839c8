/* What becomes of the known elements when an operator only moves them.
 *
 * `draft` is a result whose type and shape are set. Each function completes it with contents if it
 * is small and something is known, and does nothing otherwise. Axes are in range. */
#ifndef SHAPEC_INFER_MATH_CONTENTS_H
#define SHAPEC_INFER_MATH_CONTENTS_H

#include "infer/rule/rule.h"

/* Unknown elements for the caller to fill in, or NULL if the draft is not small. */
Element *contents_attach(Rule *rule, Abstract *draft);
void contents_fill(Rule *rule, Abstract *draft, Element element); /* Of any size. */

/* The sizes in scratch memory, or NULL unless all are constant. */
const int64_t *contents_sizes(Rule *rule, Shape shape);

/* The same elements in the same order. */
void contents_keep(Rule *rule, Abstract *draft, const Abstract *from);
/* Each element of `from` at least once, unless the draft is empty. Call it last. */
void extremes_keep(Rule *rule, Abstract *draft, const Abstract *from);

/* Which positions of one axis a result takes: `positions`, else first, first + step and so on. */
typedef struct {
    int64_t count, first, step;
    const int64_t *positions;
} Pick;

/* One for each axis, taking all of it. NULL unless elements of `from` can be read. */
Pick *contents_picks(Rule *rule, const Abstract *from);
/* A position outside its axis gives `outside`. */
void contents_pick(Rule *rule, Abstract *draft, const Abstract *from, const Pick *picks,
                   Element outside);

/* One axis of a slice. `first` may be unknown. */
typedef struct {
    int axis;
    Expr first, step;
} Cut;

void contents_slice(Rule *rule, Abstract *draft, const Abstract *from, const Cut *cuts,
                    size_t count);
void contents_gather(Rule *rule, Abstract *draft, const Abstract *from, int axis, Ints indices);
/* Axis i of the draft is axis order[i] of `from`. */
void contents_transpose(Rule *rule, Abstract *draft, const Abstract *from, const int64_t *order);
void contents_concat(Rule *rule, Abstract *draft, const Abstract *const *parts, size_t count,
                     int axis);

#endif
