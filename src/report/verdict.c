#include "report/verdict.h"

#include "report/listing.h"
#include "report/summary.h"
#include "report/verdict_promise.h"
#include "sym/print.h"

static bool is_changed(const Verdict *verdict, PinVec pins, uint32_t index)
{
    Interval given = verdict->pins.items[index].range;
    return pins.items[index].range.min != given.min || pins.items[index].range.max != given.max;
}

static Str pin_text(Arena *arena, const Sym *sym, Pin pin)
{
    Text text = {.arena = arena};
    text_str(&text, sym_symbol(sym, pin.id)->name);
    text_char(&text, '=');
    if (pin.range.min != INT64_MIN)
        text_int(&text, pin.range.min);
    if (pin.range.min != pin.range.max)
        text_add(&text, "..");
    if (pin.range.min != pin.range.max && pin.range.max != INT64_MAX)
        text_int(&text, pin.range.max);
    return text_view(&text);
}

static Str declared_text(Arena *arena, const Type *type)
{
    if (type->kind == TYPE_LIST)
        return STR("list");
    Text text = {.arena = arena};
    bool is_scalar = type->kind == TYPE_SCALAR;
    text_add(&text, is_scalar ? "int = " : type->dtype ? dtype_name(type->dtype) : "tensor");
    if (type->rank == RANK_UNKNOWN)
        return text_view(&text);
    text_add(&text, is_scalar ? "" : "[");
    for (int i = 0; i < type->rank; i++) {
        text_add(&text, i ? ", " : "");
        if (type->sizes[i].size >= 0)
            text_int(&text, type->sizes[i].size);
        else
            text_str(&text, type->sizes[i].text.size ? type->sizes[i].text : STR("?"));
    }
    text_add(&text, is_scalar ? "" : "]");
    return text_view(&text);
}

/* Text */

static void write_pins(View *view, const Verdict *verdict, PinVec pins)
{
    for (uint32_t i = 0; i < pins.count; i++) {
        view_write(view, STYLE_PLAIN, i ? STR(", ") : STR(""));
        view_write(view, is_changed(verdict, pins, i) ? STYLE_GOOD : STYLE_PLAIN,
                   pin_text(view->arena, verdict->general->sym, pins.items[i]));
    }
}

static void write_headline(View *view, const Verdict *verdict)
{
    static const struct {
        Style style;
        const char *pinned, *unpinned;
    } headlines[] = {
        [OUTCOME_RUNS] = {STYLE_GOOD, "Runs", "Runs at every size"},
        [OUTCOME_DEPENDS] = {STYLE_WARNING, "May run", "May run"},
        [OUTCOME_FAILS] = {STYLE_BAD, "Does not run", "Does not run"},
    };
    bool has_pins = verdict->pins.count;
    view_write(view, headlines[verdict->outcome].style,
               str_of(has_pins ? headlines[verdict->outcome].pinned
                               : headlines[verdict->outcome].unpinned));
    view_write(view, STYLE_PLAIN, has_pins ? STR(" at ") : STR(""));
    write_pins(view, verdict, verdict->pins);
    view_end_line(view);
}

static void write_message(View *view, Str message)
{
    for (Str rest = message; rest.size;) {
        size_t end = str_find(rest, '\n');
        view_write(view, STYLE_PLAIN, STR("  "));
        view_write(view, STYLE_PLAIN, str_slice(rest, 0, end));
        view_end_line(view);
        rest = str_slice(rest, end + 1, rest.size);
    }
}

static void write_failure(View *view, const Verdict *verdict)
{
    const Analysis *general = verdict->general;
    const Condition *failure = verdict->failure;
    view_heading(view, failure ? "First to fail" : "Why");
    if (failure) {
        view_write(view, STYLE_PLAIN, STR("  "));
        view_write(view, STYLE_PLAIN,
                   failure->node ? listing_node_text(view->arena, general, failure->node)
                                 : failure->reason);
        view_write(view, STYLE_PLAIN, STR(" needs "));
        view_write(view, STYLE_TYPE, condition_text(general->sym, failure->holds));
        if (failure->node && failure->reason.size)
            view_format(view, STYLE_PLAIN, ": %.*s", STR_ARG(failure->reason));
        view_end_line(view);
    }
    /* Its first line would repeat the above; its notes say where the sizes came from. */
    Str message = verdict->message;
    size_t start = failure ? str_find(message, '\n') + 1 : 0;
    write_message(view, str_slice(message, start, message.size));
    summary_list_conditions(view, general, "Conditions broken", &verdict->broken);

    if (verdict->nearest.count)
        view_heading(view, "Nearest sizes that run");
    for (uint32_t i = 0; i < verdict->nearest.count; i++) {
        view_write(view, STYLE_PLAIN, STR("  "));
        write_pins(view, verdict, verdict->nearest.items[i]);
        view_end_line(view);
    }
}

