#include "report/outlook.h"

#include "cost/cost.h"
#include "infer/diagnose/promise.h"
#include "report/formulas.h"

typedef struct {
    Arena *arena;
    const Analysis *given;
    const Analysis *walked; /* With the ledger. */
    const Cost *cost;
    Promise promise;
} Outlook;

static const Analysis *walk_again(const Outlook *outlook, bool counts_work)
{
    InferOptions options = *outlook->given->options;
    options.shapes_only = false;
    options.counts_work = counts_work;
    options.finds_doubts = !counts_work;
    return analyze(outlook->arena, outlook->given->model, outlook->given->dialect, &options);
}

static void find_cost(void *argument)
{
    Outlook *outlook = argument;
    outlook->cost = cost_find(outlook->arena, walk_again(outlook, true));
}

static void find_promise(void *argument)
{
    Outlook *outlook = argument;
    outlook->walked = walk_again(outlook, false);
    outlook->promise = promise_find(outlook->arena, outlook->walked);
}

static bool succeeds(void (*find)(void *), Outlook *outlook)
{
    ErrorKind error = attempt(outlook->arena->context, find, outlook);
    if (error == ERROR_MEMORY || error == ERROR_IO)
        fail_again(outlook->arena->context);
    return !error;
}

static void write_size(Json *json, Formulas *formulas, const char *key, Expr size)
{
    formulas_add_size(formulas, size);
    json_size(json, key, formulas->sym, size);
}

static void write_cost(Json *json, Arena *arena, const Cost *cost)
{
    Formulas formulas = {arena, cost->analysis->sym};
    json_object(json, "cost");
    write_size(json, &formulas, "macs", cost->total.macs);
    write_size(json, &formulas, "parameters", cost->parameters);
    write_size(json, &formulas, "weight_bytes", cost->weight_bytes);
    json_bool(json, "is_partial", cost->total.is_partial || cost->unsized.count);
    json_array(json, "moments");
    for (uint32_t i = 0; i < cost->moments.count; i++)
        write_size(json, &formulas, NULL, cost->moments.items[i].bytes);
    json_array_end(json);
    formulas_write(json, &formulas);
    json_object_end(json);
}

static void write_promise(Json *json, const Outlook *outlook)
{
    Formulas formulas = {outlook->arena, outlook->walked->sym};
    const ConditionVec *lists[] = {&outlook->promise.requires, &outlook->promise.doubts};
    json_object(json, "promise");
    json_bool(json, "limits_contents", outlook->promise.contents.count);
    json_array(json, "conditions");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (uint32_t j = 0; j < lists[i]->count; j++)
            write_size(json, &formulas, NULL, lists[i]->items[j].holds);
    json_array_end(json);
    formulas_write(json, &formulas);
    json_object_end(json);
}

void outlook_write(Json *json, const Analysis *analysis)
{
    Outlook outlook = {json->out->arena, analysis};
    if (succeeds(find_cost, &outlook))
        write_cost(json, outlook.arena, outlook.cost);
    if (succeeds(find_promise, &outlook))
        write_promise(json, &outlook);
}
