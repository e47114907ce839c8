#include "report/verdict_promise.h"

#include "report/listing.h"
#include "report/summary.h"
#include "sym/print.h"

#include <inttypes.h>

Str progression_text(Arena *arena, Progression sizes)
{
    enum { LISTED = 3 };
    if (sizes.step == 1 && sizes.max == INT64_MAX)
        return arena_format(arena, "%" PRId64 " or more", sizes.min);
    if (sizes.step == 1 && sizes.min < sizes.max)
        return arena_format(arena, "%" PRId64 " to %" PRId64, sizes.min, sizes.max);
    Text text = {.arena = arena};
    int64_t size = sizes.min;
    text_int(&text, size);
    for (int i = 1; i < LISTED && size < sizes.max; i++)
        text_format(&text, ", %" PRId64, size += sizes.step);
    if (size < sizes.max - sizes.step)
        text_add(&text, ", ...");
    if (size < sizes.max && sizes.max != INT64_MAX)
        text_format(&text, ", %" PRId64, sizes.max);
    return text_view(&text);
}

static void list_sizes(View *view, const Analysis *analysis, const Promise *promise,
                       const Accepted *accepted)
{
    Arena *arena = view->arena;
    Grid grid = {.view = view, .column_count = 1};
    uint32_t count = promise->accepted.count;
    for (uint32_t i = 0; i < view_rows_to_show(view, count + promise->tied.count); i++) {
        const Tied *tied = i < count ? NULL : &promise->tied.items[i - count];
        Str name = sym_symbol(analysis->sym, tied ? tied->id : accepted[i].id)->name;
        Str sizes = tied ? expr_text(analysis->sym, tied->formula)
                         : progression_text(arena, accepted[i].sizes);
        grid_add(&grid, STYLE_GOOD,
                 arena_format(arena, "%.*s: %.*s", STR_ARG(name), STR_ARG(sizes)));
    }
    grid_write_section(&grid, "Sure to run with", count + promise->tied.count);
}

void promise_list_accepted(View *view, const Analysis *analysis, const Promise *promise)
{
    if (!promise->is_sure) /* Otherwise the headline has said it. */
        list_sizes(view, analysis, promise, promise->accepted.items);
}

void promise_list_doubts(View *view, const Analysis *analysis, const Promise *promise)
{
    Grid grid = {.view = view, .column_count = 2};
    for (uint32_t i = 0; i < view_rows_to_show(view, promise->doubts.count); i++) {
        const Condition *doubt = &promise->doubts.items[i];
        grid_add(&grid, STYLE_WARNING,
                 doubt->node ? listing_node_text(view->arena, analysis, doubt->node)
                             : STR("the model"));
        grid_add(&grid, STYLE_PLAIN,
                 doubt->holds == EXPR_FALSE
                     ? doubt->reason
                     : arena_format(view->arena, "%.*s, unless %s", STR_ARG(doubt->reason),
                                    condition_text(analysis->sym, doubt->holds).data));
    }
    grid_write_section(&grid, "May fail at", promise->doubts.count);
}

void promise_list_contents(View *view, const Analysis *analysis, const Promise *promise)
{
    Grid grid = {.view = view, .column_count = 1};
    for (uint32_t i = 0; i < view_rows_to_show(view, promise->contents.count); i++) {
        ElementLimit limit = promise->contents.items[i];
        grid_add(&grid, STYLE_PLAIN,
                 arena_format(view->arena, "%.*s: %s to %s",
                              STR_ARG(model_value(analysis->model, limit.input)->name),
                              expr_text(analysis->sym, limit.least).data,
                              expr_text(analysis->sym, limit.greatest).data));
    }
    grid_write_section(&grid, "If the elements lie within", promise->contents.count);
}

static void write_sizes_json(Json *json, const char *key, const Analysis *analysis,
                             const Accepted *accepted, uint32_t count)
{
    json_object(json, key);
    for (uint32_t i = 0; i < count; i++) {
        json_key(json, sym_symbol(analysis->sym, accepted[i].id)->name);
        json_object(json, NULL);
        json_int(json, "min", accepted[i].sizes.min);
        json_limit(json, "max", accepted[i].sizes.max);
        json_int(json, "step", accepted[i].sizes.step);
        json_object_end(json);
    }
    json_object_end(json);
}

void promise_write_json(Json *json, const Analysis *analysis, const Promise *promise)
{
    write_sizes_json(json, "accepted", analysis, promise->accepted.items, promise->accepted.count);
    json_object(json, "tied");
    for (uint32_t i = 0; i < promise->tied.count; i++) {
        json_key(json, sym_symbol(analysis->sym, promise->tied.items[i].id)->name);
        json_size(json, NULL, analysis->sym, promise->tied.items[i].formula);
    }
    json_object_end(json);
    json_object(json, "contents");
    for (uint32_t i = 0; i < promise->contents.count; i++) {
        ElementLimit limit = promise->contents.items[i];
        json_key(json, model_value(analysis->model, limit.input)->name);
        json_object(json, NULL);
        json_size(json, "min", analysis->sym, limit.least);
        json_size(json, "max", analysis->sym, limit.greatest);
        json_object_end(json);
    }
    json_object_end(json);
    json_array(json, "doubts");
    for (uint32_t i = 0; i < promise->doubts.count; i++) {
        const Condition *doubt = &promise->doubts.items[i];
        json_object(json, NULL);
        summary_write_node(json, analysis, doubt->node);
        json_string(json, "reason", doubt->reason);
        if (doubt->holds != EXPR_FALSE)
            json_string(json, "unless", condition_text(analysis->sym, doubt->holds));
        json_object_end(json);
    }
    json_array_end(json);
}

