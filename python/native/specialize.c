/* shapec/specialize.h. */
#include "handle.h"

DEFINE_HANDLE(graph_passes, shapec_passes_free);

static PyObject *graph_pass_at(const void *Py_UNUSED(items), size_t index)
{
    const shapec_graph_pass *pass = shapec_graph_pass_at(index);
    return Py_BuildValue("sN", pass->name, PyBool_FromLong(pass->is_default));
}

BINDING(graph_pass_list)
{
    if (!PyArg_ParseTuple(arguments, ""))
        return NULL;
    size_t count = 0;
    while (shapec_graph_pass_at(count))
        count++;
    return list_of(NULL, count, graph_pass_at);
}

static bool read_name(PyObject *item, void *name)
{
    return PyArg_Parse(item, "s", name);
}

BINDING(graph_passes_new)
{
    Handle *model;
    PyObject *tuple;
    if (!PyArg_ParseTuple(arguments, "O&O", as_model, &model, &tuple))
        return NULL;
    size_t count;
    FREED const char **names = array_of(tuple, sizeof *names, read_name, &count);
    if (!names)
        return NULL;
    HOLD(model);
    shapec_passes *passes;
    if (!succeeded(model, shapec_graph_passes_new(model->shared->context, names, count, &passes)))
        return NULL;
    return handle_new(&graph_passes_kind, passes, model, NULL);
}

BINDING(options_cut)
{
    Handle *options;
    const char *name;
    int is_input;
    if (!PyArg_ParseTuple(arguments, "O&sp", as_options, &options, &name, &is_input))
        return NULL;
    HOLD(options);
    shapec_cut_end end = is_input ? SHAPEC_CUT_INPUT : SHAPEC_CUT_OUTPUT;
    return none_if(succeeded(options, shapec_options_add_cut(options->pointer, name, end)));
}

BINDING(specialize)
{
    Handle *model, *options, *passes;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", as_model, &model, as_options, &options,
                          as_graph_passes, &passes))
        return NULL;
    HOLD(model);
    shapec_analysis *result;
    if (!WORK(model, shapec_specialize(model->pointer, options->pointer, passes->pointer, &result)))
        return NULL;
    return handle_new(&analysis_kind, result, model, NULL);
}

BINDING(specialize_view)
{
    Handle *model, *result;
    unsigned flags;
    if (!PyArg_ParseTuple(arguments, "O&O&I", as_model, &model, as_analysis, &result, &flags))
        return NULL;
    HOLD(model);
    shapec_string view;
    if (!WORK(model, shapec_specialize_view(model->pointer, result->pointer, flags, &view)))
        return NULL;
    return text_of(view);
}

PyMethodDef specialize_functions[] = {
    FUNCTION(graph_pass_list), FUNCTION(graph_passes_new), FUNCTION(options_cut),
    FUNCTION(specialize),      FUNCTION(specialize_view),  {0},
};
