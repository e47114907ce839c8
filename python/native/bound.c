/* shapec/bound.h. */
#include "handle.h"

DEFINE_HANDLE(bounds, shapec_bounds_free);

BINDING(bound)
{
    Handle *analysis, *options;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_analysis, &analysis, as_options, &options))
        return NULL;
    HOLD(analysis);
    shapec_bounds *bounds;
    if (!WORK(analysis, shapec_bound(analysis->pointer, options->pointer, &bounds)))
        return NULL;
    return handle_new(&bounds_kind, bounds, analysis, NULL);
}

static PyObject *limit_of(int64_t number)
{
    return number == SHAPEC_NO_LIMIT ? Py_NewRef(Py_None) : PyLong_FromLongLong(number);
}

/* Gives the bounds, and the symbol's largest value. */
BINDING(fit)
{
    Handle *model, *options;
    const char *symbol;
    long long bytes;
    if (!PyArg_ParseTuple(arguments, "O&O&sL", as_model, &model, as_options, &options, &symbol,
                          &bytes))
        return NULL;
    HOLD(model);
    shapec_bounds *bounds;
    int64_t most;
    if (!WORK(model, shapec_fit(model->pointer, options->pointer, symbol, bytes, &most, &bounds)))
        return NULL;
    return Py_BuildValue("NN", handle_new(&bounds_kind, bounds, model, NULL), limit_of(most));
}

BINDING(analysis_reorder)
{
    Handle *analysis, *options;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_analysis, &analysis, as_options, &options))
        return NULL;
    HOLD(analysis);
    int64_t before, after;
    if (!WORK(analysis,
              shapec_analysis_reorder(analysis->pointer, options->pointer, &before, &after)))
        return NULL;
    return Py_BuildValue("NN", limit_of(before), limit_of(after));
}

static const shapec_memory *memory_of(const Handle *bounds)
{
    HOLD(bounds);
    const shapec_memory *memory;
    return WORK(bounds, shapec_bounds_memory(bounds->pointer, &memory)) ? memory : NULL;
}

BINDING(bounds_totals)
{
    Handle *bounds;
    if (!PyArg_ParseTuple(arguments, "O&", as_bounds, &bounds))
        return NULL;
    const shapec_memory *memory = memory_of(bounds);
    if (!memory)
        return NULL;
    return Py_BuildValue("NNNNnNNN", limit_of(memory->peak_bytes), limit_of(memory->arena_bytes),
                         limit_of(memory->scratch_bytes), text_of(memory->peak_node),
                         (Py_ssize_t)shapec_bounds_unplanned_count(bounds->pointer),
                         limit_of(memory->weight_bytes), limit_of(memory->input_bytes),
                         truth_of(memory->fits_arena));
}

static PyObject *limit_at(const void *limits, size_t index)
{
    return limit_of(((const int64_t *)limits)[index]);
}

static PyObject *value_at(const void *values, size_t index)
{
    const shapec_bounded_value *value = ((const shapec_bounded_value *const *)values)[index];
    PyObject *shape = value->rank < 0 ? Py_NewRef(Py_None)
                                      : list_of(value->max_shape, (size_t)value->rank, limit_at);
    return Py_BuildValue("NNNNN", text_of(value->name), shape, limit_of(value->max_bytes),
                         limit_of(value->offset < 0 ? SHAPEC_NO_LIMIT : value->offset),
                         text_of(value->shares));
}

BINDING(bounds_values)
{
    Handle *bounds;
    if (!PyArg_ParseTuple(arguments, "O&", as_bounds, &bounds))
        return NULL;
    const shapec_memory *memory = memory_of(bounds);
    return memory ? list_of(memory->values, memory->value_count, value_at) : NULL;
}

VIEW_BINDING(bounds)

PyMethodDef bound_functions[] = {
    FUNCTION(bound),
    FUNCTION(fit),
    FUNCTION(bounds_totals),
    FUNCTION(bounds_values),
    FUNCTION(bounds_view),
    FUNCTION(analysis_reorder),
    {0},
};
