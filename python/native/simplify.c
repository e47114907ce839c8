/* shapec/simplify.h. */
#include "handle.h"

static PyObject *pass_name_at(const void *Py_UNUSED(items), size_t index)
{
    shapec_graph_pass pass;
    return shapec_simplify_pass_at(index, &pass) ? PyUnicode_FromString(pass.name) : NULL;
}

BINDING(simplify_pass_list)
{
    if (!PyArg_ParseTuple(arguments, ""))
        return NULL;
    size_t count = 0;
    while (shapec_simplify_pass_at(count, &(shapec_graph_pass){0}))
        count++;
    return list_of(NULL, count, pass_name_at);
}

BINDING(simplify)
{
    Handle *model, *options;
    const char *skip;
    int inlines;
    long long largest_fold;
    if (!PyArg_ParseTuple(arguments, "O&O&spL", as_model, &model, as_options, &options, &skip,
                          &inlines, &largest_fold))
        return NULL;
    shapec_simplify_settings settings = {skip, inlines, .largest_fold = (uint64_t)largest_fold};
    HOLD(model);
    shapec_analysis *result;
    if (!WORK(model, shapec_simplify(model->pointer, options->pointer, &settings, &result)))
        return NULL;
    return handle_new(&analysis_kind, result, model, NULL);
}

PyMethodDef simplify_functions[] = {
    FUNCTION(simplify_pass_list),
    FUNCTION(simplify),
    {0},
};
