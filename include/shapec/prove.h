/* The prover alone, on conditions given as text. */
#ifndef SHAPEC_PROVE_H
#define SHAPEC_PROVE_H

#include <shapec/expr.h>
#include <shapec/model.h>

/* Every name in the condition is a symbol, at least 0 unless a dim of `options` sets its minimum.
 * The assumptions of `options`, which may be NULL, are the facts. SHAPEC_ERR_CONFLICT if they are
 * found to contradict each other. */
SHAPEC_API shapec_status shapec_prove(shapec_context *context, const char *condition,
                                      const shapec_options *options, shapec_truth *truth);

/* The same answer as text or JSON. Where the condition can go either way, it also has sizes for
 * each side. */
SHAPEC_API shapec_status shapec_prove_view(shapec_context *context, const char *condition,
                                           const shapec_options *options, unsigned flags,
                                           shapec_string *view);

/* Answers a file of questions, one JSON object on each line (docs/prover.md). */
SHAPEC_API shapec_status shapec_prove_file_view(shapec_context *context, const char *path,
                                                unsigned flags, shapec_string *view);

#endif
