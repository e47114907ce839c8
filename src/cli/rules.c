#include "cli/command.h"

static ExitStatus run_rules(Invocation *invocation)
{
    bool has_file = invocation->operand_count;
    if (has_file)
        CLI_CALL(invocation, shapec_rules_load(invocation->context, invocation->operands[0]));
    shapec_string view;
    CLI_CALL(invocation, shapec_rules_view(invocation->context,
                                           has_file ? SHAPEC_RULES_LOADED : SHAPEC_RULES_BUILT_IN,
                                           cli_view_flags(invocation), &view));
    cli_print(view);
    return EXIT_DONE;
}

const Command rules_command = {
    .name = "rules",
    .usage = "[FILE]",
    .summary = "List the operators covered, or check a rule file",
    .description =
        "Lists the operators that have a built-in rule. With a file of shape functions,\n"
        "checks its syntax, its types and its schemas, and lists what it covers.\n"
        "Other commands load such a file with --rules.\n",
    .examples = "  shapec rules\n"
                "  shapec rules custom.shape\n",
    .max_operands = 1,
    .options = OPTIONS(&json_option),
    .run = run_rules,
};
