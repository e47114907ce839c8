/* What `specialize` shares with `simplify`. */
#ifndef SHAPEC_CLI_SPECIALIZE_H
#define SHAPEC_CLI_SPECIALIZE_H

#include "cli/command.h"

extern const Option cut_inputs_option, cut_outputs_option, skip_option, inline_functions_option;

/* Prints the warnings of the rewritten model, saves it, and shows what changed. */
ExitStatus cli_finish_rewrite(const Invocation *invocation);

#endif
