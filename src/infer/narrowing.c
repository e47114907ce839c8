/* The options that limit symbols or state facts about them. */
#include "infer/walk.h"

#include "infer/merge.h"
#include "sym/parse.h"

static bool has_word(Str text, Str word)
{
    for (size_t at = 0; at + word.size <= text.size; at++) {
        size_t end = at + word.size;
        if (str_equal(str_slice(text, at, end), word) &&
            (!at || !char_is_word(text.data[at - 1])) &&
            (end == text.size || !char_is_word(text.data[end])))
            return true;
    }
    return false;
}

bool options_mention(const InferOptions *options, Str symbol)
{
    for (size_t i = 0; i < options->dim_count; i++)
        if (str_equal(options->dims[i].name, symbol))
            return true;
    /* An assumption spells a name that is no identifier in another way. */
    for (size_t i = 0; i < symbol.size; i++)
        if (!char_is_word(symbol.data[i]))
            return options->assumption_count;
    for (size_t i = 0; i < options->assumption_count; i++)
        if (has_word(options->assumptions[i], symbol))
            return true;
    return false;
}

/* A symbol, or a labelled axis under the name that `assumes` gives it. */
static Expr size_called(void *user, Str name)
{
    Walk *walk = user;
    Sym *sym = walk->analysis->sym;
    Expr size = sym_find_symbol(sym, name);
    for (uint32_t i = 0; size == EXPR_UNKNOWN && name.size && i < walk->labels.count; i++)
        if (str_equal(walk->labels.items[i].name, name))
            size = walk->labels.items[i].size;
    return size;
}

static _Noreturn void fail_on_name(Walk *walk, Str name)
{
    Sym *sym = walk->analysis->sym;
    Context *context = walk->context;
    error_begin(context, ERROR_USAGE);
    error_append(context, "%s: no input symbol is called \"%.*s\"; ",
                 walk->analysis->model->path.data, STR_ARG(name));
    uint32_t listed = 0;
    for (SymbolId id = 0; id < sym_symbol_count(sym); id++) {
        if (sym_symbol(sym, id)->kind == SYMBOL_INPUT) {
            error_append(context, "%s", listed ? "" : "the symbols are ");
            error_list_name(context, listed++, sym_symbol(sym, id)->name);
        }
    }
    error_append(context, "%s", listed ? "" : "there are none");
    fail_again(context);
}

static Expr range_condition(Walk *walk, const DimOption *dim)
{
    Sym *sym = walk->analysis->sym;
    Expr size = size_called(walk, dim->name);
    if (size == EXPR_UNKNOWN)
        fail_on_name(walk, dim->name);
    Interval range = dim->range;
    Expr above =
        range.min == INT64_MIN ? EXPR_TRUE : expr_ge(sym, size, expr_const(sym, range.min));
    Expr below =
        range.max == INT64_MAX ? EXPR_TRUE : expr_le(sym, size, expr_const(sym, range.max));
    return expr_and(sym, above, below);
}

/* What an option says of a name, it says of each axis that bears the name. */
static ExprVec for_each_axis(Walk *walk, Expr condition)
{
    Sym *sym = walk->analysis->sym;
    Arena *scratch = &walk->context->scratch;
    ExprVec conditions = {0};
    VEC_PUSH(scratch, &conditions, condition);
    for (uint32_t i = 0; walk->options->separates_axes && i < walk->labels.count; i++) {
        const AxisLabel *label = &walk->labels.items[i];
        if (!expr_as_symbol(sym, label->stated, &(SymbolId){0}))
            continue;
        Expr own = expr_substitute(sym, condition, &label->stated, &label->size, 1);
        if (own != condition)
            VEC_PUSH(scratch, &conditions, own);
    }
    return conditions;
}

static bool assume_all(Sym *sym, ExprVec conditions)
{
    for (uint32_t i = 0; i < conditions.count; i++)
        if (!sym_assume(sym, conditions.items[i]))
            return false;
    return true;
}

/* An axis called `past + 1` has a size once `past` is pinned, unless an option gave it another. */
static void pin_labelled_axes(Walk *walk)
{
    Sym *sym = walk->analysis->sym;
    for (uint32_t i = 0; i < walk->labels.count; i++) {
        const AxisLabel *label = &walk->labels.items[i];
        Expr stated = sym_simplify(sym, label->stated);
        if (expr_as_const(sym, stated, &(int64_t){0}))
            sym_assume(sym, expr_eq(sym, label->size, stated));
    }
}

void walk_narrow_inputs(Walk *walk)
{
    const InferOptions *options = walk->options;
    Analysis *analysis = walk->analysis;
    const char *path = analysis->model->path.data;
    size_t count = options->dim_count + options->assumption_count;
    analysis->is_narrowed = options->input_count || count;
    if (!count)
        return;

    /* All are stated before any is a fact, or a pinned name would vanish from the later ones. */
    ExprVec *stated = NEW_ARRAY(&walk->context->scratch, ExprVec, count);
    ExprVec *assumed = stated + options->dim_count;
    for (size_t i = 0; i < options->dim_count; i++)
        stated[i] = for_each_axis(walk, range_condition(walk, &options->dims[i]));
    for (size_t i = 0; i < options->assumption_count; i++)
        assumed[i] =
            for_each_axis(walk, expr_parse(analysis->sym, options->assumptions[i], NULL, NULL));

    for (size_t i = 0; i < options->dim_count; i++)
        if (!assume_all(analysis->sym, stated[i]))
            fail(walk->context, ERROR_USAGE,
                 "%s: the range given for \"%.*s\" is empty, or outside what it can be", path,
                 STR_ARG(options->dims[i].name));
    for (size_t i = 0; i < options->assumption_count; i++)
        if (!assume_all(analysis->sym, assumed[i]))
            fail(walk->context, ERROR_USAGE,
                 "%s: the assumption \"%.*s\" cannot hold, given the other facts", path,
                 STR_ARG(options->assumptions[i]));
    pin_labelled_axes(walk);

    const ValueIdVec *inputs = &analysis->model->graph->inputs;
    for (uint32_t i = 0; i < inputs->count; i++) {
        const Abstract **value = &walk->values[inputs->items[i]];
        *value = abstract_simplify(&analysis->pool, *value);
    }
}
