/* Input files. They are mapped, and stay so until their arena lets go. Failures are ERROR_IO. */
#ifndef SHAPEC_BASE_FILE_H
#define SHAPEC_BASE_FILE_H

#include "base/text.h"
#include "system/system.h"

/* "-" is standard input. A pipe cannot be mapped, so it is read into the arena. */
Str file_read(Arena *arena, const char *path);
/* A part of a regular file. Its data is NULL if the file is missing, unreadable or too short. */
Str file_map_range(Arena *arena, const char *path, uint64_t offset, size_t size);

bool file_is_same(const char *a, const char *b); /* Whether both paths lead to one that exists. */
/* Whether `path` leads to the file from which `bytes` are mapped, whatever it is called now. */
bool file_is_mapped_at(const Context *context, const char *path, const void *bytes);
/* The same for any file that is mapped into the same arena as `bytes`. */
bool file_is_mapped_with(const Context *context, const char *path, const void *bytes);

/* Fails, naming the file, if `address` lies in a mapping. Reading there has just faulted. */
void file_fail_if_mapped(Context *context, const void *address);
/* Fails if `bytes` are mapped from a file that has been overwritten since. */
void file_check_unchanged(Context *context, const void *bytes);

/* Fails with errno's reason. `action` is "read" or "write". */
_Noreturn void file_fail(Context *context, const char *path, const char *action);

/* Up to the last separator, which it includes. */
Str file_folder(Str path);

#endif
