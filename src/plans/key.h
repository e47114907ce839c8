/* What selects a plan: all that is known of the arguments but their sizes and values. */
#ifndef SHAPEC_PLANS_KEY_H
#define SHAPEC_PLANS_KEY_H

#include "ir/graph.h"

#include <shapec/plan.h>

/* One argument's part of a key. It has no padding, so keys compare as bytes. */
typedef struct {
    uint8_t kind; /* A shapec_kind. */
    DType dtype;
    Device device;
    bool requires_grad;
    uint8_t rank;
} ArgumentKey;

/* Fails unless the arguments are well formed, and one for each input. */
void key_make(const Model *model, Device default_device, const shapec_argument *arguments,
              size_t count, ArgumentKey *key);

static inline size_t key_size(const Model *model)
{
    return model->graph->inputs.count * sizeof(ArgumentKey);
}

#endif
