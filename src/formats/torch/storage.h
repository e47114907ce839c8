#ifndef SHAPEC_FORMATS_TORCH_STORAGE_H
#define SHAPEC_FORMATS_TORCH_STORAGE_H

#include "ir/graph.h"
#include "ir/properties.h"

Storage torch_storage(const Op *op);

#endif
