#include "base/output.h"

#include <errno.h>

enum {
    BUFFER_SIZE = 1 << 16,
    WRITE_STEP = 1 << 24, /* Bytes between two reports of progress. */
};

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

struct Output {
    Context *context;
    const char *path;   /* As the user spelt it. */
    const char *target; /* What the draft replaces. NULL for a stream. */
    Draft draft;
    Progress progress;
    uint64_t done, reported, total;
    size_t buffered;
    char buffer[BUFFER_SIZE];
};

/* Opening /dev/stdout anew would lose the position in a file that the shell has opened. */
static bool is_standard_output(const char *path)
{
    FileStatus named;
    FileStatus standard;
    return strcmp(path, "-") == 0 ||
           ((str_starts_with(str_of(path), STR("/dev/")) ||
             str_starts_with(str_of(path), STR("/proc/"))) &&
            system_status(path, &named) && system_file_status(SYSTEM_OUTPUT, &standard) &&
            file_identity_equal(named.identity, standard.identity));
}

bool output_is_stream(const char *path)
{
    FileStatus status;
    return is_standard_output(path) || (system_status(path, &status) && !status.is_regular);
}

static const char *file_to_replace(Arena *arena, const char *path)
{
    char resolved[SYSTEM_PATH_SIZE];
    if (!system_resolve(path, resolved))
        return path;
    bool is_descriptor = str_starts_with(str_of(path), STR("/dev/fd/"));
    Str here = arena_format(arena, "%.*s.", STR_ARG(file_folder(str_of(path))));
    Str there = arena_format(arena, "%.*s.", STR_ARG(file_folder(str_of(resolved))));
    return is_descriptor || file_is_same(here.data, there.data)
               ? arena_str(arena, str_of(resolved)).data
               : path;
}

static void abandon(void *data)
{
    Output *output = data;
    if (output->context)
        system_draft_abandon(&output->draft);
}

Output *output_begin(Arena *arena, const char *path, const char *mode_from)
{
    Output *output = arena_alloc_finished(arena, sizeof *output, abandon);
    output->draft.file = -1;
    output->context = arena->context;
    output->path = arena_str(arena, str_of(path)).data;
    if (output_is_stream(path)) {
        output->draft.file =
            is_standard_output(path) ? system_copy_stream(SYSTEM_OUTPUT) : system_open_stream(path);
    } else {
        FileStatus like;
        output->target = file_to_replace(arena, output->path);
        bool is_like = system_status(path, &like) || (mode_from && system_status(mode_from, &like));
        system_draft_begin(&output->draft, output->target, is_like ? &like.permissions : NULL);
    }
    if (output->draft.file < 0)
        file_fail(arena->context, path, "write");
    return output;
}

void output_report_to(Output *output, Progress progress, uint64_t total)
{
    output->progress = progress;
    output->total = total;
}

static void write_through(Output *output, Str bytes)
{
    context_poll(output->context);
    if (!system_write(output->draft.file, bytes.data, bytes.size)) {
        if (errno == EFAULT)
            file_fail_if_mapped(output->context, bytes.data);
        file_fail(output->context, output->path, "write");
    }
    output->done += bytes.size;
    bool is_due = output->done - output->reported >= WRITE_STEP || output->done == output->total;
    if (output->progress.report && is_due && bytes.size) {
        output->reported = output->done;
        output->progress.report(output->progress.user, output->done, output->total);
    }
}

static void flush(Output *output)
{
    write_through(output, (Str){output->buffer, output->buffered});
    output->buffered = 0;
}

void output_write(Output *output, Str bytes)
{
    if (bytes.size > BUFFER_SIZE - output->buffered)
        flush(output);
    if (bytes.size > BUFFER_SIZE) {
        for (size_t at = 0; at < bytes.size; at += WRITE_STEP)
            write_through(output,
                          (Str){bytes.data + at,
                                bytes.size - at < WRITE_STEP ? bytes.size - at : WRITE_STEP});
        file_check_unchanged(output->context, bytes.data);
    } else if (bytes.size) {
        memcpy(output->buffer + output->buffered, bytes.data, bytes.size);
        output->buffered += bytes.size;
    }
}

void output_close(Output *output)
{
    flush(output);
    if (output->target && !system_draft_flush(&output->draft))
        file_fail(output->context, output->path, "write");
}

void output_commit(Output *output)
{
    if (output->buffered)
        flush(output);
    if (!output->target)
        system_draft_abandon(&output->draft);
    else if (!system_draft_commit(&output->draft, output->target))
        file_fail(output->context, output->path, "write");
}

void file_write(Context *context, const char *path, const Rope *contents, Progress progress)
{
    ArenaMark mark = arena_mark(&context->scratch);
    Output *output = output_begin(&context->scratch, path, NULL);
    output_report_to(output, progress, contents->size);
    for (uint32_t i = 0; i < contents->pieces.count; i++)
        output_write(output, contents->pieces.items[i]);
    output_close(output);
    output_commit(output);
    arena_release(&context->scratch, mark);
}
