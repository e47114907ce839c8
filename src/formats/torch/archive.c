#include "formats/torch/archive.h"

#include "base/limits.h"
#include "base/text.h"

#include <zip.h>

static const char EXPORT_ADVICE[] =
    "\n  Build the model in Python, load these weights, and export it:"
    "\n    torch.export.save(torch.export.export(model, example_inputs), \"model.pt2\")";

static const char SCRIPT_ADVICE[] = "\n  Write its graph as text, and give shapec that file:"
                                    "\n    module = torch.jit.freeze(torch.jit.load(path).eval())"
                                    "\n    open(\"model.ir\", \"w\").write(str(module.graph))";

static bool is_pickle(Str bytes)
{
    /* The PROTO opcode and a protocol number. */
    return bytes.size >= 2 && bytes.data[0] == '\x80' && bytes.data[1] >= 2 && bytes.data[1] <= 5;
}

static bool is_zip(Str bytes)
{
    return str_starts_with(bytes, STR("PK\3\4")) || str_starts_with(bytes, STR("PK\5\6"));
}

bool archive_detect(Str bytes)
{
    return is_zip(bytes) || is_pickle(bytes);
}

size_t archive_count(const Archive *archive)
{
    return (size_t)zip_get_num_entries(archive->zip, 0);
}

Str archive_name(const Archive *archive, size_t index)
{
    const char *name = zip_get_name(archive->zip, index, ZIP_FL_ENC_RAW);
    return str_of(name ? name : "");
}

/* Whether the top folder, whatever it is called, holds this file. */
static bool has_top_file(const Archive *archive, const char *file)
{
    for (size_t i = 0, count = archive_count(archive); i < count; i++) {
        Str name = archive_name(archive, i);
        if (str_is(str_slice(name, str_find(name, '/') + 1, name.size), file))
            return true;
    }
    return false;
}

static _Noreturn void fail_on_zip(const Archive *archive, zip_error_t *error, const char *doing)
{
    bool is_memory = zip_error_code_zip(error) == ZIP_ER_MEMORY;
    error_begin(archive->context, is_memory ? ERROR_MEMORY : ERROR_MALFORMED);
    error_append(archive->context, "%s: cannot read %.256s, which may be damaged or cut short: %s",
                 archive->path.data, doing, zip_error_strerror(error));
    zip_error_fini(error);
    fail_again(archive->context);
}

static void close_zip(void *zip)
{
    zip_discard(zip);
}

void archive_open(Archive *archive, Context *context, Str path, Str bytes)
{
    *archive = (Archive){.context = context, .path = path};
    if (is_pickle(bytes))
        fail(context, ERROR_MALFORMED,
             "%s: this is a pickle, such as an old torch.save checkpoint, and holds no graph%s",
             path.data, EXPORT_ADVICE);
    if (!is_zip(bytes))
        fail(context, ERROR_MALFORMED, "%s: not a zip file, so not a torch.export archive",
             path.data);

    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(bytes.data, bytes.size, 0, &error);
    archive->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    if (!archive->zip) {
        zip_source_free(source);
        fail_on_zip(archive, &error, "the zip file");
    }
    zip_error_fini(&error);
    cleanup_push(context, &archive->cleanup, close_zip, archive->zip);

    if (!has_top_file(archive, "data.pkl"))
        return;
    if (has_top_file(archive, "constants.pkl"))
        fail(context, ERROR_MALFORMED,
             "%s: this is a torch.jit.save archive, which holds source code and no graph%s",
             path.data, SCRIPT_ADVICE);
    fail(context, ERROR_MALFORMED, "%s: this is a torch.save checkpoint, which holds no graph%s",
         path.data, EXPORT_ADVICE);
}

static void close_entry(void *file)
{
    zip_fclose(file);
}

bool archive_read(const Archive *archive, Arena *arena, const char *name, Str *contents)
{
    zip_stat_t entry;
    if (zip_stat(archive->zip, name, ZIP_FL_ENC_RAW, &entry) != 0)
        return false;
    zip_file_t *file = zip_fopen_index(archive->zip, entry.index, 0);
    if (!file)
        fail_on_zip(archive, zip_get_error(archive->zip), name);
    Cleanup cleanup;
    cleanup_push(archive->context, &cleanup, close_entry, file);
    if (entry.size > LIMIT_INFLATED_BYTES && entry.size / LIMIT_INFLATION > entry.comp_size)
        fail(archive->context, ERROR_LIMIT, "%s: %.256s unpacks to more than %d times its size",
             archive->path.data, name, LIMIT_INFLATION);

    /* The checksum is verified by the read that meets the end. */
    size_t size = entry.size < SIZE_MAX ? (size_t)entry.size : SIZE_MAX;
    char *data = arena_alloc(arena, size), past_end;
    if (zip_fread(file, data, entry.size) != (zip_int64_t)entry.size ||
        zip_fread(file, &past_end, 1) != 0)
        fail_on_zip(archive, zip_file_get_error(file), name);
    cleanup_pop(archive->context);
    *contents = (Str){data, size};
    return true;
}
