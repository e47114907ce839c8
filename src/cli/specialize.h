/* The options that cut a graph, which `simplify` takes too. */
#ifndef SHAPEC_CLI_SPECIALIZE_H
#define SHAPEC_CLI_SPECIALIZE_H

#include "cli/command.h"

extern const Option cut_inputs_option, cut_outputs_option;

#endif
