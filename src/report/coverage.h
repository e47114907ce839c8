/* The operators that have a rule, by domain. */
#ifndef SHAPEC_REPORT_COVERAGE_H
#define SHAPEC_REPORT_COVERAGE_H

#include "ir/graph.h"
#include "report/view.h"

typedef struct {
    Str domain, name;
} CoveredOperator;

typedef struct {
    View *view;
    VEC(CoveredOperator) operators;
    bool is_loaded; /* From the user's files, which had: */
    size_t functions, skipped;
} Coverage;

void coverage_add(Coverage *coverage, const Op *op); /* Repeats are fine. */
void coverage_write(Coverage *coverage);

#endif
