/* The zip files that PyTorch saves. */
#ifndef SHAPEC_FORMATS_TORCH_ARCHIVE_H
#define SHAPEC_FORMATS_TORCH_ARCHIVE_H

#include "base/context.h"

typedef struct {
    Context *context;
    Str path; /* Terminated. */
    struct zip *zip;
    Cleanup cleanup;
} Archive;

/* Whether the bytes start like a zip or a pickle. */
bool archive_detect(Str bytes);

/* Borrows `bytes`. Pushes a cleanup, so cleanup_pop closes it. A pickle, a torch.save checkpoint
 * and a torch.jit.save archive are refused, with advice on how to get a graph. */
void archive_open(Archive *archive, Context *context, Str path, Str bytes);

size_t archive_count(const Archive *archive);
Str archive_name(const Archive *archive, size_t index); /* Terminated. */

/* False if there is no such entry. */
bool archive_read(const Archive *archive, Arena *arena, const char *name, Str *contents);

#endif
