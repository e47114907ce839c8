/* The work and the memory that a run takes, as formulas over the sizes. */
#ifndef SHAPEC_COST_H
#define SHAPEC_COST_H

#include <shapec/analysis.h>

typedef struct shapec_costs shapec_costs;

/* It is read-only and belongs to its costs. Later versions may add fields at its end. */
typedef struct {
    shapec_algebra *algebra; /* Of the expressions below. */
    shapec_expr macs;        /* Multiply-accumulates, in products and convolutions. */
    shapec_expr arithmetic;  /* Every other operation on one element. */
    shapec_expr moved_bytes; /* Read and written by all nodes. */
    shapec_expr parameters, weight_bytes;
    /* The most that is live at once, without weights and inputs. It is unknown if its formula is
     * too long for an expression; the view still has it. */
    shapec_expr peak_bytes;
    shapec_expr cache_bytes_per_token; /* Unknown unless the model is a decoder with a cache. */
    size_t uncounted_count;            /* Of the nodes whose work the counts leave out. */
    size_t unsized_count;              /* Of the values that the peak leaves out. */
} shapec_cost_totals;

/* Borrows the model. A count past 64 bits is SHAPEC_ERR_LIMIT. */
SHAPEC_API shapec_status shapec_cost(const shapec_model *model, const shapec_options *options,
                                     shapec_costs **costs);
SHAPEC_API void shapec_costs_free(shapec_costs *costs);

SHAPEC_API const shapec_cost_totals *shapec_costs_totals(const shapec_costs *costs);
/* The totals, and their split by node, operator and module. */
SHAPEC_API shapec_status shapec_costs_view(shapec_costs *costs, unsigned flags,
                                           shapec_string *view);

#endif
