/* A file of questions for the prover: one JSON object on each line. */
#ifndef SHAPEC_API_QUERIES_H
#define SHAPEC_API_QUERIES_H

#include "sym/facts.h"

typedef struct {
    Proof proof;
    bool is_contradictory; /* Its facts are; the proof is then unknown. */
} Answer;

typedef VEC(Answer) Answers;

Answers queries_answer(Arena *arena, const char *path);

#endif
