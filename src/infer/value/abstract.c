#include "infer/value/abstract.h"

#include "base/hash.h"
#include "infer/value/real.h"

enum { MOST_SYMBOLIC_ELEMENTS = 8, HEAVIEST_EXPRESSION = 200 };

static size_t rank_of(Shape shape)
{
    return shape.rank > 0 ? (size_t)shape.rank : 0;
}

static uint64_t flags_of(const Abstract *value)
{
    return (uint64_t)value->kind | (uint64_t)value->dtype << 8 |
           (uint64_t)value->device.type << 16 | (uint64_t)value->device.ordinal << 24 |
           (uint64_t)value->requires_grad << 32 | (uint64_t)value->is_optional << 40 |
           (uint64_t)(uint8_t)value->shape.rank << 48;
}

static uint64_t hash_of(const Abstract *value)
{
    uint64_t hash = hash_mix(0, flags_of(value));
    for (int axis = 0; axis < value->shape.rank; axis++)
        hash = hash_mix(hash, value->shape.sizes[axis]);
    for (uint32_t i = 0; i < value->count; i++)
        hash = hash_mix(hash, value->contents ? value->contents[i] : value->items[i]->id);
    hash = hash_mix(hash, (uint64_t)(value->least ^ value->length) << 32 |
                              (value->greatest ^ value->condition));
    if (value->typical)
        hash = hash_mix(hash, value->typical);
    if (value->stored || value->member || value->string.size)
        hash = hash_mix(hash ^ hash_str(value->string),
                        (uintptr_t)value->stored ^ (uintptr_t)value->member);
    return hash;
}

static bool same_words(const uint32_t *a, const uint32_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

static bool same(const Abstract *a, const Abstract *b)
{
    if (flags_of(a) != flags_of(b) || a->count != b->count || !a->contents != !b->contents ||
        !a->items != !b->items || a->least != b->least || a->greatest != b->greatest ||
        a->typical != b->typical || a->stored != b->stored || a->member != b->member ||
        a->length != b->length || a->condition != b->condition ||
        !a->string.data != !b->string.data)
        return false;
    for (uint32_t i = 0; a->items && i < a->count; i++)
        if (a->items[i] != b->items[i])
            return false;
    return same_words(a->shape.sizes, b->shape.sizes, rank_of(a->shape)) &&
           (!a->contents || same_words(a->contents, b->contents, a->count)) &&
           str_equal(a->string, b->string);
}

static bool any_is(const uint32_t *words, size_t count, bool unknown)
{
    for (size_t i = 0; i < count; i++)
        if ((words[i] == EXPR_UNKNOWN) == unknown)
            return true;
    return false;
}

int abstract_symbolic_element_count(const Pool *pool, const Abstract *value)
{
    bool is_index = value->dtype == DTYPE_INT64 || value->dtype == DTYPE_INT32;
    if ((!is_index && value->dtype != DTYPE_BOOL) || !shape_has_rank(value->shape) ||
        (value->kind != ABSTRACT_TENSOR && value->kind != ABSTRACT_SCALAR))
        return 0;
    int64_t count;
    if (is_index && value->shape.rank == 1 &&
        expr_as_const(pool->sym, value->shape.sizes[0], &count))
        return count <= MOST_SYMBOLIC_ELEMENTS && count > 0 ? (int)count : 0;
    for (int axis = 0; axis < value->shape.rank; axis++)
        if (value->shape.sizes[axis] != EXPR_ONE)
            return 0;
    return 1;
}

bool abstract_needs_symbol(const Pool *pool, Expr expr)
{
    return expr == EXPR_UNKNOWN || expr_weight(pool->sym, expr) > HEAVIEST_EXPRESSION;
}

static bool any_needs_symbol(const Pool *pool, const Expr *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (abstract_needs_symbol(pool, exprs[i]))
            return true;
    return false;
}

static bool is_open(const Pool *pool, const Abstract *value)
{
    for (uint32_t i = 0; value->items && i < value->count; i++)
        if (value->items[i]->is_open)
            return true;
    if (abstract_symbolic_element_count(pool, value) &&
        (!value->contents || any_needs_symbol(pool, value->contents, value->count)))
        return true;
    return any_needs_symbol(pool, value->shape.sizes, rank_of(value->shape)) ||
           (value->kind == ABSTRACT_LIST && value->length == EXPR_UNKNOWN) ||
           (value->kind == ABSTRACT_CHOICE && value->condition == EXPR_UNKNOWN);
}

static bool are_constant(const Pool *pool, const Expr *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!expr_is_trivial(exprs[i]) && !expr_as_const(pool->sym, exprs[i], &(int64_t){0}))
            return false;
    return true;
}

