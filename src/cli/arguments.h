/* Reads options and operands from the arguments. */
#ifndef SHAPEC_CLI_ARGUMENTS_H
#define SHAPEC_CLI_ARGUMENTS_H

#include "cli/command.h"

/* Makes a list of options known. The command is itself an operand, so those of all are needed. */
void arguments_expect(Invocation *invocation, const Option *const *options);
/* Fills `given` and `operands`, of which the first is still the command's name. */
ExitStatus arguments_read(Invocation *invocation);
/* Once the command is known, checks that it takes these arguments. */
ExitStatus arguments_check(const Invocation *invocation);
ExitStatus arguments_apply(Invocation *invocation);

#endif
