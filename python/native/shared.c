/* How Python's threads, signals and forks share a context. */
#include "handle.h"

#include "cli/cli.h"
#include "system/system.h"

enum { NAP_MICROSECONDS = 1000 };
static const double signal_check_seconds = 0.05;

/* A fork copies every context, so it waits until no other thread is inside one. The GIL guards
 * these. */
static unsigned held_count;
static unsigned fork_count;
static _Thread_local unsigned own_held_count, own_fork_count;

static void nap(void)
{
    PyThreadState *thread = PyEval_SaveThread();
    PyThread_type_lock lock = PyThread_allocate_lock();
    if (lock) {
        PyThread_acquire_lock(lock, WAIT_LOCK);
        PyThread_acquire_lock_timed(lock, NAP_MICROSECONDS, 0);
        PyThread_release_lock(lock);
        PyThread_free_lock(lock);
    }
    PyEval_RestoreThread(thread);
}

Shared *shared_lock(Shared *shared)
{
    while (fork_count && !own_fork_count && !own_held_count)
        nap();
    held_count++;
    own_held_count++;
    unsigned long self = PyThread_get_thread_ident();
    bool is_owned = shared->depth && shared->owner == self;
    if (!is_owned && !PyThread_acquire_lock(shared->lock, NOWAIT_LOCK)) {
        PyThreadState *thread = PyEval_SaveThread();
        PyThread_acquire_lock(shared->lock, WAIT_LOCK);
        PyEval_RestoreThread(thread);
    }
    shared->owner = self;
    shared->depth++;
    return shared;
}

void shared_unlock(Shared **shared)
{
    if (--(*shared)->depth == 0)
        PyThread_release_lock((*shared)->lock);
    held_count--;
    own_held_count--;
}

void work_begin(const Handle *handle)
{
    Shared *shared = handle->shared;
    shared->outer = cli_work_with(shared->context);
    shared->suspended = PyEval_SaveThread();
}

bool work_end(const Handle *handle, shapec_status status)
{
    Shared *shared = handle->shared;
    PyEval_RestoreThread(shared->suspended);
    shared->suspended = NULL;
    cli_work_with(shared->outer);
    return succeeded(handle, status);
}

/* Runs Python's signal handlers, so that Ctrl-C need not wait for the end of the call. */
static bool has_signal_raised(void *user)
{
    Shared *shared = user;
    PyThreadState *thread = shared->suspended;
    if (!thread || system_seconds() < shared->next_signal_check)
        return false;
    PyEval_RestoreThread(thread);
    shared->is_checking_signals = true;
    bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    shared->is_checking_signals = false;
    PyEval_SaveThread();
    shared->next_signal_check = system_seconds() + signal_check_seconds;
    return has_raised;
}

Shared *shared_new(void)
{
    Shared *shared = PyMem_Calloc(1, sizeof *shared);
    if (!shared)
        return NULL;
    shared->lock = PyThread_allocate_lock();
    if (!shared->lock || shapec_context_new(NULL, NULL, &shared->context) != SHAPEC_OK) {
        shared_free(shared);
        return NULL;
    }
    shapec_context_set_interrupt(shared->context, has_signal_raised, shared);
    cli_catch_mapping_faults();
    return shared;
}

void shared_free(Shared *shared)
{
    shapec_context_free(shared->context);
    if (shared->lock)
        PyThread_free_lock(shared->lock);
    PyMem_Free(shared);
}

BINDING(fork_begin)
{
    if (!PyArg_ParseTuple(arguments, ""))
        return NULL;
    fork_count++;
    own_fork_count++;
    /* A fork from within a callback cannot wait: the others may be waiting for this thread. */
    while (held_count && !own_held_count)
        nap();
    return none_if(true);
}

BINDING(fork_end)
{
    int is_child;
    if (!PyArg_ParseTuple(arguments, "p", &is_child))
        return NULL;
    own_fork_count--;
    fork_count = is_child ? own_fork_count : fork_count - 1;
    if (is_child)
        held_count = own_held_count;
    return none_if(true);
}

PyMethodDef shared_functions[] = {
    FUNCTION(fork_begin),
    FUNCTION(fork_end),
    {0},
};
