#include "infer/result/result.h"

#include "sym/facts.h"
#include "sym/print.h"

bool analysis_excludes_default(const Analysis *analysis, ValueId input)
{
    const Literal *fallback = model_value(analysis->model, input)->constant;
    const Abstract *value = analysis->values[input];
    if (!analysis->is_narrowed || !fallback || !value || value->kind != ABSTRACT_TENSOR)
        return false;
    Sym *sym = analysis->sym;
    const Abstract *given = abstract_of_literal((Pool *)&analysis->pool, fallback);
    if (given->dtype != value->dtype)
        return true;
    if (!shape_has_rank(value->shape))
        return false;
    return !shape_has_rank(given->shape) ||
           sym_prove(sym, shapes_are_equal(sym, value->shape, given->shape)) == PROOF_FALSE;
}

static bool is_derived_size(const Analysis *analysis, Expr size)
{
    return size != EXPR_UNKNOWN && !expr_has_kind(analysis->sym, size, SYMBOL_OPAQUE);
}

bool analysis_is_derived(const Analysis *analysis, const Abstract *value)
{
    if (value->kind != ABSTRACT_CHOICE && !shape_has_rank(value->shape))
        return false;
    for (int axis = 0; axis < value->shape.rank; axis++)
        if (!is_derived_size(analysis, value->shape.sizes[axis]))
            return false;
    for (uint32_t i = 0; value->items && i < value->count; i++)
        if (!analysis_is_derived(analysis, value->items[i]))
            return false;
    if (value->kind != ABSTRACT_LIST || value->items)
        return true;
    return is_derived_size(analysis, value->length) && value->member &&
           analysis_is_derived(analysis, value->member);
}

void statement_add_equality(Text *statement, Sym *sym, Str axis, Expr size)
{
    text_add(statement, statement->size ? " and " : "");
    size_t start = statement->size;
    for (size_t i = 0; i < axis.size; i++) {
        if (!char_is_word(axis.data[i]))
            continue;
        if (statement->size == start && char_is_digit(axis.data[i]))
            text_add(statement, "dim_");
        else if (statement->size > start && !char_is_word(axis.data[i - 1]))
            text_char(statement, '_');
        text_char(statement, axis.data[i]);
    }
    SymbolId id;
    Str text =
        expr_as_symbol(sym, size, &id) ? sym_symbol(sym, id)->identifier : expr_text(sym, size);
    bool needs_brackets = expr_as_select(sym, size, &(Expr){0}, &(Expr){0}, &(Expr){0});
    text_format(statement, needs_brackets ? " == (%.*s)" : " == %.*s", STR_ARG(text));
}
