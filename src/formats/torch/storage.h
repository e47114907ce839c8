#ifndef SHAPEC_FORMATS_TORCH_STORAGE_H
#define SHAPEC_FORMATS_TORCH_STORAGE_H

#include "ir/storage.h"

Storage torch_storage(const Op *op);

#endif
