/* What a command that edits a model shows: the nodes of each operator, and the bytes of the
 * weights, before and after. */
#ifndef SHAPEC_REPORT_CENSUS_H
#define SHAPEC_REPORT_CENSUS_H

#include "infer/analysis.h"
#include "report/view.h"

void census_write(View *view, const Model *before, const Analysis *after);

#endif
