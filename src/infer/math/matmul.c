#include "infer/math/matmul.h"

#include "base/limits.h"
#include "infer/math/broadcast.h"
#include "infer/rule/shape.h"
#include "infer/rule/work.h"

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

void matmul_count_work(Rule *rule, Shape a, bool transpose_a, Shape result, bool has_bias)
{
    if (!rule_counts_work(rule))
        return;
    Expr count = shape_count(rule->sym, result);
    Expr inner = a.rank < 1 ? EXPR_UNKNOWN : a.sizes[a.rank - (a.rank > 1 && transpose_a ? 2 : 1)];
    rule_count_work(rule, expr_mul(rule->sym, count, inner), has_bias ? count : EXPR_ZERO);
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

typedef struct {
    Labels labels;
    Term *operands, result;
} Equation;

static Equation read_equation(Rule *rule, Str equation, const Shape *operands, size_t count)
{
    Term *terms = NEW_ARRAY(rule->scratch, Term, count);
    size_t arrow = str_find(equation, '-');
    Str rest = str_slice(equation, 0, arrow);
    Labels labels = {.batch = SHAPE_SCALAR};
    for (size_t i = 0; i < count; i++) {
        size_t comma = str_find(rest, ',');
        if ((comma == rest.size) != (i + 1 == count))
            rule_invalid(rule, "the equation \"%.*s\" does not have %zu operands",
                         STR_ARG(equation), count);
        terms[i] = parse_term(rule, equation, str_slice(rest, 0, comma));
        add_operand(rule, &labels, &terms[i], operands[i]);
        rest = str_slice(rest, comma + 1, rest.size);
    }

    rest = str_trim(str_slice(equation, arrow + 1, equation.size));
    if (arrow < equation.size && !str_starts_with(rest, STR(">")))
        rule_invalid(rule, "the equation \"%.*s\" is malformed", STR_ARG(equation));
    Term result = arrow < equation.size ? parse_term(rule, equation, str_slice(rest, 1, rest.size))
                                        : implicit_result(&labels);
    return (Equation){labels, terms, result};
}

Shape shape_einsum(Rule *rule, Str equation, const Shape *operands, size_t count)
{
    Equation read = read_equation(rule, equation, operands, count);
    Term result = read.result;
    Expr *sizes = shape_sizes(rule, result.count);
    for (int i = 0; i < result.count; i++) {
        const Expr *size = read.labels.sizes[(unsigned char)result.labels[i]];
        if (!size)
            rule_invalid(rule, "no operand has the result's label '%c'", result.labels[i]);
        sizes[i] = *size;
    }
    Shape named = {result.count, sizes};
    if (result.ellipsis < 0)
        return named;
    Shape front = shape_join(rule, shape_part(named, 0, result.ellipsis), read.labels.batch);
    return shape_join(rule, front, shape_part(named, result.ellipsis, named.rank));
}

/* Bit 0 stands for the ellipsis, and the others for the letters from 'A' on. */
typedef uint64_t LabelSet;

static LabelSet label_set(const Term *term)
{
    LabelSet set = term->ellipsis >= 0;
    for (int i = 0; i < term->count; i++)
        set |= (LabelSet)1 << (term->labels[i] - 'A' + 1);
    return set;
}

static Expr position_count(Sym *sym, const Labels *labels, LabelSet set)
{
    Expr count = set & 1 ? shape_count(sym, labels->batch) : EXPR_ONE;
    for (int label = 'A'; label < LABEL_COUNT; label++)
        if (set >> (label - 'A' + 1) & 1)
            count = expr_mul(sym, count, *labels->sizes[label]);
    return count;
}

void einsum_count_work(Rule *rule, Str equation, const Shape *operands, size_t count)
{
    if (!rule_counts_work(rule))
        return;
    Sym *sym = rule->sym;
    Equation read = read_equation(rule, equation, operands, count);
    LabelSet *needed = NEW_ARRAY(rule->scratch, LabelSet, count); /* After each operand. */
    needed[count - 1] = label_set(&read.result);
    for (size_t i = count - 1; i > 0; i--)
        needed[i - 1] = needed[i] | label_set(&read.operands[i]);

    LabelSet left = 0;
    for (size_t i = 0; i < count; i++) {
        /* A label that no other operand has is summed away before anything is multiplied. */
        LabelSet own = label_set(&read.operands[i]), right = own & (left | needed[i]);
        rule_count_work(rule, EXPR_ZERO,
                        own == right ? EXPR_ZERO : position_count(sym, &read.labels, own));
        if (i > 0) {
            Expr products = position_count(sym, &read.labels, left | right);
            bool contracts = left & right & ~needed[i];
            rule_count_work(rule, contracts ? products : EXPR_ZERO,
                            contracts ? EXPR_ZERO : products);
        }
        left = (left | right) & needed[i];
    }
}
