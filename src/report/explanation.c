#include "report/explanation.h"

#include "infer/diagnose/trace.h"
#include "report/listing.h"
#include "report/summary.h"
#include "sym/print.h"

enum { MOST_TRACED_ELEMENTS = 8 }; /* A longer vector is data, not a shape. */

typedef struct {
    const Analysis *analysis;
    ValueId id;
    VEC(StepVec) axes, elements;
    const Gap *gap; /* Where knowledge ends, or NULL. */
} Explanation;

static Explanation explain(Arena *arena, const Analysis *analysis, ValueId id)
{
    Explanation result = {.analysis = analysis, .id = id};
    const Abstract *type = listing_type(analysis, id);
    for (int i = 0; type->kind == ABSTRACT_TENSOR && i < type->shape.rank; i++)
        VEC_PUSH(arena, &result.axes, trace_size(arena, analysis, (SizePlace){id, i, false}));
    if (type->contents && dtype_family(type->dtype) == FAMILY_INTEGER &&
        type->count <= MOST_TRACED_ELEMENTS)
        for (int i = 0; i < (int)type->count; i++)
            VEC_PUSH(arena, &result.elements,
                     trace_size(arena, analysis, (SizePlace){id, i, true}));
    if (listing_knowledge(analysis, type) == NOT_KNOWN) {
        Gaps gaps = gaps_find(arena, analysis);
        result.gap = gaps.causes[id] ? &gaps.list.items[gaps.causes[id] - 1] : NULL;
    }
    return result;
}

/* A symbol knows where it arose even if that is inside a function or a subgraph. */
static const Node *node_of(const Analysis *analysis, const Step *step)
{
    SymbolId id;
    if (expr_as_symbol(analysis->sym, step->size, &id) && id < analysis->origins.count &&
        analysis->origins.items[id].node)
        return analysis->origins.items[id].node;
    return model_value(analysis->model, step->place.value)->producer;
}

/* Text */

static Str step_text(Arena *arena, const Analysis *analysis, const Step *step)
{
    const Node *node = node_of(analysis, step);
    Text text = {.arena = arena};
    if (!node) {
        Str name = model_value(analysis->model, step->place.value)->name;
        text_format(&text, "%s %d of %s \"%.*s\"", step->place.is_element ? "element" : "axis",
                    step->place.index, step->kind == STEP_WEIGHT ? "constant" : "input",
                    STR_ARG(name));
        return text_view(&text);
    }
    text_add(&text, step->kind == STEP_DATA      ? "depends on data at "
                    : step->kind == STEP_UNKNOWN ? "could not be derived at "
                    : step->sources.count        ? "computed by "
                                                 : "set by ");
    node_print(&text, analysis->model, node);
    for (uint32_t i = 0; i < step->sources.count; i++) {
        text_add(&text, i ? ", " : " from ");
        text_str(&text, expr_text(analysis->sym, step->sources.items[i]));
    }
    SymbolId id;
    if (step->kind == STEP_DATA && expr_as_symbol(analysis->sym, step->size, &id)) {
        Str limits = summary_limits_text(arena, analysis, id);
        if (!str_equal(limits, sym_symbol(analysis->sym, id)->name))
            text_format(&text, ": %.*s", STR_ARG(limits));
    }
    return text_view(&text);
}

static void write_steps(View *view, const Analysis *analysis, const char *title, StepVec steps)
{
    /* A long trace loses its middle, never the places where it ends. */
    uint32_t head = view_rows_to_show(view, steps.count);
    uint32_t most = view_rows_to_show(view, UINT32_MAX);
    uint32_t ends = 0;
    Grid grid = {.view = view, .column_count = 2};
    for (uint32_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.items[i];
        bool is_end = step->kind != STEP_COMPUTED && step->kind != STEP_WEIGHT;
        if (i >= head && !(is_end && ends++ < most))
            continue;
        grid_add(&grid, step->kind == STEP_UNKNOWN ? STYLE_WARNING : STYLE_TYPE,
                 expr_text(analysis->sym, step->size));
        grid_add(&grid, STYLE_PLAIN, step_text(view->arena, analysis, step));
    }
    grid_write_section(&grid, title, steps.count);
}

