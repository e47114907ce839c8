/* What holds for a model in every run: types, shapes and conditions.
 *
 * The structures here are read-only and belong to their analysis. Later versions may add fields at
 * their ends, which is why they are always reached by pointer. */
#ifndef SHAPEC_ANALYSIS_H
#define SHAPEC_ANALYSIS_H

#include <shapec/expr.h>
#include <shapec/model.h>

typedef struct shapec_analysis shapec_analysis;

typedef enum {
    SHAPEC_KIND_UNKNOWN,
    SHAPEC_KIND_TENSOR,
    SHAPEC_KIND_SCALAR, /* A Python int, float or bool. */
    SHAPEC_KIND_NONE,
    SHAPEC_KIND_LIST, /* Also an ONNX sequence. */
    SHAPEC_KIND_TUPLE,
    SHAPEC_KIND_OTHER, /* The text tells. */
} shapec_kind;

typedef struct shapec_type {
    shapec_kind kind;
    shapec_string text;   /* "float32[batch, 3]@cpu" */
    shapec_string dtype;  /* "float32"; empty if it is unknown. */
    shapec_string device; /* "cuda:0"; empty if it is unknown. */
    shapec_truth requires_grad;
    int rank; /* -1 if it is unknown, or this is no tensor. */
    const shapec_expr *shape;
    shapec_expr value;                      /* Of an integer or boolean scalar. */
    shapec_expr length;                     /* Of a list or tuple. */
    const struct shapec_type *const *items; /* Its items, if they are known one by one. */
    size_t item_count;
} shapec_type;

typedef struct {
    shapec_string name;
    const shapec_type *type;
    shapec_string node; /* The one that computes it. Empty for an input or a weight. */
} shapec_value;

typedef enum {
    SHAPEC_SYMBOL_INPUT,  /* The caller chooses it. */
    SHAPEC_SYMBOL_DATA,   /* It depends on tensor contents. */
    SHAPEC_SYMBOL_OPAQUE, /* It could not be derived. */
} shapec_symbol_kind;

typedef struct {
    shapec_string name;
    shapec_string identifier; /* Its spelling inside expressions. */
    shapec_symbol_kind kind;
    shapec_expr expr;
    shapec_expr min, max; /* Unknown where there is no limit. */
    shapec_string node;   /* Where it arises. Empty for an input symbol. */
} shapec_symbol;

typedef struct {
    shapec_expr expr;
    shapec_string text;
    shapec_string node;
    shapec_string reason; /* May be empty. */
} shapec_condition;

typedef struct {
    /* The inputs, the weights and the outputs of the top-level nodes. */
    const shapec_value *const *values, *const *inputs, *const *outputs;
    size_t value_count, input_count, output_count;
    const shapec_symbol *const *symbols;
    size_t symbol_count;
    /* Every run meets the requirements. The shapes hold in runs that meet the assumptions. */
    const shapec_condition *const *requirements, *const *assumptions;
    size_t requirement_count, assumption_count;
} shapec_results;

/* Borrows the model. SHAPEC_ERR_CONFLICT means that no input allowed by the options runs. */
SHAPEC_API shapec_status shapec_analyze(const shapec_model *model, const shapec_options *options,
                                        shapec_analysis **analysis);
SHAPEC_API void shapec_analysis_free(shapec_analysis *analysis);

/* Built on the first call. */
SHAPEC_API shapec_status shapec_analysis_results(shapec_analysis *analysis,
                                                 const shapec_results **results);
/* A name that no value has is SHAPEC_ERR_USAGE, and the message suggests others. */
SHAPEC_API shapec_status shapec_analysis_find(shapec_analysis *analysis, const char *name,
                                              const shapec_value **value);
/* Its facts are the options, the requirements and the assumptions. It belongs to the analysis. */
SHAPEC_API shapec_algebra *shapec_analysis_algebra(shapec_analysis *analysis);

/* How many values have a rank or size that could not be derived. One that depends on data is
 * derived. */
SHAPEC_API size_t shapec_analysis_unknown_count(const shapec_analysis *analysis);
/* Each warning is safe to print. NULL past the last. */
SHAPEC_API const char *shapec_analysis_warning(const shapec_analysis *analysis, size_t index);

SHAPEC_API shapec_status shapec_analysis_view(shapec_analysis *analysis, unsigned flags,
                                              shapec_string *view);

/* Where each size of a value comes from; for an unknown one, the node where knowledge ends. */
SHAPEC_API shapec_status shapec_analysis_explain(shapec_analysis *analysis, const char *name,
                                                 unsigned flags, shapec_string *view);

/* One web page that needs no network, as a view or in a file that appears whole or not at all. */
SHAPEC_API shapec_status shapec_analysis_html(shapec_analysis *analysis, shapec_string *view);
SHAPEC_API shapec_status shapec_analysis_save_html(shapec_analysis *analysis, const char *path);

/* Is told how many bytes have been written, at least every 16 MB. */
typedef void (*shapec_progress)(void *user, uint64_t done, uint64_t total);

/* Writes the model with annotations. The file appears whole or not at all, and may be the input.
 * `progress` may be NULL. A format that is read-only is SHAPEC_ERR_USAGE. */
SHAPEC_API shapec_status shapec_analysis_save(shapec_analysis *analysis, const char *path,
                                              shapec_progress progress, void *user);
/* The same into memory. Sets `size`, and fills the buffer if it is that large: call it with no
 * buffer, allocate, and call it again. Weights are copied once, from the input to the buffer. */
SHAPEC_API shapec_status shapec_analysis_serialize(shapec_analysis *analysis, void *buffer,
                                                   size_t capacity, size_t *size);

#endif
