/* An analysis as `shapec infer` shows it. Other views reuse its parts. */
#ifndef SHAPEC_REPORT_SUMMARY_H
#define SHAPEC_REPORT_SUMMARY_H

#include "infer/diagnose/gaps.h"
#include "report/json.h"
#include "report/view.h"

void summary_write_text(View *view, const Analysis *analysis);

/* Sections of that text. An empty one is left out. */
void summary_list_values(View *view, const Analysis *analysis, const char *title, ValueIdVec ids);
void summary_list_gaps(View *view, const Analysis *analysis, const char *title);
void summary_list_conditions(View *view, const Analysis *analysis, const char *title,
                             const ConditionVec *conditions);
void summary_add_gap(Grid *grid, const Analysis *analysis, const Gap *gap);   /* Two cells. */
Str summary_limits_text(Arena *arena, const Analysis *analysis, SymbolId id); /* `u0 <= 4*n` */

/* Adds members to the object of one value. */
typedef struct {
    void (*write)(void *user, Json *json, ValueId id); /* May be NULL. */
    void *user;
} ValueExtras;

/* Writes the members of `shapec infer --json` into the open object. */
void summary_write_json(Json *json, const Analysis *analysis, ValueExtras extras);
/* Only `requires`, `assumes`, `gaps` and `warnings`. */
void summary_write_conditions(Json *json, const Analysis *analysis);
void summary_write_condition_list(Json *json, const char *key, const Analysis *analysis,
                                  const ConditionVec *conditions);
void summary_write_gap(Json *json, const char *key, const Analysis *analysis, const Gap *gap);
void summary_write_gaps(Json *json, const Analysis *analysis); /* As items of the open array. */

/* These add members to the open object. A NULL node adds none. */
void summary_write_condition(Json *json, const Analysis *analysis, const Condition *condition);
void summary_write_symbol(Json *json, const Analysis *analysis, SymbolId id);
void summary_write_node(Json *json, const Analysis *analysis, const Node *node);
void summary_write_type(Json *json, const Analysis *analysis, const Abstract *type);

#endif
