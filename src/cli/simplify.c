#include "cli/command.h"

static ExitStatus run_simplify(Invocation *invocation)
{
    return cli_usage_error(invocation, "simplify is not built yet");
}

const Command simplify_command = {
    .name = "simplify",
    .usage = "MODEL",
    .summary = "Not built yet",
    .description = "Not built yet.\n",
    .examples = "  shapec simplify model.onnx\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(ONNX_OPTIONS),
    .run = run_simplify,
};
