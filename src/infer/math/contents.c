#include "infer/math/contents.h"

#include "infer/element/doubt.h"
#include "infer/element/typical.h"
#include "infer/rule/shape.h"

/* Elements that are all known need no typical one, unless they stand for data. */
static bool wants_typical(const Rule *rule, const Abstract *draft, const Abstract *from)
{
    if (from->typical || !rule_finds_doubts(rule) || !dtype_is_integral(from->dtype))
        return from->typical != EXPR_UNKNOWN;
    for (uint32_t i = 0; draft->contents && i < draft->count; i++)
        if (draft->contents[i] == ELEMENT_UNKNOWN)
            return true;
    return !draft->contents && (from->contents || from->stored || from->least);
}

Element *contents_attach(Rule *rule, Abstract *draft)
{
    DTypeFamily family = dtype_family(draft->dtype);
    if (family == FAMILY_OTHER || family == FAMILY_COMPLEX)
        return NULL;
    int count = shape_small_count(rule->sym, draft->shape);
    if (count < 0 || (family == FAMILY_FLOAT && count > MOST_FLOAT_ELEMENTS))
        return NULL;
    Element *contents = rule_exprs(rule, (size_t)count);
    draft->contents = contents;
    draft->count = (uint32_t)count;
    return contents;
}

void contents_fill(Rule *rule, Abstract *draft, Element element)
{
    if (element == ELEMENT_UNKNOWN)
        return;
    Element *contents = contents_attach(rule, draft);
    if (contents) {
        for (uint32_t i = 0; i < draft->count; i++)
            contents[i] = element;
    } else if (dtype_is_integral(draft->dtype)) {
        draft->least = draft->greatest = element;
    }
}

const int64_t *contents_sizes(Rule *rule, Shape shape)
{
    if (!shape_has_rank(shape))
        return NULL;
    int64_t *sizes = NEW_ARRAY(rule->scratch, int64_t, (size_t)shape.rank + 1);
    for (int i = 0; i < shape.rank; i++)
        if (!expr_as_const(rule->sym, shape.sizes[i], &sizes[i]))
            return NULL;
    return sizes;
}

void extremes_keep(Rule *rule, Abstract *draft, const Abstract *from)
{
    if (!draft->contents && dtype_is_integral(from->dtype))
        rule_extremes(rule, from, &draft->least, &draft->greatest);
    draft->typical = typical_rearranged(rule, from, NULL);
}

void contents_keep(Rule *rule, Abstract *draft, const Abstract *from)
{
    if (from->contents && shape_small_count(rule->sym, draft->shape) == (int)from->count) {
        draft->contents = from->contents;
        draft->count = from->count;
    } else if (from->stored && contents_sizes(rule, draft->shape)) {
        draft->stored = from->stored;
    } else if (dtype_is_integral(from->dtype)) {
        rule_extremes(rule, from, &draft->least, &draft->greatest);
    }
    draft->typical = typical_reshaped(rule, from, draft->shape);
}

/* Reads elements from either place that holds them. */
typedef struct {
    const Abstract *tensor;
    Str data;
} Reader;

static bool reader_open(Rule *rule, const Abstract *tensor, Reader *reader)
{
    *reader = (Reader){.tensor = tensor};
    return tensor->contents ||
           (tensor->stored && tensor_data(tensor->stored, rule->scratch, &reader->data));
}

static Element reader_at(Rule *rule, const Reader *reader, int64_t index)
{
    const Abstract *tensor = reader->tensor;
    if (tensor->contents)
        return tensor->contents[index];
    int64_t value;
    if (!tensor_int_at(tensor->dtype, reader->data, (size_t)index, &value))
        return ELEMENT_UNKNOWN;
    return expr_const(rule->sym, value);
}

Pick *contents_picks(Rule *rule, const Abstract *from)
{
    const int64_t *sizes =
        from->contents || from->stored ? contents_sizes(rule, from->shape) : NULL;
    if (!sizes)
        return NULL;
    Pick *picks = NEW_ARRAY(rule->scratch, Pick, (size_t)from->shape.rank + 1);
    for (int i = 0; i < from->shape.rank; i++)
        picks[i] = (Pick){.count = sizes[i], .step = 1};
    return picks;
}

/* Where element `index` of the result comes from, or -1. */
static int64_t picked_index(const Pick *picks, const int64_t *sizes, int rank, int64_t index)
{
    int64_t source = 0;
    int64_t stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        const Pick *pick = &picks[axis];
        int64_t at = index % pick->count;
        int64_t position = pick->positions ? pick->positions[at] : pick->first + at * pick->step;
        if (position < 0 || position >= sizes[axis])
            return -1;
        source += position * stride;
        stride *= sizes[axis];
        index /= pick->count;
    }
    return source;
}

void contents_pick(Rule *rule, Abstract *draft, const Abstract *from, const Pick *picks,
                   Element outside)
{
    Reader reader;
    if (!reader_open(rule, from, &reader))
        return;
    Element *contents = contents_attach(rule, draft);
    const int64_t *sizes = contents_sizes(rule, from->shape);
    for (uint32_t i = 0; contents && i < draft->count; i++) {
        int64_t source = picked_index(picks, sizes, from->shape.rank, i);
        contents[i] = source < 0 ? outside : reader_at(rule, &reader, source);
    }
}

