/* Python's dictionaries. */
#ifndef SHAPEC_FORMATS_TORCH_DICTS_H
#define SHAPEC_FORMATS_TORCH_DICTS_H

#include "formats/torch/dialect.h"

/* Makes one from keys and values in turn. It reads the result's declared type. */
void torch_infer_dict(Rule *rule);

#endif
