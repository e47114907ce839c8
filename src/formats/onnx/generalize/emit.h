/* Adds the nodes that make a constant follow a size. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_EMIT_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_EMIT_H

#include "formats/onnx/generalize/job.h"

/* New nodes go at the rewrite's position. What cannot be built refuses the model, in the name of
 * `node`, and gives a stand-in so that the caller need not check. */
typedef struct {
    Job *job;
    Rewrite *rewrite;
    Node *node;
} Emitter;

/* A sweep in which `emit_sizes` can read each size from the first tensor that has it. Nodes that
 * the visits add are not visited. */
void emit_sweep(Job *job, Rewrite *rewrite, void (*visit)(const Emitter *emitter, void *user),
                void *user);

/* Whether the model's operator set is this one or newer. If not, it is refused. */
bool emit_needs_opset(const Emitter *emitter, int64_t version);

ValueId emit_sizes(const Emitter *emitter, const Expr *sizes, int count); /* int64, of rank 1. */
ValueId emit_size(const Emitter *emitter, Expr size);                     /* int64, of rank 0. */
ValueId emit_cast(const Emitter *emitter, ValueId id, DType dtype);
ValueId emit_reshape(const Emitter *emitter, ValueId data, Shape shape);
ValueId emit_expand(const Emitter *emitter, ValueId data, Shape shape);
ValueId emit_slice(const Emitter *emitter, ValueId data, int axis, Expr start, Expr end);

/* These change the emitter's node, and note the change. */

/* Gives a node that only reshapes this output shape, unless it has that already. */
void change_reshape(const Emitter *emitter, ValueId data, Shape shape);
/* A copy of a list, which older operator sets have as an attribute. */
Expr *list_items(const Emitter *emitter, const char *name, size_t input, int *count);
/* Replaces such a list. */
void change_list(const Emitter *emitter, const char *name, size_t input, const Expr *items,
                 int count);
/* The same for one element of it. */
void change_element(const Emitter *emitter, const char *name, size_t input, int element,
                    Expr value);

/* Makes another value the graph's output at this position, under the old one's name. */
void redirect_output(Rewrite *rewrite, uint32_t position, ValueId id);

#endif
