#include "infer/value/merge.h"

#include "infer/value/real.h"
#include "sym/facts.h"

enum { MOST_ALTERNATIVES = 8 };

typedef struct {
    Pool *pool;
    Arena *scratch;
    Merger merger;
    Expr condition; /* Of a select, which may make choices. Else EXPR_UNKNOWN. */
    bool in_member;
} Merge;

static const Abstract *merge(Merge *m, const Abstract *a, const Abstract *b);

static Expr merge_slot(const Merge *m, SlotKind slot, Expr a, Expr b)
{
    return m->merger.merge(m->merger.user, m->in_member ? SLOT_DETAIL : slot, a, b);
}

static SlotKind element_slot(DType dtype)
{
    return dtype == DTYPE_BOOL ? SLOT_BOOLEAN : SLOT_INTEGER;
}

static const Abstract *choice_of(Pool *pool, Expr condition, const Abstract *a, const Abstract *b)
{
    if (condition == EXPR_TRUE || condition == EXPR_FALSE)
        return condition == EXPR_TRUE ? a : b;
    Abstract choice = {.kind = ABSTRACT_CHOICE, .condition = condition, .count = 2};
    choice.items = (const Abstract *[]){a, b};
    return abstract_intern(pool, &choice);
}

static int alternative_count(const Abstract *value)
{
    if (value->kind != ABSTRACT_CHOICE)
        return 1;
    return alternative_count(value->items[0]) + alternative_count(value->items[1]);
}

static void merge_tensors(Merge *m, const Abstract *a, const Abstract *b, Abstract *result)
{
    result->shape = SHAPE_UNKNOWN;
    if (a->shape.rank != b->shape.rank || !shape_has_rank(a->shape))
        return;
    Expr *sizes = NEW_ARRAY(m->scratch, Expr, (size_t)a->shape.rank);
    bool same_sizes = true;
    for (int axis = 0; axis < a->shape.rank; axis++) {
        sizes[axis] = merge_slot(m, SLOT_SIZE, a->shape.sizes[axis], b->shape.sizes[axis]);
        same_sizes &= sizes[axis] && a->shape.sizes[axis] == b->shape.sizes[axis];
    }
    result->shape = (Shape){a->shape.rank, sizes};
    if (a->dtype != b->dtype)
        return;
    result->least = merge_slot(m, SLOT_DETAIL, a->least, b->least);
    result->greatest = merge_slot(m, SLOT_DETAIL, a->greatest, b->greatest);
    result->typical = merge_slot(m, SLOT_DETAIL, a->typical, b->typical);
    result->stored = a->stored == b->stored ? a->stored : NULL;
    if (!a->contents || !b->contents || !same_sizes)
        return;

    Element *contents = NEW_ARRAY(m->scratch, Element, a->count);
    for (uint32_t i = 0; i < a->count; i++) {
        Element x = a->contents[i];
        Element y = b->contents[i];
        double constant;
        if (dtype_family(a->dtype) != FAMILY_FLOAT)
            contents[i] = merge_slot(m, element_slot(a->dtype), x, y);
        else if (x == y && (!m->in_member || element_as_float(m->pool, x, &constant)))
            contents[i] = x;
    }
    result->contents = contents;
    result->count = a->count;
}

static const Abstract *merge_members(Merge *m, const Abstract *a, const Abstract *b)
{
    Merge inner = *m;
    inner.in_member = true;
    inner.condition = EXPR_UNKNOWN;
    return merge(&inner, a, b);
}

static void merge_containers(Merge *m, const Abstract *a, const Abstract *b, Abstract *result)
{
    /* A map's `string` lists its keys. */
    if (a->items && b->items && a->count == b->count && str_equal(a->string, b->string)) {
        result->string = a->string;
        const Abstract **items = NEW_ARRAY(m->scratch, const Abstract *, a->count);
        for (uint32_t i = 0; i < a->count; i++)
            items[i] = merge(m, a->items[i], b->items[i]);
        result->items = items;
        result->count = a->count;
        result->member = a->member ? a->member : b->member;
        return;
    }
    if (a->kind == ABSTRACT_LIST)
        result->length = merge_slot(m, SLOT_SIZE, a->length, b->length);
    result->member = merge_members(m, abstract_member(m->pool, a), abstract_member(m->pool, b));
}

