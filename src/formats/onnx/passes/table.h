/* ONNX's passes, in the order in which they run. A row gives a pass's function, whether that is its
 * `visit` or its `run` (see GraphPass), its name, its summary and who runs it. */
#ifndef SHAPEC_FORMATS_ONNX_PASSES_TABLE_H
#define SHAPEC_FORMATS_ONNX_PASSES_TABLE_H

#include "passes/passes.h"

/* clang-format off */
#define ONNX_PASSES(ROW) \
    ROW(inline_functions, run, "inline-functions", "Replace calls by the function's body", PASS_ON_REQUEST) \
    ROW(onnx_resolve_inputs, run, "resolve-inputs", "Turn absent and pinned inputs into constants", PASS_SPECIALIZE) \
    ROW(prune_branches, run, "prune-branches", "Replace a decided If by its branch", PASS_SPECIALIZE) \
    ROW(onnx_keep_fusions, run, "keep-fusions", "Keep the forms that ONNX Runtime fuses", PASS_SPECIALIZE) \
    ROW(onnx_remove_no_op, visit, "remove-no-ops", "Remove nodes that only pass a value on", PASS_SPECIALIZE) \
    ROW(fold_sizes, run, "fold-sizes", "Fold constant sizes, and share equal ones", PASS_SPECIALIZE) \
    ROW(onnx_simplify_reshape, visit, "simplify-reshapes", "Make targets constant, and merge chains", PASS_SPECIALIZE) \
    ROW(onnx_unpack_sequences, visit, "unpack-sequences", "Replace sequences by Split and Concat", PASS_SIMPLIFY) \
    ROW(onnx_move_transposes, run, "move-transposes", "Move Transposes to where they cancel", PASS_SIMPLIFY) \
    ROW(onnx_merge_layouts, visit, "merge-layouts", "Shorten chains of Transposes and reshapes", PASS_SIMPLIFY) \
    ROW(onnx_merge_slices, visit, "merge-slices", "Merge chains of Slice, Gather, Pad and Concat", PASS_SIMPLIFY) \
    ROW(onnx_merge_spans, visit, "merge-spans", "Make Split from Slices, and undo it in Concat", PASS_SIMPLIFY) \
    ROW(onnx_rebuild_sizes, run, "rebuild-sizes", "Compute the other sizes in fewer nodes", PASS_SPECIALIZE) \
    ROW(merge_duplicates, run, "merge-duplicates", "Merge equal nodes and small constants", PASS_SPECIALIZE) \
    ROW(remove_dead, run, "remove-dead", "Remove unused nodes, weights and functions", PASS_SPECIALIZE)
/* clang-format on */

#define PARAMETERS_OF_run (Rewrite * rewrite)
#define PARAMETERS_OF_visit (Rewrite * rewrite, Node * node)
#define DECLARE_PASS(function, kind, ...) void function PARAMETERS_OF_##kind;
ONNX_PASSES(DECLARE_PASS) /* NOLINT(readability-redundant-declaration) */

#endif
