/* --help, on standard output. */
#ifndef SHAPEC_CLI_HELP_H
#define SHAPEC_CLI_HELP_H

#include "cli/command.h"

void help_print_overview(const Command *const *commands, size_t count);
void help_print_command(const Command *command);

#endif
