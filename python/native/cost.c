/* shapec/cost.h. */
#include "handle.h"

DECLARE_HANDLE(costs)
DEFINE_HANDLE(costs, shapec_costs_free);

BINDING(cost)
{
    Handle *model, *options;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_model, &model, as_options, &options))
        return NULL;
    HOLD(model);
    shapec_costs *costs;
    if (!WORK(model, shapec_cost(model->pointer, options->pointer, &costs)))
        return NULL;
    return handle_new(&costs_kind, costs, model, NULL);
}

/* Gives the algebra, and the expressions in the order of their fields. */
BINDING(costs_totals)
{
    Handle *costs;
    if (!PyArg_ParseTuple(arguments, "O&", as_costs, &costs))
        return NULL;
    const shapec_cost_totals *totals = shapec_costs_totals(costs->pointer);
    return Py_BuildValue("NIIIIIII", handle_new(&algebra_kind, totals->algebra, costs, NULL),
                         totals->macs, totals->arithmetic, totals->moved_bytes, totals->parameters,
                         totals->weight_bytes, totals->peak_bytes, totals->cache_bytes_per_token);
}

VIEW_BINDING(costs)

PyMethodDef cost_functions[] = {FUNCTION(cost), FUNCTION(costs_totals), FUNCTION(costs_view), {0}};
