/* What `shapec cost` shows. */
#ifndef SHAPEC_REPORT_COST_H
#define SHAPEC_REPORT_COST_H

#include "cost/cost.h"
#include "report/view.h"

void cost_write_text(View *view, const Cost *cost);
void cost_write_json(View *view, const Cost *cost);

#endif
