/* TorchScript's spelling of types. */
#ifndef SHAPEC_FORMATS_TORCHSCRIPT_TYPES_H
#define SHAPEC_FORMATS_TORCHSCRIPT_TYPES_H

#include "formats/torchscript/scanner.h"
#include "ir/type.h"

/* `SS(-2)` is the size named "ss2". A class, a union and the like are TYPE_ANY. */
Type script_read_type(Scanner *scanner);

/* int, bool, float or str, by its dtype. NULL for any other. */
const Type *script_plain_type(DType dtype);

const char *script_dtype_name(DType dtype); /* "Float". NULL for one that PyTorch lacks. */

#endif
