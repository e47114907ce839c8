/* The table of options, and reading them from the arguments. */
#ifndef SHAPEC_CLI_OPTIONS_H
#define SHAPEC_CLI_OPTIONS_H

#include "cli/command.h"

typedef struct {
    const char *name;
    char letter;          /* Or 0. */
    const char *argument; /* Its name in the help; NULL for a switch. */
    const char *help;     /* Lines of up to 52 columns. */
    /* Runs for each use, in order. NULL if commands read `given` themselves. */
    ExitStatus (*apply)(Invocation *invocation, const char *argument);
} Option;

extern const Option cli_options[OPTION_COUNT];

/* Fills `given` and `operands`, of which the first is still the command's name. */
ExitStatus options_read(Invocation *invocation, int argc, char **argv);
/* Once the command is known and accepts them. */
ExitStatus options_apply(Invocation *invocation, int argc, char **argv);

#endif
