#include "report/generalize.h"

#include "report/listing.h"
#include "report/summary.h"
#include "report/verdict_promise.h"

static Str joined(Arena *arena, NameVec names)
{
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < names.count; i++) {
        text_add(&text, !i ? "" : i + 1 < names.count ? ", " : " and ");
        text_str(&text, names.items[i]);
    }
    return text_view(&text);
}

static void add_row(Grid *grid, const Remark *remark, Style style, Str text)
{
    grid_add(grid, STYLE_PLAIN,
             !remark             ? STR("")
             : remark->node.size ? remark->node
                                 : STR("the model"));
    grid_add(grid, STYLE_TYPE, remark ? remark->op : STR(""));
    grid_add(grid, style, text);
}

static void list_changes(View *view, const RemarkVec *changes)
{
    Grid grid = {.view = view, .column_count = 3};
    for (uint32_t i = 0; i < view_rows_to_show(view, changes->count); i++)
        add_row(&grid, &changes->items[i], STYLE_PLAIN, changes->items[i].text);
    grid_write_section(&grid, "Changed", changes->count);
}

static void write_refusal(View *view, const Generalization *generalization)
{
    Grid grid = {.view = view, .column_count = 3};
    bool has_choices = false;
    for (uint32_t i = 0; i < generalization->findings.count; i++) {
        const Remark *finding = &generalization->findings.items[i];
        add_row(&grid, finding, STYLE_PLAIN, finding->text);
        if (finding->keeping.size)
            add_row(&grid, NULL, STYLE_FAINT,
                    arena_format(view->arena, "  --keep: %s", finding->keeping.data));
        if (finding->following.size)
            add_row(&grid, NULL, STYLE_FAINT,
                    arena_format(view->arena, "  --follow: %s", finding->following.data));
        has_choices |= finding->keeping.size || finding->following.size;
    }
    view_heading(view, arena_format(view->arena, "Cannot free %s",
                                    generalization->wanted.count
                                        ? joined(view->arena, generalization->wanted).data
                                        : "the sizes")
                           .data);
    grid_write(&grid);
    view_end_line(view);
    if (generalization->freed.count)
        view_format(view, STYLE_PLAIN, "As the model stands, %s can be freed.",
                    joined(view->arena, generalization->freed).data);
    else
        view_format(view, STYLE_PLAIN, "As the model stands, no axis can be freed.");
    view_end_line(view);
    if (has_choices) {
        view_format(view, STYLE_PLAIN,
                    "If you know what a node meant, decide it with --keep NODE or --follow NODE.");
        view_end_line(view);
    }
}

static void write_success(View *view, const Generalization *generalization)
{
    const Analysis *analysis = generalization->analysis;
    summary_list_values(view, analysis, "Inputs",
                        listing_groups(view->arena, analysis->model).inputs);
    summary_list_values(view, analysis, "Outputs", analysis->model->graph->outputs);
    list_changes(view, &generalization->changes);
    Promise promise = generalization->promise;
    promise.is_sure = false; /* The sizes are listed even if all of them run. */
    promise_list_accepted(view, analysis, &promise);
    if (!promise.accepted.count)
        summary_list_conditions(view, analysis, "Requires", &analysis->requires);
    view_end_line(view);
    Str changes = count_text(view->arena, generalization->changes.count, "change");
    if (generalization->freed.count)
        view_format(view, STYLE_GOOD, "Freed %s, with %s.",
                    joined(view->arena, generalization->freed).data, changes.data);
    else
        view_format(view, STYLE_GOOD, "Made %s.", changes.data);
    view_end_line(view);
}

static void write_names(Json *json, const char *key, NameVec names)
{
    json_array(json, key);
    for (uint32_t i = 0; i < names.count; i++)
        json_string(json, NULL, names.items[i]);
    json_array_end(json);
}

static void write_remarks(Json *json, const char *key, const RemarkVec *remarks)
{
    json_array(json, key);
    for (uint32_t i = 0; i < remarks->count; i++) {
        const Remark *remark = &remarks->items[i];
        json_object(json, NULL);
        if (remark->node.size) {
            json_string(json, "node", remark->node);
            json_string(json, "operator", remark->op);
        }
        json_string(json, "text", remark->text);
        if (remark->keeping.size)
            json_string(json, "keep", remark->keeping);
        if (remark->following.size)
            json_string(json, "follow", remark->following);
        json_object_end(json);
    }
    json_array_end(json);
}

static void write_json(View *view, const Generalization *generalization)
{
    Json json = json_begin(&view->out);
    json_string(&json, "outcome", generalization->analysis ? STR("freed") : STR("refused"));
    write_names(&json, generalization->analysis ? "freed" : "can_free", generalization->freed);
    write_names(&json, "unchanged_inputs", generalization->left);
    write_remarks(&json, "changes", &generalization->changes);
    write_remarks(&json, "findings", &generalization->findings);
    if (generalization->analysis) {
        promise_write_json(&json, generalization->analysis, &generalization->promise);
        summary_write_conditions(&json, generalization->analysis);
    }
    json_end(&json);
}

void generalization_write(View *view, const Generalization *generalization)
{
    if (view->is_json) {
        write_json(view, generalization);
        return;
    }
    if (generalization->analysis)
        write_success(view, generalization);
    else
        write_refusal(view, generalization);
    if (generalization->left.count) {
        view_format(view, STYLE_WARNING,
                    "The batch was not looked for in %s, whose first axis differs; "
                    "--input can name it.",
                    joined(view->arena, generalization->left).data);
        view_end_line(view);
    }
}
