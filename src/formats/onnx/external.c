#include "formats/onnx/external.h"

#include "base/integer.h"
#include "formats/onnx/onnx.h"

enum { STREAM_STEP = 1 << 24 };

bool path_is_memory(Str path)
{
    return !path.size || str_is(path, "-") ||
           (str_starts_with(path, STR("<")) && str_ends_with(path, STR(">")));
}

const char *path_join(Arena *arena, Str folder, Str name)
{
    Text path = {.arena = arena};
    text_str(&path, folder);
    text_str(&path, name);
    return text_view(&path).data;
}

Str real_path(Arena *arena, Str folder, Str name)
{
    char resolved[SYSTEM_PATH_SIZE];
    return system_resolve(path_join(arena, folder, name), resolved)
               ? arena_str(arena, str_of(resolved))
               : (Str){0};
}

Str real_folder(Arena *arena, Str path)
{
    Str folder = real_path(arena, file_folder(path), STR("."));
    bool is_complete = !folder.size || system_is_separator(folder.data[folder.size - 1]);
    return is_complete ? folder : str_of(path_join(arena, folder, STR("/")));
}

int64_t regular_file_size(const char *path)
{
    FileStatus status;
    return system_status(path, &status) && status.is_regular ? (int64_t)status.size : -1;
}

/* Whether a relative path, as it is spelt, stays within its folder. */
static bool stays_inside(Str path)
{
    if (system_is_separator(path.data[0]) || str_find(path, '\0') < path.size)
        return false;
    for (size_t depth = 0; path.size;) {
        size_t size = 0;
        while (size < path.size && !system_is_separator(path.data[size]))
            size++;
        Str step = str_slice(path, 0, size);
        if (str_is(step, "..")) {
            if (!depth--)
                return false;
        } else if (step.size && !str_is(step, ".")) {
            depth++;
        }
        path = str_slice(path, step.size + 1, path.size);
    }
    return true;
}

void external_find_folders(Arena *arena, OnnxFile *file)
{
    Str model = file->proto.path;
    if (path_is_memory(model))
        return;
    file->folder = real_folder(arena, model);
    file->linked_folder = file_folder(real_path(arena, model, STR("")));
}

static bool is_under(Str path, Str folder)
{
    return folder.size && str_starts_with(path, folder);
}

const char *external_resolve(Arena *arena, const OnnxFile *file, Str location)
{
    if (!file->folder.size)
        return NULL;
    Str data = real_path(arena, file->folder, location);
    return is_under(data, file->folder) || is_under(data, file->linked_folder) ? data.data : NULL;
}

/* NULL unless a file holds all of the tensor's data. */
static const char *find_data(Arena *arena, const OnnxTensor *tensor)
{
    const char *path = external_resolve(arena, tensor->file, tensor->location);
    int64_t end;
    bool is_whole = path && tensor->offset >= 0 &&
                    int_add(tensor->offset, tensor_byte_size(&tensor->tensor), &end) &&
                    end <= regular_file_size(path);
    return is_whole ? path : NULL;
}

static Str load_external(const Tensor *tensor, Arena *arena)
{
    const OnnxTensor *stored = (const OnnxTensor *)tensor;
    const char *path = find_data(arena, stored);
    uint64_t size = (uint64_t)tensor_byte_size(tensor);
    if (!path || size != (size_t)size)
        return (Str){0};
    return file_map_range(arena, path, (uint64_t)stored->offset, (size_t)size);
}

void external_read(OnnxTensor *tensor)
{
    const ProtoFile *proto = &tensor->file->proto;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, tensor->tensor.source);
         proto_next(&cursor, &field);) {
        if (field.tag != TAG_BYTES(TENSOR_EXTERNAL_DATA))
            continue;
        Str key = proto_find(proto, field.bytes, TAG_BYTES(ENTRY_KEY)).bytes;
        Str value = proto_find(proto, field.bytes, TAG_BYTES(ENTRY_VALUE)).bytes;
        if (str_is(key, "location"))
            tensor->location = value;
        else if (str_is(key, "offset") && value.size && !str_to_int(value, &tensor->offset))
            tensor->offset = -1;
    }
    if (!tensor->location.size)
        onnx_fail(tensor->file, ERROR_MALFORMED,
                  "tensor \"%.*s\" has external data but no location", STR_ARG(tensor->name));
    if (!stays_inside(tensor->location))
        onnx_fail(tensor->file, ERROR_MALFORMED,
                  "tensor \"%.*s\" keeps its data in \"%.*s\", outside the model's folder",
                  STR_ARG(tensor->name), STR_ARG(tensor->location));
    tensor->tensor.data = (Str){0};
    tensor->tensor.load = load_external;
}

