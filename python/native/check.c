/* shapec/check.h and shapec/prove.h. */
#include "handle.h"

DEFINE_HANDLE(verdict, shapec_verdict_free);

BINDING(check)
{
    Handle *model, *options;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_model, &model, as_options, &options))
        return NULL;
    HOLD(model);
    shapec_verdict *verdict;
    if (!WORK(model, shapec_check(model->pointer, options->pointer, &verdict)))
        return NULL;
    return handle_new(&verdict_kind, verdict, model, NULL);
}

VIEW_BINDING(verdict)

BINDING(verdict_profile_view)
{
    Handle *verdict;
    unsigned flags;
    if (!PyArg_ParseTuple(arguments, "O&I", as_verdict, &verdict, &flags))
        return NULL;
    HOLD(verdict);
    shapec_string view;
    return WORK(verdict, shapec_verdict_profile_view(verdict->pointer, flags, &view))
               ? text_of(view)
               : NULL;
}

BINDING(prove)
{
    Handle *options;
    const char *condition;
    if (!PyArg_ParseTuple(arguments, "O&s", as_options, &options, &condition))
        return NULL;
    HOLD(options);
    shapec_truth truth;
    if (!WORK(options, shapec_prove(options->shared->context, condition, options->pointer, &truth)))
        return NULL;
    return truth_of(truth);
}

PyMethodDef check_functions[] = {
    FUNCTION(check), FUNCTION(verdict_view), FUNCTION(verdict_profile_view), FUNCTION(prove), {0}};
