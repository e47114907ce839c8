/* Where in its author's code a node came from. PyTorch records this for each node of a .pt2, and of
 * an ONNX file from its newer exporter. */
#ifndef SHAPEC_IR_PROVENANCE_H
#define SHAPEC_IR_PROVENANCE_H

#include "base/text.h"
#include "ir/graph.h"

/* Each part is empty if the file does not say. */
typedef struct Provenance {
    Str module;     /* "encoder.layer.0.attention" */
    Str file, line; /* "/src/model.py" and "12" */
    Str code;       /* The text of that line. */
} Provenance;

Provenance node_provenance(const Model *model, const Node *node); /* Accepts a NULL node. */
/* Appends " in encoder.layer.0 at model.py:12", or as much of it as is known. */
void provenance_print(Text *text, Provenance provenance);

/* The innermost frame of a Python stack trace that is not inside PyTorch, or else the innermost.
 * The result points into the trace, and has no module. */
Provenance provenance_of_stack_trace(Str trace);

#endif
