#include "formats/onnx/generalize/inputs.h"

#include "infer/inputs/input_spec.h"
#include "infer/value/declared.h"
#include "sym/parse.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    const Analysis *original;
    const Model *model;
    FreeInputs found;
} Finder;

static _Noreturn PRINTF_LIKE(3, 4) void misuse(const Finder *finder, Str input, const char *format,
                                               ...)
{
    Context *context = finder->arena->context;
    error_begin(context, ERROR_USAGE);
    error_append(context, "%s: input \"%.*s\": ", finder->model->path.data, STR_ARG(input));
    va_list arguments;
    va_start(arguments, format);
    error_append_list(context, format, arguments);
    va_end(arguments);
    fail_again(context);
}

static const Value *input_at(const Finder *finder, uint32_t position)
{
    return model_value(finder->model, finder->model->graph->inputs.items[position]);
}

static uint32_t position_of(const Finder *finder, Str name)
{
    const Block *graph = finder->model->graph;
    Text names = {.arena = finder->arena};
    for (uint32_t i = 0; i < graph->inputs.count; i++) {
        if (str_equal(input_at(finder, i)->name, name))
            return i;
        if (!input_at(finder, i)->constant)
            text_format(&names, "%s%.*s", names.size ? ", " : "",
                        STR_ARG(input_at(finder, i)->name));
    }
    misuse(finder, name, "there is no such input; the inputs are %s", text_view(&names).data);
}

/* What the file declares, or what its nodes leave as the only size. Else -1. */
static int64_t example_of(const Finder *finder, uint32_t position, int axis)
{
    const Abstract *known = finder->original->values[finder->model->graph->inputs.items[position]];
    return known && axis < known->shape.rank
               ? size_number(finder->original->sym, known->shape.sizes[axis])
               : -1;
}

static FreeAxis *axis_called(const Finder *finder, Str name)
{
    for (uint32_t i = 0; i < finder->found.axes.count; i++)
        if (str_equal(finder->found.axes.items[i].name, name))
            return &finder->found.axes.items[i];
    return NULL;
}

static bool has_shape(const Type *type)
{
    return type && type->kind == TYPE_TENSOR && type->rank != RANK_UNKNOWN;
}

static bool says_batch(Str name)
{
    for (size_t at = 0; at + strlen("batch") <= name.size; at++)
        if (str_equal_ignoring_case(str_slice(name, at, at + strlen("batch")), STR("batch")))
            return true;
    return false;
}

/* Without --input, the batch is the first axis of the first input, and each first axis like it. One
 * that has a name keeps it, and the name may also stand on other axes. */
static Str free_first_axes(Finder *finder)
{
    DeclaredSize first = {0};
    Str name = {0};
    for (uint32_t i = 0; i < finder->model->graph->inputs.count; i++) {
        const Value *input = input_at(finder, i);
        if (input->constant || !has_shape(input->declared) || !input->declared->rank)
            continue;
        Type *type = arena_copy(finder->arena, input->declared, sizeof *type);
        DeclaredSize *sizes =
            arena_copy(finder->arena, type->sizes, (size_t)type->rank * sizeof *sizes);
        if (!name.size) {
            first = sizes[0];
            bool has_name = first.size < 0 && !is_placeholder(first.text) &&
                            is_symbol_name(finder->original->sym, first.text);
            name = has_name ? first.text : STR("batch");
        }
        bool has_batch = false;
        for (int axis = 0; axis < type->rank; axis++)
            has_batch |= str_equal(sizes[axis].text, name);
        bool is_alike = sizes[0].size == first.size && str_equal(sizes[0].text, first.text);
        if (!has_batch && !is_alike && !says_batch(sizes[0].text)) {
            VEC_PUSH(finder->arena, &finder->found.left, input->name);
            continue;
        }
        if (!has_batch)
            sizes[0] = (DeclaredSize){-1, name};
        type->sizes = sizes;
        type->source = (Str){0};
        VEC_PUSH(finder->arena, &finder->found.types, (InputOption){input->name, .type = type});
    }
    if (!name.size)
        fail(finder->arena->context, ERROR_USAGE, "%s: no input has an axis to free",
             finder->model->path.data);
    return name;
}

static void take_option(Finder *finder, const InputOption *option)
{
    const Type *declared = input_at(finder, position_of(finder, option->name))->declared;
    InputSpec spec = input_spec_parse(finder->arena, option);
    if (spec.kind != SPEC_TENSOR || spec.tensor.rank == RANK_UNKNOWN)
        misuse(finder, option->name, "expected its axes, such as [batch,3,height,width]");
    if (!has_shape(declared))
        misuse(finder, option->name, "the file gives it no sizes to take as the example");
    if (declared->rank != spec.tensor.rank)
        misuse(finder, option->name, "it has %d axes, not %d", declared->rank, spec.tensor.rank);
    if (spec.tensor.dtype && spec.tensor.dtype != declared->dtype)
        misuse(finder, option->name, "it is %s, and stays so", dtype_name(declared->dtype));
    Type *type = arena_copy(finder->arena, declared, sizeof *type);
    DeclaredSize *sizes =
        arena_copy(finder->arena, spec.tensor.sizes, (size_t)type->rank * sizeof *sizes);
    for (int axis = 0; axis < type->rank; axis++)
        if (sizes[axis].size < 0 && !sizes[axis].text.size)
            sizes[axis] = declared->sizes[axis].size < 0
                              ? declared->sizes[axis]
                              : (DeclaredSize){-1, arena_format(finder->arena, "%.*s_%d",
                                                                STR_ARG(option->name), axis)};
    type->sizes = sizes;
    type->source = (Str){0};
    VEC_PUSH(finder->arena, &finder->found.types, (InputOption){option->name, .type = type});
}

