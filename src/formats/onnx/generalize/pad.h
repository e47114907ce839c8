/* Wraps a model that needs a minimum or a multiple, so that it takes any size. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_PAD_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_PAD_H

#include "formats/onnx/generalize/job.h"

/* Pads the end of each input axis to the next accepted size, and crops from each output what only
 * the padding gave. `options` must look for doubts. */
void pad_to_accepted_sizes(Job *job, const InferOptions *options);

#endif
