/* The options that limit sizes or state facts about them. Those about inputs apply here, before the
 * walk. The others are set aside for infer/finish. */
#include "infer/inputs/inputs.h"

#include "base/limits.h"
#include "infer/value/declared.h"
#include "infer/value/merge.h"
#include "sym/parse.h"

enum { MOST_NAMES_LISTED = 20 };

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

void error_list_name(Context *context, uint32_t index, Str name)
{
    if (index < MOST_NAMES_LISTED)
        error_append(context, "%s%.*s", index ? ", " : "", STR_ARG(name));
    else if (index == MOST_NAMES_LISTED)
        error_append(context, ", ...");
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

int axis_called(const Value *value, Str name)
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

Expr option_condition(const Walk *walk, uint32_t index, NameResolver resolve, void *user)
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

void option_assume(Walk *walk, uint32_t index, Expr condition, ErrorKind kind)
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
            option_assume(walk, i, stated[i].items[j], ERROR_USAGE);
    pin_labelled_axes(walk);

    const ValueIdVec *inputs = &analysis->model->graph->inputs;
    for (uint32_t i = 0; i < inputs->count; i++) {
        const Abstract **value = &walk->values[inputs->items[i]];
        *value = abstract_simplify(&analysis->pool, *value);
    }
}