static void write_text(View *view, const Explanation *explanation)
{
    const Analysis *analysis = explanation->analysis;
    Arena *arena = view->arena;
    const Value *value = model_value(analysis->model, explanation->id);
    view_write(view, STYLE_HEADING, value->name);
    view_write(view, STYLE_PLAIN, STR(": "));
    view_write(view, STYLE_TYPE,
               listing_type_text(arena, analysis, listing_type(analysis, explanation->id)));
    if (value->producer)
        view_format(view, STYLE_FAINT, ", from %s",
                    listing_node_text(arena, analysis, value->producer).data);
    view_end_line(view);

    for (uint32_t i = 0; i < explanation->axes.count; i++)
        write_steps(view, analysis, arena_format(arena, "Axis %u", i).data,
                    explanation->axes.items[i]);
    for (uint32_t i = 0; i < explanation->elements.count; i++)
        write_steps(view, analysis, arena_format(arena, "Element %u", i).data,
                    explanation->elements.items[i]);
    if (explanation->gap) {
        Grid grid = {.view = view, .column_count = 2};
        summary_add_gap(&grid, analysis, explanation->gap);
        grid_write_section(&grid, "Knowledge ends at", 1);
    }
}

/* JSON */

static void write_step_json(Json *json, const Analysis *analysis, const Step *step)
{
    static const char *const kinds[] = {
        [STEP_INPUT] = "input", [STEP_WEIGHT] = "constant", [STEP_COMPUTED] = "computed",
        [STEP_DATA] = "data",   [STEP_UNKNOWN] = "unknown",
    };
    json_object(json, NULL);
    json_size(json, "size", analysis->sym, step->size);
    json_string(json, "kind", str_of(kinds[step->kind]));
    json_string(json, "value", model_value(analysis->model, step->place.value)->name);
    json_int(json, step->place.is_element ? "element" : "axis", step->place.index);
    summary_write_node(json, analysis, node_of(analysis, step));
    if (step->kind == STEP_COMPUTED) {
        json_array(json, "from");
        for (uint32_t i = 0; i < step->sources.count; i++)
            json_size(json, NULL, analysis->sym, step->sources.items[i]);
        json_array_end(json);
    }
    json_object_end(json);
}

static void write_traces_json(Json *json, const char *key, const Analysis *analysis,
                              const StepVec *traces, uint32_t count)
{
    json_array(json, key);
    for (uint32_t i = 0; i < count; i++) {
        json_array(json, NULL);
        for (uint32_t j = 0; j < traces[i].count; j++)
            write_step_json(json, analysis, &traces[i].items[j]);
        json_array_end(json);
    }
    json_array_end(json);
}

static void write_json(View *view, const Explanation *explanation)
{
    const Analysis *analysis = explanation->analysis;
    const Value *value = model_value(analysis->model, explanation->id);
    Json json = json_begin(&view->out);
    json_string(&json, "name", value->name);
    summary_write_type(&json, analysis, listing_type(analysis, explanation->id));
    summary_write_node(&json, analysis, value->producer);
    write_traces_json(&json, "axes", analysis, explanation->axes.items, explanation->axes.count);
    write_traces_json(&json, "elements", analysis, explanation->elements.items,
                      explanation->elements.count);
    if (explanation->gap)
        summary_write_gap(&json, "gap", analysis, explanation->gap);
    else
        json_null(&json, "gap");
    json_end(&json);
}

void explanation_write(View *view, const Analysis *analysis, ValueId id)
{
    Explanation explanation = explain(view->arena, analysis, id);
    if (view->is_json)
        write_json(view, &explanation);
    else
        write_text(view, &explanation);
}
