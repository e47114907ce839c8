/* shapec/cost.h. */
#include "handle.h"

PyMethodDef cost_functions[] = {
    {0},
};
