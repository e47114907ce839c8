#define _DEFAULT_SOURCE /* realpath */
#include "formats/onnx/external.h"

#include "base/integer.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Sizes come from small tensors. Anything larger is a weight, and must cost nothing. */
enum { LARGEST_LOAD = 1 << 24 };

static Str external_entry(const OnnxTensor *tensor, const char *key)
{
    const ProtoFile *proto = &tensor->file->proto;
    Str value = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, tensor->tensor.source);
         proto_next(&cursor, &field);)
        if (field.tag == TAG_BYTES(TENSOR_EXTERNAL_DATA) &&
            str_is(proto_find(proto, field.bytes, TAG_BYTES(ENTRY_KEY)).bytes, key))
            value = proto_find(proto, field.bytes, TAG_BYTES(ENTRY_VALUE)).bytes;
    return value;
}

bool path_is_memory(Str path)
{
    return !path.size || (str_starts_with(path, STR("<")) && str_ends_with(path, STR(">")));
}

Str path_folder(Str path)
{
    while (path.size && path.data[path.size - 1] != '/')
        path.size--;
    return path;
}

const char *path_join(Arena *arena, Str folder, Str name)
{
    Text path = {.arena = arena};
    text_str(&path, folder);
    text_str(&path, name);
    return text_view(&path).data;
}

bool location_is_inside(Str location)
{
    if (!location.size || location.data[0] == '/' || str_find(location, '\0') < location.size)
        return false;
    for (size_t depth = 0; location.size;) {
        Str step = str_slice(location, 0, str_find(location, '/'));
        if (str_is(step, "..")) {
            if (!depth--)
                return false;
        } else if (step.size && !str_is(step, ".")) {
            depth++;
        }
        location = str_slice(location, step.size + 1, location.size);
    }
    return true;
}

void external_check(const OnnxTensor *tensor)
{
    Str location = external_entry(tensor, "location");
    if (!location.size)
        onnx_fail(tensor->file, ERROR_MALFORMED,
                  "tensor \"%.*s\" has external data but no location", STR_ARG(tensor->name));
    if (!location_is_inside(location))
        onnx_fail(tensor->file, ERROR_MALFORMED,
                  "tensor \"%.*s\" keeps its data in \"%.*s\", outside the model's folder",
                  STR_ARG(tensor->name), STR_ARG(location));
}

static Str real_path(Arena *arena, Str folder, Str name)
{
    char resolved[PATH_MAX];
    return realpath(path_join(arena, folder, name), resolved) ? arena_str(arena, str_of(resolved))
                                                              : (Str){0};
}

static bool is_under(Str path, Str folder)
{
    return folder.size && path.size > folder.size && str_starts_with(path, folder) &&
           (str_ends_with(folder, STR("/")) || path.data[folder.size] == '/');
}

const char *external_resolve(Arena *arena, const OnnxFile *file, Str location)
{
    Str model = file->proto.path;
    if (path_is_memory(model) || !location_is_inside(location))
        return NULL;
    Str data = real_path(arena, path_folder(model), location);
    /* In a download cache the model and its data are both links, into one other folder. */
    bool is_inside = is_under(data, real_path(arena, path_folder(model), STR("."))) ||
                     is_under(data, path_folder(real_path(arena, model, STR(""))));
    return is_inside ? data.data : NULL;
}

static bool parse_offset(Str text, int64_t *offset)
{
    *offset = 0;
    return !text.size || (str_to_int(text, offset) && *offset >= 0);
}

Str external_load(const Tensor *tensor, Arena *arena)
{
    const OnnxTensor *stored = (const OnnxTensor *)tensor;
    int64_t size;
    int64_t offset;
    if (!int_mul(tensor_count(tensor), dtype_bits(tensor->dtype) / 8, &size) ||
        size > LARGEST_LOAD || !parse_offset(external_entry(stored, "offset"), &offset))
        return (Str){0};
    const char *path = external_resolve(arena, stored->file, external_entry(stored, "location"));
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size - size < offset)
        return (Str){0};

    char *data = arena_alloc(arena, (size_t)size);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (Str){0};
    bool is_whole = pread(descriptor, data, (size_t)size, offset) == size;
    close(descriptor);
    return (Str){data, is_whole ? (size_t)size : 0};
}
