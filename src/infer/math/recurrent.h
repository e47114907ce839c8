/* Layers that carry a state along a sequence: RNN, GRU and LSTM. */
#ifndef SHAPEC_INFER_MATH_RECURRENT_H
#define SHAPEC_INFER_MATH_RECURRENT_H

#include "infer/rule/rule.h"

typedef struct {
    Shape outputs; /* [steps, directions, batch, hidden] */
    Shape state;   /* [layers*directions, batch, hidden] */
} RecurrentShapes;

/* For an input [steps, batch, features]. With `batch_first`, the batch moves to the front of the
 * input and of both results. */
RecurrentShapes recurrent_shapes(Rule *rule, Shape input, Expr hidden, Expr directions, Expr layers,
                                 bool batch_first);

#endif
