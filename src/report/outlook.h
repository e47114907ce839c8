/* The part of the report's data that needs a second, slower walk: the cost, and the conditions
 * under which a run is sure to complete. */
#ifndef SHAPEC_REPORT_OUTLOOK_H
#define SHAPEC_REPORT_OUTLOOK_H

#include "infer/analysis.h"
#include "report/json.h"

/* Adds the members `cost` and `promise`. One that cannot be found is left out. */
void outlook_write(Json *json, const Analysis *analysis);

#endif
