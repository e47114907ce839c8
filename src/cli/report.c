#include "cli/command.h"

static ExitStatus run_report(Invocation *invocation)
{
    CLI_TRY(cli_analyze(invocation));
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
