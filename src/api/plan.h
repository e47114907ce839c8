/* What a plan cache needs of its plans. */
#ifndef SHAPEC_API_PLAN_H
#define SHAPEC_API_PLAN_H

#include "api/api.h"

/* One argument's part of a key. It has no padding, so keys compare as bytes. */
typedef struct {
    uint8_t kind; /* A shapec_kind. */
    DType dtype;
    Device device;
    bool requires_grad;
    uint8_t rank;
} ArgumentKey;

/* Fails unless the arguments are well formed, and one for each input. */
void plan_make_key(const shapec_model *model, Device default_device,
                   const shapec_argument *arguments, size_t count, ArgumentKey *key);

/* Kept once. */
shapec_status plan_new(const shapec_model *model, const InferOptions *options,
                       Device default_device, const ArgumentKey *key, shapec_plan **plan);
bool plan_has_key(const shapec_plan *plan, const ArgumentKey *key);
void plan_bind(shapec_plan *plan, const shapec_argument *arguments); /* They have its key. */

/* With room for `extra` more inputs and dims. */
InferOptions options_copy(Arena *arena, InferOptions options, size_t extra);

#endif
