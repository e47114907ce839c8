/* What the WebAssembly module offers to web/api.js. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#else
#define EMSCRIPTEN_KEEPALIVE
#endif

int run_command_line(char *words, int count);

/* The words follow each other, each terminated. Returns the exit status. */
EMSCRIPTEN_KEEPALIVE int run_command_line(char *words, int count)
{
    char **argv = calloc((size_t)count + 1, sizeof *argv);
    if (!argv)
        abort();
    for (int i = 0; i < count; i++, words += strlen(words) + 1)
        argv[i] = words;
    int status = cli_run(count, argv);
    free(argv);
    return status;
}
