/* Saves a model so that its external data still works from where it lands. */
#include "formats/onnx/onnx.h"

#include "formats/onnx/external.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MOST_NAMES_TRIED = 1000 };

typedef enum {
    IN_MODEL,
    IN_TRAINING,
    IN_FUNCTION,
    IN_GRAPH,
    IN_NODE,
    IN_ATTRIBUTE,
    IN_SPARSE,
    IN_TENSOR,
    IN_ENTRY,
    IN_NOTHING,
} MessageKind;

typedef struct {
    Arena *arena;
    const OnnxFile *file;
    Str path; /* Of the output. */
    Progress progress;
    ProtoFile proto; /* The annotated model, with its old locations. */
    ProtoWriter out;
    StrMap location_index;
    VEC(Str) locations;       /* The new one for each. */
    VEC(const char *) copies; /* The files made so far, removed if saving fails. */
} Saver;

/* Every way from a model to the location of a tensor's data. */
static MessageKind kind_within(MessageKind outer, uint32_t tag)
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
        {IN_TENSOR, TENSOR_EXTERNAL_DATA, IN_ENTRY},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (ways[i].outer == outer && (uint32_t)TAG_BYTES(ways[i].number) == tag)
            return ways[i].inner;
    return IN_NOTHING;
}

static bool holds_bytes(Arena *arena, const char *path, const struct stat *status, Str bytes)
{
    if (!S_ISREG(status->st_mode) || (size_t)status->st_size != bytes.size ||
        access(path, R_OK) != 0)
        return false;
    return str_equal(file_read(arena, path), bytes);
}

/* False if the name belongs to other data. A file with these very bytes is shared. */
static bool place_data(Saver *saver, Str name, Str bytes)
{
    const char *target = path_join(saver->arena, path_folder(saver->path), name);
    struct stat status;
    if (str_is(saver->path, target))
        return false;
    if (lstat(target, &status) == 0)
        return holds_bytes(saver->arena, target, &status, bytes);
    Rope contents = {0};
    rope_add(saver->arena, &contents, bytes);
    VEC_RESERVE(saver->arena, &saver->copies, saver->copies.count + 1);
    file_write(saver->arena->context, target, &contents, saver->progress);
    VEC_PUSH(saver->arena, &saver->copies, target);
    return true;
}

/* The copy lies right beside the output, under its old name or else one after the output's. */
static Str copy_data(Saver *saver, Str location, const char *source)
{
    Context *context = saver->arena->context;
    Str data = file_read(saver->arena, source);
    const char *model_name = saver->path.data + path_folder(saver->path).size;
    Str name = str_slice(location, path_folder(location).size, location.size);
    for (int try = 0; !place_data(saver, name, data); try++) {
        if (try == MOST_NAMES_TRIED)
            fail(context, ERROR_IO, "%s: no name is free for its external data", saver->path.data);
        name = try ? arena_format(saver->arena, "%s.%d.data", model_name, try)
                   : arena_format(saver->arena, "%s.data", model_name);
    }
    return name;
}

static bool stays_in_folder(const Saver *saver)
{
    return file_is_same(path_join(saver->arena, path_folder(saver->file->proto.path), STR(".")),
                        path_join(saver->arena, path_folder(saver->path), STR(".")));
}

static Str provide_data(Saver *saver, Str location)
{
    const char *source = external_resolve(saver->arena, saver->file, location);
    if (source && file_is_same(source, saver->path.data))
        onnx_fail(saver->file, ERROR_USAGE, "the output %s is this model's external data",
                  saver->path.data);
    if (stays_in_folder(saver))
        return location;
    struct stat status;
    if (!source || stat(source, &status) != 0 || !S_ISREG(status.st_mode))
        onnx_fail(
            saver->file, ERROR_IO,
            "cannot copy its external data \"%.*s\" to the output's folder: it is missing, or "
            "links outside the model's folder",
            STR_ARG(location));
    return copy_data(saver, location, source);
}

static void relocate_entry(Saver *saver, ProtoField entry)
{
    Str key = proto_find(&saver->proto, entry.bytes, TAG_BYTES(ENTRY_KEY)).bytes;
    Str location = proto_find(&saver->proto, entry.bytes, TAG_BYTES(ENTRY_VALUE)).bytes;
    Str moved = location;
    if (str_is(key, "location")) {
        if (!strmap_find(&saver->location_index, location)) {
            VEC_PUSH(saver->arena, &saver->locations, provide_data(saver, location));
            strmap_put(saver->arena, &saver->location_index, location, saver->locations.count - 1);
        }
        moved = saver->locations.items[*strmap_find(&saver->location_index, location)];
    }
    Text *text = &saver->out.text;
    size_t begun = proto_begin(text, TENSOR_EXTERNAL_DATA);
    proto_put_bytes(text, ENTRY_KEY, key);
    proto_put_bytes(text, ENTRY_VALUE, moved);
    proto_end(text, begun);
}

static bool may_hold_location(const Saver *saver, MessageKind kind, Str message)
{
    if (kind == IN_TENSOR)
        return proto_find(&saver->proto, message, TAG_VARINT(TENSOR_DATA_LOCATION)).value ==
               DATA_LOCATION_EXTERNAL;
    return kind != IN_NOTHING;
}

static void relocate(Saver *saver, MessageKind kind, Str message)
{
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&saver->proto, message); proto_next(&cursor, &field);) {
        MessageKind inner = kind_within(kind, field.tag);
        if (inner == IN_ENTRY) {
            relocate_entry(saver, field);
        } else if (may_hold_location(saver, inner, field.bytes)) {
            bool is_subgraph = kind == IN_ATTRIBUTE && inner == IN_GRAPH;
            if (is_subgraph)
                proto_descend(&saver->proto, "subgraphs");
            ProtoOpened opened = proto_open(&saver->out, TAG_NUMBER(field.tag));
            relocate(saver, inner, field.bytes);
            proto_close(&saver->out, opened);
            if (is_subgraph)
                proto_ascend(&saver->proto);
        } else {
            proto_borrow(&saver->out, field.whole);
        }
    }
}

static void remove_copies(void *argument)
{
    const Saver *saver = argument;
    for (uint32_t i = 0; i < saver->copies.count; i++)
        unlink(saver->copies.items[i]);
}

void onnx_save(Arena *arena, const Analysis *analysis, const char *path, Progress progress)
{
    const OnnxFile *file = analysis->model->format_data;
    Rope contents = onnx_write(arena, analysis);
    Saver saver = {arena, file, str_of(path), progress, file->proto, .out.text.arena = arena};
    Cleanup cleanup;
    cleanup_push(arena->context, &cleanup, remove_copies, &saver);

    struct stat status;
    bool is_stream = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (file->may_have_external_data && !is_stream && !path_is_memory(file->proto.path)) {
        char *bytes = arena_alloc(arena, contents.size);
        rope_flatten(&contents, bytes);
        saver.proto.bytes = (Str){bytes, contents.size};
        relocate(&saver, IN_MODEL, saver.proto.bytes);
        contents = proto_finish(&saver.out);
    }
    file_write(arena->context, path, &contents, progress);
    cleanup_dismiss(arena->context);
}
