/* shapec/analysis.h. Its structures become tuples of their fields. */
#include "handle.h"

#include <string.h>

DEFINE_HANDLE(analysis, shapec_analysis_free);

BINDING(analyze)
{
    Handle *model, *options;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_model, &model, as_options, &options))
        return NULL;
    HOLD(model);
    shapec_analysis *analysis;
    if (!WORK(model, shapec_analyze(model->pointer, options->pointer, &analysis)))
        return NULL;
    return handle_new(&analysis_kind, analysis, model, NULL);
}

static PyObject *type_at(const void *types, size_t index)
{
    const shapec_type *type = ((const shapec_type *const *)types)[index];
    PyObject *shape =
        type->rank < 0 ? Py_NewRef(Py_None) : list_of(type->shape, (size_t)type->rank, expr_at);
    return Py_BuildValue("iNNNNNIIN", (int)type->kind, text_of(type->text), text_of(type->dtype),
                         text_of(type->device), truth_of(type->requires_grad), shape, type->value,
                         type->length, list_of(type->items, type->item_count, type_at));
}

static PyObject *value_at(const void *values, size_t index)
{
    const shapec_value *value = ((const shapec_value *const *)values)[index];
    return Py_BuildValue("NNN", text_of(value->name), text_of(value->node),
                         type_at(&value->type, 0));
}

static PyObject *symbol_at(const void *symbols, size_t index)
{
    const shapec_symbol *symbol = ((const shapec_symbol *const *)symbols)[index];
    return Py_BuildValue("NNiIIIN", text_of(symbol->name), text_of(symbol->identifier),
                         (int)symbol->kind, symbol->expr, symbol->min, symbol->max,
                         text_of(symbol->node));
}

static PyObject *condition_at(const void *conditions, size_t index)
{
    const shapec_condition *condition = ((const shapec_condition *const *)conditions)[index];
    return Py_BuildValue("INNN", condition->expr, text_of(condition->text),
                         text_of(condition->node), text_of(condition->reason));
}

/* One list of the results, so that looking at the outputs does not convert every value. */
#define RESULT_LIST(field, count, convert)                                                         \
    BINDING(analysis_##field)                                                                      \
    {                                                                                              \
        const shapec_results *results = results_of(arguments);                                     \
        return results ? list_of(results->field, results->count, convert) : NULL;                  \
    }

/* They never change once built, so reading them needs no lock. */
static const shapec_results *results_of(PyObject *arguments)
{
    Handle *analysis;
    if (!PyArg_ParseTuple(arguments, "O&", as_analysis, &analysis))
        return NULL;
    HOLD(analysis);
    const shapec_results *results;
    return WORK(analysis, shapec_analysis_results(analysis->pointer, &results)) ? results : NULL;
}

RESULT_LIST(values, value_count, value_at)
RESULT_LIST(inputs, input_count, value_at)
RESULT_LIST(outputs, output_count, value_at)
RESULT_LIST(symbols, symbol_count, symbol_at)
RESULT_LIST(requirements, requirement_count, condition_at)
RESULT_LIST(assumptions, assumption_count, condition_at)

BINDING(analysis_algebra)
{
    Handle *analysis;
    if (!PyArg_ParseTuple(arguments, "O&", as_analysis, &analysis))
        return NULL;
    HOLD(analysis);
    return handle_new(&algebra_kind, shapec_analysis_algebra(analysis->pointer), analysis, NULL);
}

BINDING(analysis_unknown_count)
{
    Handle *analysis;
    if (!PyArg_ParseTuple(arguments, "O&", as_analysis, &analysis))
        return NULL;
    HOLD(analysis);
    return PyLong_FromSize_t(shapec_analysis_unknown_count(analysis->pointer));
}

static PyObject *warning_at(const void *analysis, size_t index)
{
    return PyUnicode_FromString(shapec_analysis_warning(analysis, index));
}

BINDING(analysis_warnings)
{
    Handle *analysis;
    if (!PyArg_ParseTuple(arguments, "O&", as_analysis, &analysis))
        return NULL;
    HOLD(analysis);
    size_t count = 0;
    while (shapec_analysis_warning(analysis->pointer, count))
        count++;
    return list_of(analysis->pointer, count, warning_at);
}

VIEW_BINDING(analysis)

BINDING(analysis_explain)
{
    Handle *analysis;
    const char *name;
    unsigned flags;
    if (!PyArg_ParseTuple(arguments, "O&sI", as_analysis, &analysis, &name, &flags))
        return NULL;
    HOLD(analysis);
    shapec_string view;
    if (!WORK(analysis, shapec_analysis_explain(analysis->pointer, name, flags, &view)))
        return NULL;
    return text_of(view);
}

BINDING(analysis_html)
{
    Handle *analysis;
    if (!PyArg_ParseTuple(arguments, "O&", as_analysis, &analysis))
        return NULL;
    HOLD(analysis);
    shapec_string view;
    return WORK(analysis, shapec_analysis_html(analysis->pointer, &view)) ? text_of(view) : NULL;
}

BINDING(analysis_save)
{
    Handle *analysis;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&y", as_analysis, &analysis, &path))
        return NULL;
    HOLD(analysis);
    return none_if(WORK(analysis, shapec_analysis_save(analysis->pointer, path, NULL, NULL)));
}

/* The context of `owner` is held. */
static PyObject *serialized(const Handle *owner, shapec_analysis *analysis, size_t size)
{
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!bytes)
        return NULL;
    char *buffer = PyBytes_AsString(bytes);
    if (!WORK(owner, shapec_analysis_serialize(analysis, buffer, size, &size)))
        Py_CLEAR(bytes);
    return bytes;
}

