/* Where a size came from. Found afterwards by following the graph back, so the walk pays nothing.
 */
#ifndef SHAPEC_INFER_RESULT_ORIGIN_H
#define SHAPEC_INFER_RESULT_ORIGIN_H

#include "infer/result/result.h"

typedef struct {
    ValueId value;
    int index;
    bool is_element; /* `index` counts its contents, not its axes. */
} SizePlace;

/* The place among its producer's inputs that holds the same size. False if the size starts here. */
bool origin_step(const Analysis *analysis, SizePlace place, SizePlace *earlier);

/* `axis 2 of "hidden", inherited from axis 1 of initializer "embedding"` */
void origin_print(Text *text, const Analysis *analysis, SizePlace place);

#endif
