/* Values that the analysis knows completely, and the sharing of equal ones. */
#ifndef SHAPEC_PASSES_CONTENTS_H
#define SHAPEC_PASSES_CONTENTS_H

#include "passes/rewrite.h"

typedef enum {
    CONTENTS_UNKNOWN,
    CONTENTS_SYMBOLIC, /* Each element is an expression over the symbols. */
    CONTENTS_CONSTANT,
} Contents;

Contents contents_of(const Rewrite *rewrite, const Abstract *known);

/* A remembered value that equals any value of which this is known. Else NO_VALUE. */
ValueId contents_find(const Rewrite *rewrite, const Abstract *known);
void contents_remember(Rewrite *rewrite, ValueId id);

#endif
