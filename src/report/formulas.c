#include "report/formulas.h"

#include "base/hash.h"
#include "sym/operation.h"
#include "sym/print.h"

#include <inttypes.h>

enum { NO_ROW = UINT32_MAX };

static uint32_t find_row(const Formulas *formulas, Expr expr)
{
    uint32_t row;
    for (Probe probe = table_probe(&formulas->index, hash_bytes(&expr, sizeof expr));
         table_next(&probe, &row);)
        if (formulas->rows.items[row] == expr)
            return row;
    return NO_ROW;
}

static uint32_t row_of(Formulas *formulas, Expr expr)
{
    uint32_t row = find_row(formulas, expr);
    if (row != NO_ROW)
        return row;
    Operation operation = expr_operation(formulas->sym, expr);
    for (size_t i = 0; i < operation.count; i++)
        row_of(formulas, operation.operands[i]);
    VEC_PUSH(formulas->arena, &formulas->rows, expr);
    table_insert(formulas->arena, &formulas->index, hash_bytes(&expr, sizeof expr),
                 formulas->rows.count - 1);
    return formulas->rows.count - 1;
}

void formulas_add(Formulas *formulas, Str text, Expr expr)
{
    if (expr == EXPR_UNKNOWN || strmap_find(&formulas->texts, text))
        return;
    text = arena_str(formulas->arena, text);
    strmap_put(formulas->arena, &formulas->texts, text, 0);
    VEC_PUSH(formulas->arena, &formulas->named, (NamedFormula){text, row_of(formulas, expr)});
}

void formulas_add_size(Formulas *formulas, Expr size)
{
    int64_t value;
    if (size != EXPR_UNKNOWN && !expr_as_const(formulas->sym, size, &value))
        formulas_add(formulas, expr_text(formulas->sym, size), size);
}

/* A constant is text, since JSON's numbers lose digits in a browser. */
static void write_row(Json *json, const Formulas *formulas, Expr expr)
{
    static const char *const names[] = {
        [OPERATION_CONSTANT] = "constant",
        [OPERATION_SYMBOL] = "symbol",
        [OPERATION_ADD] = "add",
        [OPERATION_MUL] = "mul",
        [OPERATION_FLOOR_DIV] = "div",
        [OPERATION_MOD] = "mod",
        [OPERATION_MIN] = "min",
        [OPERATION_MAX] = "max",
        [OPERATION_ISQRT] = "isqrt",
        [OPERATION_SELECT] = "select",
        [OPERATION_EQ] = "eq",
        [OPERATION_NE] = "ne",
        [OPERATION_LE] = "le",
        [OPERATION_GE] = "ge",
        [OPERATION_AND] = "and",
        [OPERATION_OR] = "or",
    };
    Operation operation = expr_operation(formulas->sym, expr);
    int64_t value;
    json_array(json, NULL);
    json_string(json, NULL, str_of(names[operation.kind]));
    if (expr_as_const(formulas->sym, expr, &value))
        json_string(json, NULL, arena_format(formulas->arena, "%" PRId64, value));
    else if (operation.kind == OPERATION_SYMBOL)
        json_string(json, NULL, expr_text(formulas->sym, expr));
    for (size_t i = 0; i < operation.count; i++)
        json_int(json, NULL, find_row(formulas, operation.operands[i]));
    json_array_end(json);
}

void formulas_write(Json *json, const Formulas *formulas)
{
    json_array(json, "formulas");
    for (uint32_t i = 0; i < formulas->rows.count; i++)
        write_row(json, formulas, formulas->rows.items[i]);
    json_array_end(json);
    json_array(json, "formula_rows");
    for (uint32_t i = 0; i < formulas->named.count; i++) {
        json_array(json, NULL);
        json_string(json, NULL, formulas->named.items[i].text);
        json_int(json, NULL, formulas->named.items[i].row);
        json_array_end(json);
    }
    json_array_end(json);
}
