#include "system/process/process.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <windows.h>

#include <shellapi.h>

enum { STANDARD_OUTPUT = 1, STANDARD_ERRORS };

/* The console's handler belongs to the whole process, so this does too. */
static volatile LONG is_interrupted;

void process_start(int *argc, char ***argv)
{
    _setmode(STANDARD_OUTPUT, _O_BINARY);
    _setmode(STANDARD_ERRORS, _O_BINARY);
    SetConsoleOutputCP(CP_UTF8);
    int count;
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
    char **words = wide ? calloc((size_t)count + 1, sizeof *words) : NULL;
    for (int i = 0; words && i < count; i++) {
        int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, NULL, 0, NULL, NULL);
        words[i] = malloc((size_t)size);
        if (!words[i])
            return;
        WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, words[i], size, NULL, NULL);
    }
    if (words) {
        *argc = count;
        *argv = words;
    }
}

bool process_has_terminal(int stream)
{
    HANDLE console = (HANDLE)_get_osfhandle(stream);
    DWORD mode;
    return GetConsoleMode(console, &mode) &&
           SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void process_divert_output_to_errors(void)
{
    _dup2(STANDARD_ERRORS, STANDARD_OUTPUT);
}

/* Windows lets nobody shorten a file that is mapped. */
void process_catch_mapping_faults(void (*on_fault)(const void *address))
{
    (void)on_fault;
}

static BOOL WINAPI note_interruption(DWORD event)
{
    InterlockedExchange(&is_interrupted, 1);
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

void process_defer_termination(void)
{
    SetConsoleCtrlHandler(note_interruption, TRUE);
}

bool process_termination_is_pending(void)
{
    return is_interrupted;
}

void process_resume_termination(void)
{
    SetConsoleCtrlHandler(note_interruption, FALSE);
    if (is_interrupted)
        ExitProcess(STATUS_CONTROL_C_EXIT);
}
