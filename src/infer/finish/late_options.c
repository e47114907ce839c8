/* The options about data symbols and output axes, which apply once those have names. */
#include "infer/finish/finish.h"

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
        option_assume(walk, walk->late_options.items[i], stated[i], ERROR_CONFLICT);
    return count > 0;
}