/* Profiles */

static const char *const point_names[PROFILE_POINTS] = {"min", "opt", "max"};

/* `a:1x3,b:1`. trtexec wants quotes around a name that has a colon. */
static Str tensorrt_shapes(Arena *arena, const Model *model, const Profile *profile, int point,
                           bool is_for_trtexec)
{
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < profile->inputs.count; i++) {
        const ProfileInput *input = &profile->inputs.items[i];
        Str name = model_value(model, input->id)->name;
        const char *quote = is_for_trtexec && str_find(name, ':') < name.size ? "'" : "";
        text_format(&text, "%s%s%.*s%s", i ? "," : "", quote, STR_ARG(name), quote);
        for (int axis = 0; axis < input->rank; axis++)
            text_format(&text, "%c%" PRId64, axis ? 'x' : ':', input->sizes[point][axis]);
    }
    return text_view(&text);
}

/* `a[1..8,3],b[1..8]` */
static Str openvino_shapes(Arena *arena, const Model *model, const Profile *profile)
{
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < profile->inputs.count; i++) {
        const ProfileInput *input = &profile->inputs.items[i];
        text_format(&text, "%s%.*s", i ? "," : "", STR_ARG(model_value(model, input->id)->name));
        for (int axis = 0; axis < input->rank; axis++) {
            text_format(&text, "%c%" PRId64, axis ? ',' : '[', input->sizes[PROFILE_MIN][axis]);
            if (input->sizes[PROFILE_MAX][axis] != input->sizes[PROFILE_MIN][axis])
                text_format(&text, "..%" PRId64, input->sizes[PROFILE_MAX][axis]);
        }
        text_char(&text, ']');
    }
    return text_view(&text);
}

static Str trtexec_argument(Arena *arena, const Model *model, const Profile *profile, int point)
{
    return arena_format(arena, "--%sShapes=%s", point_names[point],
                        tensorrt_shapes(arena, model, profile, point, true).data);
}

/* People paste these into a shell, where a model's names must stay text. */
static Str shell_word(Arena *arena, Str word)
{
    bool is_safe = true;
    Text quoted = {.arena = arena};
    text_char(&quoted, '\'');
    for (size_t i = 0; i < word.size; i++) {
        char c = word.data[i];
        is_safe &= char_is_word(c) || (c && strchr("-=:,./", c));
        if (c == '\'')
            text_add(&quoted, "'\\'");
        text_char(&quoted, c);
    }
    text_char(&quoted, '\'');
    return is_safe ? word : text_view(&quoted);
}

static void write_line(View *view, const char *lead, Str text)
{
    view_format(view, STYLE_PLAIN, "  %s", lead);
    view_write(view, STYLE_TYPE, text);
    view_end_line(view);
}

void profile_write_text(View *view, const Analysis *analysis, const Promise *promise,
                        const Profile *profile)
{
    Arena *arena = view->arena;
    const Model *model = analysis->model;
    list_sizes(view, analysis, promise, profile->symbols.items);
    if (profile->has_gaps) {
        view_write(view, STYLE_WARNING,
                   STR("  Other sizes between the ends may fail, though a profile admits them."));
        view_end_line(view);
    }
    if (!profile->inputs.count) {
        view_heading(view, "Every input has a fixed shape, so no profile is needed");
        return;
    }
    view_heading(view, "trtexec");
    for (int point = 0; point < PROFILE_POINTS; point++)
        write_line(view, "", shell_word(arena, trtexec_argument(arena, model, profile, point)));
    view_heading(view, "ONNX Runtime's TensorRT provider");
    for (int point = 0; point < PROFILE_POINTS; point++)
        write_line(view, arena_format(arena, "trt_profile_%s_shapes  ", point_names[point]).data,
                   tensorrt_shapes(arena, model, profile, point, false));
    view_heading(view, "OpenVINO");
    write_line(view, "--input ", shell_word(arena, openvino_shapes(arena, model, profile)));
}

void profile_write_json(Json *json, const Analysis *analysis, const Profile *profile)
{
    Arena *arena = json->out->arena;
    const Model *model = analysis->model;
    json_object(json, "profile");
    write_sizes_json(json, "sizes", analysis, profile->symbols.items, profile->symbols.count);
    json_bool(json, "may_fail_between", profile->has_gaps);
    for (int point = 0; point < PROFILE_POINTS; point++) {
        json_object(json, point_names[point]);
        for (uint32_t i = 0; i < profile->inputs.count; i++) {
            const ProfileInput *input = &profile->inputs.items[i];
            json_key(json, model_value(model, input->id)->name);
            json_array(json, NULL);
            for (int axis = 0; axis < input->rank; axis++)
                json_int(json, NULL, input->sizes[point][axis]);
            json_array_end(json);
        }
        json_object_end(json);
    }
    int points = profile->inputs.count ? PROFILE_POINTS : 0;
    json_array(json, "trtexec");
    for (int point = 0; point < points; point++)
        json_string(json, NULL, trtexec_argument(arena, model, profile, point));
    json_array_end(json);
    json_object(json, "onnxruntime");
    for (int point = 0; point < points; point++)
        json_string(json, arena_format(arena, "trt_profile_%s_shapes", point_names[point]).data,
                    tensorrt_shapes(arena, model, profile, point, false));
    json_object_end(json);
    json_string(json, "openvino", openvino_shapes(arena, model, profile));
    json_object_end(json);
}