static void write_stale(View *view, const Verdict *verdict)
{
    const Analysis *general = verdict->general;
    Grid grid = {.view = view, .column_count = 5};
    for (uint32_t i = 0; i < view_rows_to_show(view, verdict->stale.count); i++) {
        ValueId id = verdict->stale.items[i].value;
        const Value *value = model_value(general->model, id);
        grid_add(&grid, STYLE_PLAIN, value->name);
        grid_add(&grid, STYLE_FAINT, STR("is declared"));
        grid_add(&grid, STYLE_WARNING, declared_text(view->arena, value->declared));
        grid_add(&grid, STYLE_FAINT, STR("but is"));
        grid_add(&grid, STYLE_TYPE, listing_type_text(view->arena, general, general->values[id]));
    }
    grid_write_section(&grid, "Stale annotations", verdict->stale.count);
}

static void write_text(View *view, const Verdict *verdict)
{
    write_headline(view, verdict);
    const Analysis *pinned = verdict->pinned;
    if (pinned) {
        promise_list_accepted(view, pinned, &verdict->promise);
        promise_list_contents(view, pinned, &verdict->promise);
        summary_list_conditions(view, pinned, "Only if", &verdict->promise.requires);
        promise_list_doubts(view, pinned, &verdict->promise);
        summary_list_conditions(view, pinned, "Assumes", &pinned->assumes);
        summary_list_gaps(view, pinned, "Not checked past");
        summary_list_values(view, pinned, "Outputs", pinned->model->graph->outputs);
    } else {
        write_failure(view, verdict);
    }
    write_stale(view, verdict);
}

/* JSON */

static void write_pins_json(Json *json, const char *key, const Verdict *verdict, PinVec pins)
{
    json_object(json, key);
    for (uint32_t i = 0; i < pins.count; i++) {
        Interval range = pins.items[i].range;
        json_key(json, sym_symbol(verdict->general->sym, pins.items[i].id)->name);
        if (range.min == range.max) {
            json_int(json, NULL, range.min);
            continue;
        }
        json_array(json, NULL);
        json_limit(json, NULL, range.min);
        json_limit(json, NULL, range.max);
        json_array_end(json);
    }
    json_object_end(json);
}

static void write_failure_json(Json *json, const Verdict *verdict)
{
    if (verdict->pinned) {
        json_null(json, "failure");
        return;
    }
    json_object(json, "failure");
    if (verdict->failure)
        summary_write_condition(json, verdict->general, verdict->failure);
    if (verdict->message.size)
        json_string(json, "message", verdict->message);
    json_object_end(json);
}

static void write_stale_json(Json *json, const Verdict *verdict)
{
    static const char *const parts[] = {[STALE_KIND] = "kind",
                                        [STALE_DTYPE] = "dtype",
                                        [STALE_RANK] = "rank",
                                        [STALE_SIZE] = "size"};
    const Analysis *general = verdict->general;
    Arena *arena = json->out->arena;
    json_array(json, "stale");
    for (uint32_t i = 0; i < verdict->stale.count; i++) {
        Stale stale = verdict->stale.items[i];
        const Value *value = model_value(general->model, stale.value);
        json_object(json, NULL);
        json_string(json, "value", value->name);
        json_string(json, "declared", declared_text(arena, value->declared));
        json_string(json, "derived",
                    listing_type_text(arena, general, general->values[stale.value]));
        json_string(json, "differs", str_of(parts[stale.kind]));
        if (stale.kind == STALE_SIZE && value->declared->kind == TYPE_TENSOR)
            json_int(json, "axis", stale.axis);
        json_object_end(json);
    }
    json_array_end(json);
}

static void write_json(View *view, const Verdict *verdict, const Profile *profile)
{
    static const char *const outcomes[] = {
        [OUTCOME_RUNS] = "runs", [OUTCOME_DEPENDS] = "depends", [OUTCOME_FAILS] = "fails"};
    const Analysis *pinned = verdict->pinned;
    const ConditionVec none = {0};
    Json json = json_begin(&view->out);
    json_string(&json, "outcome", str_of(outcomes[verdict->outcome]));
    write_pins_json(&json, "sizes", verdict, verdict->pins);
    write_failure_json(&json, verdict);
    summary_write_condition_list(&json, "broken", verdict->general, &verdict->broken);
    json_array(&json, "nearest");
    for (uint32_t i = 0; i < verdict->nearest.count; i++)
        write_pins_json(&json, NULL, verdict, verdict->nearest.items[i]);
    json_array_end(&json);
    summary_write_condition_list(&json, "requires", pinned, &verdict->promise.requires);
    summary_write_condition_list(&json, "assumes", pinned, pinned ? &pinned->assumes : &none);
    json_array(&json, "gaps");
    if (pinned)
        summary_write_gaps(&json, pinned);
    json_array_end(&json);
    promise_write_json(&json, pinned, &verdict->promise);
    write_stale_json(&json, verdict);
    if (profile)
        profile_write_json(&json, pinned, profile);
    json_end(&json);
}

void verdict_write(View *view, const Verdict *verdict, const Profile *profile)
{
    if (view->is_json) {
        write_json(view, verdict, profile);
    } else if (profile) {
        profile_write_text(view, verdict->pinned, &verdict->promise, profile);
        promise_list_contents(view, verdict->pinned, &verdict->promise);
    } else {
        write_text(view, verdict);
    }
}
