/* How far a rule holds on PyTorch's meta device.
 *
 * Meta kernels are written apart from the real ones. They agree with them on what models usually
 * pass, but go their own ways once operands lie on several devices or have unusual dtypes. */
#ifndef SHAPEC_LANG_META_H
#define SHAPEC_LANG_META_H

#include "lang/bind.h"

typedef enum {
    META_AS_STATED,
    META_MIXED,   /* Shapes and dtypes hold. Elements do not, nor does the default device. */
    META_UNKNOWN, /* Nothing holds. */
} MetaTrust;

/* For a rule that is bound with `@op`. */
MetaTrust meta_trust(Candidate candidate, const Actual *actuals);

#endif
