/* Where an operator's results may lie in memory. */
#ifndef SHAPEC_IR_STORAGE_H
#define SHAPEC_IR_STORAGE_H

#include "ir/graph.h"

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

typedef Storage (*StorageOf)(const Op *op);

#endif
