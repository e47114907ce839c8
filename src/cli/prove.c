#include "cli/command.h"

#include <stdio.h>

static ExitStatus prove_file(Invocation *invocation, const char *path)
{
    if (invocation->operand_count || invocation->given[OPTION_DIM] ||
        invocation->given[OPTION_ASSUME])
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
    if (invocation->given[OPTION_QUERIES])
        return prove_file(invocation, invocation->given[OPTION_QUERIES]);
    if (!invocation->operand_count)
        return cli_usage_error(invocation, "give a condition, or --queries FILE");
    shapec_truth truth;
    CLI_CALL(invocation, shapec_prove(invocation->context, invocation->operands[0],
                                      invocation->options, &truth));
    static const char *const words[] = {
        [SHAPEC_UNDECIDED] = "unknown", [SHAPEC_TRUE] = "true", [SHAPEC_FALSE] = "false"};
    printf(invocation->given[OPTION_JSON] ? "{\"answers\":[\"%s\"]}\n" : "%s\n", words[truth]);
    return EXIT_DONE;
}

const Command prove_command = {
    .name = "prove",
    .usage = "CONDITION | --queries FILE",
    .summary = "Decide a condition on sizes",
    .description =
        "Prints true if the condition holds at all sizes that meet the facts, false if it\n"
        "holds at none, and otherwise unknown. Each name is an integer that is at least\n"
        "0, unless --dim gives it another minimum.\n",
    .examples = "  shapec prove '8*((n + 7) // 8) >= n'\n"
                "  shapec prove 'n // (n // 4) == 4' --dim n=4.. --assume 'n % 4 == 0'\n"
                "  shapec prove --queries questions.jsonl --json\n",
    .max_operands = 1,
    .options =
        TAKES(OPTION_DIM) | TAKES(OPTION_ASSUME) | TAKES(OPTION_QUERIES) | TAKES(OPTION_JSON),
    .run = run_prove,
};
