/* Input files are mapped; output appears whole or not at all. Failures are ERROR_IO. */
#ifndef SHAPEC_BASE_FILE_H
#define SHAPEC_BASE_FILE_H

#include "base/text.h"
#include "base/vec.h"

typedef struct {
    Str bytes;
    bool is_mapped; /* A pipe cannot be, and is read into the arena. */
} InputFile;

InputFile file_open(Arena *arena, const char *path);
void file_close(InputFile *file);                /* Accepts a zeroed one. */
bool file_is_same(const char *a, const char *b); /* Whether both paths lead to one that exists. */

/* Output as a list of slices, so that weights go from the input to the disk without a copy. */
typedef struct {
    VEC(Str) pieces;
    size_t size;
} Rope;

void rope_add(Arena *arena, Rope *rope, Str piece); /* Borrows the piece. */
void rope_flatten(const Rope *rope, char *out);     /* `out` holds rope->size bytes. */

typedef struct {
    void (*report)(void *user, uint64_t done, uint64_t total); /* May be NULL. */
    void *user;
} Progress;

/* Writes beside `path`, then renames. So `path` may be the very file that the rope points into. */
void file_write(Context *context, const char *path, const Rope *contents, Progress progress);

#endif
