/* What is true of an operator whatever its inputs. Each rule carries one such record, so that
 * passes, memory plans and costs need no lists of names. */
#ifndef SHAPEC_IR_PROPERTIES_H
#define SHAPEC_IR_PROPERTIES_H

#include <stdbool.h>

typedef enum __attribute__((packed)) {
    PURITY_PURE,    /* Equal inputs give equal results, and nothing else happens. */
    PURITY_RANDOM,  /* Two calls may differ, so they are neither merged nor folded. */
    PURITY_EFFECT,  /* It changes or checks something, so it stays even if its result is unused. */
    PURITY_UNKNOWN, /* Nothing declares it, so it may be random and may have an effect. */
} Purity;

/* Where an operator's results may lie in memory. */
typedef enum __attribute__((packed)) {
    STORAGE_OWN,
    STORAGE_CONSTANT,    /* With the weights. */
    STORAGE_ELEMENTWISE, /* Its one result may overwrite an input of the same shape. */
    STORAGE_RESHAPE,     /* Its one result is its first input's elements, in the same order. */
    STORAGE_VIEW,        /* Its results may be strided views of its first input. */
    STORAGE_MUTATE,      /* It writes to its first input, and returns that. */
    STORAGE_PACK,        /* A list or tuple that refers to its inputs. */
    STORAGE_UNPACK,      /* The items of one. */
    STORAGE_APPEND,      /* It may add to the list that is its first input. */
} Storage;

/* Which elements of the inputs each element of the result depends on. */
typedef enum __attribute__((packed)) {
    ELEMENTWISE_NO,
    ELEMENTWISE_FIRST, /* The one at the same place in the first input. Others are parameters. */
    ELEMENTWISE_BROADCAST, /* The one at the same place in each input, after NumPy's broadcasting.
                            */
} Elementwise;

/* An operator's work, unless its rule counts that itself (infer/rule/work.h). */
typedef enum __attribute__((packed)) {
    /* An elementwise operator does one operation for each element, and a view does nothing. The
     * work of any other is unknown. */
    EFFORT_UNSTATED,
    EFFORT_NONE,       /* It reads no element. */
    EFFORT_COPY,       /* It computes nothing, and reads as much as it writes. */
    EFFORT_PER_OUTPUT, /* One operation for each element of its first result, */
    EFFORT_PER_INPUT,  /* or of its first input. */
} Effort;

typedef struct {
    Purity purity;
    Storage storage;
    Elementwise elementwise;
    Effort effort;
    /* Its rule states every way in which it can fail, even on empty tensors and where a size of its
     * result depends on data. Of any other operator `check` promises nothing in those cases. */
    bool states_failures;
} OpProperties;

#endif
