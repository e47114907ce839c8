/* What is known about the symbols, and what follows from it. */
#ifndef SHAPEC_SYM_FACTS_H
#define SHAPEC_SYM_FACTS_H

#include "sym/expr.h"
#include "sym/search/prove.h"

#endif
