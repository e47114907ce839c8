/* Finds numbers that the export may have computed from a free size, such as the divisor of a mean.
 */
#include "formats/onnx/generalize/axes/follow.h"

#include "sym/print.h"

#include <math.h>

typedef enum {
    OF_SIZE,
    OF_ONE_LESS,
    OF_HALF,
    OF_HALF_OF_ONE_LESS,
    OF_ROOT,
    OF_LOGARITHM,
    OF_CORRECTION,
    FORM_COUNT
} Form;

/* A formula is a form, or that plus FORM_COUNT for its reciprocal. */
static double formula_value(int formula, double size)
{
    const double values[FORM_COUNT] = {size,
                                       size - 1,
                                       size / 2,
                                       (size - 1) / 2,
                                       sqrt(size),
                                       log(size),
                                       size > 1 ? size / (size - 1) : 0};
    double value = values[formula % FORM_COUNT];
    return formula < FORM_COUNT || value == 0 ? value : 1 / value;
}

static const char *formula_text(Arena *arena, int formula, Str size)
{
    static const char *const forms[2 * FORM_COUNT] = {
        "n",     "n - 1",       "n / 2", "(n - 1) / 2", "sqrt(n)",     "log(n)",     "n / (n - 1)",
        "1 / n", "1 / (n - 1)", "2 / n", "2 / (n - 1)", "1 / sqrt(n)", "1 / log(n)", "(n - 1) / n"};
    bool is_word = true;
    for (size_t i = 0; i < size.size; i++)
        is_word &= char_is_word(size.data[i]);
    Text text = {.arena = arena};
    for (const char *sign = forms[formula]; *sign; sign++)
        if (*sign != 'n')
            text_char(&text, *sign);
        else
            text_format(&text, is_word || !formula ? "%s" : "(%s)", size.data);
    return text_view(&text).data;
}

static bool is_close(double a, double b, DType dtype)
{
    double tolerance = dtype_family(dtype) != FAMILY_FLOAT ? 0
                       : dtype == DTYPE_BFLOAT16           ? 0x1p-8
                       : dtype == DTYPE_FLOAT16            ? 0x1p-11
                                                           : 0x1p-21;
    return fabs(a - b) <= tolerance * fabs(b);
}

/* Activations, attention and image scaling are full of these, and so are small feature maps. */
static bool is_everyday(double number, DType dtype)
{
    static const double everyday[] = {2, 3, 4, 6, 8, 127.5, 255, 1.4142135623730951};
    for (size_t i = 0; i < (dtype_family(dtype) == FAMILY_FLOAT ? COUNT_OF(everyday) : 1); i++)
        if (is_close(number, everyday[i], dtype) || is_close(number, 1 / everyday[i], dtype))
            return true;
    return false;
}

static int find_formula(double number, int64_t size, DType dtype, Form end)
{
    for (int form = 0; size > 1 && form < (int)end; form++)
        for (int formula = form; formula < 2 * FORM_COUNT; formula += FORM_COUNT)
            if (is_close(number, formula_value(formula, (double)size), dtype))
                return formula;
    return -1;
}

/* Attention divides by the root of a head's width, which may happen to be a free size too. */
static bool is_also_a_width(const Follower *follower, const Rewrite *rewrite, int64_t size)
{
    for (ValueId id = 1; id < follower->value_count; id++) {
        Shape shape = rewrite_shape(rewrite, id);
        for (int axis = 0; axis < shape.rank; axis++)
            if (size_number(rewrite->analysis->sym, shape.sizes[axis]) == size)
                return true;
    }
    return false;
}

typedef struct {
    int formula;
    Expr size;
} Match;

static Match match_number(const Follower *follower, const Rewrite *rewrite, double number,
                          DType dtype, Total total)
{
    int64_t summed = job_evaluate(follower->job, rewrite->analysis->sym, total.size, 0);
    int formula = find_formula(number, summed, dtype, FORM_COUNT);
    if (formula >= 0 &&
        (!total.is_mean || formula % FORM_COUNT == OF_CORRECTION || !is_everyday(number, dtype)))
        return (Match){formula, total.size};
    Match best = {.formula = -1};
    Form end = dtype_family(dtype) == FAMILY_FLOAT ? OF_CORRECTION : OF_ROOT;
    for (uint32_t i = 0; i < follower->free_sizes.count && !is_everyday(number, dtype); i++) {
        const FreeSize *size = &follower->free_sizes.items[i];
        formula = find_formula(number, size->example, dtype, end);
        if (formula >= 0 &&
            (best.formula < 0 || formula % FORM_COUNT < best.formula % FORM_COUNT) &&
            (formula % FORM_COUNT != OF_ROOT || !is_also_a_width(follower, rewrite, size->example)))
            best = (Match){formula, size->size};
    }
    return best;
}

