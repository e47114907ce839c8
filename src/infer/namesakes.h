/* What an analysis with `separates_axes` has to say of the names that it has set aside. Namesakes
 * are input axes that the file gives one name. */
#ifndef SHAPEC_INFER_NAMESAKES_H
#define SHAPEC_INFER_NAMESAKES_H

#include "infer/result/result.h"

/* The tables are by SymbolId, and have EXPR_UNKNOWN for a symbol that stands for itself. */
typedef struct Namesakes {
    uint32_t count;       /* Of each table. 0 if no axis was split from its name. */
    const Expr *stated;   /* What its name states. */
    const Expr *shared;   /* The axis or formula that the graph itself relates it to. */
    const Expr *restated; /* NULL before analysis_restate. It covers every stretch too. */
} Namesakes;

const Namesakes *analysis_namesakes(const Analysis *analysis);

/* Takes the names at their word after all, which costs far less than another walk. False if some
 * size is then still no formula of the inputs, or the names contradict the graph. The analysis is
 * finished and has `shapes_only`. */
bool analysis_restate(Analysis *analysis);
/* One of its sizes, as an analysis that trusts the names would have it. */
Expr analysis_restated_size(const Analysis *analysis, Expr size);

#endif
