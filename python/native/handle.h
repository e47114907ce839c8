/* The library's handles as Python capsules, and the pattern of a binding:
 *
 *     Handle *model;
 *     if (!PyArg_ParseTuple(arguments, "O&", as_model, &model))
 *         return NULL;
 *     HOLD(model);
 *     shapec_thing *thing;
 *     if (!WORK(model, shapec_thing_new(model->pointer, &thing)))
 *         return NULL;
 *     return handle_new(&thing_kind, thing, model, NULL);
 *
 * The classes that users see are in python/shapec; _core.pyi lists what this module gives them. */
#ifndef SHAPEC_PYTHON_HANDLE_H
#define SHAPEC_PYTHON_HANDLE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <shapec/shapec.h>

/* A context serves one thread at a time, but Python objects may be shared between threads. */
typedef struct {
    shapec_context *context;
    /* Its owner may take it again: a callback, or the garbage collector, may use the context in the
     * middle of a call. Nobody waits for it while holding the GIL, which guards the next two. */
    PyThread_type_lock lock;
    unsigned long owner;
    unsigned depth;
    PyThreadState *suspended; /* The lock's owner, while it works without the GIL. */
    shapec_context *outer;    /* What that thread was working with before. */
    double next_signal_check;
    bool is_checking_signals;
} Shared;

typedef void (*Release)(void *pointer);

typedef struct {
    const char *name;
    Release release; /* NULL for what its parent owns. */
} HandleKind;

typedef struct {
    void *pointer;
    const HandleKind *kind;
    Shared *shared;
    PyObject *capsule;       /* Borrowed: it owns this structure. */
    PyObject *parent, *kept; /* What must outlive the pointer. Either may be NULL. */
} Handle;

/* Takes the pointer, and releases it on failure. */
PyObject *handle_new(const HandleKind *kind, void *pointer, const Handle *parent, PyObject *kept);
int handle_convert(PyObject *object, const HandleKind *kind, Handle **handle);

/* `NAME_kind`, and the converter `as_NAME` for the "O&" of PyArg_ParseTuple. */
#define DECLARE_HANDLE(name)                                                                       \
    extern const HandleKind name##_kind;                                                           \
    static inline int as_##name(PyObject *object, void *handle)                                    \
    {                                                                                              \
        return handle_convert(object, &name##_kind, handle);                                       \
    }
#define DEFINE_HANDLE(name, release)                                                               \
    const HandleKind name##_kind = {"shapec." #name, (Release)(release)}

DECLARE_HANDLE(context)
DECLARE_HANDLE(options)
DECLARE_HANDLE(model)
DECLARE_HANDLE(analysis)
DECLARE_HANDLE(algebra)
DECLARE_HANDLE(graph_passes)
DECLARE_HANDLE(plan_cache)
DECLARE_HANDLE(plan)
DECLARE_HANDLE(verdict)
DECLARE_HANDLE(env)
DECLARE_HANDLE(bounds)

Shared *shared_new(void); /* NULL without memory. */
void shared_free(Shared *shared);
Shared *shared_lock(Shared *shared);
void shared_unlock(Shared **shared);

/* Locks the handle's context until the end of the block. */
#define HOLD(handle)                                                                               \
    __attribute__((cleanup(shared_unlock), unused)) Shared *held_ = shared_lock((handle)->shared)

/* Whether a call succeeded; if not, it raises the matching exception. The context is held. */
bool succeeded(const Handle *handle, shapec_status status);

void work_begin(const Handle *handle);
bool work_end(const Handle *handle, shapec_status status);

/* The same for a call that may take a while, which runs without the GIL. */
#define WORK(handle, call) (work_begin(handle), work_end(handle, call))

PyObject *none_if(bool success); /* None, or NULL with the exception that is set. */
PyObject *text_of(shapec_string string);
PyObject *truth_of(shapec_truth truth); /* True, False or None. */

/* A list of `convert(items, i)` for each i below `count`. */
PyObject *list_of(const void *items, size_t count, PyObject *(*convert)(const void *, size_t));
PyObject *expr_at(const void *exprs, size_t index);

/* The other way: an array of the items of a tuple, from which they may borrow. NULL on failure. */
void *array_of(PyObject *tuple, size_t item_size, bool (*read)(PyObject *, void *), size_t *count);
bool read_binding(PyObject *pair, void *binding); /* (name, value) as a shapec_binding. */

/* Marks a variable that holds such an array, to be freed at the end of its block. */
#define FREED __attribute__((cleanup(free_array)))
void free_array(void *variable);

/* Each file's functions. */
extern PyMethodDef context_functions[], shared_functions[], model_functions[], analysis_functions[],
    expr_functions[], passes_functions[], specialize_functions[], plan_functions[],
    check_functions[], env_functions[], bound_functions[], cost_functions[], generalize_functions[],
    simplify_functions[];

/* clang-format off */
#define FUNCTION(name) {#name, name, METH_VARARGS, NULL}
/* clang-format on */
#define BINDING(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments)

/* `KIND_view(handle, flags)`, for shapec_KIND_view. */
#define VIEW_BINDING(kind)                                                                         \
    BINDING(kind##_view)                                                                           \
    {                                                                                              \
        Handle *handle;                                                                            \
        unsigned flags;                                                                            \
        if (!PyArg_ParseTuple(arguments, "O&I", as_##kind, &handle, &flags))                       \
            return NULL;                                                                           \
        HOLD(handle);                                                                              \
        shapec_string view;                                                                        \
        return WORK(handle, shapec_##kind##_view(handle->pointer, flags, &view)) ? text_of(view)   \
                                                                                 : NULL;           \
    }

#endif