/* Splits a value into when it is not none, and what it then is. */
static const Abstract *payload_of(Pool *pool, const Abstract *value, Expr *present)
{
    *present = value->kind == ABSTRACT_NONE ? EXPR_FALSE : EXPR_TRUE;
    if (value->kind == ABSTRACT_NONE)
        return abstract_plain(pool, ABSTRACT_NEVER);
    if (value->kind != ABSTRACT_CHOICE)
        return value;
    Expr first;
    Expr second;
    const Abstract *a = payload_of(pool, value->items[0], &first);
    const Abstract *b = payload_of(pool, value->items[1], &second);
    *present = first == second ? first : expr_select(pool->sym, value->condition, first, second);
    return abstract_common(pool, a, b);
}

static const Abstract *none_in(const Abstract *value)
{
    if (value->kind != ABSTRACT_CHOICE)
        return value->kind == ABSTRACT_NONE ? value : NULL;
    const Abstract *none = none_in(value->items[0]);
    return none ? none : none_in(value->items[1]);
}

/* For choices and nones. Only whether the result is none stays a choice. */
static const Abstract *merge_optionals(Merge *m, const Abstract *a, const Abstract *b)
{
    Expr in_a;
    Expr in_b;
    const Abstract *x = payload_of(m->pool, a, &in_a);
    const Abstract *y = payload_of(m->pool, b, &in_b);
    const Abstract *none = none_in(a) ? none_in(a) : none_in(b);
    const Abstract *payload = merge(m, x, y);
    if (!none)
        return payload;
    if (payload->kind == ABSTRACT_NEVER)
        return none;
    return choice_of(m->pool, merge_slot(m, SLOT_BOOLEAN, in_a, in_b), payload, none);
}

/* Whether merging would lose a rank, a kind or a type that a choice would keep. */
static bool needs_choice(const Abstract *a, const Abstract *b)
{
    if (a->kind == ABSTRACT_UNKNOWN || b->kind == ABSTRACT_UNKNOWN)
        return false;
    if (a->kind != b->kind || a->kind == ABSTRACT_CHOICE)
        return true;
    if (a->kind == ABSTRACT_LIST && a->items && b->items && a->count != b->count)
        return a->count && b->count; /* Two shapes, or the pieces of a tensor. */
    if (a->kind == ABSTRACT_MAP && a->items && b->items)
        return !str_equal(a->string, b->string);
    return a->shape.rank != b->shape.rank && shape_has_rank(a->shape) && shape_has_rank(b->shape);
}

static const Abstract *merge(Merge *m, const Abstract *a, const Abstract *b)
{
    if (a->kind == ABSTRACT_NEVER || b->kind == ABSTRACT_NEVER) {
        a = b = a->kind == ABSTRACT_NEVER ? b : a;
        if (a->kind == ABSTRACT_NEVER)
            return a;
        if (!m->in_member && !m->condition) {
            /* The merger still sees each expression, since it may not be valid on both sides. */
            return merge_members(m, a, b);
        }
    }
    if (m->condition && a == b)
        return a;
    if (m->condition && needs_choice(a, b) &&
        alternative_count(a) + alternative_count(b) <= MOST_ALTERNATIVES)
        return choice_of(m->pool, m->condition, a, b);
    if (a->kind == ABSTRACT_UNKNOWN || b->kind == ABSTRACT_UNKNOWN)
        return abstract_plain(m->pool, ABSTRACT_UNKNOWN);
    if (a->kind == ABSTRACT_CHOICE || b->kind == ABSTRACT_CHOICE || a->kind == ABSTRACT_NONE ||
        b->kind == ABSTRACT_NONE)
        return merge_optionals(m, a, b);
    if (a->kind != b->kind || (a->kind == ABSTRACT_TUPLE && a->count != b->count))
        return abstract_plain(m->pool, ABSTRACT_UNKNOWN);

    Abstract result = {.kind = a->kind, .is_optional = a->is_optional || b->is_optional};
    result.dtype = a->dtype == b->dtype ? a->dtype : DTYPE_UNKNOWN;
    result.requires_grad = a->requires_grad == b->requires_grad ? a->requires_grad : MAYBE;
    if (device_equal(a->device, b->device))
        result.device = a->device;
    if (a->kind == ABSTRACT_TENSOR || a->kind == ABSTRACT_SCALAR)
        merge_tensors(m, a, b, &result);
    else if (a->kind == ABSTRACT_STRING && b->string.data && str_equal(a->string, b->string))
        result.string = a->string;
    else if (a->kind == ABSTRACT_LIST || a->kind == ABSTRACT_TUPLE || a->kind == ABSTRACT_MAP)
        merge_containers(m, a, b, &result);
    if (result.kind == ABSTRACT_SCALAR && !result.contents) {
        static const Element unknown = ELEMENT_UNKNOWN;
        result.contents = &unknown;
        result.count = 1;
    }
    return abstract_intern(m->pool, &result);
}

