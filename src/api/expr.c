#include "api/api.h"
#include "sym/facts.h"
#include "sym/operation.h"
#include "sym/parse.h"
#include "sym/print.h"

#include <stdlib.h>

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
    *result = sym_decide_choices(algebra->sym, *result);
    return API_END();
}

static Expr build(Sym *sym, shapec_op op, const Expr *operands, size_t count)
{
    if ((size_t)op > SHAPEC_OP_SELECT)
        fail(sym_context(sym), ERROR_USAGE, "there is no operation number %d", (int)op);
    bool takes_any = op == SHAPEC_OP_ADD || op == SHAPEC_OP_MUL || op == SHAPEC_OP_MIN ||
                     op == SHAPEC_OP_MAX || op == SHAPEC_OP_AND || op == SHAPEC_OP_OR;
    size_t arity = op == SHAPEC_OP_ISQRT ? 1 : op == SHAPEC_OP_SELECT ? 3 : 2;
    if (takes_any ? count == 0 : count != arity)
        fail(sym_context(sym), ERROR_USAGE, "operation number %d cannot take %zu operands", (int)op,
             count);
    if (op == SHAPEC_OP_ISQRT)
        return expr_isqrt(sym, operands[0]);
    if (op == SHAPEC_OP_SELECT)
        return expr_select(sym, operands[0], operands[1], operands[2]);
    bool is_logical = op == SHAPEC_OP_AND || op == SHAPEC_OP_OR;
    Expr result = is_logical ? expr_and(sym, EXPR_TRUE, operands[0]) : operands[0];
    for (size_t i = 1; i < count; i++)
        result = operations[op](sym, result, operands[i]);
    return result;
}

shapec_status shapec_expr_build(shapec_algebra *algebra, shapec_op op, const shapec_expr *operands,
                                size_t count, shapec_expr *result)
{
    API_BEGIN(algebra->context);
    *result = build(algebra->sym, op, operands, count);
    if (op == SHAPEC_OP_MIN || op == SHAPEC_OP_MAX || op == SHAPEC_OP_SELECT)
        *result = sym_decide_choices(algebra->sym, *result);
    return API_END();
}

shapec_status shapec_expr_apply(shapec_algebra *algebra, shapec_op op, shapec_expr a, shapec_expr b,
                                shapec_expr *result)
{
    return shapec_expr_build(algebra, op, (shapec_expr[]){a, b}, 2, result);
}

shapec_status shapec_expr_substitute(shapec_algebra *algebra, shapec_expr expr,
                                     const shapec_expr *symbols, const shapec_expr *values,
                                     size_t count, shapec_expr *result)
{
    API_BEGIN(algebra->context);
    Sym *sym = algebra->sym;
    SymbolId id;
    for (size_t i = 0; i < count; i++)
        if (!expr_as_symbol(sym, symbols[i], &id))
            fail(sym_context(sym), ERROR_USAGE, "only a symbol can be replaced, and `%s` is none",
                 expr_text(sym, symbols[i]).data);
    *result = sym_decide_choices(sym, expr_substitute(sym, expr, symbols, values, count));
    return API_END();
}

shapec_status shapec_expr_simplify(shapec_algebra *algebra, shapec_expr expr, shapec_expr *result)
{
    API_BEGIN(algebra->context);
    *result = sym_simplify(algebra->sym, expr);
    return API_END();
}

shapec_status shapec_expr_parts(shapec_algebra *algebra, shapec_expr expr, shapec_parts *parts)
{
    static const shapec_op ops[] = {
        [OPERATION_CONSTANT] = SHAPEC_OP_CONSTANT,
        [OPERATION_SYMBOL] = SHAPEC_OP_SYMBOL,
        [OPERATION_ADD] = SHAPEC_OP_ADD,
        [OPERATION_MUL] = SHAPEC_OP_MUL,
        [OPERATION_FLOOR_DIV] = SHAPEC_OP_FLOOR_DIV,
        [OPERATION_MOD] = SHAPEC_OP_MOD,
        [OPERATION_MIN] = SHAPEC_OP_MIN,
        [OPERATION_MAX] = SHAPEC_OP_MAX,
        [OPERATION_ISQRT] = SHAPEC_OP_ISQRT,
        [OPERATION_SELECT] = SHAPEC_OP_SELECT,
        [OPERATION_EQ] = SHAPEC_OP_EQ,
        [OPERATION_NE] = SHAPEC_OP_NE,
        [OPERATION_LE] = SHAPEC_OP_LE,
        [OPERATION_GE] = SHAPEC_OP_GE,
        [OPERATION_AND] = SHAPEC_OP_AND,
        [OPERATION_OR] = SHAPEC_OP_OR,
    };
    API_BEGIN(algebra->context);
    if (expr == EXPR_UNKNOWN)
        fail(&algebra->context->base, ERROR_USAGE, "an unknown size has no parts");
    Operation operation = expr_operation(algebra->sym, expr);
    _Static_assert(sizeof parts->operands == sizeof operation.operands, "the same limit");
    parts->op = ops[operation.kind];
    parts->count = operation.count;
    memcpy(parts->operands, operation.operands, operation.count * sizeof(Expr));
    return API_END();
}

static int compare_ids(const void *left, const void *right)
{
    SymbolId a = *(const SymbolId *)left;
    SymbolId b = *(const SymbolId *)right;
    return (a > b) - (a < b);
}

shapec_status shapec_expr_symbols(shapec_algebra *algebra, shapec_expr expr, shapec_expr *symbols,
                                  size_t capacity, size_t *count)
{
    API_BEGIN(algebra->context);
    SymbolIdVec ids = {0};
    expr_collect_symbols(algebra->sym, expr, &algebra->context->base.scratch, &ids);
    if (ids.count)
        qsort(ids.items, ids.count, sizeof *ids.items, compare_ids);
    for (size_t i = 0; i < ids.count && i < capacity; i++)
        symbols[i] = sym_symbol(algebra->sym, ids.items[i])->expr;
    *count = ids.count;
    return API_END();
}

shapec_status shapec_expr_range(shapec_algebra *algebra, shapec_expr expr, int64_t *min,
                                int64_t *max)
{
    API_BEGIN(algebra->context);
    *min = sym_minimum(algebra->sym, expr);
    *max = sym_maximum(algebra->sym, expr);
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

shapec_status shapec_condition_example(shapec_algebra *algebra, shapec_expr condition,
                                       shapec_binding *sizes, size_t capacity, size_t *count,
                                       bool *found)
{
    API_BEGIN(algebra->context);
    Example example;
    *found = sym_find_example(algebra->sym, condition, &algebra->context->base.scratch, &example);
    *count = 0;
    for (uint32_t i = 0; *found && i < example.symbols.count; i++) {
        SymbolId id = example.symbols.items[i];
        Str name = sym_symbol(algebra->sym, id)->name; /* A symbol that no result shows has none. */
        if (name.size && (*count)++ < capacity)
            sizes[*count - 1] = (shapec_binding){name.data, example.sizes[id]};
    }
    return API_END();
}
