#ifndef SHAPEC_COST_H
#define SHAPEC_COST_H

#include <shapec/analysis.h>

#endif
