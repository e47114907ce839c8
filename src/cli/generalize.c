#include "cli/command.h"

static ExitStatus run_generalize(Invocation *invocation)
{
    return cli_usage_error(invocation, "generalize is not built yet");
}

const Command generalize_command = {
    .name = "generalize",
    .usage = "MODEL",
    .summary = "Not built yet",
    .description = "Not built yet.\n",
    .examples = "  shapec generalize model.onnx\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(ONNX_OPTIONS),
    .run = run_generalize,
};
