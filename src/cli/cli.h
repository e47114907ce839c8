/* The command line, which the Python package also runs. */
#ifndef SHAPEC_CLI_CLI_H
#define SHAPEC_CLI_CLI_H

#include <shapec/context.h>

/* Returns the exit status. */
int cli_run(int argc, char **argv);

/* From now on, an input file that shrinks is an error of the call that reads it, and no crash. */
void cli_catch_mapping_faults(void);
/* Says which context this thread's calls use, for that. Returns the one that it used before. */
shapec_context *cli_work_with(shapec_context *context);

#endif
