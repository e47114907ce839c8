#include "cli/arguments.h"

#include "cli/spelling.h"

#include <getopt.h>
#include <string.h>

enum {
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256, /* For options without a letter. */
};

typedef struct {
    struct option longs[MOST_OPTIONS + 1];
    char letters[2 * MOST_OPTIONS + 3];
} Tables;

/* `known_count` if no option has the name. */
static int index_of_name(const Invocation *invocation, const char *name)
{
    int index = 0;
    while (index < invocation->known_count && strcmp(invocation->known[index]->name, name) != 0)
        index++;
    return index;
}

void arguments_expect(Invocation *invocation, const Option *const *options)
{
    for (; *options && invocation->known_count < MOST_OPTIONS; options++)
        if (index_of_name(invocation, (*options)->name) == invocation->known_count)
            invocation->known[invocation->known_count++] = *options;
}

const char *cli_given(const Invocation *invocation, const Option *option)
{
    int index = index_of_name(invocation, option->name);
    return index < invocation->known_count ? invocation->given[index] : NULL;
}

static int code_of(const Invocation *invocation, int index)
{
    char letter = invocation->known[index]->letter;
    return letter ? letter : FIRST_LONG_CODE + index;
}

static int index_of_code(const Invocation *invocation, int code)
{
    int index = 0;
    while (index < invocation->known_count && code_of(invocation, index) != code)
        index++;
    return index;
}

/* The command's own option with the name of a known one, or NULL. */
static const Option *own_option(const Invocation *invocation, int index)
{
    const Option *const *option = invocation->command->options;
    while (*option && strcmp((*option)->name, invocation->known[index]->name) != 0)
        option++;
    return *option;
}

static void start_reading(const Invocation *invocation, Tables *tables)
{
    /* '-' gives operands in place, whatever the environment says; ':' keeps getopt quiet. */
    *tables = (Tables){.letters = "-:"};
    char *next = tables->letters + strlen(tables->letters);
    for (int i = 0; i < invocation->known_count; i++) {
        const Option *option = invocation->known[i];
        int has_argument = option->argument ? required_argument : no_argument;
        tables->longs[i] =
            (struct option){option->name, has_argument, NULL, code_of(invocation, i)};
        if (option->letter)
            *next++ = option->letter;
        if (option->letter && option->argument)
            *next++ = ':';
    }
    optind = 0;
}

static int next_code(const Invocation *invocation, const Tables *tables)
{
    return getopt_long(invocation->argc, invocation->argv, tables->letters, tables->longs, NULL);
}

static ExitStatus reject_option(const Invocation *invocation, int code, const char *word)
{
    int index = index_of_code(invocation, optopt);
    if (index < invocation->known_count) {
        const Option *option = invocation->known[index];
        return code == ':' ? cli_usage_error(invocation, "--%s needs an argument: %s", option->name,
                                             option->argument)
                           : cli_usage_error(invocation, "--%s takes no argument", option->name);
    }
    const char *name = word + strspn(word, "-");
    Speller speller = speller_for(name, strcspn(name, "="));
    for (int i = 0; i < invocation->known_count; i++)
        speller_consider(&speller, invocation->known[i]->name);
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

ExitStatus arguments_read(Invocation *invocation)
{
    Tables tables;
    start_reading(invocation, &tables);
    int code;
    for (int word = 1; (code = next_code(invocation, &tables)) != -1; word = optind) {
        if (code == '?' || code == ':')
            return reject_option(invocation, code, invocation->argv[word]);
        if (code == OPERAND_CODE)
            CLI_TRY(add_operand(invocation, optarg));
        else
            invocation->given[index_of_code(invocation, code)] = optarg ? optarg : "";
    }
    for (int i = optind; i < invocation->argc; i++) /* After "--". */
        CLI_TRY(add_operand(invocation, invocation->argv[i]));
    return EXIT_DONE;
}

size_t cli_given_each(const Invocation *invocation, const Option *option, const char **arguments,
                      size_t capacity)
{
    Tables tables;
    start_reading(invocation, &tables);
    int wanted = code_of(invocation, index_of_name(invocation, option->name));
    size_t count = 0;
    for (int code; (code = next_code(invocation, &tables)) != -1; count += code == wanted)
        if (code == wanted && count < capacity)
            arguments[count] = optarg;
    return count;
}

ExitStatus arguments_check(const Invocation *invocation)
{
    const Command *command = invocation->command;
    if (invocation->operand_count < command->min_operands)
        return cli_usage_error(invocation, "an argument is missing");
    if (invocation->operand_count > command->max_operands)
        return cli_usage_error(invocation, "unexpected argument '%s'",
                               invocation->operands[command->max_operands]);
    if (command->needs_output && !cli_given(invocation, &output_option))
        return cli_usage_error(invocation, "%s needs --output", command->name);
    if (cli_given(invocation, &json_option) && cli_writes_to_standard_output(invocation))
        return cli_usage_error(invocation, "--json and --output cannot both use standard output");
    for (int i = 0; i < invocation->known_count; i++)
        if (invocation->given[i] && !own_option(invocation, i))
            return cli_usage_error(invocation, "%s has no option --%s", command->name,
                                   invocation->known[i]->name);
    return EXIT_DONE;
}

ExitStatus arguments_apply(Invocation *invocation)
{
    Tables tables;
    start_reading(invocation, &tables);
    int code;
    while ((code = next_code(invocation, &tables)) != -1) {
        const Option *option =
            code == OPERAND_CODE ? NULL : own_option(invocation, index_of_code(invocation, code));
        if (option && option->apply)
            CLI_TRY(option->apply(invocation, optarg));
    }
    return EXIT_DONE;
}
