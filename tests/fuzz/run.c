/* Reads a case, and takes it through every command. Any input may be refused. None may crash, hang,
 * exhaust memory, or give output that its own reader rejects. */
#define _GNU_SOURCE /* memfd_create */
#include "api/api.h"
#include "case.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <yajl/yajl_parse.h>
#include <zip.h>

typedef struct {
    Arena *arena;
    ProtoFile file;
    shapec_context *context;
    shapec_options *options;
    Str model, queries;
    VEC(Str) entries, conditions;
} Case;

static void promise(const Case *c, bool is_kept, const char *what)
{
    if (is_kept)
        return;
    fprintf(stderr, "broken promise: %s\nlast error: %s\n", what, shapec_error(c->context));
    abort();
}

static bool succeeds(const Case *c, shapec_status status)
{
    promise(c, status != SHAPEC_ERR_MEMORY, "a small input needs little memory");
    promise(c, status == SHAPEC_OK || *shapec_error(c->context), "an error has a message");
    return status == SHAPEC_OK;
}

static void check_view(const Case *c, shapec_status status, unsigned flags,
                       const shapec_string *view)
{
    promise(c, status == SHAPEC_OK, "a result can be shown");
    promise(c, !memchr(view->data, '\033', view->size), "a view has no terminal codes");
    if (flags != SHAPEC_VIEW_JSON)
        return;
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    promise(c,
            !yajl_parse(parser, (const unsigned char *)view->data, view->size) &&
                !yajl_complete_parse(parser),
            "JSON is valid");
    yajl_free(parser);
}

#define CHECK_VIEWS(c, function, ...)                                                              \
    for (unsigned flags = SHAPEC_VIEW_JSON; flags <= SHAPEC_VIEW_ALL; flags *= 2) {                \
        shapec_string view;                                                                        \
        check_view(c, function(__VA_ARGS__, flags, &view), flags, &view);                          \
    }

/* Reading the case */

/* A copy that ends where the sanitizer can see it. */
static Str exact_copy(const Case *c, Str bytes)
{
    return (Str){arena_copy(c->arena, bytes.data, bytes.size), bytes.size};
}

static const char *pair_text(const Case *c, Str pair, uint32_t number)
{
    return arena_str(c->arena, proto_find(&c->file, pair, TAG_BYTES(number)).bytes).data;
}

static int64_t pair_number(const Case *c, Str pair, uint32_t number)
{
    return (int64_t)proto_find(&c->file, pair, TAG_VARINT(number)).value;
}

/* The path of a file in memory, which holds these bytes until the next call. */
static const char *as_file(const Case *c, Str bytes)
{
    static int descriptor = -1;
    if (descriptor < 0)
        descriptor = memfd_create("case", 0);
    promise(c,
            ftruncate(descriptor, 0) == 0 &&
                pwrite(descriptor, bytes.data, bytes.size, 0) == (ssize_t)bytes.size,
            "the fuzzer can write its file");
    return arena_format(c->arena, "/proc/self/fd/%d", descriptor).data;
}

static Str zip_of_entries(const Case *c)
{
    zip_source_t *file = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(file, ZIP_TRUNCATE, NULL);
    zip_source_keep(file);
    for (uint32_t i = 0; i < c->entries.count; i += 2) {
        Str contents = c->entries.items[i + 1];
        zip_source_t *entry = zip_source_buffer(zip, contents.data, contents.size, 0);
        zip_int64_t index = zip_file_add(zip, c->entries.items[i].data, entry, 0);
        if (index < 0)
            zip_source_free(entry);
        else
            zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0);
    }
    if (zip_close(zip) != 0)
        zip_discard(zip);
    zip_stat_t status = {0};
    zip_source_stat(file, &status);
    char *bytes = arena_zeroed(c->arena, status.size);
    if (zip_source_open(file) == 0)
        zip_source_read(file, bytes, status.size);
    zip_source_free(file);
    return (Str){bytes, status.size};
}

