/* Which axes of the inputs are to be freed, and their sizes in the example. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_INPUTS_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_INPUTS_H

#include "formats/onnx/generalize/job.h"

typedef struct {
    VEC(InputOption) types; /* The new type of each input that changes. */
    FreeAxisVec axes;
    int *batch_axes; /* For each input of the graph: where the batch is, or -1. */
    NameVec left; /* Inputs whose first axis is not as long as the batch, though none was named. */
} FreeInputs;

/* `original` is the analysis of the model as it stands. Fails if the request does not fit it. */
FreeInputs find_free_inputs(Arena *arena, const Analysis *original,
                            const GeneralizeRequest *request);

#endif
