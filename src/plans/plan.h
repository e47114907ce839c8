/* One plan: the analysis of a graph for a key, with its guards and shapes ready to evaluate. */
#ifndef SHAPEC_PLANS_PLAN_H
#define SHAPEC_PLANS_PLAN_H

#include "passes/guards.h"
#include "plans/key.h"

typedef struct {
    Arena *arena;
    const Model *model;
    Device default_device;
    ArgumentKey *key, *other_key;
    Guards *guards;
    int64_t *numbers; /* For the guards: each tensor's sizes and each scalar's value. */
    VEC(Shape) shapes;
    bool is_bound;
} Plan;

/* Gives the options with which to analyse the model for this key. */
InferOptions plan_begin(Plan *plan, Arena *arena, const Model *model, Device default_device,
                        const ArgumentKey *key, const InferOptions *given);
void plan_finish(Plan *plan, const Analysis *analysis, const InferOptions *given);

void plan_bind(Plan *plan, const shapec_argument *arguments); /* They have its key. */
void plan_check_and_bind(Plan *plan, const shapec_argument *arguments, size_t count);
int plan_shape(const Plan *plan, size_t index, int64_t *sizes, size_t capacity);

#endif