static shapec_status take_field(Case *c, CaseField field, Str bytes)
{
    switch (field) {
    case CASE_MODEL:
        c->model = exact_copy(c, bytes);
        break;
    case CASE_ENTRY:
        VEC_PUSH(c->arena, &c->entries, str_of(pair_text(c, bytes, PAIR_KEY)));
        VEC_PUSH(c->arena, &c->entries, proto_find(&c->file, bytes, TAG_BYTES(PAIR_VALUE)).bytes);
        break;
    case CASE_INIT:
        return shapec_options_set_init(c->options, as_file(c, bytes));
    case CASE_RULES:
        return shapec_rules_load_text(c->context, "case.shape", bytes.data, bytes.size);
    case CASE_INPUT:
        return shapec_options_add_input(c->options, pair_text(c, bytes, PAIR_KEY),
                                        pair_text(c, bytes, PAIR_VALUE));
    case CASE_DIM:
        return shapec_options_add_dim(c->options, pair_text(c, bytes, PAIR_KEY),
                                      pair_number(c, bytes, PAIR_VALUE),
                                      pair_number(c, bytes, PAIR_MAX));
    case CASE_ASSUMPTION:
        return shapec_options_add_assumption(c->options, arena_str(c->arena, bytes).data);
    case CASE_SETTING:
        return shapec_options_set(c->options, (shapec_option)pair_number(c, bytes, PAIR_KEY),
                                  pair_number(c, bytes, PAIR_VALUE));
    case CASE_CONDITION:
        VEC_PUSH(c->arena, &c->conditions, arena_str(c->arena, bytes));
        break;
    case CASE_QUERIES:
        c->queries = bytes;
        break;
    }
    return SHAPEC_OK;
}

/* The commands */

static void write_and_reread(const Case *c, shapec_analysis *analysis)
{
    size_t size;
    if (!succeeds(c, shapec_analysis_serialize(analysis, NULL, 0, &size)))
        return;
    char *bytes = arena_alloc(c->arena, size);
    shapec_analysis_serialize(analysis, bytes, size, &size);
    shapec_model *model;
    shapec_status status = shapec_model_from_bytes(c->context, bytes, size, NULL, &model);
    /* Writing may put another field first, and then only an extension would tell the format. */
    promise(c, status == SHAPEC_OK || strstr(shapec_error(c->context), "not a model in a format"),
            "a written model can be read");
    shapec_model_free(model);
}

static void run_infer(const Case *c, shapec_analysis *analysis)
{
    CHECK_VIEWS(c, shapec_analysis_view, analysis);
    const shapec_results *results;
    promise(c, succeeds(c, shapec_analysis_results(analysis, &results)), "results can be listed");
    if (results->value_count) {
        shapec_string name = results->values[results->value_count - 1]->name;
        if (strlen(name.data) == name.size)
            CHECK_VIEWS(c, shapec_analysis_explain, analysis, name.data);
    }
    shapec_string page;
    succeeds(c, shapec_analysis_html(analysis, &page));
    write_and_reread(c, analysis);
}

static void run_bound(const Case *c, shapec_analysis *analysis)
{
    shapec_bounds *bounds;
    const shapec_memory *memory;
    if (!succeeds(c, shapec_bound(analysis, c->options, &bounds)))
        return;
    CHECK_VIEWS(c, shapec_bounds_view, bounds);
    promise(c, succeeds(c, shapec_bounds_memory(bounds, &memory)), "bounds can be listed");
    promise(c, memory->peak_bytes <= memory->arena_bytes, "the arena holds the peak");
    shapec_bounds_free(bounds);
}

static void run_specialize(const Case *c, const shapec_model *model)
{
    shapec_analysis *specialized;
    if (!succeeds(c, shapec_specialize(model, c->options, NULL, &specialized)))
        return;
    CHECK_VIEWS(c, shapec_specialize_view, model, specialized);
    write_and_reread(c, specialized);
    shapec_analysis_free(specialized);
}

