#include "cli/command.h"

#include "cli/terminal.h"
#include "system/process/process.h"
#include "system/system.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { LONGEST_MESSAGE = 1024 };

static void report_error(const char *message)
{
    fflush(stdout); /* Keeps the two streams in order. */
    terminal_print(stderr, COLOR_ERROR, "error:");
    fprintf(stderr, " %s\n", message);
}

ExitStatus cli_status(const Invocation *invocation, shapec_status status)
{
    static const ExitStatus exits[] = {
        [SHAPEC_OK] = EXIT_DONE,
        [SHAPEC_ERR_USAGE] = EXIT_USAGE,
        [SHAPEC_ERR_IO] = EXIT_USAGE,
        [SHAPEC_ERR_MALFORMED] = EXIT_USAGE,
        [SHAPEC_ERR_CONFLICT] = EXIT_REFUSED,
        [SHAPEC_ERR_LIMIT] = EXIT_LIMIT,
        [SHAPEC_ERR_MEMORY] = EXIT_LIMIT,
        [SHAPEC_ERR_INTERRUPTED] = EXIT_LIMIT,
    };
    if (status != SHAPEC_OK)
        report_error(shapec_error(invocation->context));
    return exits[status];
}

ExitStatus cli_usage_error(const Invocation *invocation, const char *format, ...)
{
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *c = message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    report_error(message);
    const Command *command = invocation->command;
    if (command)
        fprintf(stderr, "  usage: shapec %s %s; see 'shapec %s --help'\n", command->name,
                command->usage, command->name);
    else
        fputs("  see 'shapec --help'\n", stderr);
    return EXIT_USAGE;
}

ExitStatus cli_open(Invocation *invocation)
{
    return cli_status(invocation, shapec_model_open(invocation->context, invocation->operands[0],
                                                    invocation->options, &invocation->model));
}

void cli_warn(const shapec_analysis *analysis)
{
    const char *warning;
    for (size_t i = 0; (warning = shapec_analysis_warning(analysis, i)); i++) {
        terminal_print(stderr, COLOR_WARNING, "warning:");
        fprintf(stderr, " %s\n", warning);
    }
}

ExitStatus cli_analyze(Invocation *invocation)
{
    CLI_TRY(cli_open(invocation));
    CLI_CALL(invocation,
             shapec_analyze(invocation->model, invocation->options, &invocation->analysis));
    cli_warn(invocation->analysis);
    return EXIT_DONE;
}

static bool is_terminating(void *user)
{
    (void)user;
    return process_termination_is_pending();
}

bool cli_writes_to_standard_output(const Invocation *invocation)
{
    const char *path = cli_given(invocation, &output_option);
    FileStatus named;
    FileStatus standard;
    return path && (strcmp(path, "-") == 0 ||
                    (strcmp(path, "/dev/null") != 0 && system_status(path, &named) &&
                     system_file_status(SYSTEM_OUTPUT, &standard) &&
                     file_identity_equal(named.identity, standard.identity)));
}

/* A signal waits until the library has removed its unfinished file. A stream has none, and may
 * block for ever. */
static void begin_saving(const Invocation *invocation)
{
    FileStatus status;
    const char *path = cli_given(invocation, &output_option);
    shapec_context_set_interrupt(invocation->context, is_terminating, NULL);
    if (strcmp(path, "-") != 0 && (!system_status(path, &status) || status.is_regular))
        process_defer_termination();
}

static ExitStatus end_saving(const Invocation *invocation, shapec_status status)
{
    process_resume_termination();
    if (cli_writes_to_standard_output(invocation))
        process_divert_output_to_errors(); /* The summary must not become a part of the file. */
    return cli_status(invocation, status);
}

static ExitStatus reorder(const Invocation *invocation, shapec_analysis *analysis)
{
    int64_t before;
    int64_t after;
    CLI_CALL(invocation, shapec_analysis_reorder(analysis, invocation->options, &before, &after));
    if (after < before)
        fprintf(stderr,
                "note: the new order lowers the peak from %" PRId64 " to %" PRId64 " bytes\n",
                before, after);
    else
        fputs("note: no order with a lower peak was found\n", stderr);
    return EXIT_DONE;
}

ExitStatus cli_save(const Invocation *invocation, shapec_analysis *analysis)
{
    if (cli_given(invocation, &reorder_option))
        CLI_TRY(reorder(invocation, analysis));
    ProgressBar bar = progress_start();
    begin_saving(invocation);
    shapec_status status = shapec_analysis_save(analysis, cli_given(invocation, &output_option),
                                                progress_update, &bar);
    progress_finish(&bar);
    return end_saving(invocation, status);
}

ExitStatus cli_save_html(const Invocation *invocation, shapec_analysis *analysis)
{
    begin_saving(invocation);
    return end_saving(invocation,
                      shapec_analysis_save_html(analysis, cli_given(invocation, &output_option)));
}

ExitStatus cli_enforce_strict(const Invocation *invocation, const shapec_analysis *analysis)
{
    size_t count =
        cli_given(invocation, &strict_option) ? shapec_analysis_unknown_count(analysis) : 0;
    if (!count)
        return EXIT_DONE;
    char message[LONGEST_MESSAGE];
    snprintf(message, sizeof message, "%zu %s unknown, which --strict forbids", count,
             count == 1 ? "shape is" : "shapes are");
    report_error(message);
    return EXIT_REFUSED;
}

unsigned cli_view_flags(const Invocation *invocation)
{
    return (cli_given(invocation, &json_option) ? SHAPEC_VIEW_JSON : 0U) |
           (cli_given(invocation, &all_option) ? SHAPEC_VIEW_ALL : 0U) |
           (terminal_has_color(stdout) ? SHAPEC_VIEW_COLOR : 0U);
}

void cli_print(shapec_string view)
{
    fwrite(view.data, 1, view.size, stdout);
}
