/* The module and the source line that PyTorch's exporter leaves in a node's metadata. */
#ifndef SHAPEC_FORMATS_ONNX_PROVENANCE_H
#define SHAPEC_FORMATS_ONNX_PROVENANCE_H

#include "ir/provenance.h"

/* Reads the node's bytes on each call, since few nodes are ever asked. */
Provenance onnx_provenance(const Model *model, const Node *node);

#endif
