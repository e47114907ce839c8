#define _DEFAULT_SOURCE /* realpath, ACCESSPERMS */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 1 << 16,
    WRITE_STEP = 1 << 24, /* Bytes between two progress reports. */
    TEMPORARY_NAME_TRIES = 1000,
};

static _Noreturn void fail_on_file(Context *context, const char *path, const char *action)
{
    int number = errno;
    char reason[128] = "unknown error";
    (void)strerror_r(number, reason, sizeof reason);
    fail(context, ERROR_IO, "%s: cannot %s: %s", path, action, reason);
}

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

static Str read_stream(Arena *arena, const char *path, int descriptor)
{
    Text text = {.arena = arena};
    for (;;) {
        text_reserve(&text, BUFFER_SIZE);
        ssize_t count = read(descriptor, text.data + text.size, text.capacity - text.size);
        if (count == 0)
            return (Str){text.data, text.size};
        if (count > 0)
            text.size += (size_t)count;
        else if (errno != EINTR)
            fail_on_file(arena->context, path, "read");
    }
}

InputFile file_open(Arena *arena, const char *path)
{
    Context *context = arena->context;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        fail_on_file(context, path, "read");
    Cleanup cleanup;
    cleanup_push(context, &cleanup, close_descriptor, &descriptor);

    struct stat status;
    if (fstat(descriptor, &status) != 0)
        fail_on_file(context, path, "read");
    InputFile file = {.is_mapped = S_ISREG(status.st_mode) && status.st_size > 0};
    if (file.is_mapped) {
        size_t size = (size_t)status.st_size;
        file.bytes = (Str){mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0), size};
        if (file.bytes.data == MAP_FAILED)
            fail_on_file(context, path, "read");
    } else {
        file.bytes = read_stream(arena, path, descriptor);
    }
    cleanup_pop(context);
    return file;
}

void file_close(InputFile *file)
{
    if (file->is_mapped)
        munmap((void *)file->bytes.data, file->bytes.size);
    *file = (InputFile){0};
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void rope_add(Arena *arena, Rope *rope, Str piece)
{
    if (!piece.size)
        return;
    Str *last = rope->pieces.count ? &VEC_LAST(&rope->pieces) : NULL;
    if (last && last->data + last->size == piece.data)
        last->size += piece.size;
    else
        VEC_PUSH(arena, &rope->pieces, piece);
    rope->size += piece.size;
}

void rope_flatten(const Rope *rope, char *out)
{
    for (uint32_t i = 0; i < rope->pieces.count; i++) {
        memcpy(out, rope->pieces.items[i].data, rope->pieces.items[i].size);
        out += rope->pieces.items[i].size;
    }
}

typedef struct {
    Context *context;
    const char *path;      /* As the user spelt it. */
    const char *temporary; /* NULL once renamed, and for a device or a pipe. */
    FILE *stream;
} Output;

static void abandon_output(void *argument)
{
    Output *output = argument;
    if (output->stream)
        (void)fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
}

static void open_temporary(Output *output, const char *target)
{
    for (int try = 0; try < TEMPORARY_NAME_TRIES; try++) {
        Str name = arena_format(&output->context->scratch, "%s.%d-%d.tmp", target, getpid(), try);
        output->stream = fopen(name.data, "wbxe");
        if (output->stream)
            output->temporary = name.data;
        if (output->stream || errno != EEXIST)
            return;
    }
}

static void write_pieces(Output *output, const Rope *contents, Progress progress)
{
    size_t done = 0;
    size_t reported = 0;
    for (uint32_t i = 0; i < contents->pieces.count; i++) {
        for (Str rest = contents->pieces.items[i]; rest.size;) {
            size_t size = rest.size < WRITE_STEP ? rest.size : WRITE_STEP;
            if (fwrite(rest.data, 1, size, output->stream) != size)
                fail_on_file(output->context, output->path, "write");
            rest = str_slice(rest, size, rest.size);
            done += size;
            if (progress.report && (done - reported >= WRITE_STEP || done == contents->size)) {
                progress.report(progress.user, done, contents->size);
                reported = done;
            }
        }
    }
}

void file_write(Context *context, const char *path, const Rope *contents, Progress progress)
{
    ArenaMark mark = arena_mark(&context->scratch);
    char *buffer = arena_alloc(&context->scratch, BUFFER_SIZE);
    Output output = {.context = context, .path = path};
    Cleanup cleanup;
    cleanup_push(context, &cleanup, abandon_output, &output);

    /* Replace the file that a link points at, not the link. */
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    struct stat existing;
    bool exists = stat(target, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode))
        output.stream = fopen(target, "wbe");
    else
        open_temporary(&output, target);
    if (!output.stream)
        fail_on_file(context, path, "write");
    if (exists && output.temporary)
        (void)fchmod(fileno(output.stream), existing.st_mode & ACCESSPERMS);
    (void)setvbuf(output.stream, buffer, _IOFBF, BUFFER_SIZE);

    write_pieces(&output, contents, progress);
    FILE *stream = output.stream;
    output.stream = NULL;
    if (fclose(stream) != 0 || (output.temporary && rename(output.temporary, target) != 0))
        fail_on_file(context, path, "write");
    cleanup_dismiss(context);
    arena_release(&context->scratch, mark);
}
