/* shapec/env.h. */
#include "handle.h"

DEFINE_HANDLE(env, shapec_env_free);

/* Gives the environment and its algebra. */
BINDING(env_new)
{
    Handle *context;
    if (!PyArg_ParseTuple(arguments, "O&", as_context, &context))
        return NULL;
    HOLD(context);
    shapec_env *env;
    if (!succeeded(context, shapec_env_new(context->shared->context, &env)))
        return NULL;
    PyObject *owner = handle_new(&env_kind, env, context, NULL);
    if (!owner)
        return NULL;
    return Py_BuildValue("NN", owner,
                         handle_new(&algebra_kind, shapec_env_algebra(env), context, owner));
}

static bool read_integer(PyObject *item, void *result)
{
    long long value;
    if (!PyArg_Parse(item, "L", &value))
        return false;
    *(int64_t *)result = value;
    return true;
}

BINDING(env_add)
{
    Handle *env;
    const char *name;
    int is_input;
    long long min, max;
    PyObject *given;
    int64_t example;
    if (!PyArg_ParseTuple(arguments, "O&spLLO", as_env, &env, &name, &is_input, &min, &max, &given))
        return NULL;
    bool has_example = given != Py_None;
    if (has_example && !read_integer(given, &example))
        return NULL;
    HOLD(env);
    shapec_expr symbol;
    shapec_status status = is_input ? shapec_env_add_input(env->pointer, name, min, max,
                                                           has_example ? &example : NULL, &symbol)
                                    : shapec_env_add_data(env->pointer, name, min, max, &symbol);
    return succeeded(env, status) ? PyLong_FromUnsignedLong(symbol) : NULL;
}

/* shapec_NAME(env, expr, &result). */
#define QUERY(name, Result, convert)                                                               \
    BINDING(name)                                                                                  \
    {                                                                                              \
        Handle *env;                                                                               \
        shapec_expr expr;                                                                          \
        if (!PyArg_ParseTuple(arguments, "O&I", as_env, &env, &expr))                              \
            return NULL;                                                                           \
        HOLD(env);                                                                                 \
        Result result;                                                                             \
        return succeeded(env, shapec_##name(env->pointer, expr, &result)) ? convert(result)        \
                                                                          : NULL;                  \
    }

QUERY(env_statically_known, bool, PyBool_FromLong)
QUERY(env_guard, shapec_truth, truth_of)
QUERY(env_guard_size_oblivious, shapec_truth, truth_of)

BINDING(env_check)
{
    Handle *env;
    shapec_expr condition;
    if (!PyArg_ParseTuple(arguments, "O&I", as_env, &env, &condition))
        return NULL;
    HOLD(env);
    return none_if(succeeded(env, shapec_env_check(env->pointer, condition)));
}

static bool read_expr(PyObject *item, void *expr)
{
    return PyArg_Parse(item, "I", expr);
}

BINDING(env_reshape)
{
    Handle *env;
    PyObject *size_tuple, *target_tuple;
    if (!PyArg_ParseTuple(arguments, "O&OO", as_env, &env, &size_tuple, &target_tuple))
        return NULL;
    size_t rank, new_rank;
    FREED shapec_expr *sizes = array_of(size_tuple, sizeof *sizes, read_expr, &rank);
    if (!sizes)
        return NULL;
    FREED shapec_expr *target = array_of(target_tuple, sizeof *target, read_expr, &new_rank);
    if (!target)
        return NULL;
    FREED shapec_expr *result = PyMem_Calloc(new_rank, sizeof *result);
    if (!result)
        return PyErr_NoMemory();
    HOLD(env);
    if (!succeeded(env, shapec_env_reshape(env->pointer, sizes, rank, target, new_rank, result)))
        return NULL;
    return list_of(result, new_rank, expr_at);
}

BINDING(env_scope)
{
    Handle *env;
    int enter;
    if (!PyArg_ParseTuple(arguments, "O&p", as_env, &env, &enter))
        return NULL;
    HOLD(env);
    return none_if(succeeded(env, (enter ? shapec_env_push : shapec_env_pop)(env->pointer)));
}

BINDING(env_recorded)
{
    Handle *env;
    int wants_guards;
    if (!PyArg_ParseTuple(arguments, "O&p", as_env, &env, &wants_guards))
        return NULL;
    HOLD(env);
    size_t count;
    const shapec_expr *conditions =
        (wants_guards ? shapec_env_guards : shapec_env_asserts)(env->pointer, &count);
    return list_of(conditions, count, expr_at);
}

BINDING(env_guards_hold)
{
    Handle *env;
    PyObject *tuple;
    if (!PyArg_ParseTuple(arguments, "O&O", as_env, &env, &tuple))
        return NULL;
    size_t count;
    FREED int64_t *inputs = array_of(tuple, sizeof *inputs, read_integer, &count);
    if (!inputs)
        return NULL;
    HOLD(env);
    return PyBool_FromLong(shapec_env_guards_hold(env->pointer, inputs, count));
}

PyMethodDef env_functions[] = {
    FUNCTION(env_new),
    FUNCTION(env_add),
    FUNCTION(env_statically_known),
    FUNCTION(env_guard),
    FUNCTION(env_guard_size_oblivious),
    FUNCTION(env_check),
    FUNCTION(env_reshape),
    FUNCTION(env_scope),
    FUNCTION(env_recorded),
    FUNCTION(env_guards_hold),
    {0},
};
