#include "infer/element/float_image.h"

#include "infer/element/ratio.h"
#include "infer/element/typical.h"
#include "infer/element/typical_symbols.h"

#include <math.h>

enum { MOST_STEPS = 12 };

typedef enum { STEP_CONVERT, STEP_UNARY, STEP_BINARY, STEP_LOGARITHM } StepKind;

typedef struct {
    StepKind kind;
    DType dtype;
    int op;
    double constant;
} Step;

typedef struct FloatImage {
    Expr source;
    int count;
    Step steps[MOST_STEPS];
} FloatImage;

static const FloatImage *image_of(const Rule *rule, Expr expr)
{
    SymbolId id;
    if (!expr || !expr_as_symbol(rule->sym, expr, &id))
        return NULL;
    uint32_t place = ledger_symbol(rule_ledger(rule), id).image;
    return place ? &rule_ledger(rule)->images.items[place - 1] : NULL;
}

static Expr hold(Rule *rule, FloatImage image)
{
    Ledger *ledger = rule_ledger(rule);
    VEC_PUSH(rule->pool->arena, &ledger->images, image);
    return typical_new_symbol(rule, EXPR_UNKNOWN, EXPR_UNKNOWN,
                              (ElementSymbol){.image = ledger->images.count});
}

static Expr extended(Rule *rule, Expr expr, Step step)
{
    const FloatImage *image = image_of(rule, expr);
    if (!image || image->count == MOST_STEPS)
        return EXPR_UNKNOWN;
    FloatImage longer = *image;
    longer.steps[longer.count++] = step;
    return hold(rule, longer);
}

Expr float_image_of_integer(Rule *rule, Expr source, DType dtype)
{
    return hold(rule, (FloatImage){source, 1, {{.kind = STEP_CONVERT, .dtype = dtype}}});
}

Expr float_image_convert(Rule *rule, Expr image, DType dtype)
{
    return extended(rule, image, (Step){.kind = STEP_CONVERT, .dtype = dtype});
}

Expr float_image_unary(Rule *rule, Expr image, UnaryOp op, DType dtype)
{
    bool rises = op >= UNARY_SIGN && op <= UNARY_SQRT;
    return rises ? extended(rule, image, (Step){STEP_UNARY, dtype, (int)op, 0}) : EXPR_UNKNOWN;
}

Expr float_image_logarithm(Rule *rule, Expr image, DType dtype)
{
    return extended(rule, image, (Step){.kind = STEP_LOGARITHM, .dtype = dtype});
}

Expr float_image_binary(Rule *rule, BinaryOp op, const Abstract *a, const Abstract *b)
{
    bool commutes = op == BINARY_ADD || op == BINARY_MUL || op == BINARY_MIN || op == BINARY_MAX;
    if (commutes && !a->typical)
        return b->typical ? float_image_binary(rule, op, b, a) : EXPR_UNKNOWN;
    double constant;
    Element uniform = b->contents ? contents_uniform(b) : ELEMENT_UNKNOWN;
    if (!a->typical || !uniform || !element_as_float(rule->pool, uniform, &constant))
        return EXPR_UNKNOWN;
    bool scales = op == BINARY_MUL || op == BINARY_DIV;
    bool rises = scales ? constant > 0 : commutes || op == BINARY_SUB;
    if (!rises || !isfinite(constant))
        return EXPR_UNKNOWN;
    return extended(rule, a->typical, (Step){STEP_BINARY, a->dtype, (int)op, constant});
}

Expr float_image_source(const Rule *rule, Expr image)
{
    return image_of(rule, image) ? image_of(rule, image)->source : EXPR_UNKNOWN;
}

Expr float_image_over(Rule *rule, Expr image, Expr source)
{
    if (!source || !image_of(rule, image))
        return EXPR_UNKNOWN;
    FloatImage moved = *image_of(rule, image);
    moved.source = source;
    return hold(rule, moved);
}

/* A bound on the image of one integer: from below if `side` is -1, and from above if it is 1. */
static double bound_at(const FloatImage *image, int64_t source, int side)
{
    /* Far more than the error of any kernel's logarithm, even in half precision. */
    const double slack = 0x1p-7;
    double value = (double)source;
    for (int i = 0; i < image->count && !isnan(value); i++) {
        Step step = image->steps[i];
        if (step.kind == STEP_UNARY)
            value = float_unary((UnaryOp)step.op, step.dtype, value);
        else if (step.kind == STEP_BINARY)
            value = float_binary((BinaryOp)step.op, step.dtype, value, step.constant);
        else if (step.kind == STEP_LOGARITHM)
            value = value > 0 ? log(value) + side * slack * (1 + fabs(log(value))) : (double)NAN;
        else
            value = float_round(value, step.dtype);
    }
    return value;
}

static bool is_castable(double value)
{
    return fabs(value) < 0x1p62;
}

/* The least source whose image is cast to 0 or more. The greatest source is one. */
static int64_t first_natural(const FloatImage *image, Interval sources)
{
    while (sources.min < sources.max) {
        int64_t middle =
            sources.min + (int64_t)(((uint64_t)sources.max - (uint64_t)sources.min) / 2);
        if (bound_at(image, middle, -1) > -1)
            sources.max = middle;
        else
            sources.min = middle + 1;
    }
    return sources.min;
}

/* The range of an input's elements is only provisional, and a bound must not hide that. */
static Interval range_of_source(Rule *rule, Expr source)
{
    SymbolIdVec ids = {0};
    symbols_collect_with_bounds(rule->sym, source, rule->scratch, &ids);
    for (uint32_t i = 0; i < ids.count; i++)
        if (ledger_symbol(rule_ledger(rule), ids.items[i]).input != NO_VALUE)
            return INTERVAL_ANY;
    return sym_range(rule->sym, source);
}

Expr float_image_to_integer(Rule *rule, Expr expr)
{
    Sym *sym = rule->sym;
    if (!image_of(rule, expr))
        return EXPR_UNKNOWN;
    FloatImage image = *image_of(rule, expr);
    Interval sources = range_of_source(rule, image.source);
    double least = bound_at(&image, sources.min, -1);
    double greatest = bound_at(&image, sources.max, 1);
    if (!is_castable(greatest))
        return EXPR_UNKNOWN;
    Expr top = expr_const(sym, (int64_t)greatest);
    if (is_castable(least) && (least > -1 || !(bound_at(&image, sources.max, -1) > -1)))
        return typical_between(rule, expr_const(sym, (int64_t)least), top);
    if (!(bound_at(&image, sources.max, -1) > -1))
        return EXPR_UNKNOWN;
    Expr is_natural = expr_ge(sym, image.source, expr_const(sym, first_natural(&image, sources)));
    Expr otherwise = is_castable(least)
                         ? typical_between(rule, expr_const(sym, (int64_t)least), top)
                         : typical_new_symbol(rule, EXPR_UNKNOWN, EXPR_UNKNOWN, (ElementSymbol){0});
    return expr_select(sym, is_natural, typical_between(rule, EXPR_ZERO, top), otherwise);
}