static bool is_constant(const Pool *pool, const Abstract *value)
{
    if (value->kind != ABSTRACT_TENSOR || value->least || value->greatest || value->typical ||
        !are_constant(pool, value->shape.sizes, rank_of(value->shape)))
        return false;
    if (dtype_family(value->dtype) != FAMILY_FLOAT)
        return are_constant(pool, value->contents, value->count);
    for (uint32_t i = 0; i < value->count; i++)
        if (value->contents[i] && real_of(pool, value->contents[i]).accuracy != REAL_CONSTANT)
            return false;
    return true;
}

/* Leaves one spelling for each piece of knowledge. */
static void normalize(Pool *pool, Abstract *value)
{
    if (value->kind == ABSTRACT_UNKNOWN || value->kind == ABSTRACT_CHOICE)
        value->shape = SHAPE_UNKNOWN; /* It may be a tensor, and must not pass for a scalar. */
    if (value->kind == ABSTRACT_TENSOR && value->contents) {
        uint32_t most =
            dtype_family(value->dtype) == FAMILY_FLOAT ? MOST_FLOAT_ELEMENTS : MOST_ELEMENTS;
        if (value->count > most || !shape_has_rank(value->shape) || value->dtype == DTYPE_UNKNOWN ||
            (value->count && !any_is(value->contents, value->count, false)))
            value->contents = NULL;
        else if (!any_is(value->contents, value->count, true))
            value->least = value->greatest = EXPR_UNKNOWN;
    }
    if (!value->contents && !value->items)
        value->count = 0;
    if (value->kind == ABSTRACT_LIST && value->items)
        value->length = expr_const(pool->sym, value->count);
    if (value->items && value->count)
        value->member = NULL;
}

const Abstract *abstract_intern(Pool *pool, const Abstract *draft)
{
    Abstract value = *draft;
    normalize(pool, &value);
    uint64_t hash = hash_of(&value);
    uint32_t id;
    for (Probe probe = table_probe(&pool->abstract_index, hash); table_next(&probe, &id);)
        if (same(pool->abstracts.items[id], &value))
            return pool->abstracts.items[id];

    Arena *arena = pool->arena;
    value.id = pool->abstracts.count;
    value.is_open = is_open(pool, &value);
    value.is_constant = is_constant(pool, &value);
    value.shape.sizes = arena_copy(arena, value.shape.sizes, rank_of(value.shape) * sizeof(Expr));
    if (value.contents)
        value.contents = arena_copy(arena, value.contents, value.count * sizeof(Element));
    if (value.items)
        value.items = arena_copy(arena, value.items, value.count * sizeof(Abstract *));
    if (value.string.data)
        value.string = arena_str(arena, value.string);
    const Abstract *interned = arena_copy(arena, &value, sizeof value);
    VEC_PUSH(arena, &pool->abstracts, interned);
    table_insert(arena, &pool->abstract_index, hash, value.id);
    return interned;
}

const Abstract *abstract_plain(Pool *pool, AbstractKind kind)
{
    return abstract_intern(pool, &(Abstract){.kind = kind});
}

const Abstract *abstract_tensor(Pool *pool, DType dtype, Shape shape)
{
    return abstract_intern(pool,
                           &(Abstract){.kind = ABSTRACT_TENSOR, .dtype = dtype, .shape = shape});
}

const Abstract *abstract_scalar(Pool *pool, DType dtype, Element element)
{
    Abstract scalar = {.kind = ABSTRACT_SCALAR, .dtype = dtype, .count = 1, .contents = &element};
    return abstract_intern(pool, &scalar);
}

static const Abstract *with_items(Pool *pool, AbstractKind kind, const Abstract *const *items,
                                  size_t count)
{
    const Abstract *nothing = NULL;
    Abstract value = {.kind = kind, .items = count ? items : &nothing, .count = (uint32_t)count};
    return abstract_intern(pool, &value);
}

const Abstract *abstract_list(Pool *pool, const Abstract *const *items, size_t count)
{
    return with_items(pool, ABSTRACT_LIST, items, count);
}

const Abstract *abstract_tuple(Pool *pool, const Abstract *const *items, size_t count)
{
    return with_items(pool, ABSTRACT_TUPLE, items, count);
}

const Abstract *abstract_uniform_list(Pool *pool, Expr length, const Abstract *member)
{
    Abstract list = {.kind = ABSTRACT_LIST, .length = length, .member = member};
    if (length == EXPR_ZERO)
        list.items = &member;
    return abstract_intern(pool, &list);
}

Element contents_uniform(const Abstract *tensor)
{
    if (!tensor->contents)
        return tensor->least == tensor->greatest ? tensor->least : ELEMENT_UNKNOWN;
    for (uint32_t i = 1; i < tensor->count; i++)
        if (tensor->contents[i] != tensor->contents[0])
            return ELEMENT_UNKNOWN;
    return tensor->count ? tensor->contents[0] : ELEMENT_UNKNOWN;
}
