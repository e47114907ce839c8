#ifndef SHAPEC_GENERALIZE_H
#define SHAPEC_GENERALIZE_H

#include <shapec/analysis.h>

#endif
