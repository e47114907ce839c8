/* Contexts, their rules, and what needs none. */
#include "handle.h"

#include "cli/cli.h"

#include <string.h>

DEFINE_HANDLE(context, shared_free);

BINDING(context_new)
{
    if (!PyArg_ParseTuple(arguments, ""))
        return NULL;
    Shared *shared = shared_new();
    return shared ? handle_new(&context_kind, shared, NULL, NULL) : PyErr_NoMemory();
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