const char *external_require(Arena *arena, const OnnxTensor *tensor)
{
    const char *path = find_data(arena, tensor);
    if (path)
        return path;
    path = external_resolve(arena, tensor->file, tensor->location);
    bool is_there = path && regular_file_size(path) >= 0;
    onnx_fail(tensor->file, is_there ? ERROR_MALFORMED : ERROR_IO,
              "weight \"%.*s\" keeps its data in \"%.*s\", %s", STR_ARG(tensor->name),
              STR_ARG(tensor->location),
              !tensor->file->folder.size ? "which a model in memory cannot reach; pass its path"
              : !is_there                ? "which is missing or links outside the model's folder"
              : tensor->offset < 0       ? "at an offset that is not a count of bytes"
                                         : "which is truncated");
}

void external_stream(const OnnxTensor *tensor, Arena *scratch, TensorSink sink, void *user)
{
    ArenaMark start = arena_mark(scratch);
    const char *path = external_require(scratch, tensor);
    int64_t size = tensor_byte_size(&tensor->tensor);
    for (int64_t done = 0; done < size; done += STREAM_STEP) {
        ArenaMark mark = arena_mark(scratch);
        Str piece = file_map_range(scratch, path, (uint64_t)(tensor->offset + done),
                                   (size_t)int_min(size - done, STREAM_STEP));
        if (!piece.size)
            onnx_fail(tensor->file, ERROR_IO, "cannot read weight \"%.*s\" from \"%.*s\"",
                      STR_ARG(tensor->name), STR_ARG(tensor->location));
        sink(user, piece);
        arena_release(scratch, mark);
    }
    arena_release(scratch, start);
}

MessageKind kind_within(MessageKind outer, uint32_t tag)
{
    static const struct {
        unsigned char outer, number, inner;
    } ways[] = {
        {IN_MODEL, MODEL_GRAPH, IN_GRAPH},
        {IN_MODEL, MODEL_FUNCTION, IN_FUNCTION},
        {IN_MODEL, MODEL_TRAINING_INFO, IN_TRAINING},
        {IN_TRAINING, TRAINING_INITIALIZATION, IN_GRAPH},
        {IN_TRAINING, TRAINING_ALGORITHM, IN_GRAPH},
        {IN_FUNCTION, FUNCTION_NODE, IN_NODE},
        {IN_FUNCTION, FUNCTION_DEFAULT, IN_ATTRIBUTE},
        {IN_GRAPH, GRAPH_NODE, IN_NODE},
        {IN_GRAPH, GRAPH_INITIALIZER, IN_TENSOR},
        {IN_GRAPH, GRAPH_SPARSE_INITIALIZER, IN_SPARSE},
        {IN_NODE, NODE_ATTRIBUTE, IN_ATTRIBUTE},
        {IN_ATTRIBUTE, ATTRIBUTE_TENSOR, IN_TENSOR},
        {IN_ATTRIBUTE, ATTRIBUTE_TENSORS, IN_TENSOR},
        {IN_ATTRIBUTE, ATTRIBUTE_GRAPH, IN_GRAPH},
        {IN_ATTRIBUTE, ATTRIBUTE_GRAPHS, IN_GRAPH},
        {IN_ATTRIBUTE, ATTRIBUTE_SPARSE_TENSOR, IN_SPARSE},
        {IN_ATTRIBUTE, ATTRIBUTE_SPARSE_TENSORS, IN_SPARSE},
        {IN_SPARSE, SPARSE_VALUES, IN_TENSOR},
        {IN_SPARSE, SPARSE_INDICES, IN_TENSOR},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (ways[i].outer == outer && (uint32_t)TAG_BYTES(ways[i].number) == tag)
            return ways[i].inner;
    return IN_NOTHING;
}

typedef struct {
    Arena *arena;
    OnnxFile file; /* A copy, since reading a tensor makes notes in it. */
    StrMap seen;
    void (*visit)(void *user, const char *path);
    void *user;
} DataSearch;

static void search_for_data(DataSearch *search, MessageKind kind, Str message)
{
    if (kind == IN_TENSOR) {
        Str location = onnx_read_tensor(search->arena, &search->file, message)->location;
        if (!location.size || strmap_find(&search->seen, location))
            return;
        strmap_put(search->arena, &search->seen, location, 0);
        /* Even a link that leads out of the folder is data that the model names. */
        Str path = real_path(search->arena, search->file.folder, location);
        search->visit(search->user, path.size
                                        ? path.data
                                        : path_join(search->arena, search->file.folder, location));
        return;
    }
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&search->file.proto, message);
         proto_next(&cursor, &field);) {
        MessageKind inner = kind_within(kind, field.tag);
        bool is_subgraph = kind == IN_ATTRIBUTE && inner == IN_GRAPH;
        if (is_subgraph)
            proto_descend(&search->file.proto, "subgraphs");
        if (inner != IN_NOTHING)
            search_for_data(search, inner, field.bytes);
        if (is_subgraph)
            proto_ascend(&search->file.proto);
    }
}

void onnx_visit_data_files(Arena *arena, const Model *model,
                           void (*visit)(void *user, const char *path), void *user)
{
    const OnnxFile *file = model->format_data;
    if (file->folder.size)
        search_for_data(&(DataSearch){arena, *file, .visit = visit, .user = user}, IN_MODEL,
                        model->source);
}
