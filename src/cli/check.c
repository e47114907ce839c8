#include "cli/command.h"

static const Option profile_option = {"profile", 0, NULL, "Print shapes for TensorRT and OpenVINO",
                                      NULL};

static ExitStatus show(const Invocation *invocation, shapec_verdict *verdict)
{
    shapec_outcome outcome = shapec_verdict_outcome(verdict);
    unsigned flags = cli_view_flags(invocation);
    shapec_string view;
    if (cli_given(invocation, &profile_option) && outcome != SHAPEC_FAILS)
        CLI_CALL(invocation, shapec_verdict_profile_view(verdict, flags, &view));
    else
        CLI_CALL(invocation, shapec_verdict_view(verdict, flags, &view));
    cli_print(view);
    bool is_clean = shapec_verdict_settles_sizes(verdict) && !shapec_verdict_stale_count(verdict);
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
        "For the symbols left open, lists sizes that are sure to run. Also lists the\n"
        "shapes that the file declares wrongly.\n"
        "\n"
        "With --profile, prints the smallest, middle and largest input shapes that run\n"
        "within the given ranges, as TensorRT and OpenVINO take them.\n"
        "\n"
        "Exits with status 1 if the sizes cannot run; with --strict, also if a condition\n"
        "on sizes is left open or an annotation is stale.\n",
    .examples = "  shapec check unet.onnx --dim height=60 --dim width=64\n"
                "  shapec check decoder.onnx --dim past=0..900 --dim seq=1..128 --strict\n"
                "  shapec check bert.onnx --dim batch=1..8 --profile\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(MODEL_OPTIONS, &profile_option, &all_option, &strict_option, &json_option),
    .run = run_check,
};