static const Abstract *merge_in_scratch(Merge m, const Abstract *a, const Abstract *b)
{
    m.scratch = &m.pool->arena->context->scratch;
    ArenaMark mark = arena_mark(m.scratch);
    const Abstract *result = merge(&m, a, b);
    arena_release(m.scratch, mark);
    return result;
}

const Abstract *abstract_merge(Pool *pool, const Abstract *a, const Abstract *b, Merger merger)
{
    return merge_in_scratch((Merge){.pool = pool, .merger = merger}, a, b);
}

static Expr keep_if_equal(void *user, SlotKind slot, Expr a, Expr b)
{
    (void)user;
    (void)slot;
    return a == b ? a : EXPR_UNKNOWN;
}

const Abstract *abstract_common(Pool *pool, const Abstract *a, const Abstract *b)
{
    return a == b ? a : abstract_merge(pool, a, b, (Merger){keep_if_equal, NULL});
}

typedef struct {
    Sym *sym;
    Expr condition;
} Selection;

static Expr select_slot(void *user, SlotKind slot, Expr a, Expr b)
{
    const Selection *selection = user;
    Sym *sym = selection->sym;
    if (a == b || !a || !b)
        return a == b ? a : EXPR_UNKNOWN;
    /* One side's formula often covers the other too, as when a loop makes no trip. */
    Expr equal = expr_eq(sym, a, b);
    if (slot != SLOT_BOOLEAN && expr_is_total(sym, a) &&
        sym_holds(sym, expr_or(sym, selection->condition, equal)))
        return a;
    if (slot != SLOT_BOOLEAN && expr_is_total(sym, b) &&
        sym_holds(sym, expr_or(sym, expr_not(sym, selection->condition), equal)))
        return b;
    return expr_select(sym, selection->condition, a, b);
}

const Abstract *abstract_select(Pool *pool, Expr condition, const Abstract *a, const Abstract *b)
{
    if (condition == EXPR_TRUE || condition == EXPR_FALSE)
        return condition == EXPR_TRUE ? a : b;
    if (condition == EXPR_UNKNOWN)
        return abstract_common(pool, a, b);
    Selection selection = {pool->sym, condition};
    Merge m = {.pool = pool, .merger = {select_slot, &selection}, .condition = condition};
    return merge_in_scratch(m, a, b);
}

const Abstract *abstract_member(Pool *pool, const Abstract *list)
{
    if (!list->items)
        return list->member ? list->member : abstract_plain(pool, ABSTRACT_UNKNOWN);
    const Abstract *member = list->count ? list->items[0] : abstract_plain(pool, ABSTRACT_NEVER);
    for (uint32_t i = 1; i < list->count; i++)
        member = abstract_common(pool, member, list->items[i]);
    return member;
}

const Abstract *abstract_without_choice(Pool *pool, const Abstract *value)
{
    if (value->kind != ABSTRACT_CHOICE)
        return value;
    Expr present;
    Abstract shared = *payload_of(pool, value, &present);
    if (shared.kind == ABSTRACT_NEVER)
        return none_in(value);
    shared.is_optional |= none_in(value) != NULL;
    return abstract_intern(pool, &shared);
}

typedef struct {
    Pool *pool;
    Arena *scratch;
    Rewriter rewriter;
    bool in_member;
} Rewrite;

static Expr rewrite_slot(const Rewrite *r, SlotKind slot, Expr expr)
{
    if (expr == EXPR_UNKNOWN)
        return expr;
    return r->rewriter.rewrite(r->rewriter.user, r->in_member ? SLOT_DETAIL : slot, expr);
}

static Element rewrite_element(const Rewrite *r, DType dtype, Element element)
{
    if (dtype_family(dtype) != FAMILY_FLOAT || !element)
        return rewrite_slot(r, element_slot(dtype), element);
    Real real = real_of(r->pool, element);
    bool kept = rewrite_slot(r, SLOT_DETAIL, real.numerator) == real.numerator &&
                rewrite_slot(r, SLOT_DETAIL, real.denominator) == real.denominator &&
                rewrite_slot(r, SLOT_DETAIL, real.magnitude) == real.magnitude;
    return kept ? element : ELEMENT_UNKNOWN;
}

