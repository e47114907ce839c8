/* shapec/model.h. Paths arrive as bytes. */
#include "handle.h"

DEFINE_HANDLE(options, shapec_options_free);
DEFINE_HANDLE(model, shapec_model_free);

BINDING(options_new)
{
    Handle *context;
    if (!PyArg_ParseTuple(arguments, "O&", as_context, &context))
        return NULL;
    HOLD(context);
    shapec_options *options;
    if (!succeeded(context, shapec_options_new(context->shared->context, &options)))
        return NULL;
    return handle_new(&options_kind, options, context, NULL);
}

BINDING(options_set)
{
    Handle *options;
    int option;
    long long value;
    if (!PyArg_ParseTuple(arguments, "O&iL", as_options, &options, &option, &value))
        return NULL;
    HOLD(options);
    return none_if(
        succeeded(options, shapec_options_set(options->pointer, (shapec_option)option, value)));
}

BINDING(options_add_input)
{
    Handle *options;
    const char *name, *spec;
    if (!PyArg_ParseTuple(arguments, "O&ss", as_options, &options, &name, &spec))
        return NULL;
    HOLD(options);
    return none_if(succeeded(options, shapec_options_add_input(options->pointer, name, spec)));
}

BINDING(options_add_dim)
{
    Handle *options;
    const char *symbol;
    long long min, max;
    if (!PyArg_ParseTuple(arguments, "O&sLL", as_options, &options, &symbol, &min, &max))
        return NULL;
    HOLD(options);
    return none_if(succeeded(options, shapec_options_add_dim(options->pointer, symbol, min, max)));
}

BINDING(options_add_assumption)
{
    Handle *options;
    const char *condition;
    if (!PyArg_ParseTuple(arguments, "O&s", as_options, &options, &condition))
        return NULL;
    HOLD(options);
    return none_if(succeeded(options, shapec_options_add_assumption(options->pointer, condition)));
}

BINDING(options_set_init)
{
    Handle *options;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&y", as_options, &options, &path))
        return NULL;
    HOLD(options);
    return none_if(succeeded(options, shapec_options_set_init(options->pointer, path)));
}

BINDING(options_set_program)
{
    Handle *options;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&s", as_options, &options, &name))
        return NULL;
    HOLD(options);
    return none_if(succeeded(options, shapec_options_set_program(options->pointer, name)));
}

BINDING(model_open)
{
    Handle *options;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&y", as_options, &options, &path))
        return NULL;
    HOLD(options);
    shapec_model *model;
    if (!WORK(options, shapec_model_open(options->shared->context, path, options->pointer, &model)))
        return NULL;
    return handle_new(&model_kind, model, options, NULL);
}

BINDING(model_from_bytes)
{
    Handle *options;
    PyObject *bytes;
    if (!PyArg_ParseTuple(arguments, "O&S", as_options, &options, &bytes))
        return NULL;
    const char *data = PyBytes_AsString(bytes);
    size_t size = (size_t)PyBytes_Size(bytes);
    HOLD(options);
    shapec_model *model;
    if (!WORK(options, shapec_model_from_bytes(options->shared->context, data, size,
                                               options->pointer, &model)))
        return NULL;
    return handle_new(&model_kind, model, options, bytes);
}

BINDING(model_format)
{
    Handle *model;
    if (!PyArg_ParseTuple(arguments, "O&", as_model, &model))
        return NULL;
    return PyUnicode_FromString(shapec_model_format(model->pointer));
}

PyMethodDef model_functions[] = {
    FUNCTION(options_new),
    FUNCTION(options_set),
    FUNCTION(options_add_input),
    FUNCTION(options_add_dim),
    FUNCTION(options_add_assumption),
    FUNCTION(options_set_init),
    FUNCTION(options_set_program),
    FUNCTION(model_open),
    FUNCTION(model_from_bytes),
    FUNCTION(model_format),
    {0},
};
