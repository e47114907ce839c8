/* What an operator's rule sees and says.
 *
 * A rule reads its inputs and attributes through these checked accessors, states conditions, and
 * sets its outputs; one that it leaves unset is unknown. A size that it gives as EXPR_UNKNOWN
 * becomes a fresh symbol. Results are cached by operator, attributes and abstract inputs. */
#ifndef SHAPEC_INFER_RULE_RULE_H
#define SHAPEC_INFER_RULE_RULE_H

#include "infer/result/result.h"
#include "sym/facts.h"

enum { MANY = UINT16_MAX };

typedef struct {
    uint16_t min, max; /* The first `min` inputs may not be left out. */
} Arity;

enum {
    /* It reads more than its abstract inputs and attributes, or changes other values. Nodes with
     * blocks or tensor attributes, and results with new symbols, are never cached anyway. */
    RULE_UNCACHED = 1 << 0,
    /* It passes choices on. Any other rule runs once for each alternative, under its condition. */
    RULE_TAKES_CHOICES = 1 << 1,
};

struct OpRule {
    const char *name;
    int since; /* The first version of its operator set that it serves. */
    Arity inputs, outputs;
    void (*infer)(Rule *rule);
    int variant; /* For a function that serves several operators. */
    unsigned flags;
    const void *data;
    OpProperties properties;
};

struct Rule {
    Walk *walk;
    Pool *pool;
    Sym *sym;
    Arena *scratch; /* Released after the node. */
    const Model *model;
    const Node *node;
    const OpRule *op;
    const Abstract *const *inputs; /* NULL where one is left out. */
    const ValueId *input_ids;      /* NO_VALUE also for an input that a rule made up. */
    const Attribute *attributes;   /* With references to the caller's resolved. */
    uint32_t input_count, output_count, attribute_count;
    /* Each output is NULL, an interned value, or its draft. A spare draft follows the others. */
    const Abstract **outputs;
    Abstract *drafts;
    const Rule *caller; /* For a function call: the call that it is inside. */
    bool is_unfounded;  /* It relies on an assumption that was not granted. */
};

/* Inputs. An index past the end is an input that is left out. */

bool rule_has_input(const Rule *rule, size_t index);  /* Neither left out nor none. */
const Abstract *rule_input(Rule *rule, size_t index); /* Fails if it is left out. */
/* Fails unless it may be a tensor. An unknown value is a tensor of unknown type and rank. */
const Abstract *rule_tensor(Rule *rule, size_t index);
Shape rule_shape(Rule *rule, size_t index);
DType rule_dtype(Rule *rule, size_t index);
/* Requires the rank. If that is unknown, gives so many unknown sizes. */
Shape rule_shape_of_rank(Rule *rule, size_t index, int rank);

/* A list of integers, such as a shape or axes. */
typedef struct {
    int count; /* Or -1, if even that is unknown. */
    const Expr *items;
} Ints;

/* A tensor's elements in row-major order, whatever its rank. Any may be unknown. */
Ints rule_ints(Rule *rule, size_t index);
Expr rule_int(Rule *rule, size_t index); /* Its first element, or EXPR_UNKNOWN. */
/* The values in scratch memory, or NULL unless all are known constants. */
const int64_t *rule_constants(Rule *rule, Ints ints);
/* From its contents, its stored elements or its `least` and `greatest`. Either may be unknown. */
void rule_extremes(Rule *rule, const Abstract *tensor, Expr *least, Expr *greatest);

/* Attributes. Each fails, naming the node, if the attribute has another type. */

const Literal *rule_attribute(Rule *rule, const char *name, LiteralKind kind); /* Or NULL. */
const Literal *rule_required_attribute(Rule *rule, const char *name, LiteralKind kind);
int64_t rule_int_attribute(Rule *rule, const char *name, int64_t otherwise);
double rule_float_attribute(Rule *rule, const char *name, double otherwise);
Str rule_string_attribute(Rule *rule, const char *name, const char *otherwise);
Ints rule_ints_attribute(Rule *rule, const char *name); /* `count` is -1 if it is absent. */

/* An axis in -rank..rank-1, counted from the front. Refuses any other. */
int rule_axis(Rule *rule, int64_t axis, int rank);

/* Outputs. Setting one that the node lacks is harmless. */

/* The draft may be completed with contents, extremes or a device. */
Abstract *rule_set_tensor(Rule *rule, size_t index, DType dtype, Shape shape);
void rule_set_value(Rule *rule, size_t index, const Abstract *value);

