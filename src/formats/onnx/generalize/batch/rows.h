/* Follows the rows of the batch through a graph, and proves that they never meet.
 *
 * The batch is one factor of one axis of each tensor that holds rows. If every node keeps that
 * factor apart, each row of an output is computed from the same row of the inputs alone, and the
 * factor can be given any size. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_BATCH_ROWS_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_BATCH_ROWS_H

#include "formats/onnx/generalize/constants.h"
#include "formats/onnx/generalize/emit.h"
#include "formats/onnx/generalize/lanes.h"

/* A batch of 1 was squeezed away. It comes back as one more axis, at the front. */
enum { AXIS_SQUEEZED = -1 };

/* Where the batch is in a tensor. The size of the axis is `outer * batch * inner`, in that order.
 */
typedef struct {
    int axis;
    Expr inner;
} Place;

/* Values whose places decide each other: those of one node, or one that passes into a subgraph. */
typedef struct {
    Node *node;
    Lanes lanes;
    uint32_t input_count, output_count;
    Use **uses; /* Where each input is read. */
    /* A lane along which the second input holds the numbers of the rows that it picks. Else -1. */
    int numbered_lane;
    bool is_tie;    /* It only passes a value on, and is not all that its node does. */
    uint32_t trial; /* The latest that crossed it. */
} Link;

typedef VEC(Link *) LinkVec;

typedef struct {
    Shape shape; /* At the example's batch. */
    bool has_rows, is_placed, is_random;
    Place place, trial_place;
    uint32_t trial;    /* The latest that reached it. */
    const Node *guess; /* The reshape at which another place would have served as well. */
    LinkVec links;
    LinkVec own_links; /* Those of the node whose first output this is. */
    /* For a value without rows: bit i says that element i was computed from the batch size. */
    uint64_t counts_rows;
    bool is_as_long_as_batch; /* It has no rows, but the batch size decides its shape. */
} RowValue;

typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_MISFIT,   /* The place suits the node's other operands, or weights, badly. */
    OBSTACLE_PICKS,    /* The node picks or moves positions along that axis. */
    OBSTACLE_COMBINES, /* It computes across them. */
} ObstacleKind;

typedef struct {
    ObstacleKind kind;
    const Node *node;
    const char *reason;
} Obstacle;

typedef struct {
    Job *job;
    Rewrite *rewrite;
    Sym *sym;
    Arena *arena;
    Constants constants;
    int64_t count; /* Of the example's rows. */
    Expr batch;
    RowValue *values;
    uint32_t value_count;
    uint32_t trial;
    ValueIdVec reached;      /* By the latest trial, */
    VEC(Obstacle) obstacles; /* and what it met. */
    /* At a batch of 1, a transpose that moves only the batch may have been written as a reshape.
     * This allows that reading of every reshape. */
    bool transposes_at_reshapes;
} Rows;

/* The stage. It leaves the batch in the inputs' types to the caller. `axes` has the axis of the
 * batch for each input of the graph, or -1. */
void free_batch(Job *job, const InferOptions *options, const int *axes);

static inline bool has_rows(const Rows *rows, ValueId id)
{
    return id < rows->value_count && rows->values[id].has_rows;
}

const Operand *link_output(const Link *link); /* The first that is not left out, or NULL. */

/* links.c: marks the values that the inputs' rows reach, and links them. */
void link_rows(Rows *rows);

/* trial.c */

/* Works out what a place for the batch implies for other values. Gives the worst obstacle. */
ObstacleKind try_place(Rows *rows, ValueId id, Place place);
void accept_trial(Rows *rows, const Node *guess);
void refuse_for_obstacles(Rows *rows, ObstacleKind worst);
/* The batch's place in one operand of a link, given that in another. False if it has none. */
bool place_in(const Rows *rows, const Link *link, const Operand *from, Place place,
              const Operand *to, Place *result);
Expr exact_quotient(Sym *sym, Expr a, Expr b); /* EXPR_UNKNOWN unless `b` provably divides `a`. */
/* How many runs of `batch` rows a tensor consists of: 1 if the batch comes first. */
Expr runs_before(const Rows *rows, Shape shape, Place place);
bool has_own_axis(const Rows *rows, Shape shape, Place place);

/* reshape.c: places the batch in the output of a node that only reshapes. */
void place_after_reshape(Rows *rows, const Node *node);
/* Whether it leaves an axis of 1 to which a transpose could have moved the batch. */
bool could_be_transpose(const Rows *rows, const Node *node);

/* size.c: follows the batch size, and random numbers, through values that have no rows. */
void follow_batch_size(Rows *rows, const Node *node);
uint64_t counts_of_shape(const Rows *rows,
                         const Node *node); /* Which of its sizes is the batch's. */
void check_batch_size_uses(Rows *rows, const Node *node);

/* repeat.c: for an input of a link that has no rows, or that numbers them. */
void fit_to_rows(Rows *rows, const Emitter *emitter, const Link *link, uint32_t input);
Expr size_with_batch(const Rows *rows, Expr size); /* In place of the example's. */
Shape shape_with_batch(const Rows *rows, Shape shape, Place place);
/* The same elements on three axes: the runs before the batch, `batch`, and what follows it. */
Shape shape_around_batch(const Rows *rows, Shape shape, Place place, Expr batch);

/* edit.c */
void edit_for_batch(Rows *rows);

#endif
