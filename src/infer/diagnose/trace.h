/* Follows a size back through the nodes that compute it. */
#ifndef SHAPEC_INFER_DIAGNOSE_TRACE_H
#define SHAPEC_INFER_DIAGNOSE_TRACE_H

#include "infer/result/origin.h"

typedef enum {
    STEP_INPUT,
    STEP_WEIGHT,
    STEP_COMPUTED, /* By the value's producer, from `sources` and its attributes. */
    STEP_DATA,     /* It depends on the contents of the producer's inputs. */
    STEP_UNKNOWN,
} StepKind;

typedef struct {
    StepKind kind;
    Expr size;
    SizePlace place; /* The earliest that has this size. */
    ExprVec sources;
} Step;

typedef VEC(Step) StepVec;

/* The first step is the size asked for; later ones are the sources of earlier ones. */
StepVec trace_size(Arena *arena, const Analysis *analysis, SizePlace place);

#endif
