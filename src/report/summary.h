/* An analysis as `shapec infer` shows it. Other views reuse its parts. */
#ifndef SHAPEC_REPORT_SUMMARY_H
#define SHAPEC_REPORT_SUMMARY_H

#include "infer/analysis.h"
#include "report/json.h"
#include "report/view.h"

void summary_write_text(View *view, const Analysis *analysis);
/* One section of that text. Nothing, if there is no condition. */
void summary_list_conditions(View *view, const Analysis *analysis, const char *title,
                             const ConditionVec *conditions);
Str summary_limits_text(Arena *arena, const Analysis *analysis, SymbolId id); /* `u0 <= 4*n` */

/* Adds members to the object of one value. */
typedef struct {
    void (*write)(void *user, Json *json, ValueId id); /* May be NULL. */
    void *user;
} ValueExtras;

/* Writes `symbols`, `requires`, `assumes`, `inputs`, `outputs`, `values` and `warnings` into the
 * open object. */
void summary_write_json(Json *json, const Analysis *analysis, ValueExtras extras);
/* Only `symbols`, `requires`, `assumes` and `warnings`. */
void summary_write_conditions(Json *json, const Analysis *analysis);
/* The members of one value's object. */
void summary_write_type(Json *json, const Analysis *analysis, const Abstract *type);

#endif
