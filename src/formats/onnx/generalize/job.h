/* One attempt to free some axes, and what its stages share. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_JOB_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_JOB_H

#include "formats/onnx/generalize/generalize.h"
#include "formats/onnx/generalize/operands.h"

/* A name that the caller gave to axes whose size the file fixes. */
typedef struct {
    Str name;
    int64_t example;
    bool is_batch;
    bool stays; /* This attempt leaves it at the example. */
} FreeAxis;

typedef VEC(FreeAxis) FreeAxisVec;

/* The sizes that a stage meant a value to have, at the example or at another batch. */
typedef struct {
    ValueId id;
    int rank;
    const int64_t *sizes; /* Negative where a size is not a number there. */
    int64_t batch;
} Expectation;

typedef struct {
    Arena *arena;
    Model *model;                  /* A copy, which the stages edit. */
    uint32_t original_value_count; /* Later values were made by the stages. */
    const Dialect *dialect;
    const GeneralizeRequest *request;
    FreeAxisVec axes;
    const FreeAxis *batch; /* NULL if the batch stays as it is. */
    VEC(Expectation) expectations;
    StrMap noted, remarked; /* The changes and the findings so far, by node and text. */
    Generalization *result;
} Job;

/* Starts to edit the model. What is known comes from this dialect and these options as they are,
 * so it may rest on `assumes`. */
Rewrite *job_begin_stage(Job *job, const Dialect *dialect, const InferOptions *options);
void job_end_stage(Rewrite *rewrite); /* Also removes what nothing uses any more. */

/* Each text is a clause whose subject is the node. The node is NULL for the model as a whole. */
void job_note_change(Job *job, const Node *node, const char *format, ...) PRINTF_LIKE(3, 4);
void job_refuse(Job *job, const Node *node, const char *format, ...) PRINTF_LIKE(3, 4);
Decision job_decision(const Job *job, const Node *node);
/* Gives that decision if it is one that is offered. Otherwise the model is refused, and the result
 * is DECISION_NONE. The last two say what each decision does, and are NULL for one not offered. */
Decision job_ask(Job *job, const Node *node, Str finding, const char *keeping,
                 const char *following);
void job_forget_findings(Job *job);

static inline bool job_is_refused(const Job *job)
{
    return job->result->findings.count;
}

/* The size at the example's sizes and this batch. Negative if it depends on anything else. */
int64_t job_evaluate(const Job *job, const Sym *sym, Expr size, int64_t batch);
bool job_mentions_free_axis(const Job *job, const Sym *sym, Expr size);
void job_expect(Job *job, ValueId id, const Sym *sym, Shape shape, int64_t batch);

const char *job_shape_text(const Job *job, Sym *sym, Shape shape); /* "[batch, 7, 16]" */

#endif
