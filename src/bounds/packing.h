/* Searches for offsets with which buffers fit in a given number of bytes. It knows no graph. */
#ifndef SHAPEC_BOUNDS_PACKING_H
#define SHAPEC_BOUNDS_PACKING_H

#include "bounds/offsets.h"

/* The spans are in moments, from 0 up to `moment_count`. The offsets are those of some plan, and
 * change only if the result fits. */
Packing packing_search(Context *context, Buffer *buffers, uint32_t count, uint32_t moment_count,
                       int64_t capacity);

#endif
