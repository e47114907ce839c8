#include "infer/math/recurrent.h"

#include "infer/rule/shape.h"

RecurrentShapes recurrent_shapes(Rule *rule, Shape input, Expr hidden, Expr directions, Expr layers,
                                 bool batch_first)
{
    Expr steps = input.sizes[batch_first], batch = input.sizes[!batch_first];
    Expr states = expr_mul(rule->sym, layers, directions);
    return (RecurrentShapes){
        shape_insert(rule, SHAPE_OF(steps, directions, hidden), batch_first ? 0 : 2, batch),
        shape_insert(rule, SHAPE_OF(states, hidden), batch_first ? 0 : 1, batch)};
}
