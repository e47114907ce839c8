#include "formats/pt2/pt2.h"

#include "formats/pt2/reader.h"

enum { NEWEST_SCHEMA = 8 };

static const char FLAT_PROGRAM[] = "serialized_exported_program.json";

bool pt2_open_json(Reader *reader, const char *entry, JsonFile *file)
{
    *file = (JsonFile){.arena = reader->temporary};
    file->source.name = arena_format(reader->temporary, "%s(%s)", reader->model->path.data, entry);
    return archive_read(reader->archive, reader->temporary, entry, &file->source.text);
}

/* Most of a program's text is stack traces, strides and example values. */
static bool is_unused(Str parent, Str key)
{
    bool is_listed = str_is(key, "metadata") || str_is(key, "strides") || str_is(key, "hint") ||
                     str_is(key, "storage_offset") || str_is(key, "kind") ||
                     str_is(key, "module_call_graph") || str_is(key, "output_specs");
    return is_listed && !str_ends_with(parent, STR("_values"));
}

/* The flat layout may spell a float Infinity or NaN without the quotes that JSON needs. */
static Str quote_non_finite(Arena *arena, Str text)
{
    Text out = {.arena = arena};
    bool in_string = false;
    for (size_t at = 0; at < text.size;) {
        Str rest = str_slice(text, at, text.size);
        size_t size = in_string && rest.data[0] == '\\' && rest.size > 1 ? 2 : 1;
        static const char *const words[] = {"Infinity", "-Infinity", "NaN"};
        const char *word = NULL;
        for (size_t i = 0; !in_string && i < COUNT_OF(words); i++)
            if (str_starts_with(rest, str_of(words[i])))
                word = words[i];
        if (word)
            text_format(&out, "\"%s\"", word);
        else
            text_str(&out, str_slice(rest, 0, size));
        in_string ^= rest.data[0] == '"';
        at += word ? strlen(word) : size;
    }
    return text_view(&out);
}

/* The entry FOLDER/models/NAME.json. Of several, the one that torch.export.save writes. */
static const char *find_program(Reader *reader)
{
    const char *found = NULL;
    for (size_t i = 0, count = archive_count(reader->archive); i < count; i++) {
        Str entry = archive_name(reader->archive, i);
        size_t top = str_starts_with(entry, STR("models/")) ? 0 : str_find(entry, '/') + 1;
        Str inside = str_slice(entry, top, entry.size);
        if (!str_starts_with(inside, STR("models/")) || !str_ends_with(inside, STR(".json")) ||
            (found && !str_is(inside, "models/model.json")))
            continue;
        found = entry.data;
        Str name = str_slice(inside, strlen("models/"), inside.size - strlen(".json"));
        reader->folder = arena_str(reader->temporary, str_slice(entry, 0, top));
        reader->name = arena_str(reader->temporary, name);
    }
    return found;
}

static const Json *parse_program(Reader *reader)
{
    JsonFile *file = &reader->json;
    const char *entry = find_program(reader);
    if (!pt2_open_json(reader, entry ? entry : FLAT_PROGRAM, file))
        fail(reader->temporary->context, ERROR_MALFORMED,
             "%s: this zip file is not a torch.export archive: it has no models/model.json\n"
             "  shapec reads what torch.export.save writes, and no compiled AOTInductor package",
             reader->model->path.data);
    if (!entry)
        file->source.text = quote_non_finite(reader->temporary, file->source.text);
    file->skips = is_unused;
    return json_parse(file);
}

static void check_version(const JsonFile *file, const Json *program)
{
    const Json *major = json_find(json_find(program, "schema_version"), "major");
    if (major && json_as_int(file, major) > NEWEST_SCHEMA)
        json_fail(file,
                  "the schema has version %lld, and this shapec reads up to version %d\n"
                  "  Update shapec, or export with an older PyTorch",
                  (long long)json_as_int(file, major), NEWEST_SCHEMA);
}

Model *pt2_read(Arena *arena, Str path, Str bytes)
{
    Context *context = arena->context;
    Model *model = model_new(arena, path, bytes);
    Arena temporary;
    Cleanup cleanup;
    arena_init_guarded(&temporary, context, &cleanup);
    Archive archive;
    archive_open(&archive, context, model->path, bytes);
    Reader reader = {model, &temporary, &archive, .folder = STR(""), .name = STR("model")};

    const Json *program = parse_program(&reader);
    check_version(&reader.json, program);
    const Json *module = json_get(&reader.json, program, "graph_module", JSON_OBJECT);
    Scope scope = {.reader = &reader, .block = model->graph};
    pt2_read_graph(&scope, json_get(&reader.json, module, "graph", JSON_OBJECT));
    pt2_read_signature(&reader, json_get(&reader.json, module, "signature", JSON_OBJECT));
    pt2_read_constraints(&reader, program);

    cleanup_pop(context);
    cleanup_pop(context);
    return model;
}