static bool pick_cuts(Rule *rule, Abstract *draft, const Abstract *from, const Cut *cuts,
                      size_t count)
{
    Pick *picks = contents_picks(rule, from);
    if (!picks || shape_small_count(rule->sym, draft->shape) < 0)
        return false;
    for (size_t i = 0; i < count; i++) {
        Pick *pick = &picks[cuts[i].axis];
        if (!expr_as_const(rule->sym, cuts[i].first, &pick->first) ||
            !expr_as_const(rule->sym, cuts[i].step, &pick->step) ||
            !expr_as_const(rule->sym, draft->shape.sizes[cuts[i].axis], &pick->count))
            return false;
    }
    contents_pick(rule, draft, from, picks, ELEMENT_UNKNOWN);
    return true;
}

/* Whether the first `count` elements are the constants start, start + step and so on. */
static bool is_progression(Rule *rule, const Abstract *tensor, int64_t count, Expr *start,
                           Expr *step)
{
    Reader reader;
    if (count < 2 || !reader_open(rule, tensor, &reader))
        return false;
    *start = reader_at(rule, &reader, 0);
    *step = expr_sub(rule->sym, reader_at(rule, &reader, 1), *start);
    Expr expected = *start;
    for (int64_t i = 0; i < count; i++) {
        if (expected == EXPR_UNKNOWN || reader_at(rule, &reader, i) != expected)
            return false;
        expected = expr_add(rule->sym, expected, *step);
    }
    return true;
}

/* A symbolic slice of a table of positions still has known ends. */
static void slice_progression(Rule *rule, Abstract *draft, const Abstract *from, const Cut *cut)
{
    Sym *sym = rule->sym;
    int64_t count;
    Expr start;
    Expr step;
    if (!expr_as_const(sym, from->shape.sizes[cut->axis], &count) ||
        shape_count(sym, from->shape) != from->shape.sizes[cut->axis] ||
        !is_progression(rule, from, count, &start, &step))
        return;
    Expr first = expr_add(sym, start, expr_mul(sym, cut->first, step));
    Expr stride = expr_mul(sym, cut->step, step);
    Expr steps = expr_sub(sym, draft->shape.sizes[cut->axis], EXPR_ONE);
    Expr last = expr_add(sym, first, expr_mul(sym, steps, stride));
    Expr rises = expr_ge(sym, stride, EXPR_ZERO);
    draft->least = expr_select(sym, rises, first, last);
    draft->greatest = expr_select(sym, rises, last, first);
}

static Expr typical_slice(Rule *rule, const Abstract *draft, const Abstract *from, const Cut *cuts,
                          size_t count)
{
    Sym *sym = rule->sym;
    if (draft->shape.rank != from->shape.rank || from->shape.rank <= 0)
        return typical_moved(rule, from);
    Expr *positions = rule_exprs(rule, (size_t)from->shape.rank);
    for (int axis = 0; axis < from->shape.rank; axis++)
        positions[axis] = typical_place(rule, draft->shape, axis);
    for (size_t i = 0; i < count; i++) {
        Expr *position = &positions[cuts[i].axis];
        *position = expr_add(sym, cuts[i].first, expr_mul(sym, cuts[i].step, *position));
    }
    return typical_picked(rule, from, positions);
}

void contents_slice(Rule *rule, Abstract *draft, const Abstract *from, const Cut *cuts,
                    size_t count)
{
    Element uniform = contents_uniform(from);
    if (uniform != ELEMENT_UNKNOWN) {
        contents_fill(rule, draft, uniform);
    } else if (!pick_cuts(rule, draft, from, cuts, count) &&
               dtype_family(from->dtype) == FAMILY_INTEGER) {
        for (size_t i = 0; i < count; i++)
            slice_progression(rule, draft, from, &cuts[i]);
    }
    if (draft->least && draft->greatest && draft->least != draft->greatest)
        draft->typical = typical_spanning(rule, draft->least, draft->greatest);
    else if (wants_typical(rule, draft, from))
        draft->typical = typical_slice(rule, draft, from, cuts, count);
}

static void gather_elements(Rule *rule, Abstract *draft, const Abstract *from, int axis,
                            Ints indices)
{
    Pick *picks = contents_picks(rule, from);
    const int64_t *given = picks && indices.count > 0 ? rule_constants(rule, indices) : NULL;
    if (!given) {
        contents_fill(rule, draft, contents_uniform(from));
        return;
    }
    int64_t *positions = NEW_ARRAY(rule->scratch, int64_t, (size_t)indices.count);
    for (int i = 0; i < indices.count; i++)
        positions[i] = given[i] < 0 ? given[i] + picks[axis].count : given[i];
    picks[axis] = (Pick){.count = indices.count, .positions = positions};
    contents_pick(rule, draft, from, picks, ELEMENT_UNKNOWN);
}

