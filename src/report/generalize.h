/* What `shapec generalize` shows: the changes and the accepted sizes, or why it refuses. */
#ifndef SHAPEC_REPORT_GENERALIZE_H
#define SHAPEC_REPORT_GENERALIZE_H

#include "infer/diagnose/generalization.h"
#include "report/view.h"

void generalization_write(View *view, const Generalization *generalization);

#endif
