/* The values and symbols of a graph's inputs, from their declarations and the caller's options. */
#include "infer/inputs/inputs.h"
#include "infer/inputs/input_value.h"
#include "infer/value/declared.h"
#include "sym/parse.h"
#include "sym/print.h"

#include <stdlib.h>

typedef struct {
    Walk *walk;
    Sym *sym;
    ValueId id;
    Str name;
    const InputSpec *spec; /* May be NULL. */
    const Type *type;      /* With the specification applied. */
    bool is_optional;      /* Declared so, though the specification says that it is present. */
    Interval new_range;    /* Of the symbols that its expressions bring in. */
    StrMap *defined;       /* The names that some axis is the symbol of. All inputs share it. */
    uint32_t first_label, end_label;
} Input;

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
            error_list_name(walk->context, j, inputs[j].name);
        fail_again(walk->context);
    }
}

static Expr named_symbol(void *user, Str name)
{
    const Input *input = user;
    return walk_input_symbol(input->walk, name, input->new_range, input->id);
}

/* A name after the input that no symbol has. */
static Str unused_name(const Input *input, const char *suffix)
{
    Text name = {.arena = input->walk->arena};
    text_str(&name, input->name.size ? input->name : STR("input"));
    text_add(&name, suffix);
    while (sym_find_symbol(input->sym, text_view(&name)) != EXPR_UNKNOWN)
        text_char(&name, '_');
    return text_view(&name);
}

static const char *axis_suffix(const Input *input, int axis)
{
    Text suffix = {.arena = &input->walk->context->scratch};
    text_char(&suffix, '_');
    text_int(&suffix, axis);
    return text_view(&suffix).data;
}

static Expr own_symbol(const Input *input, const char *suffix, Interval range)
{
    return walk_input_symbol(input->walk, unused_name(input, suffix), range, input->id);
}

static bool has_given_shape(const Input *input)
{
    return input->spec && (input->spec->kind != SPEC_TENSOR || input->spec->has_shape);
}

static bool is_unchecked(const Input *input)
{
    return input->walk->dialect->has_unchecked_inputs && !has_given_shape(input);
}

/* Notes an axis whose declared text says that its size is `stated`. Gives the size to go by. */
static Expr labelled_size(Input *input, int axis, Str text, Expr stated, bool is_name)
{
    Walk *walk = input->walk;
    bool defines = is_name && !strmap_find(input->defined, text);
    if (defines)
        strmap_put(walk->arena, input->defined, text, 0);
    if (!is_unchecked(input))
        return stated;
    VEC_PUSH(walk->arena, &walk->labels,
             (AxisLabel){input->id, axis, text, stated, .name = defines ? (Str){0} : text});
    input->end_label = walk->labels.count;
    return defines || !walk->options->separates_axes ? stated : EXPR_UNKNOWN;
}

/* EXPR_UNKNOWN where the declaration says nothing. */
static Expr declared_size(void *user, const DeclaredSize *size, int axis, bool is_shared)
{
    Input *input = user;
    Sym *sym = input->sym;
    if (size->size >= 0)
        return expr_const(sym, size->size);
    /* ONNX Runtime lets the members of a sequence differ, whatever their sizes are called. */
    if ((!is_shared && !input->spec) || is_placeholder(size->text))
        return EXPR_UNKNOWN;
    input->new_range = axis < 0 ? INTERVAL_ANY : INTERVAL_SIZE;
    bool is_axis = axis >= 0 && is_shared;
    if (is_symbol_name(sym, size->text)) {
        Expr symbol = named_symbol(input, size->text);
        return is_axis ? labelled_size(input, axis, size->text, symbol, true) : symbol;
    }
    if (!expr_is_parsable(sym, size->text))
        return EXPR_UNKNOWN;
    Expr expr = expr_parse(sym, size->text, named_symbol, input);
    int64_t constant;
    if (axis < 0 || expr == EXPR_UNKNOWN)
        return expr;
    /* No runtime holds a size to a name that happens to be a number. */
    if (expr_as_const(sym, expr, &constant))
        return input->spec && constant >= 0 ? expr : EXPR_UNKNOWN;
    bool is_trusted = !is_unchecked(input) || !input->walk->options->separates_axes;
    if (is_trusted && !sym_assume(sym, expr_ge(sym, expr, EXPR_ZERO)))
        return EXPR_UNKNOWN;
    return is_axis ? labelled_size(input, axis, size->text, expr, false) : expr;
}

/* ONNX Runtime takes a tensor of any shape for an input that is declared as a scalar. An option
 * that names the scalar's value says that it is one. */
