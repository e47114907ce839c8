/* Where a description of a result is written: as text for a terminal, or as JSON (report/json.h).
 *
 * Whatever bytes go in, what comes out is valid UTF-8 without control characters. */
#ifndef SHAPEC_REPORT_VIEW_H
#define SHAPEC_REPORT_VIEW_H

#include "base/text.h"
#include "base/vec.h"

typedef struct View {
    Arena *arena; /* Also for temporaries. */
    Text out;
    bool is_json, shows_all, has_color;
} View;

typedef enum {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_TYPE,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
} Style;

void view_write(View *view, Style style, Str text);
void view_format(View *view, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void view_end_line(View *view);
/* A line of its own, after a blank one unless it comes first. */
void view_heading(View *view, const char *title);

typedef struct {
    Str text;
    Style style;
} Cell;

/* Indented columns: `Grid grid = {.view = view, .column_count = 2};`, then the cells row by row. */
typedef struct {
    View *view;
    uint32_t column_count;
    uint32_t right_aligned; /* A bit for each column. */
    VEC(Cell) cells;
} Grid;

void grid_add(Grid *grid, Style style, Str text);
void grid_write(const Grid *grid);

/* How many of a section's rows to add: without --all, only the first few. */
uint32_t view_rows_to_show(const View *view, uint32_t count);
/* Under a heading, with a note on the rows left out of `count`. Nothing, if that is 0. */
void grid_write_section(const Grid *grid, const char *title, uint32_t count);

/* "1 value", "12,345 values"; only the number if `noun` is NULL. */
Str count_text(Arena *arena, uint64_t count, const char *noun);
Str bytes_text(Arena *arena, int64_t bytes); /* "1.5 MiB". INT64_MAX is "no limit". */

#endif
