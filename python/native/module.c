/* The module shapec._core. */
#include "handle.h"

/* clang-format off */
#define CONSTANT(name) {#name, SHAPEC_##name}
/* clang-format on */

static const struct {
    const char *name;
    long value;
} constants[] = {
    CONSTANT(OPTION_FREEZE_INITIALIZERS),
    CONSTANT(OPTION_SHAPES_ONLY),
    CONSTANT(OPTION_MAX_BATCH_SIZE),
    CONSTANT(OPTION_MAX_SEQ_SIZE),
    CONSTANT(OPTION_ALIGNMENT),
    CONSTANT(OPTION_VIEWS),
    CONSTANT(OPTION_IN_PLACE),
    CONSTANT(OPTION_REORDER),
    CONSTANT(OPTION_ARENA),
    CONSTANT(OPTION_ARENA_ONLY),
    CONSTANT(KIND_UNKNOWN),
    CONSTANT(KIND_TENSOR),
    CONSTANT(KIND_SCALAR),
    CONSTANT(KIND_NONE),
    CONSTANT(VIEW_JSON),
    CONSTANT(OP_ADD),
    CONSTANT(OP_SUB),
    CONSTANT(OP_MUL),
    CONSTANT(OP_FLOOR_DIV),
    CONSTANT(OP_MOD),
    CONSTANT(OP_MIN),
    CONSTANT(OP_MAX),
    CONSTANT(OP_EQ),
    CONSTANT(OP_NE),
    CONSTANT(OP_LT),
    CONSTANT(OP_LE),
    CONSTANT(OP_GT),
    CONSTANT(OP_GE),
    CONSTANT(OP_AND),
    CONSTANT(OP_OR),
};

static PyMethodDef *const function_tables[] = {
    context_functions,    shared_functions,   model_functions,      analysis_functions,
    expr_functions,       passes_functions,   specialize_functions, plan_functions,
    check_functions,      env_functions,      bound_functions,      cost_functions,
    generalize_functions, simplify_functions,
};

static int fill_module(PyObject *module)
{
    for (size_t i = 0; i < Py_ARRAY_LENGTH(constants); i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0)
            return -1;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(function_tables); i++)
        if (PyModule_AddFunctions(module, function_tables[i]) < 0)
            return -1;
    return PyModule_AddStringConstant(module, "VERSION", shapec_version());
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill_module}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "shapec._core", .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    return PyModuleDef_Init(&definition);
}
