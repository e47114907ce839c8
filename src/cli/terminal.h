/* Colour and the progress bar, which appear only on a terminal. */
#ifndef SHAPEC_CLI_TERMINAL_H
#define SHAPEC_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define COLOR_BOLD "\033[1m"
#define COLOR_ERROR "\033[1;31m"
#define COLOR_WARNING "\033[1;33m"

bool terminal_has_color(FILE *stream);
void terminal_print(FILE *stream, const char *color, const char *text);

/* On standard error, once the work has taken a second. */
typedef struct {
    double start;
    bool is_allowed, is_shown;
} ProgressBar;

ProgressBar progress_start(void);
void progress_update(void *bar, uint64_t done, uint64_t total);
void progress_finish(const ProgressBar *bar);

#endif