static const Abstract *rewrite(Rewrite r, const Abstract *value)
{
    Abstract result = *value;
    if (value->shape.rank > 0) {
        Expr *sizes = NEW_ARRAY(r.scratch, Expr, (size_t)value->shape.rank);
        for (int axis = 0; axis < value->shape.rank; axis++)
            sizes[axis] = rewrite_slot(&r, SLOT_SIZE, value->shape.sizes[axis]);
        result.shape.sizes = sizes;
    }
    if (value->contents) {
        Element *contents = NEW_ARRAY(r.scratch, Element, value->count);
        for (uint32_t i = 0; i < value->count; i++)
            contents[i] = rewrite_element(&r, value->dtype, value->contents[i]);
        result.contents = contents;
    }
    result.least = rewrite_slot(&r, SLOT_DETAIL, value->least);
    result.greatest = rewrite_slot(&r, SLOT_DETAIL, value->greatest);
    if (!r.rewriter.keeps_typical)
        result.typical = rewrite_slot(&r, SLOT_DETAIL, value->typical);
    if (value->items) {
        const Abstract **items = NEW_ARRAY(r.scratch, const Abstract *, value->count);
        for (uint32_t i = 0; i < value->count; i++)
            items[i] = rewrite(r, value->items[i]);
        result.items = items;
    } else {
        result.length = rewrite_slot(&r, SLOT_SIZE, value->length);
    }
    if (value->kind == ABSTRACT_CHOICE && result.items)
        return choice_of(r.pool, rewrite_slot(&r, SLOT_BOOLEAN, value->condition), result.items[0],
                         result.items[1]);
    r.in_member = true;
    result.member = value->member ? rewrite(r, value->member) : NULL;
    return abstract_intern(r.pool, &result);
}

const Abstract *abstract_rewrite(Pool *pool, const Abstract *value, Rewriter rewriter)
{
    Arena *scratch = &pool->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    const Abstract *result = rewrite((Rewrite){pool, scratch, rewriter, false}, value);
    arena_release(scratch, mark);
    return result;
}

static bool any_is_decided(Sym *sym, const Expr *exprs, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!expr_is_trivial(exprs[i]) && sym_decide_choices(sym, exprs[i]) != exprs[i])
            return true;
    return false;
}

static bool has_decided_choice(Sym *sym, const Abstract *value)
{
    for (uint32_t i = 0; value->items && i < value->count; i++)
        if (has_decided_choice(sym, value->items[i]))
            return true;
    return any_is_decided(sym, value->shape.sizes, value->shape.rank) ||
           any_is_decided(sym, (Expr[]){value->least, value->greatest, value->length}, 3) ||
           (value->contents && dtype_family(value->dtype) != FAMILY_FLOAT &&
            any_is_decided(sym, value->contents, value->count));
}

static Expr decide_slot(void *sym, SlotKind slot, Expr expr)
{
    (void)slot;
    return sym_decide_choices(sym, expr);
}

const Abstract *abstract_decide_choices(Pool *pool, const Abstract *value)
{
    if (!value->has_choices || !has_decided_choice(pool->sym, value))
        return value;
    return abstract_rewrite(pool, value, (Rewriter){decide_slot, pool->sym, true});
}

static Expr simplify_slot(void *sym, SlotKind slot, Expr expr)
{
    (void)slot;
    Expr simple = sym_simplify(sym, expr);
    return simple ? simple : expr;
}

static bool are_simplest(Sym *sym, const Expr *exprs, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!expr_is_trivial(exprs[i]) && sym_simplify(sym, exprs[i]) != exprs[i])
            return false;
    return true;
}

/* Most tensors are, and seeing that costs far less than building them again. */
static bool is_simplest(Sym *sym, const Abstract *value)
{
    return value->is_constant ||
           (value->kind == ABSTRACT_TENSOR &&
            (!value->contents || dtype_family(value->dtype) != FAMILY_FLOAT) &&
            are_simplest(sym, value->shape.sizes, value->shape.rank) &&
            are_simplest(sym, value->contents, value->count) &&
            are_simplest(sym, (Expr[]){value->least, value->greatest}, 2));
}

const Abstract *abstract_simplify(Pool *pool, const Abstract *value)
{
    if (is_simplest(pool->sym, value))
        return value;
    return abstract_rewrite(pool, value, (Rewriter){simplify_slot, pool->sym, true});
}
