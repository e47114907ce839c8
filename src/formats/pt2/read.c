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

const Json *pt2_embedded_json(Reader *reader, const Json *string)
{
    if (!string || string->kind != JSON_STRING)
        return NULL;
    JsonFile file = {reader->temporary, {reader->json.source.name, string->text}, NULL};
    return json_try_parse(&file);
}

/* Much of a program's text is strides and example values. */
static bool is_unused(Str parent, Str key)
{
    bool is_listed = str_equal(key, STR("kind")) || str_equal(key, STR("hint")) ||
                     str_equal(key, STR("strides")) || str_equal(key, STR("torch_fn")) ||
                     str_equal(key, STR("storage_offset"));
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

typedef struct {
    Str entry, folder, name;
} Program;

/* Whether the entry is FOLDER/models/NAME.json, where the folder takes the first `top` bytes. */
static bool is_program(Str entry, size_t top, Program *program)
{
    Str name = str_slice(entry, top, entry.size);
    if (!str_take_prefix(&name, "models/") || !str_ends_with(name, STR(".json")))
        return false;
    /* In a top folder that is called "models", this may be any other file of the archive. */
    if (!top && str_find(name, '/') < name.size)
        return false;
    name.size -= strlen(".json");
    *program = (Program){entry, str_slice(entry, 0, top), name};
    return true;
}

/* The entry of the chosen program, or NULL if the archive has the flat layout or no program. */
static const char *find_program(Reader *reader, Str wanted)
{
    Program program, chosen = {0};
    Text names = {.arena = reader->temporary};
    size_t found = 0;
    for (size_t i = 0, count = archive_count(reader->archive); i < count; i++) {
        /* PyTorch names the top folder after the file, so it may be called "models" too. */
        Str entry = archive_name(reader->archive, i);
        if (!is_program(entry, str_find(entry, '/') + 1, &program) &&
            !is_program(entry, 0, &program))
            continue;
        text_format(&names, "%s\"%.*s\"", found++ ? ", " : "", STR_ARG(program.name));
        if (!wanted.data || str_equal(program.name, wanted))
            chosen = program;
    }
    Context *context = reader->temporary->context;
    const char *path = reader->model->path.data;
    if (!wanted.data && found > 1)
        fail(context, ERROR_USAGE,
             "%s: the archive holds %zu programs; choose one with --program: %s", path, found,
             text_view(&names).data);
    if (wanted.data && !chosen.entry.data && (found || !str_equal(wanted, reader->name)))
        fail(context, ERROR_USAGE, "%s: no program is called \"%.*s\"; the archive holds %s", path,
             STR_ARG(wanted), found ? text_view(&names).data : "none with a name");
    if (chosen.entry.data) {
        reader->folder = arena_str(reader->temporary, chosen.folder);
        reader->name = arena_str(reader->temporary, chosen.name);
    }
    return chosen.entry.data;
}

static const Json *parse_program(Reader *reader, Str wanted)
{
    JsonFile *file = &reader->json;
    const char *entry = find_program(reader, wanted);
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

Model *pt2_read_program(Arena *arena, Str path, Str bytes, Str name)
{
    Context *context = arena->context;
    Model *model = model_new(arena, path, bytes);
    model->enforces_input_shapes = true;
    model->provenance_of = pt2_provenance;
    Arena temporary;
    Cleanup cleanup;
    arena_init_guarded(&temporary, context, &cleanup);
    Archive archive;
    archive_open(&archive, context, model->path, bytes);
    Reader reader = {model, &temporary, &archive, .folder = STR(""), .name = STR("model")};

    const Json *program = parse_program(&reader, name);
    check_version(&reader.json, program);
    const Json *module = json_get(&reader.json, program, "graph_module", JSON_OBJECT);
    pt2_read_dim_names(&reader, module);
    Scope scope = {.reader = &reader, .block = model->graph};
    pt2_read_graph(&scope, json_get(&reader.json, module, "graph", JSON_OBJECT));
    pt2_name_constant_results(&scope);
    pt2_read_signature(&reader, json_get(&reader.json, module, "signature", JSON_OBJECT));
    pt2_read_constraints(&reader, program);

    cleanup_pop(context);
    cleanup_pop(context);
    return model;
}
