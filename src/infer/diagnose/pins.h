/* Sizes that a caller asks about, and the search for others close to them. */
#ifndef SHAPEC_INFER_DIAGNOSE_PINS_H
#define SHAPEC_INFER_DIAGNOSE_PINS_H

#include "sym/expr.h"

typedef struct {
    SymbolId id;
    Interval range;
} Pin;

typedef VEC(Pin) PinVec;
typedef VEC(PinVec) PinVecs;

/* False if they contradict the facts. Some may have been assumed by then. */
bool pins_assume(Sym *sym, PinVec pins);

/* Ways to change as few pins as possible, by as little as possible, so that the conditions are no
 * longer found to fail. Each holds all the pins, in order. The facts are left as they were. */
PinVecs pins_find_nearest(Arena *arena, Sym *sym, ExprVec conditions, PinVec pins);

#endif
