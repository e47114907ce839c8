/* A smaller graph for given inputs. It computes the same bits as the original on every input that
 * the original accepts and that meets the options. docs/specialize.md has the whole promise. */
#ifndef SHAPEC_SPECIALIZE_H
#define SHAPEC_SPECIALIZE_H

#include <shapec/analysis.h>
#include <shapec/passes.h>

/* The graph passes that there are, in their usual order. */
typedef struct {
    const char *name;
    const char *summary;
    bool is_default;
} shapec_graph_pass;

SHAPEC_API const shapec_graph_pass *shapec_graph_pass_at(size_t index); /* NULL past the last. */

/* A manager of the named graph passes, with their constraints, that repeats until nothing changes.
 * NULL `names` stands for the default ones. An unknown name is SHAPEC_ERR_USAGE. Only
 * shapec_specialize can run it; to a pass that you add, the object is opaque. */
SHAPEC_API shapec_status shapec_graph_passes_new(shapec_context *context, const char *const *names,
                                                 size_t count, shapec_passes **passes);

typedef enum { SHAPEC_CUT_INPUT, SHAPEC_CUT_OUTPUT } shapec_cut_end;

/* Makes a value of an ONNX graph an input or an output of what shapec_specialize or shapec_simplify
 * gives. Outputs named so replace the model's own. Of its own inputs, those still needed follow the
 * named ones. No other function reads this option. */
SHAPEC_API shapec_status shapec_options_add_cut(shapec_options *options, const char *name,
                                                shapec_cut_end end);

/* Gives the analysis of a specialized copy of the model, to inspect, save or serialize. Its
 * conditions are those of the original. It borrows the model, which does not change. NULL `passes`
 * stands for the default ones. A format that is read-only is SHAPEC_ERR_USAGE. */
SHAPEC_API shapec_status shapec_specialize(const shapec_model *model, const shapec_options *options,
                                           shapec_passes *passes, shapec_analysis **specialized);

/* How many nodes of each operator the model has, and how many the analysis's graph has. */
SHAPEC_API shapec_status shapec_specialize_view(const shapec_model *model,
                                                shapec_analysis *specialized, unsigned flags,
                                                shapec_string *view);

#endif
