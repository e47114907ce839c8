/* What belongs to the whole process: its terminal, its arguments and its signals. Only the command
 * line and the Python module use these. They are no part of the library. */
#ifndef SHAPEC_SYSTEM_PROCESS_PROCESS_H
#define SHAPEC_SYSTEM_PROCESS_PROCESS_H

#include <stdbool.h>

/* Replaces the arguments of `main` by UTF-8 ones, and makes the standard streams carry bytes. */
void process_start(int *argc, char ***argv);

/* Whether a standard stream leads to a terminal that understands colour codes. */
bool process_has_terminal(int stream);
void process_divert_output_to_errors(void);

/* Calls `on_fault` where reading a mapping fails, as it does once its file has shrunk. If that
 * returns, the fault takes its usual course. Only the first handler that is given counts. */
void process_catch_mapping_faults(void (*on_fault)(const void *address));

/* Between the first and the last of these, a request to end the process is only noted. */
void process_defer_termination(void);
bool process_termination_is_pending(void);
void process_resume_termination(void);

#endif
