#include "cli/command.h"

static ExitStatus show(const Invocation *invocation, const shapec_verdict *verdict)
{
    shapec_string view;
    CLI_CALL(invocation, shapec_verdict_view(verdict, cli_view_flags(invocation), &view));
    cli_print(view);
    shapec_outcome outcome = shapec_verdict_outcome(verdict);
    bool is_clean = outcome == SHAPEC_RUNS && !shapec_verdict_stale_count(verdict);
    bool passes = cli_given(invocation, &strict_option) ? is_clean : outcome != SHAPEC_FAILS;
    return passes ? EXIT_DONE : EXIT_REFUSED;
}

static ExitStatus run_check(Invocation *invocation)
{
    CLI_TRY(cli_open(invocation));
    shapec_verdict *verdict;
    CLI_CALL(invocation, shapec_check(invocation->model, invocation->options, &verdict));
    ExitStatus status = show(invocation, verdict);
    shapec_verdict_free(verdict);
    return status;
}

const Command check_command = {
    .name = "check",
    .usage = "MODEL",
    .summary = "Say whether given sizes run, and if not, which do",
    .description =
        "Says whether the model runs at the sizes given with --dim. If not, names the\n"
        "first node that would fail, its condition, and the nearest sizes that run.\n"
        "Also lists the shapes that the file declares wrongly.\n"
        "\n"
        "Exits with status 1 if the sizes cannot run; with --strict, also if a condition\n"
        "is left open or an annotation is stale.\n",
    .examples = "  shapec check unet.onnx --dim height=60 --dim width=64\n"
                "  shapec check decoder.onnx --dim past=0..900 --dim seq=1..128 --strict\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(MODEL_OPTIONS, &all_option, &strict_option, &json_option),
    .run = run_check,
};
