#include "cli/command.h"

static ExitStatus run_infer(Invocation *invocation)
{
    CLI_TRY(cli_analyze(invocation));
    ExitStatus status = cli_enforce_strict(invocation, invocation->analysis);
    if (status == EXIT_DONE && cli_given(invocation, &output_option))
        CLI_TRY(cli_save(invocation, invocation->analysis));
    shapec_string view;
    CLI_CALL(invocation,
             shapec_analysis_view(invocation->analysis, cli_view_flags(invocation), &view));
    cli_print(view);
    return status;
}

const Command infer_command = {
    .name = "infer",
    .usage = "MODEL [-o OUT]",
    .summary = "Derive every value's shape, and the conditions on the input sizes",
    .description = "Derives the type and shape of every value, and the conditions that the input\n"
                   "sizes must meet. With -o, also writes the model with these shapes in it.\n",
    .examples = "  shapec infer model.onnx -o annotated.onnx\n"
                "  shapec infer model.onnx --dim batch=1 --dim seq=1..512 --all\n"
                "  shapec infer graph.ir --input 'x=float32[n,3,h,w]' --json\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(&output_option, MODEL_OPTIONS, &all_option, &strict_option, &json_option),
    .run = run_infer,
};
