/* shapec/expr.h. An expression is its handle's number. These calls are too short to gain from
 * releasing the GIL. */
#include "handle.h"

DEFINE_HANDLE(algebra, NULL);

PyObject *expr_at(const void *exprs, size_t index)
{
    return PyLong_FromUnsignedLong(((const shapec_expr *)exprs)[index]);
}

BINDING(expr_constant)
{
    Handle *algebra;
    long long value;
    if (!PyArg_ParseTuple(arguments, "O&L", as_algebra, &algebra, &value))
        return NULL;
    HOLD(algebra);
    shapec_expr result;
    if (!succeeded(algebra, shapec_expr_constant(algebra->pointer, value, &result)))
        return NULL;
    return PyLong_FromUnsignedLong(result);
}

BINDING(expr_parse)
{
    Handle *algebra;
    const char *text;
    if (!PyArg_ParseTuple(arguments, "O&s", as_algebra, &algebra, &text))
        return NULL;
    HOLD(algebra);
    shapec_expr result;
    if (!succeeded(algebra, shapec_expr_parse(algebra->pointer, text, &result)))
        return NULL;
    return PyLong_FromUnsignedLong(result);
}

BINDING(expr_apply)
{
    Handle *algebra;
    int op;
    shapec_expr a, b, result;
    if (!PyArg_ParseTuple(arguments, "O&iII", as_algebra, &algebra, &op, &a, &b))
        return NULL;
    HOLD(algebra);
    if (!succeeded(algebra, shapec_expr_apply(algebra->pointer, (shapec_op)op, a, b, &result)))
        return NULL;
    return PyLong_FromUnsignedLong(result);
}

BINDING(expr_as_constant)
{
    Handle *algebra;
    shapec_expr expr;
    if (!PyArg_ParseTuple(arguments, "O&I", as_algebra, &algebra, &expr))
        return NULL;
    HOLD(algebra);
    int64_t value;
    bool is_constant = shapec_expr_as_constant(algebra->pointer, expr, &value);
    return is_constant ? PyLong_FromLongLong(value) : Py_NewRef(Py_None);
}

BINDING(expr_text)
{
    Handle *algebra;
    shapec_expr expr;
    int is_condition;
    if (!PyArg_ParseTuple(arguments, "O&Ip", as_algebra, &algebra, &expr, &is_condition))
        return NULL;
    HOLD(algebra);
    shapec_string text;
    shapec_status status =
        (is_condition ? shapec_condition_text : shapec_expr_text)(algebra->pointer, expr, &text);
    return succeeded(algebra, status) ? text_of(text) : NULL;
}

bool read_binding(PyObject *pair, void *binding)
{
    const char *symbol;
    long long value;
    if (!PyArg_ParseTuple(pair, "sL", &symbol, &value))
        return false;
    *(shapec_binding *)binding = (shapec_binding){symbol, value};
    return true;
}

BINDING(expr_evaluate)
{
    Handle *algebra;
    shapec_expr expr;
    PyObject *pairs;
    if (!PyArg_ParseTuple(arguments, "O&IO", as_algebra, &algebra, &expr, &pairs))
        return NULL;
    size_t count;
    FREED shapec_binding *bindings = array_of(pairs, sizeof *bindings, read_binding, &count);
    if (!bindings)
        return NULL;
    HOLD(algebra);
    int64_t value;
    shapec_status status = shapec_expr_evaluate(algebra->pointer, expr, bindings, count, &value);
    return succeeded(algebra, status) ? PyLong_FromLongLong(value) : NULL;
}

BINDING(condition_prove)
{
    Handle *algebra;
    shapec_expr condition;
    if (!PyArg_ParseTuple(arguments, "O&I", as_algebra, &algebra, &condition))
        return NULL;
    HOLD(algebra);
    shapec_truth truth;
    if (!succeeded(algebra, shapec_condition_prove(algebra->pointer, condition, &truth)))
        return NULL;
    return truth_of(truth);
}

PyMethodDef expr_functions[] = {
    FUNCTION(expr_constant),   FUNCTION(expr_parse),
    FUNCTION(expr_apply),      FUNCTION(expr_as_constant),
    FUNCTION(expr_text),       FUNCTION(expr_evaluate),
    FUNCTION(condition_prove), {0},
};