/* A name with "batch" in it, else a usual short one on a first axis. */
static Str batch_name(const Finder *finder)
{
    Str found = {0};
    for (uint32_t i = 0; i < finder->found.types.count; i++) {
        const Type *type = finder->found.types.items[i].type;
        for (int axis = 0; axis < type->rank; axis++) {
            Str name = type->sizes[axis].text;
            if (!name.size || !is_symbol_name(finder->original->sym, name))
                continue;
            if (says_batch(name))
                return name;
            bool is_usual = str_equal_ignoring_case(name, STR("n")) ||
                            str_equal_ignoring_case(name, STR("b")) ||
                            str_equal_ignoring_case(name, STR("bs"));
            found = !found.size && !axis && is_usual ? name : found;
        }
    }
    return found;
}

static void take_names(Finder *finder, const InputOption *option, Str batch, bool frees_others)
{
    uint32_t position = position_of(finder, option->name);
    for (int axis = 0; axis < option->type->rank; axis++) {
        DeclaredSize size = option->type->sizes[axis];
        int64_t example = example_of(finder, position, axis);
        if (size.size >= 0 && example >= 0 && size.size != example)
            misuse(finder, option->name, "axis %d is %" PRId64 " in the file, not %" PRId64, axis,
                   example, size.size);
        if (!size.text.size || !is_symbol_name(finder->original->sym, size.text))
            continue;
        bool is_batch = str_equal(size.text, batch);
        if (!is_batch && !frees_others)
            continue;
        if (is_batch && finder->found.batch_axes[position] >= 0)
            misuse(finder, option->name, "only one of its axes can be the batch");
        if (is_batch)
            finder->found.batch_axes[position] = axis;
        FreeAxis *known = axis_called(finder, size.text);
        if (known && known->example >= 0 && example >= 0 && known->example != example)
            misuse(finder, option->name,
                   "%.*s is %" PRId64 " here, and %" PRId64 " on another axis", STR_ARG(size.text),
                   example, known->example);
        if (known && example >= 0)
            known->example = example;
        else if (!known && (example >= 0 || is_batch))
            VEC_PUSH(finder->arena, &finder->found.axes,
                     (FreeAxis){size.text, example, is_batch, false});
    }
}

typedef struct {
    const Finder *finder;
    Sym *sym;
    Str input;
} Formula;

static Expr example_of_name(void *user, Str name)
{
    const Formula *formula = user;
    const FreeAxis *axis = axis_called(formula->finder, name);
    if (!axis)
        misuse(formula->finder, formula->input,
               "%.*s is in a formula, and needs an axis of its own too", STR_ARG(name));
    if (axis->is_batch)
        misuse(formula->finder, formula->input,
               "the batch cannot be in a formula, which hides the order of the rows");
    return expr_const(formula->sym, axis->example);
}

static void check_formulas(const Finder *finder, const InputOption *option)
{
    Formula formula = {finder, finder->original->sym, option->name};
    for (int axis = 0; axis < option->type->rank; axis++) {
        Str text = option->type->sizes[axis].text;
        int64_t example = example_of(finder, position_of(finder, option->name), axis);
        if (!text.size || example < 0 || is_symbol_name(formula.sym, text))
            continue;
        if (size_number(formula.sym, expr_parse(formula.sym, text, example_of_name, &formula)) !=
            example)
            misuse(finder, option->name,
                   "axis %d is %" PRId64 " in the file, which %.*s does not give", axis, example,
                   STR_ARG(text));
    }
}

FreeInputs find_free_inputs(Arena *arena, const Analysis *original,
                            const GeneralizeRequest *request)
{
    Finder finder = {arena, original, .model = original->model};
    const InferOptions *options = request->options;
    uint32_t count = finder.model->graph->inputs.count;
    finder.found.batch_axes = NEW_ARRAY(arena, int, count);
    for (uint32_t i = 0; i < count; i++)
        finder.found.batch_axes[i] = -1;
    if (!options->input_count && request->padding != PADDING_NONE)
        return finder.found;
    for (size_t i = 0; i < options->input_count; i++)
        take_option(&finder, &options->inputs[i]);
    Str batch = options->input_count ? batch_name(&finder) : free_first_axes(&finder);
    for (uint32_t i = 0; i < finder.found.types.count; i++)
        take_names(&finder, &finder.found.types.items[i], batch, options->input_count);
    /* A batch that was only renamed may still be 1 inside the graph. */
    if (batch.size && axis_called(&finder, batch)->example < 0)
        axis_called(&finder, batch)->example = 1;
    for (uint32_t i = 0; i < options->input_count; i++)
        check_formulas(&finder, &finder.found.types.items[i]);
    if (!finder.found.axes.count && request->padding == PADDING_NONE)
        fail(arena->context, ERROR_USAGE, "%s: no axis that the file fixes is given a name",
             finder.model->path.data);
    return finder.found;
}
