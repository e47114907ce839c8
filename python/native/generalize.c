/* shapec/generalize.h. */
#include "handle.h"

PyMethodDef generalize_functions[] = {
    {0},
};
