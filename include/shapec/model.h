/* Models, and the options that say how to read and analyse them. */
#ifndef SHAPEC_MODEL_H
#define SHAPEC_MODEL_H

#include <shapec/context.h>

/* Setters copy their text, and no call keeps the options. NULL stands for the defaults. */
typedef struct shapec_options shapec_options;

typedef enum {
    /* 1: an initializer that is also an input is a constant. */
    SHAPEC_OPTION_FREEZE_INITIALIZERS,
    /* 1: for a caller who only writes the model. It saves time, and the analysis may lack
     * conditions and shapes that the written model does not need. */
    SHAPEC_OPTION_SHAPES_ONLY,
    SHAPEC_OPTION_MAX_BATCH_SIZE, /* Caffe2's limits. */
    SHAPEC_OPTION_MAX_SEQ_SIZE,
    SHAPEC_OPTION_ALIGNMENT, /* Of a memory plan's buffers: a power of two. The default is 64. */
    SHAPEC_OPTION_VIEWS,     /* 1: in that plan, a view lies in the buffer of what it views. */
    SHAPEC_OPTION_IN_PLACE,  /* 1: an elementwise result may overwrite an input there. */
    SHAPEC_OPTION_REORDER, /* 1: the plan may run the nodes in another order, with a lower peak. */
    SHAPEC_OPTION_ARENA,   /* The plan is searched until its arena is at most so many bytes. */
    SHAPEC_OPTION_ARENA_ONLY, /* 1: the budget of shapec_fit need not hold weights and inputs. */
} shapec_option;

SHAPEC_API shapec_status shapec_options_new(shapec_context *context, shapec_options **options);
SHAPEC_API void shapec_options_free(shapec_options *options);

SHAPEC_API shapec_status shapec_options_set(shapec_options *options, shapec_option option,
                                            int64_t value);
/* Replaces an input's declared type: "float32[batch,3,h,w]", "[2, 3]", "none", "=3". */
SHAPEC_API shapec_status shapec_options_add_input(shapec_options *options, const char *name,
                                                  const char *spec);
/* Pins or limits a symbol, ends included. INT64_MIN and INT64_MAX leave an end open. */
SHAPEC_API shapec_status shapec_options_add_dim(shapec_options *options, const char *symbol,
                                                int64_t min, int64_t max);
/* A fact about the symbols: "height % 32 == 0". */
SHAPEC_API shapec_status shapec_options_add_assumption(shapec_options *options,
                                                       const char *condition);
/* The next two count when the model is opened; all other options, when it is analysed. */

/* Which program to read from a torch.export archive that holds several. */
SHAPEC_API shapec_status shapec_options_set_program(shapec_options *options, const char *name);
/* Caffe2's init net. */
SHAPEC_API shapec_status shapec_options_set_init(shapec_options *options, const char *path);

/* A graph in any format. It never changes, and may be analysed many times. */
typedef struct shapec_model shapec_model;

/* Maps the file. Its extension tells its format; if that is not a known one, its content does. */
SHAPEC_API shapec_status shapec_model_open(shapec_context *context, const char *path,
                                           const shapec_options *options, shapec_model **model);
/* Borrows `bytes` until the model is freed. Their content tells their format. */
SHAPEC_API shapec_status shapec_model_from_bytes(shapec_context *context, const void *bytes,
                                                 size_t size, const shapec_options *options,
                                                 shapec_model **model);
SHAPEC_API void shapec_model_free(shapec_model *model);

/* Calls `visit` with the path of each file of external data that the model names, whether or not it
 * exists. A model from memory has none. */
SHAPEC_API shapec_status shapec_model_visit_data_files(const shapec_model *model,
                                                       void (*visit)(void *user, const char *path),
                                                       void *user);

/* "onnx", "pt2", "torchscript" or "caffe2". */
SHAPEC_API const char *shapec_model_format(const shapec_model *model);

#endif
