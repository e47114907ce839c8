/* The parts of a verdict that say what is sure to run. */
#ifndef SHAPEC_REPORT_VERDICT_PROMISE_H
#define SHAPEC_REPORT_VERDICT_PROMISE_H

#include "infer/diagnose/profile.h"
#include "report/json.h"
#include "report/view.h"

Str progression_text(Arena *arena, Progression sizes); /* "1 to 512", "32, 64, 96, ..." */

/* Sections of the text. An empty one is left out. */
void promise_list_accepted(View *view, const Analysis *analysis, const Promise *promise);
void promise_list_doubts(View *view, const Analysis *analysis, const Promise *promise);
void promise_list_contents(View *view, const Analysis *analysis, const Promise *promise);
/* The members `accepted`, `tied`, `contents` and `doubts`. */
void promise_write_json(Json *json, const Analysis *analysis, const Promise *promise);

void profile_write_text(View *view, const Analysis *analysis, const Promise *promise,
                        const Profile *profile);
void profile_write_json(Json *json, const Analysis *analysis, const Profile *profile);

#endif
