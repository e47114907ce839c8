/* The values and symbols of a graph's inputs, from their declarations and the caller's options. */
#include "infer/declared.h"
#include "infer/input_value.h"
#include "infer/merge.h"
#include "infer/walk.h"
#include "sym/parse.h"

enum { MOST_NAMES_LISTED = 20 };

typedef struct {
    Walk *walk;
    Sym *sym;
    ValueId id;
    Str name;
    const InputSpec *spec; /* May be NULL. */
    const Type *type;      /* With the specification applied. */
    bool is_optional;      /* Declared so, though the specification says that it is present. */
    Interval new_range;    /* Of the symbols that its expressions bring in. */
} Input;

static void list_name(Context *context, uint32_t index, Str name)
{
    if (index < MOST_NAMES_LISTED)
        error_append(context, "%s%.*s", index ? ", " : "", STR_ARG(name));
    else if (index == MOST_NAMES_LISTED)
        error_append(context, ", ...");
}

static const Type *specified_type(Input *input, const Type *declared)
{
    Walk *walk = input->walk;
    const InputSpec *spec = input->spec;
    if (declared->kind == TYPE_LIST && declared->member_count) {
        Type *list = arena_copy(walk->arena, declared, sizeof *declared);
        list->members = specified_type(input, declared->members);
        return list;
    }
    if (declared->kind != TYPE_TENSOR && declared->kind != TYPE_ANY)
        input_spec_fail(walk->context, spec, spec->source.text,
                        "the input is not a tensor; to give it a value, write NAME==VALUE");
    Type *type = arena_copy(walk->arena, &spec->tensor, sizeof *type);
    if (!type->dtype)
        type->dtype = declared->dtype;
    if (!spec->has_shape && declared->kind == TYPE_TENSOR) {
        type->rank = declared->rank;
        type->sizes = declared->sizes;
    }
    if (!type->device.type)
        type->device = declared->device.type ? declared->device : walk->dialect->default_device;
    if (type->requires_grad == MAYBE && (type->device.type || declared->requires_grad != MAYBE))
        type->requires_grad =
            spec->tensor.dtype || declared->requires_grad == MAYBE ? NO : declared->requires_grad;
    return type;
}

static void apply_spec(Input *input, const InputOption *option)
{
    Walk *walk = input->walk;
    InputSpec *spec = NEW(walk->arena, InputSpec);
    *spec = input_spec_parse(walk->arena, option);
    if (input->spec)
        input_spec_fail(walk->context, spec, spec->source.text, "the input is specified twice");
    input->spec = spec;
    input->is_optional = input->type->kind == TYPE_OPTIONAL && input->type->member_count;
    if (input->is_optional)
        input->type = input->type->members;
    else if (spec->kind == SPEC_NONE && input->type->kind != TYPE_ANY &&
             input->type->kind != TYPE_NONE)
        input_spec_fail(walk->context, spec, spec->source.text, "the input is not optional");
    if (spec->kind != SPEC_TENSOR)
        return;
    input->type = specified_type(input, input->type);
    for (int axis = 0; axis < spec->tensor.rank; axis++) {
        Str text = spec->tensor.sizes[axis].text;
        bool looks_like_arithmetic = text.size &&
                                     strchr("+-*/%(0123456789", text.data[text.size - 1]) &&
                                     !expr_is_parsable(input->sym, text);
        if (text.size && (text.data[0] == '-' || looks_like_arithmetic))
            input_spec_fail(walk->context, spec, text, "expected a size, a name or an expression");
    }
}

static void apply_specs(Walk *walk, Input *inputs, uint32_t count)
{
    StrMap by_name = {0};
    for (uint32_t i = 0; walk->options->input_count && i < count; i++)
        strmap_put(walk->arena, &by_name, inputs[i].name, i);
    for (size_t i = 0; i < walk->options->input_count; i++) {
        const InputOption *option = &walk->options->inputs[i];
        const uint32_t *found = strmap_find(&by_name, option->name);
        if (found) {
            apply_spec(&inputs[*found], option);
            continue;
        }
        error_begin(walk->context, ERROR_USAGE);
        error_append(walk->context, "%s: no input is called \"%.*s\"; %s",
                     walk->analysis->model->path.data, STR_ARG(option->name),
                     count ? "the inputs are " : "there are none");
        for (uint32_t j = 0; j < count; j++)
            list_name(walk->context, j, inputs[j].name);
        fail_again(walk->context);
    }
}

