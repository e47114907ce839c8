/* shapec/simplify.h. */
#include "handle.h"

PyMethodDef simplify_functions[] = {
    {0},
};
