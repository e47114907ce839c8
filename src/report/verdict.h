/* What `shapec check` shows. */
#ifndef SHAPEC_REPORT_VERDICT_H
#define SHAPEC_REPORT_VERDICT_H

#include "infer/diagnose/check.h"
#include "infer/diagnose/profile.h"
#include "report/view.h"

/* `profile` may be NULL. */
void verdict_write(View *view, const Verdict *verdict, const Profile *profile);

#endif
