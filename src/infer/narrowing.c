/* The options that limit sizes or state facts about them. Those about inputs apply before the walk.
 * Those about data symbols and output axes apply after it, when these have names. */
#include "infer/walk.h"

#include "base/limits.h"
#include "infer/declared.h"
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

static Expr input_size_called(const Walk *walk, Str name)
{
    Expr size = sym_find_symbol(walk->analysis->sym, name);
    for (uint32_t i = 0; size == EXPR_UNKNOWN && name.size && i < walk->labels.count; i++)
        if (str_equal(walk->labels.items[i].name, name))
            size = walk->labels.items[i].size;
    return size;
}

/* The axis that is declared with this name, or that it names as `VALUE_AXIS`. Otherwise -1. */
static int axis_called(const Value *value, Str name)
{
    const Type *type = value->declared;
    for (int axis = 0; type && type->kind == TYPE_TENSOR && axis < type->rank; axis++)
        if (!is_placeholder(name) && str_equal(type->sizes[axis].text, name))
            return axis;
    size_t length = value->name.size;
    int64_t axis;
    bool is_numbered = length && name.size > length + 1 && str_starts_with(name, value->name) &&
                       name.data[length] == '_' &&
                       str_to_int(str_slice(name, length + 1, name.size), &axis);
    return is_numbered && axis >= 0 && axis < LIMIT_RANK ? (int)axis : -1;
}

Expr analysis_find_size(const Analysis *analysis, Str name)
{
    const ValueIdVec *outputs = &analysis->model->graph->outputs;
    Expr size = input_size_called(analysis->walk, name);
    for (uint32_t i = 0; size == EXPR_UNKNOWN && i < outputs->count; i++) {
        int axis = axis_called(model_value(analysis->model, outputs->items[i]), name);
        const Abstract *value = analysis->values[outputs->items[i]];
        if (axis >= 0 && value && axis < value->shape.rank)
            size = value->shape.sizes[axis];
    }
    return size;
}

static _Noreturn void fail_on_name(Walk *walk, Str name)
{
    const Analysis *analysis = walk->analysis;
    Context *context = walk->context;
    walk_list_symbols(walk);
    error_begin(context, ERROR_USAGE);
    error_append(context, "%s: no symbol is called \"%.*s\"; ", analysis->model->path.data,
                 STR_ARG(name));
    uint32_t listed = 0;
    for (uint32_t i = 0; i < analysis->symbols.count; i++) {
        const Symbol *symbol = sym_symbol(analysis->sym, analysis->symbols.items[i]);
        if (symbol->kind == SYMBOL_INPUT || !walk->options->avoids_assumptions) {
            error_append(context, "%s", listed ? "" : "the symbols are ");
            error_list_name(context, listed++, symbol->name);
        }
    }
    error_append(context, "%s", listed ? "" : "there are none");
    fail_again(context);
}

/* Options are numbered with the dims first, and then the assumptions. */
static Expr option_condition(const Walk *walk, uint32_t index, NameResolver resolve, void *user)
{
    Sym *sym = walk->analysis->sym;
    const InferOptions *options = walk->options;
    if (index >= options->dim_count)
        return expr_parse(sym, options->assumptions[index - options->dim_count], resolve, user);
    Expr size = resolve(user, options->dims[index].name);
    Interval range = options->dims[index].range;
    Expr above =
        range.min == INT64_MIN ? EXPR_TRUE : expr_ge(sym, size, expr_const(sym, range.min));
    Expr below =
        range.max == INT64_MAX ? EXPR_TRUE : expr_le(sym, size, expr_const(sym, range.max));
    return expr_and(sym, above, below);
}

