#include "cli/command.h"

static ExitStatus run_explain(Invocation *invocation)
{
    CLI_TRY(cli_analyze(invocation));
    shapec_string view;
    CLI_CALL(invocation, shapec_analysis_explain(invocation->analysis, invocation->operands[1],
                                                 cli_view_flags(invocation), &view));
    cli_print(view);
    return EXIT_DONE;
}

const Command explain_command = {
    .name = "explain",
    .usage = "MODEL VALUE",
    .summary = "Show where each size of a value comes from",
    .description =
        "Follows each size of a value back to the inputs, through the nodes that compute\n"
        "it. For a size that is unknown, names the node where knowledge ends.\n",
    .examples = "  shapec explain model.onnx logits\n"
                "  shapec explain model.onnx /encoder/Reshape_output_0 --all\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = OPTIONS(MODEL_OPTIONS, &all_option, &json_option),
    .run = run_explain,
};
