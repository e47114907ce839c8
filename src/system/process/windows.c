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
    if (!wide)
        return;
    /* One block holds the pointers and then the words. A unit of UTF-16 takes at most 3 bytes. */
    size_t size = ((size_t)count + 1) * sizeof(char *);
    for (int i = 0; i < count; i++)
        size += 3 * wcslen(wide[i]) + 1;
    char **words = calloc(size, 1);
    if (words) {
        char *next = (char *)(words + count + 1);
        for (int i = 0; i < count; i++) {
            words[i] = next;
            next += WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, next,
                                        (int)((char *)words + size - next), NULL, NULL);
        }
        *argc = count;
        *argv = words;
    }
    LocalFree(wide);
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