BINDING(analysis_serialize)
{
    Handle *analysis;
    if (!PyArg_ParseTuple(arguments, "O&", as_analysis, &analysis))
        return NULL;
    HOLD(analysis);
    size_t size;
    if (!WORK(analysis, shapec_analysis_serialize(analysis->pointer, NULL, 0, &size)))
        return NULL;
    return serialized(analysis, analysis->pointer, size);
}

typedef struct {
    shapec_options *options;
    shapec_model *model;
    shapec_analysis *analysis; /* Stays NULL for a model in another format. */
    size_t size;
} Annotation;

static shapec_status annotate(shapec_context *context, const char *data, size_t size,
                              Annotation *job)
{
    shapec_status status = shapec_options_new(context, &job->options);
    if (!status)
        status = shapec_options_set(job->options, SHAPEC_OPTION_SHAPES_ONLY, 1);
    if (!status)
        status = shapec_model_from_bytes(context, data, size, job->options, &job->model);
    if (status || strcmp(shapec_model_format(job->model), "onnx") != 0)
        return status;
    status = shapec_analyze(job->model, job->options, &job->analysis);
    return status ? status : shapec_analysis_serialize(job->analysis, NULL, 0, &job->size);
}

/* All the steps from bytes to bytes, since for a small model the calls between them would be felt.
 * None if the model is in another format. */
BINDING(annotate_onnx)
{
    Handle *context;
    PyObject *bytes;
    if (!PyArg_ParseTuple(arguments, "O&S", as_context, &context, &bytes))
        return NULL;
    const char *data = PyBytes_AsString(bytes);
    size_t size = (size_t)PyBytes_Size(bytes);
    HOLD(context);
    Annotation job = {0};
    PyObject *result = NULL;
    if (WORK(context, annotate(context->shared->context, data, size, &job)))
        result = job.analysis ? serialized(context, job.analysis, job.size) : none_if(true);
    shapec_analysis_free(job.analysis);
    shapec_model_free(job.model);
    shapec_options_free(job.options);
    return result;
}

PyMethodDef analysis_functions[] = {
    FUNCTION(analyze),
    FUNCTION(analysis_values),
    FUNCTION(analysis_inputs),
    FUNCTION(analysis_outputs),
    FUNCTION(analysis_symbols),
    FUNCTION(analysis_requirements),
    FUNCTION(analysis_assumptions),
    FUNCTION(analysis_algebra),
    FUNCTION(analysis_unknown_count),
    FUNCTION(analysis_warnings),
    FUNCTION(analysis_view),
    FUNCTION(analysis_explain),
    FUNCTION(analysis_html),
    FUNCTION(analysis_save),
    FUNCTION(analysis_serialize),
    FUNCTION(annotate_onnx),
    {0},
};