static void run_simplify(const Case *c, const shapec_model *model)
{
    shapec_analysis *simplified;
    if (!succeeds(c, shapec_simplify(model, c->options, NULL, &simplified)))
        return;
    write_and_reread(c, simplified);
    shapec_analysis_free(simplified);
}

static void run_check(const Case *c, const shapec_model *model)
{
    shapec_verdict *verdict;
    if (succeeds(c, shapec_check(model, c->options, &verdict))) {
        const shapec_profile *profile;
        CHECK_VIEWS(c, shapec_verdict_view, verdict);
        if (succeeds(c, shapec_verdict_profile(verdict, &profile)))
            CHECK_VIEWS(c, shapec_verdict_profile_view, verdict);
    }
    shapec_verdict_free(verdict);
}

static void run_cost(const Case *c, const shapec_model *model)
{
    shapec_costs *costs;
    if (succeeds(c, shapec_cost(model, c->options, &costs)))
        CHECK_VIEWS(c, shapec_costs_view, costs);
    shapec_costs_free(costs);
}

static void run_model(const Case *c, Str bytes)
{
    shapec_model *model;
    if (!succeeds(c,
                  shapec_model_from_bytes(c->context, bytes.data, bytes.size, c->options, &model)))
        return;
    shapec_analysis *analysis;
    shapec_status status = shapec_analyze(model, c->options, &analysis);
    if (succeeds(c, status)) {
        run_infer(c, analysis);
        run_bound(c, analysis);
        run_specialize(c, model);
        run_simplify(c, model);
    }
    if (status == SHAPEC_OK || status == SHAPEC_ERR_CONFLICT)
        run_check(c, model);
    if (status == SHAPEC_OK)
        run_cost(c, model);
    shapec_analysis_free(analysis);
    shapec_model_free(model);
}

static void run_prove(const Case *c)
{
    shapec_truth truth;
    for (uint32_t i = 0; i < c->conditions.count; i++)
        succeeds(c, shapec_prove(c->context, c->conditions.items[i].data, c->options, &truth));
    shapec_string view;
    if (c->queries.size)
        succeeds(c, shapec_prove_file_view(c->context, as_file(c, c->queries), 0, &view));
}

static shapec_context *new_context(void)
{
    shapec_context *context;
    if (shapec_context_new(NULL, NULL, &context) != SHAPEC_OK)
        abort();
    context->base.avoids_chunks = true;
    return context;
}

static void free_context(void *context)
{
    shapec_context_free(context);
}

static void free_options(void *options)
{
    shapec_options_free(options);
}

void case_run(Arena *arena, Str bytes)
{
    /* Cases without rules share a context, so that the built-in library is parsed once. */
    static shapec_context *shared;
    if (!shared)
        shared = new_context();
    Case c = {arena, {arena->context, STR(""), bytes, "", 0}, .context = shared};
    bool has_rules = proto_find(&c.file, bytes, TAG_BYTES(CASE_RULES)).tag;
    if (has_rules)
        c.context = new_context();
    Cleanup cleanups[2];
    cleanup_push(arena->context, &cleanups[0], free_context, has_rules ? c.context : NULL);
    succeeds(&c, shapec_options_new(c.context, &c.options));
    cleanup_push(arena->context, &cleanups[1], free_options, c.options);

    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&c.file, bytes); proto_next(&cursor, &field);)
        succeeds(&c, take_field(&c, (CaseField)TAG_NUMBER(field.tag), field.bytes));
    if (has_rules)
        CHECK_VIEWS(&c, shapec_rules_view, c.context, SHAPEC_RULES_LOADED);
    run_model(&c, c.entries.count ? zip_of_entries(&c) : c.model);
    run_prove(&c);
    cleanup_pop(arena->context);
    cleanup_pop(arena->context);
}