static void assume_option(Walk *walk, uint32_t index, Expr condition, ErrorKind kind)
{
    const InferOptions *options = walk->options;
    const char *path = walk->analysis->model->path.data;
    if (index >= options->dim_count && condition != EXPR_UNKNOWN)
        VEC_PUSH(walk->arena, &walk->analysis->given_facts, condition);
    if (sym_assume(walk->analysis->sym, condition))
        return;
    if (index < options->dim_count)
        fail(walk->context, kind,
             "%s: the range given for \"%.*s\" is empty, or outside what it can be", path,
             STR_ARG(options->dims[index].name));
    fail(walk->context, kind, "%s: the assumption \"%.*s\" cannot hold, given the other facts",
         path, STR_ARG(options->assumptions[index - options->dim_count]));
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

typedef struct {
    const Walk *walk;
    bool is_late; /* Some name is no input's. */
} InputNames;

static Expr input_size(void *user, Str name)
{
    InputNames *names = user;
    Expr size = input_size_called(names->walk, name);
    names->is_late |= size == EXPR_UNKNOWN;
    return size ? size : EXPR_ONE;
}

void walk_narrow_inputs(Walk *walk)
{
    const InferOptions *options = walk->options;
    Analysis *analysis = walk->analysis;
    size_t count = options->dim_count + options->assumption_count;
    analysis->is_narrowed = options->input_count || count;
    if (!count)
        return;

    /* All are stated before any is a fact, or a pinned name would vanish from the later ones. */
    ExprVec *stated = NEW_ARRAY(&walk->context->scratch, ExprVec, count);
    for (uint32_t i = 0; i < count; i++) {
        InputNames names = {walk, false};
        Expr condition = option_condition(walk, i, input_size, &names);
        if (names.is_late)
            VEC_PUSH(walk->arena, &walk->late_options, i);
        else
            stated[i] = for_each_axis(walk, condition);
    }
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < stated[i].count; j++)
            assume_option(walk, i, stated[i].items[j], ERROR_USAGE);
    pin_labelled_axes(walk);

    const ValueIdVec *inputs = &analysis->model->graph->inputs;
    for (uint32_t i = 0; i < inputs->count; i++) {
        const Abstract **value = &walk->values[inputs->items[i]];
        *value = abstract_simplify(&analysis->pool, *value);
    }
}

typedef struct {
    Walk *walk;
    const Analysis *general;
    uint32_t option;
    bool is_void; /* It is about a size that this analysis does not have. */
} ResultNames;

/* Whether some other analysis of the model could have a size of this name. */
static bool may_be_result(const Model *model, Str name)
{
    int64_t number;
    if (str_starts_with(name, STR("u")) && str_to_int(str_slice(name, 1, name.size), &number))
        return true;
    for (ValueId id = 1; id < model->values.count; id++)
        if (model_value(model, id)->producer && axis_called(model_value(model, id), name) >= 0)
            return true;
    return false;
}

static Expr result_size(void *user, Str name)
{
    ResultNames *names = user;
    Walk *walk = names->walk;
    const InferOptions *options = walk->options;
    const Analysis *analysis = walk->analysis;
    Expr size = analysis_find_size(analysis, name);
    Expr former = names->general ? sym_find_symbol(names->general->sym, name) : EXPR_UNKNOWN;
    if (size == EXPR_UNKNOWN && former != EXPR_UNKNOWN)
        size = analysis_counterpart(analysis, names->general, former);
    if (size != EXPR_UNKNOWN)
        return size;
    SymbolId id;
    if ((former && expr_as_symbol(names->general->sym, former, &id) &&
         sym_symbol(names->general->sym, id)->kind != SYMBOL_INPUT) ||
        (options->avoids_assumptions && may_be_result(analysis->model, name))) {
        names->is_void = true;
        return EXPR_ONE;
    }
    if (names->option >= options->dim_count) /* For the parser's error, which points at the name. */
        option_condition(walk, names->option, NULL, NULL);
    fail_on_name(walk, name);
}

bool walk_narrow_results(Walk *walk, const Analysis *general)
{
    uint32_t count = walk->late_options.count;
    Expr *stated = NEW_ARRAY(&walk->context->scratch, Expr, count);
    for (uint32_t i = 0; i < count; i++) {
        ResultNames names = {walk, general, walk->late_options.items[i], false};
        Expr condition = option_condition(walk, names.option, result_size, &names);
        stated[i] = names.is_void ? EXPR_TRUE : condition;
    }
    if (count && !walk_may_assume(walk)) {
        walk_warn(walk, NULL,
                  "options about sizes that are no input's are ignored, since nothing in the "
                  "written model would check them");
        return false;
    }
    for (uint32_t i = 0; i < count; i++)
        assume_option(walk, walk->late_options.items[i], stated[i], ERROR_CONFLICT);
    return count > 0;
}
