/* What every view of an analysis lists, and what it calls things. */
#ifndef SHAPEC_REPORT_LISTING_H
#define SHAPEC_REPORT_LISTING_H

#include "infer/analysis.h"

/* The named inputs, weights and outputs of top-level nodes, in that order. */
ValueIdVec listing_values(Arena *arena, const Model *model);

typedef struct {
    ValueIdVec inputs, weights, computed;
} ValueGroups;

/* An input with a default counts as a weight: old exporters list every weight as an input. */
ValueGroups listing_groups(Arena *arena, const Model *model);

/* The value of this name, in any block. Fails, with suggestions, if there is none. */
ValueId listing_find_value(const Model *model, Str name);

/* Never NULL: a value that no run reaches is ABSTRACT_NEVER. */
const Abstract *listing_type(const Analysis *analysis, ValueId id);
/* The same for programs: a choice becomes what its alternatives share. */
const Abstract *listing_plain(const Analysis *analysis, const Abstract *type);
Str listing_type_text(Arena *arena, const Analysis *analysis, const Abstract *type);
Str listing_node_text(Arena *arena, const Analysis *analysis, const Node *node);

/* The value of an integer or boolean scalar, or EXPR_UNKNOWN. */
static inline Expr listing_scalar_value(const Abstract *type)
{
    bool is_integer = type->dtype == DTYPE_INT64 || type->dtype == DTYPE_BOOL;
    return type->kind == ABSTRACT_SCALAR && is_integer && type->contents ? type->contents[0]
                                                                         : EXPR_UNKNOWN;
}

typedef struct {
    size_t exact;   /* Closed forms over input symbols. */
    size_t data;    /* Some size depends on tensor contents. */
    size_t unknown; /* Some rank or size could not be derived. */
} Tally;

typedef enum { KNOWN_EXACTLY, KNOWN_UP_TO_DATA, NOT_KNOWN } Knowledge;

Knowledge listing_knowledge(const Analysis *analysis, const Abstract *type);
Tally listing_tally(const Analysis *analysis); /* Allocates nothing. */

/* A symbol's limits, as expressions where it has such bounds. Unknown where there is none. */
void listing_symbol_limits(const Analysis *analysis, SymbolId id, Expr *min, Expr *max);
Str listing_symbol_node(const Analysis *analysis, SymbolId id); /* Empty for an input symbol. */

Str listing_condition_text(const Analysis *analysis, const Condition *condition);
/* The node's label, or the constraint's origin. */
Str listing_condition_node(const Analysis *analysis, const Condition *condition);

#endif
