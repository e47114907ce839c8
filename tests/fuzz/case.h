/* One input of the fuzzer: all that a user could give shapec, as one protobuf message.
 * cases.py writes the same fields. */
#ifndef SHAPEC_TESTS_FUZZ_CASE_H
#define SHAPEC_TESTS_FUZZ_CASE_H

#include "base/protobuf.h"

typedef enum {
    CASE_MODEL = 1,
    CASE_ENTRY,      /* A pair. The entries make up a zip file, which is then the model. */
    CASE_INIT,       /* Caffe2's init net. */
    CASE_RULES,      /* A rule file. */
    CASE_INPUT,      /* A pair: a name and its specification. */
    CASE_DIM,        /* A pair whose value is the least size, and PAIR_MAX. */
    CASE_ASSUMPTION, /* Text. */
    CASE_SETTING,    /* A pair of numbers, for shapec_options_set. */
    CASE_CONDITION,  /* Text to prove. */
    CASE_QUERIES,    /* A file of questions for the prover. */
} CaseField;

enum { PAIR_KEY = 1, PAIR_VALUE, PAIR_MAX };

/* Takes a case through the public interface, and aborts if a promise is broken. */
void case_run(Arena *arena, Str bytes);

/* Changes one of the fields whose bit is set in `focus`. Most results are still well formed. */
Str case_mutate(Arena *arena, Str bytes, unsigned focus, unsigned seed);

#endif
