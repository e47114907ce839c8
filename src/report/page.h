/* What `shapec report` writes: one HTML file that needs nothing else. assets/ holds its parts. */
#ifndef SHAPEC_REPORT_PAGE_H
#define SHAPEC_REPORT_PAGE_H

#include "base/text.h"
#include "bounds/bounds.h"

void page_write(Text *out, const Analysis *analysis, BoundOptions options);

#endif
