/* The JSON reader is in base/json.h. */
#include "base/json.h"
