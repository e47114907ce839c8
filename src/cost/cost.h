/* The work and the memory that a run takes, as formulas. */
#ifndef SHAPEC_COST_COST_H
#define SHAPEC_COST_COST_H

#include "infer/analysis.h"

typedef struct {
    Expr macs, arithmetic, moved_bytes; /* Of what could be counted. */
    bool is_partial;                    /* Some work could not be. */
} Tallied;

/* The nodes of one operator, or of one module. */
typedef struct {
    Str name;
    uint32_t node_count;
    Tallied work;
} Share;

typedef VEC(Share) ShareVec; /* The largest first, at ordinary sizes. */

/* The nodes of one operator whose work could not be counted. */
typedef struct {
    const Node *first;
    uint32_t count;
} Uncounted;

typedef struct {
    const Node *node;
    Expr bytes; /* Live while it runs. */
} Moment;

typedef VEC(Moment) MomentVec;

typedef struct {
    const Analysis *analysis;
    Tallied total;
    Tallied *nodes; /* For each top-level node, with all that is inside it. */
    ShareVec operators, modules;
    VEC(Uncounted) uncounted;

    Expr parameters, weight_bytes;
    /* The peak is the largest of these. The first is the largest at ordinary sizes. */
    MomentVec moments;
    Expr peak_bytes;            /* EXPR_UNKNOWN if that is too long for one expression. */
    ValueIdVec unsized;         /* Buffers of unknown size, which the peak leaves out. */
    Expr cache_bytes_per_token; /* EXPR_UNKNOWN unless it is a decoder with a cache. */
    SymbolIdVec symbols;        /* Those of the formulas, and of their bounds. All have names. */
} Cost;

/* The analysis must have counted work. Fails with ERROR_LIMIT if a count passes 64 bits. */
Cost *cost_find(Arena *arena, const Analysis *analysis);

/* What the peak grows as, in the sense of expr_growth. */
Expr cost_peak_growth(const Cost *cost);

#endif
