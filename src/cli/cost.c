#include "cli/command.h"
#include "cli/terminal.h"

static ExitStatus show(const Invocation *invocation, shapec_costs *costs)
{
    shapec_string view;
    CLI_CALL(invocation, shapec_costs_view(costs, cli_view_flags(invocation), &view));
    cli_print(view);
    const shapec_cost_totals *totals = shapec_costs_totals(costs);
    if (!totals->uncounted_count && !totals->unsized_count)
        return EXIT_DONE;
    bool is_strict = cli_given(invocation, &strict_option);
    fflush(stdout);
    terminal_print(stderr, is_strict ? COLOR_ERROR : COLOR_WARNING,
                   is_strict ? "error:" : "warning:");
    size_t count = totals->uncounted_count ? totals->uncounted_count : totals->unsized_count;
    fprintf(stderr, " the counts leave out %zu %s%s%s\n", count,
            totals->uncounted_count ? "node" : "value", count == 1 ? "" : "s",
            is_strict ? ", which --strict forbids" : "");
    return is_strict ? EXIT_REFUSED : EXIT_DONE;
}

static ExitStatus run_cost(Invocation *invocation)
{
    CLI_TRY(cli_open(invocation));
    shapec_costs *costs;
    CLI_CALL(invocation, shapec_cost(invocation->model, invocation->options, &costs));
    ExitStatus status = show(invocation, costs);
    shapec_costs_free(costs);
    return status;
}

const Command cost_command = {
    .name = "cost",
    .usage = "MODEL",
    .summary = "Count the work, the parameters and the peak memory, as formulas",
    .description =
        "Counts the multiply-accumulates, the other arithmetic, the bytes moved, the\n"
        "parameters and the peak memory of one run. Each is a formula over the sizes, or\n"
        "a number once --dim has pinned them. Splits the work by operator and by module.\n"
        "\n"
        "Lists the nodes whose work is not known; with --strict, they are an error.\n",
    .examples = "  shapec cost model.onnx\n"
                "  shapec cost model.onnx --dim batch=1 --dim seq=512\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(MODEL_OPTIONS, &all_option, &strict_option, &json_option),
    .run = run_cost,
};
