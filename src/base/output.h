/* Output files. Each appears whole or not at all. Failures are ERROR_IO. */
#ifndef SHAPEC_BASE_OUTPUT_H
#define SHAPEC_BASE_OUTPUT_H

#include "base/file.h"
#include "base/vec.h"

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

/* Whether it is "-", a device or a pipe, beside which no other file can be put. */
bool output_is_stream(const char *path);

typedef struct Output Output;

/* Starts a file that replaces `path` at its commit, so `path` may be a file that is being read.
 * Without a commit, it vanishes when `arena` lets go of it: use one that a failure releases.
 *
 * It has the permissions of the file that it replaces, or else those of `mode_from`, which may be
 * NULL. A link to a file in the same folder is followed. Any other link is replaced, since in a
 * download cache it leads to a file that other models share. */
Output *output_begin(Arena *arena, const char *path, const char *mode_from);
void output_write(Output *output, Str bytes);
/* Reports progress as a part of `total`, from the bytes that were written so far. */
void output_report_to(Output *output, Progress progress, uint64_t total);
/* Writes what is buffered. After this a commit hardly fails, so several files can appear together.
 */
void output_close(Output *output);
void output_commit(Output *output);

/* All of the above. */
void file_write(Context *context, const char *path, const Rope *contents, Progress progress);

#endif
