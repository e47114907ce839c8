/* The stated limits. Input past one is refused with ERROR_LIMIT; docs/guarantees.md lists them. */
#ifndef SHAPEC_BASE_LIMITS_H
#define SHAPEC_BASE_LIMITS_H

enum {
    LIMIT_RANK = 64,
    LIMIT_NESTING = 100,             /* Subgraphs, calls, types, and brackets in any text. */
    LIMIT_REVISITED_NODES = 4000000, /* Nodes walked again for function calls and loops. */
    LIMIT_INLINED_NODES = 500000,    /* Copied when calls are replaced by their functions. */
    LIMIT_RULE_STEPS = 1000000,      /* Of one call of a shape function. */
    LIMIT_ALIASES = 16000000,        /* Values that changes in place reach, over all such nodes. */
    LIMIT_CONTAINER_PARTS = 1000000, /* Of a list or tuple inside another. */
    LIMIT_INFLATED_BYTES = 1 << 26,  /* A zip entry that unpacks to more than this */
    LIMIT_INFLATION = 200,           /* may grow by at most this factor. */
};

#endif
