#include "base/file.h"

enum { READ_STEP = 1 << 16 };

typedef struct Mapping {
    struct Mapping *next, **link; /* `link` is what points at this one. */
    const Arena *owner;
    MappedRange range;
    FileStatus status;
    char path[]; /* Absolute, if that can be found. */
} Mapping;

void file_fail(Context *context, const char *path, const char *action)
{
    char reason[SYSTEM_REASON_SIZE];
    system_reason(reason);
    fail(context, ERROR_IO, "%s: cannot %s: %s", path, action, reason);
}

static void close_file(void *file)
{
    system_close(*(int *)file);
}

static void unmap(void *data)
{
    Mapping *mapping = data;
    if (!mapping->range.bytes)
        return;
    system_unmap(mapping->range);
    *mapping->link = mapping->next;
    if (mapping->next)
        mapping->next->link = mapping->link;
}

static Str map(Arena *arena, const char *path, int file, FileStatus status, uint64_t offset,
               uint64_t size)
{
    Context *context = arena->context;
    size_t lead = (size_t)(offset % SYSTEM_MAP_ALIGNMENT);
    if (size > PTRDIFF_MAX - lead)
        fail(context, ERROR_LIMIT, "%s: too large for the memory that this system can address",
             path);
    char resolved[SYSTEM_PATH_SIZE];
    const char *name = system_resolve(path, resolved) ? resolved : path;
    size_t name_size = strlen(name) + 1;
    Mapping *mapping = arena_alloc_finished(arena, sizeof *mapping + name_size, unmap);
    memcpy(mapping->path, name, name_size);
    mapping->owner = arena;
    mapping->status = status;
    mapping->range = system_map(file, offset - lead, lead + (size_t)size);
    if (!mapping->range.bytes)
        file_fail(context, path, "read");
    mapping->link = &context->mappings;
    mapping->next = context->mappings;
    if (mapping->next)
        mapping->next->link = &mapping->next;
    context->mappings = mapping;
    return (Str){mapping->range.bytes + lead, (size_t)size};
}

static Str read_stream(Arena *arena, const char *path, int file)
{
    Text text = {.arena = arena};
    for (;;) {
        text_reserve(&text, READ_STEP);
        ptrdiff_t count = system_read(file, text.data + text.size, text.capacity - text.size);
        if (count < 0)
            file_fail(arena->context, path, "read");
        if (count == 0)
            return (Str){text.data, text.size};
        text.size += (size_t)count;
    }
}

Str file_read(Arena *arena, const char *path)
{
    Context *context = arena->context;
    bool is_standard = strcmp(path, "-") == 0;
    int file = is_standard ? system_copy_stream(SYSTEM_INPUT) : system_open_to_read(path);
    if (file < 0)
        file_fail(context, path, "read");
    Cleanup cleanup;
    cleanup_push(context, &cleanup, close_file, &file);
    FileStatus status;
    if (!system_file_status(file, &status))
        file_fail(context, path, "read");
    Str bytes = status.is_regular && status.size && !is_standard
                    ? map(arena, path, file, status, 0, status.size)
                    : read_stream(arena, path, file);
    cleanup_pop(context);
    return bytes;
}

Str file_map_range(Arena *arena, const char *path, uint64_t offset, size_t size)
{
    FileStatus status;
    int file = system_status(path, &status) && status.is_regular ? system_open_to_read(path) : -1;
    if (file < 0)
        return (Str){0};
    Cleanup cleanup;
    cleanup_push(arena->context, &cleanup, close_file, &file);
    Str bytes = {0};
    if (system_file_status(file, &status) && offset <= status.size && size <= status.size - offset)
        bytes = size ? map(arena, path, file, status, offset, size) : STR("");
    cleanup_pop(arena->context);
    return bytes;
}

bool file_is_same(const char *a, const char *b)
{
    FileStatus first;
    FileStatus second;
    return system_status(a, &first) && system_status(b, &second) &&
           file_identity_equal(first.identity, second.identity);
}

static const Mapping *mapping_at(const Context *context, const void *address)
{
    const Mapping *mapping = context->mappings;
    while (mapping && (uintptr_t)address - (uintptr_t)mapping->range.bytes >= mapping->range.size)
        mapping = mapping->next;
    return mapping;
}

bool file_is_mapped_at(const Context *context, const char *path, const void *bytes)
{
    const Mapping *mapping = mapping_at(context, bytes);
    FileStatus status;
    return mapping && system_status(path, &status) &&
           file_identity_equal(status.identity, mapping->status.identity);
}

bool file_is_mapped_with(const Context *context, const char *path, const void *bytes)
{
    const Mapping *first = mapping_at(context, bytes);
    FileStatus status;
    if (!first || !system_status(path, &status))
        return false;
    for (const Mapping *other = context->mappings; other; other = other->next)
        if (other->owner == first->owner &&
            file_identity_equal(status.identity, other->status.identity))
            return true;
    return false;
}

void file_fail_if_mapped(Context *context, const void *address)
{
    const Mapping *mapping = mapping_at(context, address);
    if (mapping && context->attempt)
        fail(context, ERROR_IO, "%s: the file changed while it was being read", mapping->path);
}

void file_check_unchanged(Context *context, const void *bytes)
{
    const Mapping *mapping = mapping_at(context, bytes);
    FileStatus now;
    /* Deleting the file, or renaming another over it, leaves the mapping as it was. */
    if (mapping && system_status(mapping->path, &now) &&
        file_identity_equal(now.identity, mapping->status.identity) &&
        (now.size != mapping->status.size || now.modified != mapping->status.modified))
        file_fail_if_mapped(context, bytes);
}

Str file_folder(Str path)
{
    while (path.size && !system_is_separator(path.data[path.size - 1]))
        path.size--;
    return path;
}
