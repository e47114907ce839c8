#include "infer/math/matmul.h"

#include "base/limits.h"
#include "infer/math/broadcast.h"
#include "infer/rule/shape.h"

Shape shape_matmul(Rule *rule, Shape a, Shape b, bool transpose_a, bool transpose_b)
{
    shape_require_rank(rule, "the first operand", a, 1, LIMIT_RANK);
    shape_require_rank(rule, "the second operand", b, 1, LIMIT_RANK);
    if (!shape_has_rank(a) || !shape_has_rank(b))
        return SHAPE_UNKNOWN;
    /* A vector has only the inner axis, transposed or not. */
    int a_inner = a.rank - (a.rank > 1 && transpose_a ? 2 : 1);
    int b_inner = b.rank - (b.rank > 1 && !transpose_b ? 2 : 1);
    rule_require_equal(rule, "inner dimensions", &a.sizes[a_inner], &b.sizes[b_inner]);
    Shape result =
        shape_broadcast(rule, shape_part(a, 0, a.rank - 2), shape_part(b, 0, b.rank - 2));
    if (a.rank > 1)
        result = shape_join(rule, result, SHAPE_OF(a.sizes[a.rank - (transpose_a ? 1 : 2)]));
    if (b.rank > 1)
        result = shape_join(rule, result, SHAPE_OF(b.sizes[b.rank - (transpose_b ? 2 : 1)]));
    return result;
}

enum { LABEL_COUNT = 'z' + 1 };

/* The labels of one operand or of the result. */
typedef struct {
    char labels[LIMIT_RANK];
    int count;
    int ellipsis; /* How many labels come before it, or -1. */
} Term;

typedef struct {
    const Expr *sizes[LABEL_COUNT];
    int uses[LABEL_COUNT];
    Shape batch; /* What the ellipses stand for. */
} Labels;

static Term parse_term(Rule *rule, Str equation, Str text)
{
    Term term = {.ellipsis = -1};
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (term.ellipsis < 0 && str_starts_with(str_slice(text, i, text.size), STR("..."))) {
            term.ellipsis = term.count;
            i += 2;
        } else if ((c | 0x20) >= 'a' && (c | 0x20) <= 'z' && term.count < LIMIT_RANK) {
            term.labels[term.count++] = c;
        } else if (c != ' ') {
            rule_invalid(rule, "the equation \"%.*s\" is malformed", STR_ARG(equation));
        }
    }
    return term;
}

static void add_operand(Rule *rule, Labels *labels, const Term *term, Shape shape)
{
    static const Expr unknown = EXPR_UNKNOWN;
    int hidden = shape.rank - term->count;
    if (shape_has_rank(shape) && (hidden < 0 || (hidden > 0 && term->ellipsis < 0)))
        rule_refuse(rule, "an operand has rank %d, but %d labels", shape.rank, term->count);
    if (term->ellipsis >= 0)
        labels->batch = shape_broadcast(rule, labels->batch,
                                        shape_part(shape, term->ellipsis, term->ellipsis + hidden));

    const Expr *own[LABEL_COUNT] = {0};
    for (int i = 0; i < term->count; i++) {
        int label = (unsigned char)term->labels[i];
        int axis = term->ellipsis >= 0 && i >= term->ellipsis ? i + hidden : i;
        const Expr *size = shape_has_rank(shape) ? &shape.sizes[axis] : &unknown;
        labels->uses[label]++;
        if (own[label]) {
            rule_require_equal(rule, "the sizes of a diagonal", own[label], size);
            continue;
        }
        own[label] = size;
        if (labels->sizes[label]) {
            Expr *merged = rule_exprs(rule, 1);
            *merged = broadcast_size(rule, labels->sizes[label], size);
            size = *merged == *labels->sizes[label] ? labels->sizes[label] : merged;
        }
        labels->sizes[label] = size;
    }
}

/* Without an arrow: the ellipsis, then the labels that occur once, in ASCII order. */
static Term implicit_result(const Labels *labels)
{
    Term term = {.ellipsis = 0};
    for (int label = 0; label < LABEL_COUNT; label++)
        if (labels->uses[label] == 1)
            term.labels[term.count++] = (char)label;
    return term;
}

Shape shape_einsum(Rule *rule, Str equation, const Shape *operands, size_t count)
{
    size_t arrow = str_find(equation, '-');
    Str rest = str_slice(equation, 0, arrow);
    Labels labels = {.batch = SHAPE_SCALAR};
    for (size_t i = 0; i < count; i++) {
        size_t comma = str_find(rest, ',');
        if ((comma == rest.size) != (i + 1 == count))
            rule_invalid(rule, "the equation \"%.*s\" does not have %zu operands",
                         STR_ARG(equation), count);
        Term term = parse_term(rule, equation, str_slice(rest, 0, comma));
        add_operand(rule, &labels, &term, operands[i]);
        rest = str_slice(rest, comma + 1, rest.size);
    }

    rest = str_trim(str_slice(equation, arrow + 1, equation.size));
    if (arrow < equation.size && !str_starts_with(rest, STR(">")))
        rule_invalid(rule, "the equation \"%.*s\" is malformed", STR_ARG(equation));
    Term result = arrow < equation.size ? parse_term(rule, equation, str_slice(rest, 1, rest.size))
                                        : implicit_result(&labels);
    Expr *sizes = shape_sizes(rule, result.count);
    for (int i = 0; i < result.count; i++) {
        const Expr *size = labels.sizes[(unsigned char)result.labels[i]];
        if (!size)
            rule_invalid(rule, "no operand has the result's label '%c'", result.labels[i]);
        sizes[i] = *size;
    }
    Shape named = {result.count, sizes};
    if (result.ellipsis < 0)
        return named;
    Shape front = shape_join(rule, shape_part(named, 0, result.ellipsis), labels.batch);
    return shape_join(rule, front, shape_part(named, result.ellipsis, named.rank));
}
