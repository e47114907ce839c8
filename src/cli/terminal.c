#include "cli/terminal.h"

#include "system/process/process.h"
#include "system/system.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BAR_WIDTH = 30, MEGABYTE = 1000000 };

static bool is_capable(FILE *stream)
{
    return process_has_terminal(stream == stdout ? SYSTEM_OUTPUT : SYSTEM_ERRORS);
}

bool terminal_has_color(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && is_capable(stream);
}

void terminal_print(FILE *stream, const char *color, const char *text)
{
    bool has_color = terminal_has_color(stream);
    fprintf(stream, "%s%s%s", has_color ? color : "", text, has_color ? "\033[0m" : "");
}

ProgressBar progress_start(void)
{
    return (ProgressBar){.start = system_seconds(), .is_allowed = is_capable(stderr)};
}

void progress_update(void *bar, uint64_t done, uint64_t total)
{
    ProgressBar *state = bar;
    if (!state->is_allowed || !total || system_seconds() - state->start < 1)
        return;
    char cells[BAR_WIDTH + 1] = {0};
    for (uint64_t i = 0; i < BAR_WIDTH; i++)
        cells[i] = i < done * BAR_WIDTH / total ? '#' : '.';
    fprintf(stderr, "\rWriting [%s] %" PRIu64 " of %" PRIu64 " MB\033[K", cells, done / MEGABYTE,
            total / MEGABYTE);
    state->is_shown = true;
}

void progress_finish(const ProgressBar *bar)
{
    if (bar->is_shown)
        fputs("\r\033[K", stderr);
}
