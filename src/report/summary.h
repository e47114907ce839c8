/* An analysis as `shapec infer` shows it. Other views reuse its parts. */
#ifndef SHAPEC_REPORT_SUMMARY_H
#define SHAPEC_REPORT_SUMMARY_H

#include "infer/analysis.h"
#include "report/json.h"
#include "report/view.h"

void summary_write_text(View *view, const Analysis *analysis);

/* Adds members to the object of one value. */
typedef struct {
    void (*write)(void *user, Json *json, ValueId id); /* May be NULL. */
    void *user;
} ValueExtras;

/* Writes `symbols`, `requires`, `assumes`, `inputs`, `outputs`, `values` and `warnings` into the
 * open object. */
void summary_write_json(Json *json, const Analysis *analysis, ValueExtras extras);

#endif
