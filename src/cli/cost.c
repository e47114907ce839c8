#include "cli/command.h"

static ExitStatus run_cost(Invocation *invocation)
{
    return cli_usage_error(invocation, "cost is not built yet");
}

const Command cost_command = {
    .name = "cost",
    .usage = "MODEL",
    .summary = "Not built yet",
    .description = "Not built yet.\n",
    .examples = "  shapec cost model.onnx\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(ONNX_OPTIONS),
    .run = run_cost,
};
