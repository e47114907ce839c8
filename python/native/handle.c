#include "handle.h"

#include <string.h>

static void release_pointer(const HandleKind *kind, void *pointer, const Handle *parent)
{
    if (!parent) {
        kind->release(pointer);
    } else if (kind->release) {
        HOLD(parent);
        kind->release(pointer);
    }
}

static Handle *handle_in(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
}

static void destroy_capsule(PyObject *capsule)
{
    Handle *handle = handle_in(capsule);
    release_pointer(handle->kind, handle->pointer,
                    handle->parent ? handle_in(handle->parent) : NULL);
    Py_XDECREF(handle->kept);
    Py_XDECREF(handle->parent);
    PyMem_Free(handle);
}

PyObject *handle_new(const HandleKind *kind, void *pointer, const Handle *parent, PyObject *kept)
{
    Handle *handle = PyMem_Malloc(sizeof *handle);
    PyObject *capsule = handle ? PyCapsule_New(handle, kind->name, destroy_capsule) : NULL;
    if (!capsule) {
        PyMem_Free(handle);
        release_pointer(kind, pointer, parent);
        return PyErr_NoMemory();
    }
    *handle = (Handle){
        .pointer = pointer,
        .kind = kind,
        .shared = parent ? parent->shared : pointer, /* Only a context has no parent. */
        .capsule = capsule,
        .parent = parent ? Py_NewRef(parent->capsule) : NULL,
        .kept = Py_XNewRef(kept),
    };
    return capsule;
}

int handle_convert(PyObject *object, const HandleKind *kind, Handle **handle)
{
    if (!PyCapsule_IsValid(object, kind->name)) {
        PyErr_Format(PyExc_TypeError, "expected a %s handle", kind->name);
        return 0;
    }
    *handle = handle_in(object);
    const Shared *shared = (*handle)->shared;
    if (shared->is_checking_signals && shared->owner == PyThread_get_thread_ident()) {
        PyErr_SetString(PyExc_RuntimeError,
                        "a signal handler cannot use shapec during a call of it");
        return 0;
    }
    return 1;
}

static void raise_error(const char *class_name, const char *message)
{
    PyObject *errors = PyImport_ImportModule("shapec._errors");
    PyObject *class = errors ? PyObject_GetAttrString(errors, class_name) : NULL;
    if (class)
        PyErr_Format(class, "%s", message);
    Py_XDECREF(class);
    Py_XDECREF(errors);
}

bool succeeded(const Handle *handle, shapec_status status)
{
    static const char *const classes[] = {
        [SHAPEC_ERR_USAGE] = "UsageError",         [SHAPEC_ERR_IO] = "FileError",
        [SHAPEC_ERR_MALFORMED] = "MalformedError", [SHAPEC_ERR_CONFLICT] = "ConflictError",
        [SHAPEC_ERR_LIMIT] = "LimitError",         [SHAPEC_ERR_INTERRUPTED] = "Error",
    };
    if (PyErr_Occurred()) /* A callback raised, and that is the real cause. */
        return false;
    if (status == SHAPEC_ERR_MEMORY)
        PyErr_NoMemory();
    else if (status != SHAPEC_OK)
        raise_error(classes[status], shapec_error(handle->shared->context));
    return status == SHAPEC_OK;
}

PyObject *none_if(bool success)
{
    return success ? Py_NewRef(Py_None) : NULL;
}

/* A name in a model need not be UTF-8. Escaping keeps two such names apart. */
PyObject *text_of(shapec_string string)
{
    return PyUnicode_DecodeUTF8(string.data, (Py_ssize_t)string.size, "backslashreplace");
}

PyObject *truth_of(shapec_truth truth)
{
    return truth == SHAPEC_UNDECIDED ? Py_NewRef(Py_None) : PyBool_FromLong(truth == SHAPEC_TRUE);
}

PyObject *list_of(const void *items, size_t count, PyObject *(*convert)(const void *, size_t))
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = convert(items, i);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

void *array_of(PyObject *tuple, size_t item_size, bool (*read)(PyObject *, void *), size_t *count)
{
    if (!PyTuple_Check(tuple))
        return PyErr_Format(PyExc_TypeError, "expected a tuple");
    *count = (size_t)PyTuple_Size(tuple);
    char *array = PyMem_Calloc(*count, item_size);
    if (!array)
        return PyErr_NoMemory();
    for (size_t i = 0; i < *count; i++) {
        if (!read(PyTuple_GetItem(tuple, (Py_ssize_t)i), array + i * item_size)) {
            PyMem_Free(array);
            return NULL;
        }
    }
    return array;
}

void free_array(void *variable)
{
    void *array;
    memcpy(&array, variable, sizeof array);
    PyMem_Free(array);
}
