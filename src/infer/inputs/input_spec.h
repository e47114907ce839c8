/* The text after `--input NAME=`. */
#ifndef SHAPEC_INFER_INPUTS_INPUT_SPEC_H
#define SHAPEC_INFER_INPUTS_INPUT_SPEC_H

#include "base/source.h"
#include "infer/result/result.h"

typedef enum { SPEC_TENSOR, SPEC_NONE, SPEC_VALUE, SPEC_VALUES } SpecKind;

typedef struct {
    SpecKind kind;
    Source source;   /* For errors. */
    Type tensor;     /* What the text leaves out is unknown. */
    bool has_shape;  /* Even `[...]`, an unknown rank. */
    VEC(Str) values; /* `=3` has one, and `=[1, 2]` two. */
} InputSpec;

/* Fails with ERROR_USAGE and a caret. */
InputSpec input_spec_parse(Arena *arena, const InputOption *option);
_Noreturn void input_spec_fail(Context *context, const InputSpec *spec, Str place,
                               const char *problem);

#endif
