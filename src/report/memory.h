/* Bounds and a memory plan, as `shapec bound` shows them. */
#ifndef SHAPEC_REPORT_MEMORY_H
#define SHAPEC_REPORT_MEMORY_H

#include "bounds/fit.h"
#include "report/view.h"

typedef struct {
    const Bounds *bounds;
    const Fit *fit; /* May be NULL. */
    /* For a format whose sizes have kinds: "batch". Otherwise NULL. */
    const char *(*kind_of_size)(const Analysis *analysis, Expr size);
} MemoryReport;

void memory_write_text(View *view, MemoryReport report);
void memory_write_json(View *view, MemoryReport report);

/* The value in whose memory this one lies, if that is another variable; else NO_VALUE. */
static inline ValueId memory_shared_with(const Bounds *bounds, ValueId id)
{
    const Model *model = bounds->analysis->model;
    ValueId owner = model_final_value(model, bounds->placements[id].owner);
    return owner == id ? NO_VALUE : owner;
}

#endif