static Expr named_symbol(void *user, Str name)
{
    const Input *input = user;
    return walk_input_symbol(input->walk, name, input->new_range, input->id);
}

/* A symbol called after the input, and unlike every other. */
static Expr own_symbol(const Input *input, const char *suffix, Interval range)
{
    Text name = {.arena = input->walk->arena};
    text_str(&name, input->name.size ? input->name : STR("input"));
    text_add(&name, suffix);
    while (sym_find_symbol(input->sym, text_view(&name)) != EXPR_UNKNOWN)
        text_char(&name, '_');
    return walk_input_symbol(input->walk, text_view(&name), range, input->id);
}

/* EXPR_UNKNOWN where the declaration says nothing. */
static Expr declared_size(void *user, const DeclaredSize *size, int axis, bool is_shared)
{
    Input *input = user;
    Sym *sym = input->sym;
    if (size->size >= 0)
        return expr_const(sym, size->size);
    /* ONNX Runtime lets the members of a sequence differ, whatever their sizes are called. */
    if (!is_shared && !input->spec)
        return EXPR_UNKNOWN;
    input->new_range = axis < 0 ? INTERVAL_ANY : INTERVAL_SIZE;
    if (is_symbol_name(sym, size->text))
        return named_symbol(input, size->text);
    if (!expr_is_parsable(sym, size->text))
        return EXPR_UNKNOWN;
    Expr expr = expr_parse(sym, size->text, named_symbol, input);
    int64_t constant;
    if (axis < 0 || expr == EXPR_UNKNOWN)
        return expr;
    /* No runtime holds a size to a name that happens to be a number. */
    if (expr_as_const(sym, expr, &constant))
        return input->spec && constant >= 0 ? expr : EXPR_UNKNOWN;
    return sym_assume(sym, expr_ge(sym, expr, EXPR_ZERO)) ? expr : EXPR_UNKNOWN;
}

static const Abstract *declared_value(Input *input)
{
    Walk *walk = input->walk;
    Pool *pool = &walk->analysis->pool;
    const Literal *fallback = model_value(walk->analysis->model, input->id)->constant;
    if (fallback && walk->options->freeze_initializers && !input->spec)
        return abstract_of_literal(pool, fallback);
    Abstract value;
    if (input->spec && input->spec->kind == SPEC_NONE) {
        value = (Abstract){.kind = ABSTRACT_NONE};
        value.member = abstract_of_declaration(pool, input->type, (SizeReader){0});
    } else if (input->spec && input->spec->kind != SPEC_TENSOR) {
        Rule rule = walk_rule(walk, NULL);
        value = *input_value(&rule, input->id, input->type, input->spec);
    } else {
        value = *abstract_of_declaration(pool, input->type, (SizeReader){declared_size, input});
    }
    value.is_optional |= input->is_optional;
    return abstract_intern(pool, &value);
}

/* Gives input symbols to what the declaration left open: `x_0`, `k`, `mask_present`. */
static const Abstract *with_own_symbols(Input *input, const Abstract *value)
{
    Pool *pool = &input->walk->analysis->pool;
    Arena *scratch = &input->walk->context->scratch;
    if (!value->is_open)
        return value;
    Abstract result = *value;
    Expr *sizes = NEW_ARRAY(scratch, Expr, value->shape.rank > 0 ? (size_t)value->shape.rank : 0);
    for (int axis = 0; axis < value->shape.rank; axis++) {
        sizes[axis] = value->shape.sizes[axis];
        if (sizes[axis] == EXPR_UNKNOWN)
            sizes[axis] = own_symbol(input, arena_format(scratch, "_%d", axis).data, INTERVAL_SIZE);
    }
    result.shape.sizes = sizes;
    Element element = value->contents && value->count ? value->contents[0] : ELEMENT_UNKNOWN;
    if (abstract_symbolic_element_count(pool, value) == 1 && element == ELEMENT_UNKNOWN) {
        element = own_symbol(input, "", value->dtype == DTYPE_BOOL ? INTERVAL_BOOL : INTERVAL_ANY);
        result.contents = &element;
        result.count = 1;
    }
    if (value->items) {
        const Abstract **items = NEW_ARRAY(scratch, const Abstract *, value->count);
        for (uint32_t i = 0; i < value->count; i++)
            items[i] = with_own_symbols(input, value->items[i]);
        result.items = items;
    } else if (value->kind == ABSTRACT_LIST && value->length == EXPR_UNKNOWN) {
        result.length = own_symbol(input, "_length", INTERVAL_SIZE);
    }
    if (value->kind == ABSTRACT_CHOICE)
        result.condition =
            expr_ne(input->sym, own_symbol(input, "_present", INTERVAL_BOOL), EXPR_ZERO);
    return abstract_intern(pool, &result);
}