/* Unknown expressions in scratch memory. */
static inline Expr *rule_exprs(Rule *rule, size_t count)
{
    return NEW_ARRAY(rule->scratch, Expr, count);
}

/* A new symbol for a size that depends on data. `upper` may be EXPR_UNKNOWN. */
Expr rule_data_size(Rule *rule, Expr lower, Expr upper);
/* A new symbol of any kind; either bound may be EXPR_UNKNOWN. */
Expr rule_new_symbol(Rule *rule, SymbolKind kind, Expr lower, Expr upper);
/* A new opaque symbol for a size whose bounds are costly to reason with. Reports show them, but
 * proofs use only their range. */
Expr rule_loose_symbol(Rule *rule, Expr lower, Expr upper);
/* How many elements of a mask are not zero. It holds the elements of `source`, or their negations,
 * in any order. Whoever asks about one source gets one symbol. */
Expr rule_mask_count(Rule *rule, const Abstract *mask, ValueId source, bool is_negated);

/* Conditions. An unknown one is ignored. */

/* Every run that gets past this node meets it. Refuses the node if it cannot hold.
 * `reason` completes "needs `condition`: ...", as in "the window must fit the input". */
void rule_require(Rule *rule, Expr condition, const char *reason);
/* Gives the simpler of two sizes that must be equal. `what` is plural: "inner dimensions".
 * Point into the inputs' own shapes where possible, so that an error can say where each came from.
 */
Expr rule_require_equal(Rule *rule, const char *what, const Expr *a, const Expr *b);
/* Of two sizes that are equal, the one that says more to a person. */
Expr rule_simpler_size(const Rule *rule, Expr a, Expr b);
/* The same error for another condition on two sizes. `problem` reads "sizes do not broadcast". */
void rule_require_of_sizes(Rule *rule, Expr condition, const char *problem, const Expr *a,
                           const Expr *b);
/* With `separates_axes`: the broadcast of two sizes that only their names make equal. EXPR_UNKNOWN
 * for any other pair. */
Expr rule_broadcast_namesakes(Rule *rule, Expr a, Expr b);
/* Picks the general case, and lists that in `assumes`. False if the condition cannot hold or the
 * options forbid assuming it. The rule must then say only what holds without it. */
bool rule_assume(Rule *rule, Expr condition, const char *reason);
/* Whether rule_assume would grant, and then forget, any condition that holds when a tensor of this
 * shape has elements. The rule can then save the time of building one. */
bool rule_overlooks_empty(Rule *rule, Shape shape);
/* These are for a rule that has no other answer. Where the assumption is not granted, the rule's
 * later requirements are ignored, its outputs keep only their element types, and it must not
 * refuse the node. */
void rule_rely_on(Rule *rule, Expr condition, const char *reason);
void rule_assume_in_words(Rule *rule, const char *statement); /* What no formula can say. */
/* Assumes sizes small enough for -limit <= expr <= limit. False if that would exclude ordinary
 * ones. */
bool rule_assume_magnitude(Rule *rule, Expr expr, int64_t limit);
/* Whether such an assumption would seem to leave every symbol a generous range. */
bool rule_limit_is_generous(Rule *rule, Expr expr, int64_t limit);

/* Notes that what the runtime computes here depends on whether its own inference, which reads the
 * file's annotations, finds this size to be a constant. */
void rule_depends_on_loader(Rule *rule, Expr size);

/* The node cannot run with such inputs. In a branch, that rules the branch out. */
_Noreturn void rule_refuse(Rule *rule, const char *format, ...) PRINTF_LIKE(2, 3);
/* The node is not valid, whatever its inputs. */
_Noreturn void rule_invalid(Rule *rule, const char *format, ...) PRINTF_LIKE(2, 3);

/* The walk that a rule is part of. */

Analysis *walk_analysis(Walk *walk);
const Dialect *walk_dialect(const Walk *walk);
const InferOptions *walk_options(const Walk *walk);
const Abstract *walk_value(const Walk *walk, ValueId id);
/* Changes what later nodes see: for a list or tensor changed in place, or a deduced input. Nothing
 * undoes this after a branch; the caller saves, restores and joins such values itself. */
void walk_set_value(Walk *walk, ValueId id, const Abstract *value);
/* Ends the sharing of rule_mask_count's symbols, once a tensor was changed in place. */
void walk_forget_counts(Walk *walk);
/* The input symbol of this name, made on first use. `input` may be NO_VALUE. */
Expr walk_input_symbol(Walk *walk, Str name, Interval range, ValueId input);
/* The same text is kept once. With a node, the text follows its description. */
void walk_warn(Walk *walk, const Node *node, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
