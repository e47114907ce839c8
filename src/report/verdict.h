/* What `shapec check` shows. */
#ifndef SHAPEC_REPORT_VERDICT_H
#define SHAPEC_REPORT_VERDICT_H

#include "infer/diagnose/check.h"
#include "report/view.h"

void verdict_write(View *view, const Verdict *verdict);

#endif
