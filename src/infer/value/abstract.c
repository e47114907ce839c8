#include "infer/value/abstract.h"

#include "base/hash.h"
#include "infer/value/real.h"

enum { MOST_SYMBOLIC_ELEMENTS = 8, HEAVIEST_EXPRESSION = 200 };

static size_t rank_of(Shape shape)
{
    return shape.rank > 0 ? (size_t)shape.rank : 0;
}

Expr shapes_are_equal(Sym *sym, Shape a, Shape b)
{
    if (!shape_has_rank(a) || !shape_has_rank(b))
        return EXPR_UNKNOWN;
    Expr equal = a.rank == b.rank ? EXPR_TRUE : EXPR_FALSE;
    for (int axis = 0; a.rank == b.rank && axis < a.rank; axis++)
        equal = expr_and(sym, equal, expr_eq(sym, a.sizes[axis], b.sizes[axis]));
    return equal;
}

static uint64_t flags_of(const Abstract *value)
{
    return (uint64_t)value->kind | (uint64_t)value->dtype << 8 |
           (uint64_t)value->device.type << 16 | (uint64_t)value->device.ordinal << 24 |
           (uint64_t)value->requires_grad << 32 | (uint64_t)value->is_optional << 40;
}

/* Most values are tensors of which only the type, the shape and the contents are known. */
static bool has_details(const Abstract *value)
{
    return value->least | value->greatest | value->typical | value->length | value->condition |
           (uintptr_t)value->stored | (uintptr_t)value->items | (uintptr_t)value->member |
           (uintptr_t)value->string.data;
}

static uint64_t hash_words(uint64_t hash, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash, words[i]);
    return hash;
}

static uint64_t hash_details(uint64_t hash, const Abstract *value)
{
    for (uint32_t i = 0; value->items && i < value->count; i++)
        hash = hash_mix(hash, value->items[i]->id);
    hash = hash_mix(hash, (uint64_t)(value->least ^ value->length) << 32 |
                              (value->greatest ^ value->condition));
    return hash_mix(hash ^ hash_str(value->string) ^ value->typical,
                    (uintptr_t)value->stored ^ (uintptr_t)value->member);
}

static uint64_t hash_of(const Abstract *value)
{
    uint64_t hash = hash_mix(flags_of(value), (uint64_t)(uint8_t)value->shape.rank << 48);
    hash = hash_words(hash, value->shape.sizes, rank_of(value->shape));
    if (value->contents)
        hash = hash_words(hash, value->contents, value->count);
    return has_details(value) ? hash_details(hash, value) : hash;
}

static bool same_words(const uint32_t *a, const uint32_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

static bool same_details(const Abstract *a, const Abstract *b)
{
    if (!a->items != !b->items || a->least != b->least || a->greatest != b->greatest ||
        a->typical != b->typical || a->stored != b->stored || a->member != b->member ||
        a->length != b->length || a->condition != b->condition ||
        !a->string.data != !b->string.data)
        return false;
    for (uint32_t i = 0; a->items && i < a->count; i++)
        if (a->items[i] != b->items[i])
            return false;
    return str_equal(a->string, b->string);
}

static bool same(const Abstract *known, const Abstract *value)
{
    return flags_of(known) == flags_of(value) && known->shape.rank == value->shape.rank &&
           known->count == value->count && !known->contents == !value->contents &&
           same_words(known->shape.sizes, value->shape.sizes, rank_of(known->shape)) &&
           (!known->contents || same_words(known->contents, value->contents, known->count)) &&
           (!(has_details(known) || has_details(value)) || same_details(known, value));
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
    return expr == EXPR_UNKNOWN ||
           (!expr_is_trivial(expr) && expr_weight(pool->sym, expr) > HEAVIEST_EXPRESSION);
}

/* What some expressions hold, taken together. */
typedef struct {
    bool needs_symbol, is_symbolic, has_choice;
} Traits;

static Traits add_traits(const Pool *pool, Traits traits, const Expr *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        traits.needs_symbol |= abstract_needs_symbol(pool, exprs[i]);
        if (expr_is_trivial(exprs[i]))
            continue;
        traits.is_symbolic |= !expr_as_const(pool->sym, exprs[i], &(int64_t){0});
        traits.has_choice |= expr_has_choice(pool->sym, exprs[i]);
    }
    return traits;
}

