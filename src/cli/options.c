/* The options that several commands take. */
#include "cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 4096 };

static const char *after_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Moves past an integer and the spaces around it. False, and unmoved, if there is none. */
static bool take_integer(const char **text, int64_t *value)
{
    char *end;
    errno = 0;
    long long number = strtoll(*text, &end, 10);
    if (end == *text || errno)
        return false;
    *value = number;
    *text = after_spaces(end);
    return true;
}

bool cli_parse_integer(const char *text, int64_t *value)
{
    return take_integer(&text, value) && !*text;
}

static bool parse_range(const char *text, int64_t *min, int64_t *max)
{
    *min = INT64_MIN;
    *max = INT64_MAX;
    text = after_spaces(text);
    bool has_min = take_integer(&text, min);
    if (strncmp(text, "..", 2) != 0) {
        *max = *min;
        return has_min && !*text;
    }
    text = after_spaces(text + 2);
    return *text ? cli_parse_integer(text, max) : has_min;
}

/* Copies what stands before `equals`, without its spaces. False if that is nothing. */
static bool name_before(const char *argument, const char *equals, char name[LONGEST_NAME])
{
    const char *start = after_spaces(argument);
    while (equals && equals > start && isspace((unsigned char)equals[-1]))
        equals--;
    if (!equals || equals == start || equals - start >= LONGEST_NAME)
        return false;
    memcpy(name, start, (size_t)(equals - start));
    name[equals - start] = '\0';
    return true;
}

static ExitStatus apply_dim(Invocation *invocation, const char *argument)
{
    char name[LONGEST_NAME];
    int64_t min;
    int64_t max;
    const char *equals = strchr(argument, '=');
    if (equals && strchr(equals, ','))
        return cli_usage_error(invocation, "--dim %s: give each symbol a --dim of its own",
                               argument);
    if (!name_before(argument, equals, name) || !parse_range(equals + 1, &min, &max))
        return cli_usage_error(
            invocation, "--dim %s: expected SYM=N, SYM=LO..HI, SYM=..HI or SYM=LO..", argument);
    return cli_status(invocation, shapec_options_add_dim(invocation->options, name, min, max));
}

static ExitStatus apply_input(Invocation *invocation, const char *argument)
{
    char name[LONGEST_NAME];
    const char *equals = strchr(argument, '=');
    if (!name_before(argument, equals, name))
        return cli_usage_error(
            invocation, "--input %s: expected NAME=SPEC, such as 'x=float32[batch,3]'", argument);
    return cli_status(invocation, shapec_options_add_input(invocation->options, name, equals + 1));
}

static ExitStatus apply_assume(Invocation *invocation, const char *argument)
{
    return cli_status(invocation, shapec_options_add_assumption(invocation->options, argument));
}

static ExitStatus apply_freeze(Invocation *invocation, const char *argument)
{
    (void)argument;
    return cli_status(
        invocation, shapec_options_set(invocation->options, SHAPEC_OPTION_FREEZE_INITIALIZERS, 1));
}

static ExitStatus apply_rules(Invocation *invocation, const char *argument)
{
    return cli_status(invocation, shapec_rules_load(invocation->context, argument));
}

static ExitStatus apply_program(Invocation *invocation, const char *argument)
{
    return cli_status(invocation, shapec_options_set_program(invocation->options, argument));
}

static ExitStatus apply_init(Invocation *invocation, const char *argument)
{
    return cli_status(invocation, shapec_options_set_init(invocation->options, argument));
}

ExitStatus cli_set_positive(Invocation *invocation, const Option *option, shapec_option target,
                            const char *argument)
{
    int64_t limit;
    if (!cli_parse_integer(argument, &limit) || limit < 1)
        return cli_usage_error(invocation, "--%s %s: expected a positive integer", option->name,
                               argument);
    return cli_status(invocation, shapec_options_set(invocation->options, target, limit));
}

static ExitStatus apply_max_batch_size(Invocation *invocation, const char *argument)
{
    return cli_set_positive(invocation, &max_batch_size_option, SHAPEC_OPTION_MAX_BATCH_SIZE,
                            argument);
}

static ExitStatus apply_max_seq_size(Invocation *invocation, const char *argument)
{
    return cli_set_positive(invocation, &max_seq_size_option, SHAPEC_OPTION_MAX_SEQ_SIZE, argument);
}

const Option output_option = {"output", 'o', "FILE",
                              "Where to write the result; - is standard output", NULL};
const Option dim_option = {"dim", 0, "SYM=N", "Pin a symbol, or limit it with LO..HI, ..HI or LO..",
                           apply_dim};
const Option input_option = {"input", 0, "NAME=SPEC",
                             "Replace an input's type: float32[batch,3,h,w],\n"
                             "[2,3], float32[n]@cuda:0+grad, none, or a value: =3",
                             apply_input};
const Option assume_option = {"assume", 0, "CONDITION", "A fact about the symbols: 'h % 32 == 0'",
                              apply_assume};
const Option freeze_option = {"freeze-initializers", 0, NULL,
                              "Take initializers that are also inputs as constants", apply_freeze};
const Option rules_option = {"rules", 0, "FILE", "Load more shape functions", apply_rules};
const Option program_option = {"program", 0, "NAME", "torch.export: which of an archive's programs",
                               apply_program};
const Option init_option = {"init", 0, "FILE", "Caffe2: the init net", apply_init};
const Option max_batch_size_option = {"max-batch-size", 0, "N", "Caffe2: the largest batch",
                                      apply_max_batch_size};
const Option max_seq_size_option = {"max-seq-size", 0, "N", "Caffe2: the longest sequence",
                                    apply_max_seq_size};
const Option reorder_option = {"reorder", 0, NULL, "Order the nodes for a lower peak of memory",
                               NULL};
const Option all_option = {"all", 'a', NULL, "Leave nothing out of the listing", NULL};
const Option strict_option = {"strict", 0, NULL, "Exit with status 1 if anything stays unknown",
                              NULL};
const Option json_option = {"json", 0, NULL, "Print one JSON object", NULL};
const Option help_option = {"help", 'h', NULL, "Show this help", NULL};
const Option version_option = {"version", 'V', NULL, "Show the version", NULL};
