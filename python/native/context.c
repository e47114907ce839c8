/* Contexts, their rules, and what needs none. */
#include "handle.h"

#include "cli/cli.h"

#include <string.h>

static void free_shared(Shared *shared)
{
    shapec_context_free(shared->context);
    pthread_mutex_destroy(&shared->lock);
    PyMem_Free(shared);
}

DEFINE_HANDLE(context, free_shared);

BINDING(context_new)
{
    if (!PyArg_ParseTuple(arguments, ""))
        return NULL;
    Shared *shared = PyMem_Calloc(1, sizeof *shared);
    if (!shared || shapec_context_new(NULL, NULL, &shared->context) != SHAPEC_OK) {
        PyMem_Free(shared);
        return PyErr_NoMemory();
    }
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&shared->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    return handle_new(&context_kind, shared, NULL, NULL);
}

BINDING(rules_load_text)
{
    Handle *context;
    const char *name, *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "O&yy#", as_context, &context, &name, &text, &size))
        return NULL;
    HOLD(context);
    return none_if(
        WORK(context, shapec_rules_load_text(context->shared->context, name, text, (size_t)size)));
}

/* Takes the words as one bytearray, each terminated. It keeps the GIL, since getopt has state. */
BINDING(run_command_line)
{
    PyObject *words;
    if (!PyArg_ParseTuple(arguments, "Y", &words))
        return NULL;
    char *first = PyByteArray_AsString(words);
    size_t size = (size_t)PyByteArray_Size(words);
    char **argv = PyMem_Calloc(size + 1, sizeof(char *));
    if (!argv)
        return PyErr_NoMemory();
    int argc = 0;
    for (char *word = first; word < first + size; word += strlen(word) + 1)
        argv[argc++] = word;
    int status = cli_run(argc, argv);
    PyMem_Free(argv);
    return PyLong_FromLong(status);
}

PyMethodDef context_functions[] = {
    FUNCTION(context_new),
    FUNCTION(rules_load_text),
    FUNCTION(run_command_line),
    {0},
};
