#define _DEFAULT_SOURCE
#include "system/process/process.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ENDING_COUNT = 4 };
static const int endings[ENDING_COUNT] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};

/* A signal's handler belongs to the whole process, so these do too. */
static void (*fault_handler)(const void *address);
static struct sigaction fault_before;
static struct sigaction endings_before[ENDING_COUNT];
static bool is_deferring;
static volatile sig_atomic_t pending_signal;

// NOLINTNEXTLINE(readability-non-const-parameter): Windows replaces both.
void process_start(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
}

bool process_has_terminal(int stream)
{
    const char *kind = getenv("TERM");
    return isatty(stream) && !(kind && strcmp(kind, "dumb") == 0);
}

void process_divert_output_to_errors(void)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static void on_bus_error(int number, siginfo_t *info, void *state)
{
    (void)state;
    fault_handler(info->si_addr);
    sigaction(number, &fault_before, NULL);
    (void)raise(number);
}

void process_catch_mapping_faults(void (*on_fault)(const void *address))
{
    if (fault_handler)
        return;
    fault_handler = on_fault;
    /* The handler leaves by longjmp, which would keep the signal blocked. */
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(SIGBUS, &action, &fault_before);
}

static void note_signal(int number)
{
    pending_signal = number;
}

void process_defer_termination(void)
{
    struct sigaction action = {.sa_handler = note_signal};
    is_deferring = true;
    for (int i = 0; i < ENDING_COUNT; i++) {
        sigaction(endings[i], NULL, &endings_before[i]);
        if (endings_before[i].sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
    }
}

bool process_termination_is_pending(void)
{
    return pending_signal;
}

void process_resume_termination(void)
{
    for (int i = 0; is_deferring && i < ENDING_COUNT; i++)
        sigaction(endings[i], &endings_before[i], NULL);
    is_deferring = false;
    if (pending_signal)
        (void)raise(pending_signal);
}
