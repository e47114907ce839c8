/* shapec/plan.h. */
#include "handle.h"

DEFINE_HANDLE(plan_cache, shapec_plan_cache_free);
DEFINE_HANDLE(plan, shapec_plan_release);

static const HandleKind plan_analysis_kind = {"shapec.analysis", NULL};

BINDING(plan_cache_new)
{
    Handle *model, *options;
    Py_ssize_t capacity;
    if (!PyArg_ParseTuple(arguments, "O&O&n", as_model, &model, as_options, &options, &capacity))
        return NULL;
    HOLD(model);
    shapec_plan_cache *cache;
    size_t plans = capacity < 0 ? 0 : (size_t)capacity;
    if (!succeeded(model, shapec_plan_cache_new(model->pointer, options->pointer, plans, &cache)))
        return NULL;
    return handle_new(&plan_cache_kind, cache, model, NULL);
}

BINDING(plan_cache_counters)
{
    Handle *cache;
    if (!PyArg_ParseTuple(arguments, "O&", as_plan_cache, &cache))
        return NULL;
    HOLD(cache);
    shapec_plan_counters counters = shapec_plan_cache_counters(cache->pointer);
    return Py_BuildValue("nnnnn", (Py_ssize_t)counters.hits, (Py_ssize_t)counters.misses,
                         (Py_ssize_t)counters.evictions, (Py_ssize_t)counters.size,
                         (Py_ssize_t)counters.capacity);
}

/* The sizes are a bytes object of int64 values, which it borrows. */
static bool read_argument(PyObject *item, void *result)
{
    shapec_argument *argument = result;
    int kind, requires_grad;
    const char *sizes;
    Py_ssize_t byte_count;
    long long value;
    if (!PyArg_ParseTuple(item, "izzpy#L", &kind, &argument->dtype, &argument->device,
                          &requires_grad, &sizes, &byte_count, &value))
        return false;
    argument->kind = (shapec_kind)kind;
    argument->requires_grad = requires_grad;
    argument->rank = (int)((size_t)byte_count / sizeof(int64_t));
    argument->sizes = (const void *)sizes;
    argument->value = value;
    return true;
}

/* Gives the plan, and a number that tells it from every other living one. */
BINDING(plan_cache_get)
{
    Handle *cache;
    PyObject *tuple;
    if (!PyArg_ParseTuple(arguments, "O&O", as_plan_cache, &cache, &tuple))
        return NULL;
    size_t count;
    FREED shapec_argument *given = array_of(tuple, sizeof *given, read_argument, &count);
    if (!given)
        return NULL;
    HOLD(cache);
    shapec_plan *plan;
    if (!WORK(cache, shapec_plan_cache_get(cache->pointer, given, count, &plan)))
        return NULL;
    shapec_plan_keep(plan);
    return Py_BuildValue("NN", handle_new(&plan_kind, plan, cache, NULL), PyLong_FromVoidPtr(plan));
}

BINDING(plan_analysis)
{
    Handle *plan;
    if (!PyArg_ParseTuple(arguments, "O&", as_plan, &plan))
        return NULL;
    HOLD(plan);
    return handle_new(&plan_analysis_kind, shapec_plan_analysis(plan->pointer), plan, NULL);
}

enum { LARGEST_RANK = 64 };

typedef struct {
    const shapec_plan *plan;
    const Py_ssize_t *indices;
} Wanted;

static PyObject *size_at(const void *sizes, size_t index)
{
    int64_t size = ((const int64_t *)sizes)[index];
    return size < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(size);
}

static PyObject *shape_at(const void *items, size_t index)
{
    const Wanted *wanted = items;
    int64_t sizes[LARGEST_RANK];
    int rank = shapec_plan_shape(wanted->plan, (size_t)wanted->indices[index], sizes, LARGEST_RANK);
    if (rank < 0 || rank > LARGEST_RANK)
        return Py_NewRef(Py_None);
    return list_of(sizes, (size_t)rank, size_at);
}

static bool read_index(PyObject *item, void *index)
{
    return PyArg_Parse(item, "n", index);
}

/* Binding and reading are one step, so that another thread cannot bind in between. */
BINDING(plan_shapes)
{
    Handle *plan;
    PyObject *argument_tuple, *index_tuple;
    if (!PyArg_ParseTuple(arguments, "O&OO", as_plan, &plan, &argument_tuple, &index_tuple))
        return NULL;
    size_t count, index_count;
    FREED shapec_argument *given = array_of(argument_tuple, sizeof *given, read_argument, &count);
    if (!given)
        return NULL;
    FREED Py_ssize_t *indices = array_of(index_tuple, sizeof *indices, read_index, &index_count);
    if (!indices)
        return NULL;
    HOLD(plan);
    if (!succeeded(plan, shapec_plan_bind(plan->pointer, given, count)))
        return NULL;
    return list_of(&(Wanted){plan->pointer, indices}, index_count, shape_at);
}

PyMethodDef plan_functions[] = {
    FUNCTION(plan_cache_new), FUNCTION(plan_cache_counters), FUNCTION(plan_cache_get),
    FUNCTION(plan_analysis),  FUNCTION(plan_shapes),         {0},
};
