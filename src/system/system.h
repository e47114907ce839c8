/* All that touches the operating system. posix.c and windows.c each implement the whole of it.
 *
 * Paths are UTF-8. A function that fails returns false, NULL or -1, and leaves the cause in errno.
 * A file is a descriptor of the C runtime. */
#ifndef SHAPEC_SYSTEM_SYSTEM_H
#define SHAPEC_SYSTEM_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SYSTEM_PATH_SIZE = 4096, SYSTEM_REASON_SIZE = 128 };
enum { SYSTEM_INPUT, SYSTEM_OUTPUT, SYSTEM_ERRORS }; /* The standard streams. */

/* Describes errno. */
void system_reason(char reason[SYSTEM_REASON_SIZE]);

/* Paths. */

typedef struct {
    uint64_t device, number;
} FileIdentity;

typedef struct {
    FileIdentity identity;
    uint64_t size;
    int64_t modified; /* In the system's own unit. */
    unsigned permissions;
    bool is_regular;
} FileStatus;

static inline bool file_identity_equal(FileIdentity a, FileIdentity b)
{
    return a.device == b.device && a.number == b.number;
}

bool system_is_separator(char character);
bool system_status(const char *path, FileStatus *status); /* It follows links. */
bool system_name_is_taken(const char *path);              /* Even by a link that leads nowhere. */
/* The absolute path, with all links followed. */
bool system_resolve(const char *path, char resolved[SYSTEM_PATH_SIZE]);
bool system_remove(const char *path);

/* Open files. */

int system_open_to_read(const char *path);
int system_open_stream(const char *path);    /* A device or pipe, for writing. */
int system_copy_stream(int standard_stream); /* A descriptor of one's own, in binary mode. */
bool system_file_status(int file, FileStatus *status);
ptrdiff_t system_read(int file, void *buffer, size_t capacity);
bool system_write(int file, const void *bytes, size_t size);
bool system_close(int file);

/* A new file that takes its final name in one step, or else vanishes. */
typedef struct {
    int file;
    /* Empty while it has no name, so that not even a killed process leaves it behind. */
    char name[SYSTEM_PATH_SIZE];
} Draft;

/* `permissions` may be NULL, for the user's default. */
bool system_draft_begin(Draft *draft, const char *target, const unsigned *permissions);
bool system_draft_flush(Draft *draft); /* Brings out any error that closing would report. */
/* Gives it the name `target`. The file that had the name may still be mapped. */
bool system_draft_commit(Draft *draft, const char *target);
void system_draft_abandon(Draft *draft); /* Harmless after a commit. */

/* Memory. */

enum { SYSTEM_MAP_ALIGNMENT = 1 << 16 }; /* What a mapping's offset must be a multiple of. */

typedef struct {
    const char *bytes; /* NULL if mapping failed. */
    size_t size;
    void *holder; /* What the system needs to keep beside it. */
} MappedRange;

MappedRange system_map(int file, uint64_t offset, size_t size); /* For reading. */
void system_unmap(MappedRange range);
void system_prefer_huge_pages(void *block, size_t size);

double system_seconds(void); /* Of a clock that never goes back. */

#endif