static void ask_about_scaled_sum(Follower *follower, Sym *sym, const Node *node, Total total)
{
    job_ask(follower->job, node,
            arena_format(follower->arena,
                         "scales a sum over %s by a number that may count its terms",
                         size_text(follower, sym, total.size)),
            "keep the number", NULL);
}

/* `input` is past the node's inputs for an attribute: the `alpha` of a Gemm, or the `max` of a
 * Clip. */
void review_scalar(Follower *follower, const Rewrite *rewrite, const Node *node, uint32_t input,
                   bool is_uniform, Total total)
{
    enum { MOST_NUMBERS = 8 }; /* Enough for the corners of two boxes. */
    Sym *sym = rewrite->analysis->sym;
    double attribute = node_float(node, node_is(node, "Clip") ? "max" : "alpha", 1);
    const double *numbers = &attribute;
    int64_t count = 1;
    DType dtype = DTYPE_FLOAT32;
    if (input < node->input_count) {
        const Tensor *tensor = constant_tensor(&follower->constants, node->inputs[input]);
        if (!tensor && total.is_plain_sum && node_is(node, "Mul|Div"))
            ask_about_scaled_sum(follower, sym, node, total);
        if (!tensor || (tensor_count(tensor) > MOST_NUMBERS && !is_uniform))
            return;
        numbers = constant_numbers(&follower->constants, node->inputs[input], &count);
        dtype = tensor->dtype;
    }
    for (int64_t i = 0; numbers && i < (count <= MOST_NUMBERS ? count : 1); i++) {
        double number = fabs(numbers[i]);
        if (number == 0 || number == 1 || !isfinite(number))
            continue;
        Match match = match_number(follower, rewrite, number, dtype, total);
        if (match.formula < 0 && total.is_plain_sum && count == 1 && node_is(node, "Mul|Div"))
            ask_about_scaled_sum(follower, sym, node, total);
        if (match.formula < 0)
            continue;
        const char *formula =
            formula_text(follower->arena, match.formula, expr_text(sym, match.size));
        bool can_follow = count == 1 && input < node->input_count && numbers[i] > 0;
        Str finding = arena_format(follower->arena, "has the number %.7g, which may have been %s%s",
                                   numbers[i], numbers[i] < 0 ? "minus " : "", formula);
        if (job_ask(follower->job, node, finding, "keep the number",
                    can_follow ? "compute it from that size" : NULL) == DECISION_FOLLOW)
            add_edit(follower, node,
                     (Edit){EDIT_SCALAR, formula, input, match.formula, .value = match.size});
    }
}

static ValueId emit_real(const Emitter *emitter, Expr size)
{
    return emit_cast(emitter, emit_size(emitter, size), DTYPE_FLOAT64);
}

/* In double precision and then rounded, as the exporter's Python did it. */
ValueId emit_scalar(const Emitter *emitter, const Edit *edit)
{
    Rewrite *rewrite = emitter->rewrite;
    Sym *sym = rewrite->analysis->sym;
    Form form = (Form)(edit->index % FORM_COUNT);
    Expr size = edit->value, less = expr_sub(sym, size, EXPR_ONE);
    Expr top = form == OF_ONE_LESS || form == OF_HALF_OF_ONE_LESS ? less : size;
    Expr bottom = form == OF_CORRECTION                            ? less
                  : form == OF_HALF || form == OF_HALF_OF_ONE_LESS ? expr_const(sym, 2)
                                                                   : EXPR_ONE;
    ValueId result;
    if (edit->index == OF_SIZE || edit->index == OF_ONE_LESS) {
        result = emit_size(emitter, top);
    } else {
        ValueId above = emit_real(emitter, top), below = emit_real(emitter, bottom);
        if (form == OF_ROOT || form == OF_LOGARITHM)
            above = ONNX_ADD(rewrite, form == OF_ROOT ? "Sqrt" : "Log", INPUTS(above));
        result = edit->index < FORM_COUNT ? ONNX_ADD(rewrite, "Div", INPUTS(above, below))
                                          : ONNX_ADD(rewrite, "Div", INPUTS(below, above));
    }
    const Abstract *old = rewrite_known(rewrite, emitter->node->inputs[edit->input]);
    result = emit_cast(emitter, result, old->dtype);
    return old->shape.rank > 0 ? emit_reshape(emitter, result, old->shape) : result;
}
