/* shapec/passes.h. Python's PassManager lets its user edit its lists, so each call builds a manager
 * from them. Passes are known by their places in the list, and the GIL is kept for the callbacks.
 */
#include "handle.h"

typedef struct {
    PyObject *callback;
    Py_ssize_t index;
} Place;

static Py_ssize_t index_of(const shapec_pass *pass)
{
    return ((const Place *)pass->user)->index;
}

static shapec_status call_pass(void *user, shapec_pass_state *Py_UNUSED(state))
{
    const Place *place = user;
    PyObject *result = PyObject_CallFunction(place->callback, "n", place->index);
    Py_XDECREF(result);
    return result ? SHAPEC_OK : SHAPEC_ERR_USAGE;
}

/* Once a constraint has raised, no other is asked. */
static bool call_constraint(void *callback, const shapec_pass *earlier, const shapec_pass *later)
{
    if (PyErr_Occurred())
        return true;
    PyObject *result = PyObject_CallFunction(callback, "nn", index_of(earlier), index_of(later));
    Py_XDECREF(result);
    return result != Py_False;
}

static bool add_passes(const Handle *context, shapec_passes *passes, PyObject *names,
                       PyObject *callback, Place *places)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(names); i++) {
        places[i] = (Place){callback, i};
        const char *name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(names, i), NULL);
        shapec_pass pass = {name, call_pass, &places[i]};
        if (!name || !succeeded(context, shapec_passes_add(passes, &pass)))
            return false;
    }
    return true;
}

static PyObject *place_at(const void *passes, size_t index)
{
    return PyLong_FromSsize_t(index_of(shapec_passes_at(passes, index)));
}

typedef shapec_status (*Action)(shapec_passes *passes, PyObject *callback);

/* Takes (context, names, callback), and gives the order of the passes after the action. */
static PyObject *manage(PyObject *arguments, Action action)
{
    Handle *context;
    PyObject *names, *callback;
    if (!PyArg_ParseTuple(arguments, "O&O!O", as_context, &context, &PyTuple_Type, &names,
                          &callback))
        return NULL;
    size_t count = (size_t)PyTuple_Size(names);
    Place *places = PyMem_Calloc(count, sizeof *places);
    if (!places)
        return PyErr_NoMemory();
    HOLD(context);
    shapec_passes *passes;
    bool success =
        succeeded(context, shapec_passes_new(context->shared->context, NULL, 0, &passes)) &&
        add_passes(context, passes, names, callback, places) &&
        succeeded(context, action(passes, callback));
    PyObject *order = success ? list_of(passes, count, place_at) : NULL;
    shapec_passes_free(passes);
    PyMem_Free(places);
    return order;
}

static shapec_status validate(shapec_passes *passes, PyObject *allows)
{
    shapec_status status = shapec_passes_constrain(passes, call_constraint, allows);
    return status != SHAPEC_OK ? status : shapec_passes_validate(passes);
}

static shapec_status solve(shapec_passes *passes, PyObject *allows)
{
    shapec_status status = shapec_passes_constrain(passes, call_constraint, allows);
    return status != SHAPEC_OK ? status : shapec_passes_solve(passes);
}

static shapec_status run(shapec_passes *passes, PyObject *Py_UNUSED(callback))
{
    void *object = NULL; /* The callback holds the real one. */
    return shapec_passes_run(passes, &object, NULL);
}

BINDING(passes_validate)
{
    return manage(arguments, validate);
}

BINDING(passes_solve)
{
    return manage(arguments, solve);
}

BINDING(passes_run)
{
    return manage(arguments, run);
}

PyMethodDef passes_functions[] = {
    FUNCTION(passes_validate),
    FUNCTION(passes_solve),
    FUNCTION(passes_run),
    {0},
};
