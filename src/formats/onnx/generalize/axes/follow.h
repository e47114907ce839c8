/* Frees axes other than the batch.
 *
 * The model is inferred with those axes as symbols, by rules that first mend each node's constants
 * and then call the real rule. An axis that a reshape merged remembers its factors, so a later
 * reshape can take them apart again. A constant changes only where the graph leaves no choice; what
 * one round finds to be forced, the next one uses. Whatever else may have been a size is a finding.
 */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_AXES_FOLLOW_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_AXES_FOLLOW_H

#include "formats/onnx/generalize/constants.h"
#include "formats/onnx/generalize/emit.h"
#include "formats/onnx/generalize/lanes.h"
#include "infer/rule/rule.h"

/* A number in the file that may or may not have been a size: one in the target of a Resize, say, or
 * one of the parts into which a Reshape cuts a free size. */
typedef struct {
    ValueId value; /* The output of its node. */
    int index;
    bool is_part;
    bool is_fixed; /* It meets weights, so it cannot follow anything. */
    /* The size that it has to be, from the round that found this. */
    const Sym *sym;
    Expr forced;
} Suspect;

typedef struct {
    Expr size;
    int64_t example;
    Suspect *suspect; /* May be NULL. */
} Factor;

typedef VEC(Factor) FactorVec; /* Of one axis, outermost first. */

typedef enum {
    EDIT_RESHAPE,
    EDIT_ELEMENT, /* Of a list. */
    EDIT_STRETCH, /* An input that is the same all along an axis gets another length. */
    EDIT_TRIM,    /* A table is cut to a length. */
    EDIT_POOL,    /* A pooling keeps the size of its output. */
    EDIT_SCALAR,  /* An input is computed as `value`, by the formula number `index`. */
} EditKind;

typedef struct {
    EditKind kind;
    const char *name; /* Of the list, as an attribute. */
    uint32_t input;
    int index; /* An element or an axis. */
    Expr value;
    bool broadcasts;
} Edit;

typedef struct {
    FactorVec *factors; /* For each axis. NULL, or empty, where an axis is its only factor. */
    VEC(Edit) edits;    /* Of the node whose first output this is. */
} Followed;

/* A size that some tensor has, and that depends on a free axis. */
typedef struct {
    Expr size;
    int64_t example;
    int from_back; /* Of its axis, in the first such tensor. */
} FreeSize;

typedef VEC(Suspect *) SuspectVec;

typedef struct {
    Job *job;
    Arena *arena;
    const Rewrite *example; /* With every free axis at the file's size. It is only read. */
    Constants constants;
    SuspectVec *suspects; /* By ValueId. They last from round to round. */
    Followed *values;     /* By ValueId, for this round. */
    uint32_t value_count;
    const Walk *walk; /* Of this round. */
    bool has_learnt, has_moved_a_part;
    bool is_editing;          /* New nodes are then inferred by the real rules. */
    VEC(FreeSize) free_sizes; /* Known once the round's walk is over. */
} Follower;

/* The stage. `example` pins every free axis, and `options` only the batch. */
void free_other_axes(Job *job, const InferOptions *example, const InferOptions *options);

/* factors.c */

bool is_free(const Follower *follower, const Sym *sym, Expr size);
int64_t example_size(const Follower *follower, ValueId id, int axis); /* Or -1. */
Suspect *suspect_at(Follower *follower, ValueId value, int index);
FactorVec axis_factors(Follower *follower, ValueId id, int axis, Expr size);
void set_factors(Follower *follower, ValueId id, int axis, FactorVec factors);
void add_edit(Follower *follower, const Node *node, Edit edit);
void force(Follower *follower, Suspect *suspect, const Sym *sym, Expr size);
const char *size_text(const Follower *follower, Sym *sym, Expr size); /* "height // 4 (16)" */
void replace_input(Rule *rule, uint32_t index, const Abstract *value);
/* Compares the inputs along each lane, and lets the rule see a table as if it had followed. */
void meet_inputs(Follower *follower, Rule *rule, const Lanes *lanes);
void pass_factors_on(Follower *follower, Rule *rule, const Lanes *lanes);

/* reshape.c, targets.c and pools.c. True if they have set the outputs in the rule's place. */
bool follow_reshape(Follower *follower, Rule *rule);
bool follow_targets(Follower *follower, Rule *rule);
bool follow_pool(Follower *follower, Rule *rule);

void suspect_outputs(Follower *follower, Rule *rule);
/* After the walk: asks about the targets and bounds that nothing has forced. */
void review_targets(Follower *follower, const Rewrite *rewrite, const Node *node);

/* review.c: after the walk, looks for sizes that became other constants. */
void review_constants(Follower *follower, const Rewrite *rewrite);

/* free_sizes.c */

void collect_free_sizes(Follower *follower, const Rewrite *rewrite);
/* A free size that is this number in the example, or NULL. */
const FreeSize *free_size_like(const Follower *follower, const Sym *sym, int64_t number, Expr near,
                               int from_back);

/* scalars.c */

/* The free size that a value was summed or averaged over, since it last met weights. */
typedef struct {
    Expr size; /* EXPR_UNKNOWN for none. */
    bool is_mean, is_plain_sum;
} Total;

void review_scalar(Follower *follower, const Rewrite *rewrite, const Node *node, uint32_t input,
                   bool is_uniform, Total total);
ValueId emit_scalar(const Emitter *emitter, const Edit *edit);

/* edit.c */
void edit_for_axes(Follower *follower, Rewrite *rewrite);

#endif
