/* shapec/expr.h. An expression is its handle's number. Most of these calls are too short to gain
 * from releasing the GIL. */
#include "handle.h"

#include <string.h>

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

static bool read_expr(PyObject *item, void *expr)
{
    return PyArg_Parse(item, "I", expr);
}

BINDING(expr_isqrt)
{
    Handle *algebra;
    shapec_expr expr, result;
    if (!PyArg_ParseTuple(arguments, "O&I", as_algebra, &algebra, &expr))
        return NULL;
    HOLD(algebra);
    if (!succeeded(algebra,
                   shapec_expr_build(algebra->pointer, SHAPEC_OP_ISQRT, &expr, 1, &result)))
        return NULL;
    return PyLong_FromUnsignedLong(result);
}

BINDING(expr_simplify)
{
    Handle *algebra;
    shapec_expr expr, result;
    if (!PyArg_ParseTuple(arguments, "O&I", as_algebra, &algebra, &expr))
        return NULL;
    HOLD(algebra);
    if (!succeeded(algebra, shapec_expr_simplify(algebra->pointer, expr, &result)))
        return NULL;
    return PyLong_FromUnsignedLong(result);
}

/* Takes one tuple with the symbols, and then their values. */
BINDING(expr_substitute)
{
    Handle *algebra;
    shapec_expr expr, result;
    PyObject *tuple;
    if (!PyArg_ParseTuple(arguments, "O&IO", as_algebra, &algebra, &expr, &tuple))
        return NULL;
    size_t count;
    FREED shapec_expr *exprs = array_of(tuple, sizeof *exprs, read_expr, &count);
    if (!exprs)
        return NULL;
    HOLD(algebra);
    shapec_status status = shapec_expr_substitute(algebra->pointer, expr, exprs, exprs + count / 2,
                                                  count / 2, &result);
    return succeeded(algebra, status) ? PyLong_FromUnsignedLong(result) : NULL;
}

/* Gives the operator as Python spells it, and the operands. */
BINDING(expr_parts)
{
    static const char *const spellings[] = {
        [SHAPEC_OP_ADD] = "+",         [SHAPEC_OP_MUL] = "*",     [SHAPEC_OP_FLOOR_DIV] = "//",
        [SHAPEC_OP_MOD] = "%",         [SHAPEC_OP_MIN] = "min",   [SHAPEC_OP_MAX] = "max",
        [SHAPEC_OP_EQ] = "==",         [SHAPEC_OP_NE] = "!=",     [SHAPEC_OP_LE] = "<=",
        [SHAPEC_OP_GE] = ">=",         [SHAPEC_OP_AND] = "and",   [SHAPEC_OP_OR] = "or",
        [SHAPEC_OP_ISQRT] = "isqrt",   [SHAPEC_OP_SELECT] = "if", [SHAPEC_OP_CONSTANT] = "constant",
        [SHAPEC_OP_SYMBOL] = "symbol",
    };
    Handle *algebra;
    shapec_expr expr;
    if (!PyArg_ParseTuple(arguments, "O&I", as_algebra, &algebra, &expr))
        return NULL;
    HOLD(algebra);
    shapec_parts parts;
    if (!succeeded(algebra, shapec_expr_parts(algebra->pointer, expr, &parts)))
        return NULL;
    return Py_BuildValue("sN", spellings[parts.op], list_of(parts.operands, parts.count, expr_at));
}

BINDING(expr_symbols)
{
    Handle *algebra;
    shapec_expr expr;
    if (!PyArg_ParseTuple(arguments, "O&I", as_algebra, &algebra, &expr))
        return NULL;
    HOLD(algebra);
    size_t count;
    if (!succeeded(algebra, shapec_expr_symbols(algebra->pointer, expr, NULL, 0, &count)))
        return NULL;
    FREED shapec_expr *symbols = PyMem_Calloc(count, sizeof *symbols);
    if (!symbols)
        return PyErr_NoMemory();
    if (!succeeded(algebra, shapec_expr_symbols(algebra->pointer, expr, symbols, count, &count)))
        return NULL;
    return list_of(symbols, count, expr_at);
}

BINDING(expr_range)
{
    Handle *algebra;
    shapec_expr expr;
    if (!PyArg_ParseTuple(arguments, "O&I", as_algebra, &algebra, &expr))
        return NULL;
    HOLD(algebra);
    int64_t min, max;
    if (!succeeded(algebra, shapec_expr_range(algebra->pointer, expr, &min, &max)))
        return NULL;
    return Py_BuildValue("LL", (long long)min, (long long)max);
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

static PyObject *binding_at(const void *bindings, size_t index)
{
    shapec_binding binding = ((const shapec_binding *)bindings)[index];
    shapec_string name = {binding.symbol, strlen(binding.symbol)};
    return Py_BuildValue("NL", text_of(name), (long long)binding.value);
}

/* Gives pairs of a name and a size, or None. */
BINDING(condition_example)
{
    Handle *algebra;
    shapec_expr condition;
    if (!PyArg_ParseTuple(arguments, "O&I", as_algebra, &algebra, &condition))
        return NULL;
    HOLD(algebra);
    for (size_t capacity = 64, count;; capacity = count) {
        FREED shapec_binding *sizes = PyMem_Calloc(capacity, sizeof *sizes);
        if (!sizes)
            return PyErr_NoMemory();
        bool found;
        if (!WORK(algebra, shapec_condition_example(algebra->pointer, condition, sizes, capacity,
                                                    &count, &found)))
            return NULL;
        if (count <= capacity)
            return found ? list_of(sizes, count, binding_at) : Py_NewRef(Py_None);
    }
}

PyMethodDef expr_functions[] = {
    FUNCTION(expr_constant),    FUNCTION(expr_parse),        FUNCTION(expr_apply),
    FUNCTION(expr_isqrt),       FUNCTION(expr_simplify),     FUNCTION(expr_substitute),
    FUNCTION(expr_parts),       FUNCTION(expr_symbols),      FUNCTION(expr_range),
    FUNCTION(expr_as_constant), FUNCTION(expr_text),         FUNCTION(expr_evaluate),
    FUNCTION(condition_prove),  FUNCTION(condition_example), {0},
};
