/* The symbols of typical elements, for the files that implement typical.h. */
#ifndef SHAPEC_INFER_ELEMENT_TYPICAL_SYMBOLS_H
#define SHAPEC_INFER_ELEMENT_TYPICAL_SYMBOLS_H

#include "infer/rule/ledger.h"

Interval dtype_range(DType dtype); /* Of an integer or boolean type. */

/* Either bound may be unknown. */
Expr typical_new_symbol(Rule *rule, Expr lower, Expr upper, ElementSymbol element);
Expr typical_within(Rule *rule, Interval range, ValueId input); /* `input` may be NO_VALUE. */
Expr typical_of_type(Rule *rule, DType dtype);                  /* Any value that it holds. */
/* The same expression over new symbols, so that it lines up with no other tensor. */
Expr typical_renamed(Rule *rule, Expr typical);

#endif
