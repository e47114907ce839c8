/* The command line as a function, for main() and for the Python package's `shapec` command. */
#ifndef SHAPEC_CLI_CLI_H
#define SHAPEC_CLI_CLI_H

/* Returns the exit status, with its output flushed. It uses getopt's global state, so one thread
 * at a time may call it. */
int cli_run(int argc, char **argv);

#endif
