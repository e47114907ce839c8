/* Where `with torch.no_grad()` and `with torch.autocast(...)` apply. */
#ifndef SHAPEC_FORMATS_TORCHSCRIPT_MODES_H
#define SHAPEC_FORMATS_TORCHSCRIPT_MODES_H

#include "formats/torch/dialect.h"

/* Sets `modes` if each statement has a plain extent, and else `mode`, for the whole graph. */
void script_find_modes(Torch *torch);

#endif
