#include "cli/specialize.h"
#include "cli/terminal.h"
#include "system/system.h"

/* The Python package takes this option out, and acts on it once the model has been written. */
static const Option verify_option = {"verify", 0, NULL, "Compare both models in ONNX Runtime",
                                     NULL};

static void show_pass(void *user, const char *pass, size_t round)
{
    ProgressBar *bar = user;
    if (bar->is_allowed && system_seconds() - bar->start >= 1) {
        fprintf(stderr, "\rSimplifying, round %zu: %s\033[K", round + 1, pass);
        bar->is_shown = true;
    }
}

static ExitStatus run_simplify(Invocation *invocation)
{
    if (cli_given(invocation, &verify_option))
        return cli_usage_error(invocation,
                               "--verify needs ONNX Runtime, so only the Python package "
                               "has it: pip install shapec onnxruntime");
    ProgressBar bar = progress_start();
    shapec_simplify_settings settings = {
        .skip = cli_given(invocation, &skip_option),
        .inline_functions = cli_given(invocation, &inline_functions_option),
        .announce = show_pass,
        .user = &bar,
    };
    CLI_TRY(cli_open(invocation));
    shapec_status status =
        shapec_simplify(invocation->model, invocation->options, &settings, &invocation->analysis);
    progress_finish(&bar);
    CLI_CALL(invocation, status);
    return cli_finish_rewrite(invocation);
}

const Command simplify_command = {
    .name = "simplify",
    .usage = "MODEL -o OUT",
    .summary = "Write a smaller, faster ONNX model: constants folded, nodes fused",
    .description =
        "Does all that specialize does. It also computes what depends only on weights,\n"
        "fuses nodes within the model's own operator set, and merges equal weights. The\n"
        "results are the same up to rounding, and the file never grows by much.\n",
    .examples = "  shapec simplify model.onnx -o small.onnx\n"
                "  shapec simplify model.onnx -o static.onnx --dim batch=1 --dim seq=128\n"
                "  shapec simplify model.onnx -o small.onnx --skip fuse-gemms\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(&output_option, ONNX_OPTIONS, &cut_inputs_option, &cut_outputs_option,
                       &skip_option, &inline_functions_option, &reorder_option, &verify_option,
                       &all_option, &strict_option, &json_option),
    .needs_output = true,
    .run = run_simplify,
};