static Traits traits_of_contents(const Pool *pool, const Abstract *value)
{
    Traits traits = {.needs_symbol = !value->contents};
    if (!value->contents || dtype_family(value->dtype) != FAMILY_FLOAT)
        return add_traits(pool, traits, value->contents, value->contents ? value->count : 0);
    for (uint32_t i = 0; i < value->count; i++)
        traits.is_symbolic |=
            value->contents[i] && real_of(pool, value->contents[i]).accuracy != REAL_CONSTANT;
    return traits;
}

static void set_summary(const Pool *pool, Abstract *value)
{
    Traits sizes = add_traits(pool, (Traits){0}, value->shape.sizes, rank_of(value->shape));
    Traits contents = traits_of_contents(pool, value);
    value->is_open = sizes.needs_symbol ||
                     (contents.needs_symbol && abstract_symbolic_element_count(pool, value)) ||
                     (value->kind == ABSTRACT_LIST && value->length == EXPR_UNKNOWN) ||
                     (value->kind == ABSTRACT_CHOICE && value->condition == EXPR_UNKNOWN);
    value->is_constant = value->kind == ABSTRACT_TENSOR && !sizes.is_symbolic &&
                         !contents.is_symbolic &&
                         !(value->least | value->greatest | value->typical);
    value->has_choices = sizes.has_choice || contents.has_choice;
    if (!has_details(value))
        return;
    Expr details[] = {value->least, value->greatest, value->length};
    value->has_choices |= add_traits(pool, (Traits){0}, details, COUNT_OF(details)).has_choice;
    for (uint32_t i = 0; value->items && i < value->count; i++) {
        value->is_open |= value->items[i]->is_open;
        value->has_choices |= value->items[i]->has_choices;
    }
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

static const uint32_t *copy_words(Arena *arena, const uint32_t *words, size_t count)
{
    uint32_t *copy = arena_alloc(arena, count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        copy[i] = words[i];
    return copy;
}

static const Abstract *add_abstract(Pool *pool, const Abstract *draft, Probe probe)
{
    Arena *arena = pool->arena;
    Abstract *value = arena_copy(arena, draft, sizeof *draft);
    value->id = pool->abstracts.count;
    set_summary(pool, value);
    value->shape.sizes = copy_words(arena, value->shape.sizes, rank_of(value->shape));
    if (value->contents)
        value->contents = copy_words(arena, value->contents, value->count);
    if (value->items)
        value->items = arena_copy(arena, value->items, value->count * sizeof(Abstract *));
    if (value->string.data)
        value->string = arena_str(arena, value->string);
    VEC_PUSH(arena, &pool->abstracts, value);
    table_insert_after(arena, &pool->abstract_index, probe, value->id);
    return value;
}

const Abstract *abstract_intern_draft(Pool *pool, Abstract *draft)
{
    normalize(pool, draft);
    Probe probe = table_probe(&pool->abstract_index, hash_of(draft));
    for (uint32_t id; table_next(&probe, &id);)
        if (same(pool->abstracts.items[id], draft))
            return pool->abstracts.items[id];
    return add_abstract(pool, draft, probe);
}

const Abstract *abstract_intern(Pool *pool, const Abstract *draft)
{
    Abstract value = *draft;
    return abstract_intern_draft(pool, &value);
}

Pool pool_new(Arena *arena, Sym *sym, size_t expected_count)
{
    Pool pool = {.arena = arena, .sym = sym};
    VEC_RESERVE(arena, &pool.abstracts, expected_count);
    table_reserve(arena, &pool.abstract_index, expected_count);
    return pool;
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
