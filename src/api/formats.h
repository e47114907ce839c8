/* The table of file formats. */
#ifndef SHAPEC_API_FORMATS_H
#define SHAPEC_API_FORMATS_H

#include "api/api.h"
#include "lang/registry.h"

typedef struct {
    Str path; /* Terminated. "<bytes>" for input from memory. */
    Str bytes;
} ModelFile;

typedef struct Format {
    const char *name;      /* "onnx" */
    const char *title;     /* "ONNX" */
    const char *extension; /* ".onnx" */
    /* Whether the bytes, which are not empty, look like this format. Rows are asked in order. */
    bool (*detect)(Str bytes);
    /* One of these three. `init` is zeroed if none was given. Both borrow the bytes. */
    Model *(*read)(Arena *arena, Str path, Str bytes);
    Model *(*read_with_init)(Arena *arena, ModelFile file, ModelFile init);
    Model *(*read_program)(Arena *arena, Str path, Str bytes, Str name);
    /* For one analysis, whose arena may hold its state. */
    Dialect (*dialect)(Arena *arena, struct Registry *registry);
    /* The operators whose rules are tables in C. May be NULL. */
    void (*visit_operators)(OperatorVisitor visit, void *user);
    /* "batch", for a format whose sizes have kinds. Otherwise NULL. */
    const char *(*kind_of_size)(const Analysis *analysis, Expr size);
    /* The annotated model. NULL for a format that is read-only. */
    Rope (*write)(Arena *arena, const Analysis *analysis);
    /* NULL where saving is no more than writing those bytes to the file. */
    void (*save)(Arena *arena, const Analysis *analysis, const char *path, Progress progress);
    /* The other files that the model reads. May be NULL. */
    void (*visit_data_files)(Arena *arena, const Model *model,
                             void (*visit)(void *user, const char *path), void *user);
    const struct Editor *editor; /* Its part in the passes; NULL if it cannot be specialized. */
} Format;

/* By the extension in any letter case, or else by content. Fails if neither tells. */
const Format *format_of(Context *context, ModelFile file);
const Format *format_of_content(Str bytes); /* Or NULL. */
void formats_visit_operators(OperatorVisitor visit, void *user);

#endif
