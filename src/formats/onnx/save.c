/* Saves a model so that its external data works from where it lands.
 *
 * A data file is never overwritten, since nothing shows which models refer to it. */
#include "formats/onnx/onnx.h"

#include "formats/onnx/writer.h"

enum {
    MOST_NAMES_TRIED = 1000,
    LARGEST_MESSAGE = INT32_MAX, /* Protobuf's own readers refuse more. */
    /* Weights are aligned so that a runtime can use a large one straight from a mapping. */
    SMALL_ALIGNMENT = 64,
    LARGE_WEIGHT = 1 << 20,
    /* A data file that can stay where it is gets rewritten only to lose one part in this many. */
    LEAST_SHARE_DROPPED = 64,
};

typedef struct {
    Arena *arena;
    const Model *model;
    const OnnxFile *file;
    Str path;   /* Of the output. */
    Str folder; /* Its real folder. */
    Progress progress;
    const char *weights_path; /* Where they came from, for the permissions of a new data file. */
    Places places;
    StrMap location_index;
    VEC(Str) locations;          /* The new one for each. */
    VEC(const char *) new_files; /* Removed if saving fails. */
    Output *last_data;           /* It waits, to appear together with the model. */
    const char *last_path;
} Saver;

static void write_piece(void *output, Str piece)
{
    output_write(output, piece);
}

static Output *write_file(const Saver *saver, const char *path, const LazyFile *contents,
                          const char *mode_from)
{
    Output *output = output_begin(saver->arena, path, mode_from);
    output_report_to(output, saver->progress, contents->out.rope.size);
    lazy_file_stream(contents, write_piece, output, &(bool){false});
    output_close(output);
    return output;
}

static void commit_data(Saver *saver)
{
    if (!saver->last_data)
        return;
    VEC_RESERVE(saver->arena, &saver->new_files, saver->new_files.count + 1);
    output_commit(saver->last_data);
    VEC_PUSH(saver->arena, &saver->new_files, saver->last_path);
    saver->last_data = NULL;
}

static void remove_new_files(void *argument)
{
    const Saver *saver = argument;
    for (uint32_t i = 0; i < saver->new_files.count; i++)
        system_remove(saver->new_files.items[i]);
}

/* The real path of what a runtime would find under this location from the output. NULL if that is
 * nothing, or if a link leads out of the folder, which runtimes refuse. */
static const char *seen_from_output(const Saver *saver, Str location)
{
    Str found = real_path(saver->arena, saver->folder, location);
    return found.size && str_starts_with(found, saver->folder) ? found.data : NULL;
}

typedef struct {
    Arena *scratch;
    const char *path;
    uint64_t offset;
    bool differs;
} Comparison;

static void compare_piece(void *argument, Str piece)
{
    Comparison *comparison = argument;
    ArenaMark mark = arena_mark(comparison->scratch);
    if (!comparison->differs && piece.size)
        comparison->differs =
            !str_equal(piece, file_map_range(comparison->scratch, comparison->path,
                                             comparison->offset, piece.size));
    comparison->offset += piece.size;
    arena_release(comparison->scratch, mark);
}

static bool holds_contents(const Saver *saver, Str name, const LazyFile *contents)
{
    Comparison comparison = {&saver->arena->context->scratch,
                             .path = seen_from_output(saver, name)};
    if (!comparison.path || regular_file_size(comparison.path) != (int64_t)contents->out.rope.size)
        return false;
    lazy_file_stream(contents, compare_piece, &comparison, &comparison.differs);
    return !comparison.differs;
}

/* Puts a data file right beside the output, and gives its name: `name` if that is not empty and is
 * free, or else one after the output's. A file that has these very bytes already is shared. */
static Str add_data_file(Saver *saver, Str name, const LazyFile *contents, const char *mode_from)
{
    commit_data(saver);
    const char *model_name = saver->path.data + file_folder(saver->path).size;
    for (int try = 0; try < MOST_NAMES_TRIED; try++) {
        if (name.size && !str_is(name, model_name)) {
            const char *path = path_join(saver->arena, file_folder(saver->path), name);
            if (!system_name_is_taken(path)) {
                saver->last_data = write_file(saver, path, contents, mode_from);
                saver->last_path = path;
                return name;
            }
            if (!file_is_same(path, saver->path.data) && holds_contents(saver, name, contents))
                return name;
        }
        name = try ? arena_format(saver->arena, "%s.%d.data", model_name, try)
                   : arena_format(saver->arena, "%s.data", model_name);
    }
    fail(saver->arena->context, ERROR_IO, "%s: no name is free for its external data",
         saver->path.data);
}