void contents_gather(Rule *rule, Abstract *draft, const Abstract *from, int axis, Ints indices)
{
    gather_elements(rule, draft, from, axis, indices);
    if (!wants_typical(rule, draft, from))
        return;
    Expr *positions = rule_exprs(rule, (size_t)from->shape.rank);
    int64_t index;
    if (indices.count == 1 && expr_as_const(rule->sym, indices.items[0], &index))
        positions[axis] =
            expr_add(rule->sym, indices.items[0], index < 0 ? from->shape.sizes[axis] : EXPR_ZERO);
    draft->typical = typical_picked(rule, from, positions);
}

static int64_t sizes_product(const int64_t *sizes, int64_t from, int to)
{
    int64_t product = 1;
    for (int64_t i = from; i < to; i++)
        product *= sizes[i];
    return product;
}

void contents_transpose(Rule *rule, Abstract *draft, const Abstract *from, const int64_t *order)
{
    Element *contents = from->contents ? contents_attach(rule, draft) : NULL;
    int rank = from->shape.rank;
    if (!contents)
        extremes_keep(rule, draft, from);
    if (from->typical && rank > 0) {
        Expr *positions = rule_exprs(rule, (size_t)rank);
        for (int axis = 0; axis < rank; axis++)
            positions[order[axis]] = typical_place(rule, draft->shape, axis);
        draft->typical = typical_rearranged(rule, from, positions);
    }
    if (!contents)
        return;
    const int64_t *sizes = contents_sizes(rule, from->shape);
    for (uint32_t i = 0; i < draft->count; i++) {
        int64_t rest = i;
        int64_t source = 0;
        for (int axis = rank - 1; axis >= 0; axis--) {
            source += rest % sizes[order[axis]] * sizes_product(sizes, order[axis] + 1, rank);
            rest /= sizes[order[axis]];
        }
        contents[i] = from->contents[source];
    }
}

static void concat_extremes(Rule *rule, Abstract *draft, const Abstract *const *parts, size_t count)
{
    Sym *sym = rule->sym;
    Expr least = EXPR_UNKNOWN;
    Expr greatest = EXPR_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        Expr low;
        Expr high;
        rule_extremes(rule, parts[i], &low, &high);
        if (high == EXPR_UNKNOWN || shape_is_empty(sym, parts[i]->shape) != EXPR_FALSE)
            return;
        least = i ? expr_min(sym, least, low) : low;
        greatest = i ? expr_max(sym, greatest, high) : high;
    }
    draft->least = least;
    draft->greatest = greatest;
}

/* The parts stay apart along a short axis, so that each column of a table of indices has its own
 * range. */
static Expr typical_concat(Rule *rule, const Abstract *draft, const Abstract *const *parts,
                           size_t count, int axis)
{
    enum { MOST_COLUMNS = 8 };
    Sym *sym = rule->sym;
    Expr place = count <= MOST_COLUMNS ? typical_place(rule, draft->shape, axis) : EXPR_UNKNOWN;
    Expr start = EXPR_ZERO;
    Expr typical = EXPR_UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        const Abstract *part = parts[i];
        if (part->shape.rank != draft->shape.rank || part->dtype != draft->dtype)
            return EXPR_UNKNOWN;
        Expr *positions = rule_exprs(rule, (size_t)part->shape.rank);
        for (int other = 0; other < part->shape.rank; other++)
            positions[other] = other == axis ? expr_sub(sym, place, start)
                                             : typical_place(rule, draft->shape, other);
        Expr next = typical_picked(rule, part, positions);
        if (i == 0)
            typical = next;
        else if (place)
            typical = expr_select(sym, expr_lt(sym, place, start), typical, next);
        else
            typical = typical_either(rule, typical, next);
        start = expr_add(sym, start, part->shape.sizes[axis]);
    }
    return typical;
}

void contents_concat(Rule *rule, Abstract *draft, const Abstract *const *parts, size_t count,
                     int axis)
{
    Element *contents = contents_attach(rule, draft);
    bool needs_typical = !contents;
    for (size_t i = 0; i < count; i++)
        needs_typical |= parts[i]->typical || !parts[i]->contents;
    if (needs_typical && rule_finds_doubts(rule) && dtype_is_integral(draft->dtype))
        draft->typical = typical_concat(rule, draft, parts, count, axis);
    if (!contents && dtype_family(draft->dtype) == FAMILY_INTEGER)
        concat_extremes(rule, draft, parts, count);
    if (!contents || !draft->count)
        return;
    size_t rows = (size_t)sizes_product(contents_sizes(rule, draft->shape), 0, axis);
    size_t width = draft->count / rows;
    size_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        int part_count = shape_small_count(rule->sym, parts[i]->shape);
        size_t part_width = (size_t)part_count / rows;
        if (part_count < 0 || offset + part_width > width)
            return;
        for (size_t row = 0; parts[i]->contents && row < rows; row++)
            memcpy(contents + row * width + offset, parts[i]->contents + row * part_width,
                   part_width * sizeof(Element));
        offset += part_width;
    }
}