static void apply_dim(Walk *walk, const DimOption *dim)
{
    Sym *sym = walk->analysis->sym;
    Context *context = walk->context;
    const char *path = walk->analysis->model->path.data;
    Expr symbol = sym_find_symbol(sym, dim->name);
    if (symbol == EXPR_UNKNOWN) {
        error_begin(context, ERROR_USAGE);
        error_append(context, "%s: no input symbol is called \"%.*s\"; ", path, STR_ARG(dim->name));
        uint32_t listed = 0;
        for (SymbolId id = 0; id < sym_symbol_count(sym); id++) {
            if (sym_symbol(sym, id)->kind == SYMBOL_INPUT) {
                error_append(context, "%s", listed ? "" : "the symbols are ");
                list_name(context, listed++, sym_symbol(sym, id)->name);
            }
        }
        error_append(context, "%s", listed ? "" : "there are none");
        fail_again(context);
    }
    Expr above = dim->range.min == INT64_MIN
                     ? EXPR_TRUE
                     : expr_ge(sym, symbol, expr_const(sym, dim->range.min));
    Expr below = dim->range.max == INT64_MAX
                     ? EXPR_TRUE
                     : expr_le(sym, symbol, expr_const(sym, dim->range.max));
    if (!sym_assume(sym, above) || !sym_assume(sym, below))
        fail(context, ERROR_USAGE,
             "%s: the range given for \"%.*s\" is empty, or outside what it can be", path,
             STR_ARG(dim->name));
}

static void apply_facts(Walk *walk)
{
    const InferOptions *options = walk->options;
    Analysis *analysis = walk->analysis;
    analysis->is_narrowed = options->input_count || options->dim_count || options->assumption_count;
    for (size_t i = 0; i < options->dim_count; i++)
        apply_dim(walk, &options->dims[i]);
    for (size_t i = 0; i < options->assumption_count; i++)
        if (!sym_assume(analysis->sym,
                        expr_parse(analysis->sym, options->assumptions[i], NULL, NULL)))
            fail(walk->context, ERROR_USAGE,
                 "%s: the assumption \"%.*s\" cannot hold, given the other facts",
                 analysis->model->path.data, STR_ARG(options->assumptions[i]));

    const ValueIdVec *inputs = &analysis->model->graph->inputs;
    for (uint32_t i = 0; i < inputs->count && options->dim_count + options->assumption_count; i++) {
        const Abstract **value = &walk->values[inputs->items[i]];
        *value = abstract_simplify(&analysis->pool, *value);
    }
}

void walk_bind_inputs(Walk *walk)
{
    static const Type undeclared = {.kind = TYPE_ANY};
    const Model *model = walk->analysis->model;
    uint32_t count = model->graph->inputs.count;
    Input *inputs = NEW_ARRAY(&walk->context->scratch, Input, count);
    for (uint32_t i = 0; i < count; i++) {
        ValueId id = model->graph->inputs.items[i];
        const Value *value = model_value(model, id);
        inputs[i] =
            (Input){.walk = walk, .sym = walk->analysis->sym, .id = id, .name = value->name};
        inputs[i].type = value->declared ? value->declared : &undeclared;
    }
    apply_specs(walk, inputs, count);

    /* Declared names first, so that a made-up one never takes their place. */
    for (uint32_t i = 0; i < count; i++)
        walk->values[inputs[i].id] = declared_value(&inputs[i]);
    for (uint32_t i = 0; i < count; i++)
        walk_set_value(walk, inputs[i].id,
                       with_own_symbols(&inputs[i], walk->values[inputs[i].id]));
    walk_constants(walk, model->graph);
    if (walk->dialect->begin)
        walk->dialect->begin(walk->dialect, walk);
    apply_facts(walk);
}
