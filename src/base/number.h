/* Decimal text as a number, whatever locale the host program has set. */
#ifndef SHAPEC_BASE_NUMBER_H
#define SHAPEC_BASE_NUMBER_H

#include "base/str.h"

/* "1.5", "-.5e3", "7". False for anything else, and past 400 digits. */
bool number_parse_float(Str text, double *value);

#endif
