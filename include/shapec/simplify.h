#ifndef SHAPEC_SIMPLIFY_H
#define SHAPEC_SIMPLIFY_H

#include <shapec/analysis.h>

#endif
