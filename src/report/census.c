#include "report/census.h"

#include "base/integer.h"
#include "base/strmap.h"
#include "report/summary.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum { BEFORE, AFTER } Moment;

typedef struct {
    Str name;
    int64_t counts[2]; /* By Moment. */
} Row;

typedef struct {
    Arena *arena;
    StrMap index;
    VEC(Row) rows;
    Row total;
    Row weights; /* In bytes. */
} Census;

typedef struct {
    const Model *model;
    int64_t *nodes; /* By the id of the operator. */
    int64_t weight_bytes;
} Counts;

static void count_literal(Counts *counts, const Literal *literal)
{
    if (literal && literal->kind == LITERAL_TENSOR &&
        !int_add(counts->weight_bytes, tensor_byte_size(literal->tensor), &counts->weight_bytes))
        counts->weight_bytes = INT64_MAX;
}

static void count_block(const Block *block, Counts *counts)
{
    const ValueIdVec *lists[] = {&block->inputs, &block->constants};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (uint32_t i = 0; i < lists[list]->count; i++)
            count_literal(counts, model_value(counts->model, lists[list]->items[i])->constant);
    for (uint32_t i = 0; i < block->nodes.count; i++) {
        const Node *node = block->nodes.items[i];
        counts->nodes[node->op->id]++;
        for (uint32_t j = 0; j < node->attribute_count; j++) {
            count_literal(counts, &node->attributes[j].value);
            if (node_block_at(node, j))
                count_block(node_block_at(node, j), counts);
        }
    }
}

static Row *row_of(Census *census, const Op *op)
{
    Text text = {.arena = census->arena};
    op_print(&text, op);
    Str name = text_view(&text);
    if (!strmap_find(&census->index, name)) {
        strmap_put(census->arena, &census->index, name, census->rows.count);
        VEC_PUSH(census->arena, &census->rows, (Row){.name = name});
    }
    return &census->rows.items[*strmap_find(&census->index, name)];
}

static void count_model(Census *census, const Model *model, Moment moment)
{
    Counts counts = {model, .nodes = NEW_ARRAY(census->arena, int64_t, model->ops.count)};
    count_block(model->graph, &counts);
    for (uint32_t i = 0; i < model->functions.count; i++)
        count_block(model->functions.items[i]->body, &counts);
    for (uint32_t i = 0; i < model->ops.count; i++) {
        if (counts.nodes[i])
            row_of(census, model->ops.items[i])->counts[moment] += counts.nodes[i];
        census->total.counts[moment] += counts.nodes[i];
    }
    census->weights.counts[moment] = counts.weight_bytes;
}

static int64_t change_of(const Row *row)
{
    return row->counts[AFTER] - row->counts[BEFORE];
}

static int compare_rows(const void *a, const void *b)
{
    int64_t difference = change_of(a) - change_of(b);
    return difference ? (difference > 0 ? 1 : -1)
                      : str_compare(((const Row *)a)->name, ((const Row *)b)->name);
}

static void write_counts(Json *json, const char *key, const Row *row)
{
    json_object(json, key);
    json_int(json, "before", row->counts[BEFORE]);
    json_int(json, "after", row->counts[AFTER]);
    json_object_end(json);
}

static void write_json(View *view, const Census *census, const Analysis *after)
{
    Json json = json_begin(&view->out);
    write_counts(&json, "nodes", &census->total);
    write_counts(&json, "weight_bytes", &census->weights);
    json_object(&json, "operators");
    for (uint32_t i = 0; i < census->rows.count; i++) {
        json_key(&json, census->rows.items[i].name);
        write_counts(&json, NULL, &census->rows.items[i]);
    }
    json_object_end(&json);
    summary_write_json(&json, after, (ValueExtras){0});
    json_end(&json);
}

static void add_row(Grid *grid, Style style, const Row *row)
{
    Arena *arena = grid->view->arena;
    int64_t change = change_of(row);
    grid_add(grid, style, row->name);
    grid_add(grid, style, arena_format(arena, "%" PRId64, row->counts[BEFORE]));
    grid_add(grid, style, arena_format(arena, "%" PRId64, row->counts[AFTER]));
    grid_add(grid, change < 0 ? STYLE_GOOD : STYLE_PLAIN,
             change ? arena_format(arena, "%+" PRId64, change) : STR(""));
}

static void write_text(View *view, const Census *census, const Analysis *after)
{
    summary_list_values(view, after, "Inputs", after->model->graph->inputs);
    summary_list_values(view, after, "Outputs", after->model->graph->outputs);
    summary_list_conditions(view, after, "Requires", &after->requires);
    summary_list_conditions(view, after, "Assumes", &after->assumes);

    view_heading(view, "Nodes");
    Grid grid = {.view = view, .column_count = 4, .right_aligned = ~1U};
    const Str headings[] = {STR("operator"), STR("before"), STR("after"), STR("")};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        grid_add(&grid, STYLE_FAINT, headings[i]);
    Row unchanged = {.name = STR("(unchanged)")};
    for (uint32_t i = 0; i < census->rows.count; i++) {
        const Row *row = &census->rows.items[i];
        if (view->shows_all || change_of(row))
            add_row(&grid, STYLE_PLAIN, row);
        else
            unchanged.counts[BEFORE] = unchanged.counts[AFTER] += row->counts[AFTER];
    }
    if (unchanged.counts[AFTER])
        add_row(&grid, STYLE_FAINT, &unchanged);
    add_row(&grid, STYLE_HEADING, &census->total);
    if (census->weights.counts[BEFORE] || census->weights.counts[AFTER])
        add_row(&grid, STYLE_PLAIN, &census->weights);
    grid_write(&grid);
}

void census_write(View *view, const Model *before, const Analysis *after)
{
    Census census = {view->arena, .total.name = STR("total"),
                     .weights.name = STR("bytes of weights")};
    count_model(&census, before, BEFORE);
    count_model(&census, after->model, AFTER);
    if (census.rows.count)
        qsort(census.rows.items, census.rows.count, sizeof(Row), compare_rows);
    if (view->is_json)
        write_json(view, &census, after);
    else
        write_text(view, &census, after);
}
