#define _POSIX_C_SOURCE 200809L
#include "cli/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, MEGABYTE = 1000000 };

static bool is_capable(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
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

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

ProgressBar progress_start(void)
{
    return (ProgressBar){.start = seconds_now(), .is_allowed = is_capable(stderr)};
}

void progress_update(void *bar, uint64_t done, uint64_t total)
{
    ProgressBar *state = bar;
    if (!state->is_allowed || !total || seconds_now() - state->start < 1)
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
