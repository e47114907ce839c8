#include "cli/cli.h"

#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/spelling.h"
#include "system/process/process.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* In the order of --help. */
static const Command *const commands[] = {
    &infer_command,    &check_command,      &explain_command, &specialize_command,
    &simplify_command, &generalize_command, &cost_command,    &bound_command,
    &report_command,   &prove_command,      &rules_command,
};

static const char *take_operand(Invocation *invocation)
{
    const char **operands = invocation->operands;
    const char *first = operands[0];
    memmove(operands, operands + 1, (MOST_OPERANDS - 1) * sizeof *operands);
    operands[MOST_OPERANDS - 1] = NULL;
    invocation->operand_count--;
    return first;
}

static ExitStatus choose_command(Invocation *invocation)
{
    const char *name = take_operand(invocation);
    Speller speller = speller_for(name, strlen(name));
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            invocation->command = commands[i];
            return EXIT_DONE;
        }
        speller_consider(&speller, commands[i]->name);
    }
    if (strpbrk(name, "./"))
        return cli_usage_error(invocation, "a command comes first; did you mean 'shapec infer %s'?",
                               name);
    if (speller.best)
        return cli_usage_error(invocation, "unknown command '%s'; did you mean '%s'?", name,
                               speller.best);
    return cli_usage_error(invocation, "unknown command '%s'", name);
}

/* A signal's handler gets no argument, and must find the context that its thread is using. */
static _Thread_local shapec_context *working_context;

static void on_mapping_fault(const void *address)
{
    if (working_context)
        shapec_context_handle_fault(working_context, address);
}

void cli_catch_mapping_faults(void)
{
    process_catch_mapping_faults(on_mapping_fault);
}

shapec_context *cli_work_with(shapec_context *context)
{
    shapec_context *before = working_context;
    working_context = context;
    return before;
}

static ExitStatus run_command(Invocation *invocation)
{
    CLI_TRY(arguments_check(invocation));
    CLI_CALL(invocation, shapec_context_new(NULL, NULL, &invocation->context));
    cli_catch_mapping_faults();
    cli_work_with(invocation->context);
    CLI_CALL(invocation, shapec_options_new(invocation->context, &invocation->options));
    CLI_TRY(arguments_apply(invocation));
    return invocation->command->run(invocation);
}

static ExitStatus dispatch(Invocation *invocation)
{
    arguments_expect(invocation, OPTIONS(&version_option));
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        arguments_expect(invocation, commands[i]->options);
    CLI_TRY(arguments_read(invocation));
    if (cli_given(invocation, &version_option)) {
        printf("shapec %s\n", shapec_version());
        return EXIT_DONE;
    }
    bool wants_help = cli_given(invocation, &help_option);
    if (invocation->operand_count && strcmp(invocation->operands[0], "help") == 0)
        wants_help = take_operand(invocation);
    if (!invocation->operand_count) {
        help_print_overview(commands, COUNT_OF(commands));
        return wants_help ? EXIT_DONE : EXIT_USAGE;
    }
    CLI_TRY(choose_command(invocation));
    if (!wants_help)
        return run_command(invocation);
    help_print_command(invocation->command);
    return EXIT_DONE;
}

int cli_run(int argc, char **argv)
{
    Invocation invocation = {.argc = argc, .argv = argv};
    ExitStatus status = dispatch(&invocation);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "error: cannot write to standard output: %s\n", strerror(errno));
        status = EXIT_USAGE;
    }
    shapec_analysis_free(invocation.analysis);
    shapec_model_free(invocation.model);
    shapec_options_free(invocation.options);
    cli_work_with(NULL);
    shapec_context_free(invocation.context);
    return (int)status;
}
