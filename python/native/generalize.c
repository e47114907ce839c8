/* shapec/generalize.h. */
#include "handle.h"

DECLARE_HANDLE(generalization)
DEFINE_HANDLE(generalization, shapec_generalization_free);

static bool read_name(PyObject *item, void *name)
{
    return PyArg_Parse(item, "s", (const char **)name);
}

BINDING(generalize)
{
    Handle *model, *options;
    PyObject *keep, *follow;
    int padding;
    if (!PyArg_ParseTuple(arguments, "O&O&O!O!i", as_model, &model, as_options, &options,
                          &PyTuple_Type, &keep, &PyTuple_Type, &follow, &padding))
        return NULL;
    shapec_generalize_settings settings = {.padding = (shapec_padding)padding};
    FREED const char **kept = array_of(keep, sizeof *kept, read_name, &settings.keep_count);
    if (!kept)
        return NULL;
    FREED const char **followed =
        array_of(follow, sizeof *followed, read_name, &settings.follow_count);
    if (!followed)
        return NULL;
    settings.keep = kept;
    settings.follow = followed;
    HOLD(model);
    shapec_generalization *result;
    if (!WORK(model, shapec_generalize(model->pointer, options->pointer, &settings, &result)))
        return NULL;
    return handle_new(&generalization_kind, result, model, NULL);
}

BINDING(generalization_analysis)
{
    Handle *generalization;
    if (!PyArg_ParseTuple(arguments, "O&", as_generalization, &generalization))
        return NULL;
    HOLD(generalization);
    shapec_analysis *result;
    if (!WORK(generalization, shapec_generalization_analysis(generalization->pointer, &result)))
        return NULL;
    return handle_new(&analysis_kind, result, generalization, NULL);
}

VIEW_BINDING(generalization)

PyMethodDef generalize_functions[] = {
    FUNCTION(generalize),
    FUNCTION(generalization_analysis),
    FUNCTION(generalization_view),
    {0},
};
