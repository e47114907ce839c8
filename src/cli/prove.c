#include "cli/command.h"

static const Option queries_option = {"queries", 0, "FILE",
                                      "Answer a file of questions, one on each line", NULL};

static ExitStatus prove_file(Invocation *invocation, const char *path)
{
    if (invocation->operand_count || cli_given(invocation, &dim_option) ||
        cli_given(invocation, &assume_option))
        return cli_usage_error(invocation,
                               "with --queries, the file holds each condition and its facts");
    shapec_string view;
    CLI_CALL(invocation,
             shapec_prove_file_view(invocation->context, path, cli_view_flags(invocation), &view));
    cli_print(view);
    return EXIT_DONE;
}

static ExitStatus run_prove(Invocation *invocation)
{
    if (cli_given(invocation, &queries_option))
        return prove_file(invocation, cli_given(invocation, &queries_option));
    if (!invocation->operand_count)
        return cli_usage_error(invocation, "give a condition, or --queries FILE");
    shapec_string view;
    CLI_CALL(invocation, shapec_prove_view(invocation->context, invocation->operands[0],
                                           invocation->options, cli_view_flags(invocation), &view));
    cli_print(view);
    return EXIT_DONE;
}

const Command prove_command = {
    .name = "prove",
    .usage = "CONDITION | --queries FILE",
    .summary = "Decide a condition on sizes",
    .description =
        "Prints true if the condition holds at all sizes that meet the facts, false if it\n"
        "holds at none, and otherwise unknown, with sizes for each side. Each name is an\n"
        "integer that is at least 0, unless --dim gives it another minimum.\n",
    .examples = "  shapec prove '8*((n + 7) // 8) >= n'\n"
                "  shapec prove 'n // (n // 4) == 4' --dim n=4.. --assume 'n % 4 == 0'\n"
                "  shapec prove --queries questions.jsonl --json\n",
    .max_operands = 1,
    .options = OPTIONS(&dim_option, &assume_option, &queries_option, &json_option),
    .run = run_prove,
};
