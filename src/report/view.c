#include "report/view.h"

#include "report/escape.h"

/* A longer cell pushes its neighbour aside, so that one long name does not widen every row. */
enum { WIDEST_COLUMN = 56, COLUMN_GAP = 2 };
enum { MOST_ROWS = 12 };

static const char *const color_codes[] = {
    [STYLE_PLAIN] = NULL,       [STYLE_HEADING] = "\033[1m", [STYLE_FAINT] = "\033[2m",
    [STYLE_TYPE] = "\033[36m",  [STYLE_GOOD] = "\033[32m",   [STYLE_WARNING] = "\033[33m",
    [STYLE_BAD] = "\033[1;31m",
};

static void write_safe(View *view, Style style, Str text)
{
    const char *code = view->has_color && text.size ? color_codes[style] : NULL;
    if (code)
        text_add(&view->out, code);
    text_str(&view->out, text);
    if (code)
        text_add(&view->out, "\033[0m");
}

void view_write(View *view, Style style, Str text)
{
    write_safe(view, style, escaped(view->arena, text, ESCAPE_CONTROLS));
}

void view_format(View *view, Style style, const char *format, ...)
{
    Text text = {.arena = view->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    view_write(view, style, text_view(&text));
}

void view_end_line(View *view)
{
    text_char(&view->out, '\n');
}

void view_heading(View *view, const char *title)
{
    if (view->out.size)
        view_end_line(view);
    view_write(view, STYLE_HEADING, str_of(title));
    view_end_line(view);
}

void grid_add(Grid *grid, Style style, Str text)
{
    Arena *arena = grid->view->arena;
    VEC_PUSH(arena, &grid->cells, (Cell){escaped(arena, text, ESCAPE_CONTROLS), style});
}

static size_t width_of(Str text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.size; i++)
        width += ((unsigned char)text.data[i] & 0xC0) != 0x80;
    return width;
}

static void write_row(const Grid *grid, const Cell *cells, const size_t *widths)
{
    size_t pending = 0; /* Spaces are written late, so that no line ends with them. */
    for (uint32_t i = 0; i < grid->column_count; i++) {
        size_t width = width_of(cells[i].text);
        size_t padding = width < widths[i] ? widths[i] - width : 0;
        bool is_right_aligned = grid->right_aligned >> i & 1;
        pending += COLUMN_GAP + (is_right_aligned ? padding : 0);
        for (; width && pending; pending--)
            text_char(&grid->view->out, ' ');
        write_safe(grid->view, cells[i].style, cells[i].text);
        pending += is_right_aligned ? 0 : padding;
    }
    view_end_line(grid->view);
}

void grid_write(const Grid *grid)
{
    size_t *widths = NEW_ARRAY(grid->view->arena, size_t, grid->column_count);
    for (uint32_t i = 0; i < grid->cells.count; i++) {
        size_t width = width_of(grid->cells.items[i].text);
        size_t *column = &widths[i % grid->column_count];
        if (width > *column && width <= WIDEST_COLUMN)
            *column = width;
    }
    for (uint32_t i = 0; i + grid->column_count <= grid->cells.count; i += grid->column_count)
        write_row(grid, grid->cells.items + i, widths);
}

uint32_t view_rows_to_show(const View *view, uint32_t count)
{
    /* A line that says "1 more" might as well be that row. */
    return view->shows_all || count <= MOST_ROWS + 1 ? count : MOST_ROWS;
}

void grid_write_section(const Grid *grid, const char *title, uint32_t count)
{
    View *view = grid->view;
    if (!count)
        return;
    view_heading(view, title);
    grid_write(grid);
    uint32_t hidden = count - grid->cells.count / grid->column_count;
    if (hidden) {
        view_format(view, STYLE_FAINT, "  ... and %s more (--all shows them)",
                    count_text(view->arena, hidden, NULL).data);
        view_end_line(view);
    }
}

static void print_grouped(Text *text, uint64_t number)
{
    if (number < 1000) {
        text_int(text, (int64_t)number);
        return;
    }
    print_grouped(text, number / 1000);
    text_format(text, ",%03d", (int)(number % 1000));
}

Str count_text(Arena *arena, uint64_t count, const char *noun)
{
    Text text = {.arena = arena};
    print_grouped(&text, count);
    if (noun)
        text_format(&text, " %s%s", noun, count == 1 ? "" : "s");
    return text_view(&text);
}

enum { KIBIBYTE = 1024 };

/* Formatted by hand, since printf's decimal point follows the host program's locale. */
Str bytes_text(Arena *arena, int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes == INT64_MAX)
        return STR("no limit");
    if (bytes < KIBIBYTE)
        return arena_format(arena, "%d B", (int)bytes);
    double amount = (double)bytes / KIBIBYTE;
    size_t unit = 0;
    for (; amount >= KIBIBYTE; unit++)
        amount /= KIBIBYTE;
    int tenths = (int)(10 * amount + 0.5);
    return arena_format(arena, "%d.%d %s", tenths / 10, tenths % 10, units[unit]);
}
