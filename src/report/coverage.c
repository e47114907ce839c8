#include "report/coverage.h"

#include "report/json.h"

#include <stdlib.h>

enum { LINE_WIDTH = 80 };

void coverage_add(Coverage *coverage, const Op *op)
{
    Arena *arena = coverage->view->arena;
    Str name = arena_format(arena, "%.*s%s%.*s", STR_ARG(op->name), op->overload.size ? "." : "",
                            STR_ARG(op->overload));
    VEC_PUSH(arena, &coverage->operators, {op->domain.size ? op->domain : STR("ai.onnx"), name});
}

static int compare_operators(const void *left, const void *right)
{
    const CoveredOperator *a = left, *b = right;
    int order = str_compare(a->domain, b->domain);
    return order ? order : str_compare(a->name, b->name);
}

static void sort_without_repeats(Coverage *coverage)
{
    CoveredOperator *items = coverage->operators.items;
    if (!items)
        return;
    qsort(items, coverage->operators.count, sizeof *items, compare_operators);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < coverage->operators.count; i++)
        if (compare_operators(&items[kept - 1], &items[i]))
            items[kept++] = items[i];
    coverage->operators.count = kept;
}

static uint32_t domain_end(const Coverage *coverage, uint32_t first)
{
    const CoveredOperator *items = coverage->operators.items;
    uint32_t end = first;
    while (end < coverage->operators.count && str_equal(items[end].domain, items[first].domain))
        end++;
    return end;
}

static void write_json(const Coverage *coverage)
{
    Json json = json_begin(&coverage->view->out);
    json_object(&json, "operators");
    for (uint32_t i = 0; i < coverage->operators.count;) {
        json_key(&json, coverage->operators.items[i].domain);
        json_array(&json, NULL);
        for (uint32_t end = domain_end(coverage, i); i < end; i++)
            json_string(&json, NULL, coverage->operators.items[i].name);
        json_array_end(&json);
    }
    json_object_end(&json);
    if (coverage->is_loaded) {
        json_int(&json, "functions", (int64_t)coverage->functions);
        json_int(&json, "skipped", (int64_t)coverage->skipped);
    }
    json_end(&json);
}

static void write_domain(View *view, const CoveredOperator *items, uint32_t count)
{
    view_heading(view, arena_format(view->arena, "%.*s: %s", STR_ARG(items->domain),
                                    count_text(view->arena, count, "operator").data)
                           .data);
    size_t column = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (column && column + 1 + items[i].name.size > LINE_WIDTH) {
            view_end_line(view);
            column = 0;
        }
        Str gap = column ? STR(" ") : STR("  ");
        view_write(view, STYLE_PLAIN, gap);
        view_write(view, STYLE_PLAIN, items[i].name);
        column += gap.size + items[i].name.size;
    }
    view_end_line(view);
}

static void write_text(const Coverage *coverage)
{
    View *view = coverage->view;
    for (uint32_t first = 0, end; first < coverage->operators.count; first = end) {
        end = domain_end(coverage, first);
        write_domain(view, coverage->operators.items + first, end - first);
    }
    if (!coverage->is_loaded)
        return;
    if (coverage->operators.count)
        view_end_line(view);
    view_format(view, STYLE_GOOD, "No errors in %s, which serve%s %s.",
                count_text(view->arena, coverage->functions, "function").data,
                coverage->functions == 1 ? "s" : "",
                count_text(view->arena, coverage->operators.count, "operator").data);
    if (coverage->skipped)
        view_format(view, STYLE_PLAIN, " Skipped %s that only Python can run.",
                    count_text(view->arena, coverage->skipped, "statement").data);
    view_end_line(view);
}

void coverage_write(Coverage *coverage)
{
    sort_without_repeats(coverage);
    (coverage->view->is_json ? write_json : write_text)(coverage);
}
