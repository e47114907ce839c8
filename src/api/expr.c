#include "api/api.h"
#include "sym/facts.h"
#include "sym/parse.h"
#include "sym/print.h"

static Expr (*const operations[])(Sym *, Expr, Expr) = {
    [SHAPEC_OP_ADD] = expr_add, [SHAPEC_OP_SUB] = expr_sub,
    [SHAPEC_OP_MUL] = expr_mul, [SHAPEC_OP_FLOOR_DIV] = expr_floor_div,
    [SHAPEC_OP_MOD] = expr_mod, [SHAPEC_OP_MIN] = expr_min,
    [SHAPEC_OP_MAX] = expr_max, [SHAPEC_OP_EQ] = expr_eq,
    [SHAPEC_OP_NE] = expr_ne,   [SHAPEC_OP_LT] = expr_lt,
    [SHAPEC_OP_LE] = expr_le,   [SHAPEC_OP_GT] = expr_gt,
    [SHAPEC_OP_GE] = expr_ge,   [SHAPEC_OP_AND] = expr_and,
    [SHAPEC_OP_OR] = expr_or,
};

shapec_status shapec_expr_constant(shapec_algebra *algebra, int64_t value, shapec_expr *result)
{
    API_BEGIN(algebra->context);
    *result = expr_const(algebra->sym, value);
    return API_END();
}

shapec_status shapec_expr_parse(shapec_algebra *algebra, const char *text, shapec_expr *result)
{
    API_BEGIN(algebra->context);
    Str source = api_text(algebra->context, text, "the expression");
    Expr symbol = sym_find_symbol(algebra->sym, source);
    *result = symbol != EXPR_UNKNOWN ? symbol : expr_parse(algebra->sym, source, NULL, NULL);
    return API_END();
}

shapec_status shapec_expr_apply(shapec_algebra *algebra, shapec_op op, shapec_expr a, shapec_expr b,
                                shapec_expr *result)
{
    API_BEGIN(algebra->context);
    if ((size_t)op >= COUNT_OF(operations))
        fail(&algebra->context->base, ERROR_USAGE, "there is no operation number %d", (int)op);
    *result = operations[op](algebra->sym, a, b);
    return API_END();
}

bool shapec_expr_as_constant(const shapec_algebra *algebra, shapec_expr expr, int64_t *value)
{
    return expr_as_const(algebra->sym, expr, value);
}

shapec_status shapec_expr_text(shapec_algebra *algebra, shapec_expr expr, shapec_string *text)
{
    API_BEGIN(algebra->context);
    *text = api_string(expr_text(algebra->sym, expr));
    return API_END();
}

shapec_status shapec_condition_text(shapec_algebra *algebra, shapec_expr condition,
                                    shapec_string *text)
{
    API_BEGIN(algebra->context);
    *text = api_string(condition_text(algebra->sym, condition));
    return API_END();
}

static int64_t bound_value(shapec_context *context, const Symbol *symbol,
                           const shapec_binding *bindings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Str name = api_text(context, bindings[i].symbol, "a binding's symbol");
        if (str_equal(name, symbol->name) || str_equal(name, symbol->identifier))
            return bindings[i].value;
    }
    fail(&context->base, ERROR_USAGE, "no value is given for \"%.*s\"", STR_ARG(symbol->name));
}

shapec_status shapec_expr_evaluate(shapec_algebra *algebra, shapec_expr expr,
                                   const shapec_binding *bindings, size_t count, int64_t *value)
{
    API_BEGIN(algebra->context);
    Context *context = &algebra->context->base;
    Sym *sym = algebra->sym;
    if (expr == EXPR_UNKNOWN)
        fail(context, ERROR_USAGE, "an unknown size has no value");
    int64_t *values = NEW_ARRAY(&context->scratch, int64_t, sym_symbol_count(sym));
    SymbolIdVec ids = {0};
    expr_collect_symbols(sym, expr, &context->scratch, &ids);
    for (uint32_t i = 0; i < ids.count; i++)
        values[ids.items[i]] =
            bound_value(algebra->context, sym_symbol(sym, ids.items[i]), bindings, count);
    if (!expr_evaluate(sym, expr, values, value)) {
        Str text = expr_text(sym, expr);
        fail(context, ERROR_USAGE, "%.*s overflows or divides by zero at these values",
             STR_ARG(text));
    }
    return API_END();
}

shapec_status shapec_condition_prove(shapec_algebra *algebra, shapec_expr condition,
                                     shapec_truth *truth)
{
    API_BEGIN(algebra->context);
    *truth = api_truth(sym_prove(algebra->sym, condition));
    return API_END();
}
