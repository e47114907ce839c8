/* Reads the arguments with getopt_long. */
#include "cli/options.h"
#include "cli/spelling.h"

#include <getopt.h>
#include <string.h>

enum {
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256, /* For options without a letter. */
};

typedef struct {
    struct option longs[OPTION_COUNT + 1];
    char letters[2 * OPTION_COUNT + 3];
} Tables;

static int code_of(int id)
{
    return cli_options[id].letter ? cli_options[id].letter : FIRST_LONG_CODE + id;
}

static int id_of(int code)
{
    int id = 0;
    while (id < OPTION_COUNT && code_of(id) != code)
        id++;
    return id;
}

static void start_reading(Tables *tables)
{
    /* '-' gives operands in place, whatever the environment says; ':' keeps getopt quiet. */
    *tables = (Tables){.letters = "-:"};
    char *next = tables->letters + strlen(tables->letters);
    for (int id = 0; id < OPTION_COUNT; id++) {
        const Option *option = &cli_options[id];
        int has_argument = option->argument ? required_argument : no_argument;
        tables->longs[id] = (struct option){option->name, has_argument, NULL, code_of(id)};
        if (option->letter)
            *next++ = option->letter;
        if (option->letter && option->argument)
            *next++ = ':';
    }
    optind = 0;
}

static ExitStatus reject_option(const Invocation *invocation, int code, const char *word)
{
    int id = id_of(optopt);
    if (id < OPTION_COUNT && code == ':')
        return cli_usage_error(invocation, "--%s needs an argument: %s", cli_options[id].name,
                               cli_options[id].argument);
    if (id < OPTION_COUNT)
        return cli_usage_error(invocation, "--%s takes no argument", cli_options[id].name);

    const char *name = word + strspn(word, "-");
    Speller speller = speller_for(name, strcspn(name, "="));
    for (id = 0; id < OPTION_COUNT; id++)
        speller_consider(&speller, cli_options[id].name);
    if (speller.best)
        return cli_usage_error(invocation, "unknown option '%s'; did you mean --%s?", word,
                               speller.best);
    return cli_usage_error(invocation, "unknown option '%s'", word);
}

static ExitStatus add_operand(Invocation *invocation, const char *word)
{
    if (invocation->operand_count == MOST_OPERANDS)
        return cli_usage_error(invocation, "too many arguments, from '%s' on", word);
    invocation->operands[invocation->operand_count++] = word;
    return EXIT_DONE;
}

ExitStatus options_read(Invocation *invocation, int argc, char **argv)
{
    Tables tables;
    start_reading(&tables);
    int code;
    for (int word = 1; (code = getopt_long(argc, argv, tables.letters, tables.longs, NULL)) != -1;
         word = optind) {
        if (code == '?' || code == ':')
            return reject_option(invocation, code, argv[word]);
        if (code == OPERAND_CODE)
            CLI_TRY(add_operand(invocation, optarg));
        else
            invocation->given[id_of(code)] = optarg ? optarg : "";
    }
    for (int i = optind; i < argc; i++) /* After "--". */
        CLI_TRY(add_operand(invocation, argv[i]));
    return EXIT_DONE;
}

ExitStatus options_apply(Invocation *invocation, int argc, char **argv)
{
    Tables tables;
    start_reading(&tables);
    int code;
    while ((code = getopt_long(argc, argv, tables.letters, tables.longs, NULL)) != -1)
        if (code != OPERAND_CODE && cli_options[id_of(code)].apply)
            CLI_TRY(cli_options[id_of(code)].apply(invocation, optarg));
    return EXIT_DONE;
}