static bool may_have_any_shape(const Input *input)
{
    return is_unchecked(input) && input->type->kind == TYPE_TENSOR && !input->type->rank &&
           !options_mention(input->walk->options, input->name) &&
           !walk_trusts_declarations(input->walk);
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
        input->first_label = input->end_label = walk->labels.count;
        SizeReader reader = {may_have_any_shape(input) ? NULL : declared_size, input};
        value = *abstract_of_declaration(pool, input->type, reader);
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
            sizes[axis] = own_symbol(input, axis_suffix(input, axis), INTERVAL_SIZE);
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

/* Names each labelled axis that does not define its label, and notes its size. */
static void settle_labels(Walk *walk, const Input *input)
{
    const Abstract *value = walk->values[input->id];
    if (value->kind == ABSTRACT_CHOICE)
        value = value->items[0];
    for (uint32_t i = input->first_label; i < input->end_label; i++) {
        AxisLabel *label = &walk->labels.items[i];
        label->size = value->shape.sizes[label->axis];
        SymbolId id;
        if (label->size != label->stated && expr_as_symbol(input->sym, label->size, &id)) {
            label->name = expr_text(input->sym, label->size);
            walk_note_stated(walk, label->size, label->stated);
        } else if (label->name.size)
            label->name = unused_name(input, axis_suffix(input, label->axis));
    }
    for (int axis = 0; axis < value->shape.rank; axis++) {
        SymbolId id;
        if (expr_as_symbol(input->sym, value->shape.sizes[axis], &id))
            walk->analysis->origins.items[id].is_axis = true;
    }
}

static void note_opened_axes(Walk *walk, const Input *input)
{
    Shape shape = walk->values[input->id]->shape;
    if (!has_given_shape(input) || input->spec->kind != SPEC_TENSOR)
        return;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (!expr_as_const(input->sym, shape.sizes[axis], &(int64_t){0}))
            VEC_PUSH(walk->arena, &walk->opened_axes,
                     (OpenedAxis){input->id, axis, shape.sizes[axis]});
    }
}

static int compare_ids(const void *a, const void *b)
{
    ValueId first = ((const Visit *)a)->id;
    ValueId second = ((const Visit *)b)->id;
    return (first > second) - (first < second);
}

void walk_bind_inputs(Walk *walk)
{
    static const Type undeclared = {.kind = TYPE_ANY};
    const Model *model = walk->analysis->model;
    uint32_t count = model->graph->inputs.count;
    Input *inputs = NEW_ARRAY(&walk->context->scratch, Input, count);
    StrMap defined = {0};
    for (uint32_t i = 0; i < count; i++) {
        ValueId id = model->graph->inputs.items[i];
        const Value *value = model_value(model, id);
        inputs[i] =
            (Input){.walk = walk, .sym = walk->analysis->sym, .id = id, .name = value->name};
        inputs[i].defined = &defined;
        inputs[i].type = value->declared ? value->declared : &undeclared;
    }
    apply_specs(walk, inputs, count);

    /* A name in an option is the caller's word, so no declared axis may define it instead. */
    for (uint32_t i = 0; i < count; i++)
        for (int axis = 0; has_given_shape(&inputs[i]) && axis < inputs[i].spec->tensor.rank;
             axis++)
            strmap_put(walk->arena, &defined, inputs[i].spec->tensor.sizes[axis].text, 0);
    /* Declared names first, so that a made-up one never takes their place. */
    for (uint32_t i = 0; i < count; i++)
        walk->values[inputs[i].id] = declared_value(&inputs[i]);
    for (uint32_t i = 0; i < count; i++)
        walk_set_value(walk, inputs[i].id,
                       with_own_symbols(&inputs[i], walk->values[inputs[i].id]));
    for (uint32_t i = 0; i < count; i++)
        settle_labels(walk, &inputs[i]);
    walk_constants(walk, model->graph);
    if (walk->dialect->begin)
        walk->dialect->begin(walk->dialect, walk);
    walk_narrow_inputs(walk);
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(walk->arena, &walk->given_inputs,
                 (Visit){inputs[i].id, walk->values[inputs[i].id]});
    for (uint32_t i = 0; i < count; i++)
        note_opened_axes(walk, &inputs[i]);
    if (count)
        qsort(walk->given_inputs.items, count, sizeof(Visit), compare_ids);
}

const Abstract *analysis_given_input(const Analysis *analysis, ValueId input)
{
    const Walk *walk = analysis->walk;
    const Visit *found = walk->given_inputs.count
                             ? bsearch(&(Visit){input, NULL}, walk->given_inputs.items,
                                       walk->given_inputs.count, sizeof(Visit), compare_ids)
                             : NULL;
    return found ? found->value : NULL;
}