/* Data that is missing is no worse off in the model's own folder. */
static bool location_still_works(const Saver *saver, Str location)
{
    const char *source = external_resolve(saver->arena, saver->file, location);
    if (!source)
        return str_equal(saver->folder, saver->file->folder);
    const char *seen = seen_from_output(saver, location);
    return seen && file_is_same(seen, source);
}

static Str copy_data_file(Saver *saver, const OnnxTensor *first)
{
    const char *source = external_require(saver->arena, first);
    int64_t size = regular_file_size(source);
    OnnxTensor whole = *first;
    whole.tensor.dtype = DTYPE_UINT8;
    whole.tensor.rank = 1;
    whole.tensor.sizes = &size;
    whole.offset = 0;
    LazyFile contents = {.out.text.arena = saver->arena};
    lazy_file_add_weight(&contents, &whole.tensor);
    proto_finish(&contents.out);
    Str location = first->location;
    return add_data_file(saver, str_slice(location, file_folder(location).size, location.size),
                         &contents, source);
}

/* Leaves an external tensor where it is in its file, and copies that file if need be. */
static void keep_in_data_file(Saver *saver, Place *place)
{
    const OnnxTensor *stored = (const OnnxTensor *)place->tensor;
    if (!strmap_find(&saver->location_index, stored->location)) {
        VEC_PUSH(saver->arena, &saver->locations,
                 location_still_works(saver, stored->location) ? stored->location
                                                               : copy_data_file(saver, stored));
        strmap_put(saver->arena, &saver->location_index, stored->location,
                   saver->locations.count - 1);
    }
    place->location =
        saver->locations.items[*strmap_find(&saver->location_index, stored->location)];
    if (!str_equal(place->location, stored->location))
        place->kind = PLACE_RENAMED;
    if (place->kind == PLACE_RENAMED || !str_equal(saver->folder, saver->file->folder))
        onnx_require_data(place->tensor);
}

/* Whether the external tensors that are left are better off in a new file of their own. */
static bool should_repack(const Saver *saver)
{
    uint64_t total = saver->file->external_size;
    if (!saver->model->is_rewritten || !total || !saver->file->folder.size)
        return false;
    uint64_t kept = 0;
    const OnnxTensor *some = NULL;
    for (uint32_t i = 0; i < saver->places.list.count; i++) {
        const Tensor *tensor = saver->places.list.items[i].tensor;
        if (!tensor->source.size)
            return true;
        if (tensor_is_external(tensor)) {
            kept += (uint64_t)tensor_byte_size(tensor);
            some = (const OnnxTensor *)tensor;
        }
    }
    return kept < total && (total - kept >= total / LEAST_SHARE_DROPPED || !some ||
                            !location_still_works(saver, some->location));
}

/* A runtime's loader reads lists of sizes to infer shapes, and cannot if they are external. Types
 * narrower than a byte can be had only as raw data. */
static bool can_become_external(const Tensor *tensor)
{
    bool may_be_sizes = tensor->dtype == DTYPE_INT64 && tensor->rank <= 1 &&
                        tensor_byte_size(tensor) < LARGE_WEIGHT;
    return !may_be_sizes &&
           (!tensor->source.size || tensor->data.size || dtype_bits(tensor->dtype) >= 8);
}

static void choose_places(Saver *saver, bool is_too_large)
{
    bool repacks = should_repack(saver);
    for (uint32_t i = 0; i < saver->places.list.count; i++) {
        Place *place = &saver->places.list.items[i];
        const Tensor *tensor = place->tensor;
        if (!tensor_is_external(tensor)) {
            if ((is_too_large || (repacks && !tensor->source.size)) && can_become_external(tensor))
                place->kind = PLACE_MOVED;
        } else if (repacks && dtype_bits(tensor->dtype)) {
            place->kind = tensor_byte_size(tensor) < SMALLEST_EXTERNAL ? PLACE_INSIDE : PLACE_MOVED;
        } else if (saver->file->folder.size) {
            keep_in_data_file(saver, place);
        }
    }
}

/* Tensors that shared their bytes in the old file have one key, and so go on sharing them. */
static Str identity_of(Arena *arena, const Tensor *tensor)
{
    const OnnxTensor *stored = (const OnnxTensor *)tensor;
    if (!tensor_is_external(tensor))
        return arena_format(arena, "%p", (const void *)tensor);
    Text key = {.arena = arena};
    text_int(&key, stored->offset);
    text_char(&key, '+');
    text_int(&key, tensor_byte_size(tensor));
    text_char(&key, '/');
    text_str(&key, stored->location);
    return text_view(&key);
}

