/* A variable that nodes overwrite, such as a Caffe2 blob, is several values but one buffer. */
#ifndef SHAPEC_BOUNDS_VARIABLES_H
#define SHAPEC_BOUNDS_VARIABLES_H

#include "bounds/bounds.h"

/* Makes each variable's first value the owner of the others, and gives the first and the final one
 * an extent and a lifetime that hold for all. Fails if two have different largest shapes. */
void variables_unite(Bounds *bounds);

#endif
