#include "cli/command.h"
#include "cli/terminal.h"
#include "system/system.h"

#include <ctype.h>

/* The shapes need no weights, but whoever looks a model over wants to know that it cannot load. */
static void warn_if_missing(void *user, const char *path)
{
    bool *has_warned = user;
    FileStatus status;
    if (*has_warned || system_status(path, &status))
        return;
    *has_warned = true;
    const char *name = path;
    for (; *path; path++)
        name = system_is_separator(*path) ? path + 1 : name;
    terminal_print(stderr, COLOR_WARNING, "warning:");
    fputs(" the model's external data is missing: ", stderr);
    for (; *name; name++)
        fputc(isprint((unsigned char)*name) ? *name : '?', stderr);
    fputc('\n', stderr);
}

static ExitStatus run_report(Invocation *invocation)
{
    CLI_TRY(cli_analyze(invocation));
    CLI_CALL(invocation,
             shapec_model_visit_data_files(invocation->model, warn_if_missing, &(bool){false}));
    CLI_TRY(cli_enforce_strict(invocation, invocation->analysis));
    CLI_TRY(cli_save_html(invocation, invocation->analysis));
    shapec_string view;
    CLI_CALL(invocation,
             shapec_analysis_view(invocation->analysis, cli_view_flags(invocation), &view));
    cli_print(view);
    return EXIT_DONE;
}

const Command report_command = {
    .name = "report",
    .usage = "MODEL -o OUT.html",
    .summary = "Write one web page with the shapes, conditions and memory",
    .description =
        "Writes one HTML file that needs no network: the signature, the accepted sizes, a\n"
        "searchable table of values, where knowledge ends, and live memory over the\n"
        "nodes. Changing a size on the page updates all of them.\n",
    .examples = "  shapec report model.onnx -o report.html\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(&output_option, MODEL_OPTIONS, &strict_option, &json_option),
    .needs_output = true,
    .run = run_report,
};