static int64_t append_aligned(LazyFile *data, const Tensor *tensor)
{
    size_t alignment =
        tensor_byte_size(tensor) < LARGE_WEIGHT ? SMALL_ALIGNMENT : SYSTEM_MAP_ALIGNMENT;
    size_t end = data->out.rope.size + data->out.text.size;
    size_t padding = (alignment - end % alignment) % alignment;
    static const char zeros[SYSTEM_MAP_ALIGNMENT];
    proto_borrow(&data->out, (Str){zeros, padding});
    lazy_file_add_weight(data, tensor);
    return (int64_t)(end + padding);
}

static void write_moved_weights(Saver *saver)
{
    Place *places = saver->places.list.items;
    LazyFile data = {.out.text.arena = saver->arena};
    StrMap written = {0};
    for (uint32_t i = 0; i < saver->places.list.count; i++) {
        const Tensor *tensor = places[i].tensor;
        if (places[i].kind != PLACE_MOVED)
            continue;
        onnx_require_data(tensor);
        Str identity = identity_of(saver->arena, tensor);
        const uint32_t *twin = strmap_find(&written, identity);
        places[i].offset = twin ? places[*twin].offset : append_aligned(&data, tensor);
        strmap_put(saver->arena, &written, identity, i);
    }
    if (!proto_finish(&data.out).size)
        return;
    Str name = add_data_file(saver, (Str){0}, &data, saver->weights_path);
    for (uint32_t i = 0; i < saver->places.list.count; i++)
        if (places[i].kind == PLACE_MOVED)
            places[i].location = name;
}

/* A model that was past the limit already, and is only annotated, keeps its form. */
static bool is_too_large(const Model *model, const LazyFile *contents)
{
    return contents->out.rope.size > LARGEST_MESSAGE &&
           (model->is_rewritten || model->source.size <= LARGEST_MESSAGE);
}

static LazyFile write_with_data(Saver *saver, const Analysis *analysis)
{
    Arena *arena = saver->arena;
    Places *places = &saver->places;
    const Annotations *annotations = annotations_of(arena, analysis);
    bool has_data = saver->file->folder.size;
    LazyFile contents = write_model(arena, annotations, has_data ? places : NULL);
    bool overflows = is_too_large(saver->model, &contents);
    if (!has_data && !overflows)
        return contents;
    if (!has_data)
        write_model(arena, annotations, places);

    saver->folder = real_folder(arena, saver->path);
    if (!saver->folder.size)
        file_fail(arena->context, saver->path.data, "write");
    choose_places(saver, overflows);
    write_moved_weights(saver);
    bool has_changed = false;
    for (uint32_t i = 0; i < places->list.count; i++)
        has_changed |= places->list.items[i].kind != PLACE_UNCHANGED;
    places->next = 0;
    return has_changed ? write_model(arena, annotations, places) : contents;
}

static void note_data_file(void *argument, const char *data_path)
{
    Saver *saver = argument;
    saver->weights_path = data_path;
    if (file_is_same(data_path, saver->path.data))
        onnx_fail(saver->file, ERROR_USAGE, "the output %s is this model's external data",
                  saver->path.data);
}

void onnx_save(Arena *owner, const Analysis *analysis, const char *path, Progress progress)
{
    Context *context = owner->context;
    const Model *model = analysis->model;
    Arena arena;
    Cleanup cleanups[2];
    arena_init_guarded(&arena, context, &cleanups[0]);
    Saver saver = {&arena, model, model->format_data, str_of(path), .progress = progress};
    cleanup_push(context, &cleanups[1], remove_new_files, &saver);

    saver.weights_path = path_is_memory(model->path) ? NULL : model->path.data;
    bool is_stream = output_is_stream(path);
    if (!is_stream)
        onnx_visit_data_files(&arena, model, note_data_file, &saver);
    LazyFile contents = is_stream ? write_model(&arena, annotations_of(&arena, analysis), NULL)
                                  : write_with_data(&saver, analysis);
    if (is_too_large(model, &contents))
        fail(context, ERROR_LIMIT, "%s: the model is past 2 GB, so nothing could read it%s", path,
             is_stream ? "; write it to a file, and its weights go beside that" : "");
    Output *output = write_file(&saver, path, &contents, NULL);
    commit_data(&saver);
    output_commit(output);
    cleanup_dismiss(context);
    cleanup_pop(context);
}
