/* What `shapec explain` shows. */
#ifndef SHAPEC_REPORT_EXPLANATION_H
#define SHAPEC_REPORT_EXPLANATION_H

#include "infer/analysis.h"
#include "report/view.h"

void explanation_write(View *view, const Analysis *analysis, ValueId id);

#endif
