#include "bounds/extent.h"

#include "base/hash.h"
#include "sym/facts.h"

/* A proof takes about the square of its expression's weight. Heavy ones share a budget. */
enum { HEAVIEST_FREE_PROOF = 24, PROOF_BUDGET = 1 << 22 };
enum { ORDINARY_SIZE = 6720 };

typedef struct {
    Expr size;
    int64_t largest;
} Maximum;

struct Extents {
    Arena *arena;
    Sym *sym;
    int64_t alignment;
    const int64_t *corner; /* By SymbolId. NULL if the facts rule it out. */
    int64_t budget;
    VEC(const Extent *) by_type;
    VEC(Maximum) maxima;
    Table maximum_index;
};

/* Every symbol at its largest. Oldest first, so a chain of bounds is followed one link at a time.
 */
static const int64_t *find_corner(Arena *arena, Sym *sym)
{
    int64_t *corner = NEW_ARRAY(arena, int64_t, sym_symbol_count(sym));
    for (SymbolId id = 0; id < sym_symbol_count(sym); id++) {
        Symbol symbol = *sym_symbol(sym, id);
        Interval range = sym_range(sym, symbol.expr);
        int64_t upper;
        corner[id] = range.max == NO_LIMIT ? int_max(range.min, ORDINARY_SIZE) : range.max;
        if (symbol.upper != EXPR_UNKNOWN && expr_evaluate(sym, symbol.upper, corner, &upper))
            corner[id] = int_max(range.min, int_min(corner[id], upper));
    }
    return sym_admits(sym, corner) ? corner : NULL;
}

Extents *extents_new(Arena *arena, const Analysis *analysis, int64_t alignment)
{
    Extents *extents = NEW(arena, Extents);
    *extents = (Extents){arena, analysis->sym, alignment, find_corner(arena, analysis->sym),
                         .budget = PROOF_BUDGET};
    return extents;
}

/* An estimate that some run reaches is the maximum, so most sizes need no proof. */
static int64_t find_maximum(Extents *extents, Expr size)
{
    Sym *sym = extents->sym;
    int64_t estimate = sym_range(sym, size).max;
    int64_t reached;
    if (extents->corner && expr_evaluate(sym, size, extents->corner, &reached) &&
        reached == estimate)
        return estimate;
    int64_t weight = expr_weight(sym, size);
    if (weight > HEAVIEST_FREE_PROOF) {
        if (extents->budget <= 0)
            return estimate;
        extents->budget -= limit_mul(weight, weight);
    }
    return sym_maximum(sym, size);
}

int64_t extent_of_size(Extents *extents, Expr size)
{
    int64_t largest;
    if (size == EXPR_UNKNOWN)
        return NO_LIMIT;
    if (expr_as_const(extents->sym, size, &largest))
        return int_max(largest, 0);
    uint64_t hash = hash_mix(0, size);
    uint32_t id;
    for (Probe probe = table_probe(&extents->maximum_index, hash); table_next(&probe, &id);)
        if (extents->maxima.items[id].size == size)
            return extents->maxima.items[id].largest;
    largest = int_max(find_maximum(extents, size), 0);
    VEC_PUSH(extents->arena, &extents->maxima, (Maximum){size, largest});
    table_insert(extents->arena, &extents->maximum_index, hash, extents->maxima.count - 1);
    return largest;
}

/* Constant axes stay out of the product, which many shapes then share. */
static int64_t most_elements(Extents *extents, Shape shape, const int64_t *largest)
{
    int64_t fixed = 1;
    int64_t varying = 1;
    int varying_axes = 0;
    Expr product = EXPR_ONE;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t constant;
        if (shape.sizes[axis] && expr_as_const(extents->sym, shape.sizes[axis], &constant)) {
            fixed = limit_mul(fixed, largest[axis]);
            continue;
        }
        varying = limit_mul(varying, largest[axis]);
        product =
            varying_axes++ ? expr_mul(extents->sym, product, shape.sizes[axis]) : shape.sizes[axis];
    }
    if (varying_axes > 1)
        varying = int_min(varying, extent_of_size(extents, product));
    return limit_mul(fixed, varying);
}

static int64_t bytes_of_elements(int64_t count, DType dtype)
{
    int bits = dtype_bits(dtype);
    if (!count)
        return 0;
    if (!bits || count == NO_LIMIT)
        return NO_LIMIT;
    return limit_add(limit_mul(count / 8, bits), (count % 8 * bits + 7) / 8);
}

static Extent tensor_extent(Extents *extents, const Abstract *type)
{
    Extent extent = {.bytes = NO_LIMIT, .rank = type->shape.rank, .holds_tensors = true};
    if (!shape_has_rank(type->shape))
        return extent;
    int64_t *sizes = NEW_ARRAY(extents->arena, int64_t, (size_t)extent.rank);
    for (int axis = 0; axis < extent.rank; axis++)
        sizes[axis] = extent_of_size(extents, type->shape.sizes[axis]);
    extent.sizes = sizes;
    extent.bytes = bytes_of_elements(most_elements(extents, type->shape, sizes), type->dtype);
    return extent;
}

static Extent either_extent(Extents *extents, const Extent *a, const Extent *b)
{
    if (!a->holds_tensors || !b->holds_tensors)
        return a->holds_tensors ? *a : *b;
    Extent extent = {
        .bytes = int_max(a->bytes, b->bytes), .rank = RANK_UNKNOWN, .holds_tensors = true};
    if (a->rank != b->rank || a->rank == RANK_UNKNOWN)
        return extent;
    int64_t *sizes = NEW_ARRAY(extents->arena, int64_t, (size_t)a->rank);
    for (int axis = 0; axis < a->rank; axis++)
        sizes[axis] = int_max(a->sizes[axis], b->sizes[axis]);
    extent.rank = a->rank;
    extent.sizes = sizes;
    return extent;
}

static void add_items(Extents *extents, Extent *whole, const Abstract *item, int64_t count)
{
    const Extent *part = extent_of(extents, item);
    whole->holds_tensors |= part->holds_tensors;
    whole->bytes =
        limit_add(whole->bytes, limit_mul(limit_align(part->bytes, extents->alignment), count));
}

static Extent container_extent(Extents *extents, const Abstract *type)
{
    Extent extent = {.rank = RANK_UNKNOWN};
    for (uint32_t i = 0; type->items && i < type->count; i++)
        add_items(extents, &extent, type->items[i], 1);
    if (!type->items)
        add_items(extents, &extent, type->member, extent_of_size(extents, type->length));
    return extent;
}

static Extent new_extent(Extents *extents, const Abstract *type)
{
    switch (type->kind) {
    case ABSTRACT_UNKNOWN:
        return (Extent){.bytes = NO_LIMIT, .rank = RANK_UNKNOWN, .holds_tensors = true};
    case ABSTRACT_TENSOR:
        return tensor_extent(extents, type);
    case ABSTRACT_LIST:
    case ABSTRACT_TUPLE:
    case ABSTRACT_MAP:
        return container_extent(extents, type);
    case ABSTRACT_CHOICE:
        return either_extent(extents, extent_of(extents, type->items[0]),
                             extent_of(extents, type->items[1]));
    case ABSTRACT_SCALAR:
    case ABSTRACT_STRING:
    case ABSTRACT_DEVICE:
    case ABSTRACT_NONE:
    case ABSTRACT_NEVER:
        break;
    }
    return (Extent){.rank = RANK_UNKNOWN};
}

const Extent *extent_of(Extents *extents, const Abstract *type)
{
    static const Extent nothing = {.rank = RANK_UNKNOWN};
    if (!type)
        return &nothing;
    while (extents->by_type.count <= type->id)
        VEC_PUSH(extents->arena, &extents->by_type, NULL);
    if (!extents->by_type.items[type->id]) {
        Extent extent = new_extent(extents, type);
        extent.type = type;
        extents->by_type.items[type->id] = arena_copy(extents->arena, &extent, sizeof extent);
    }
    return extents->by_type.items[type->id];
}

void extent_print(Text *text, const Extent *extent)
{
    text_char(text, '[');
    for (int axis = 0; axis < extent->rank; axis++) {
        text_add(text, axis ? ", " : "");
        if (extent->sizes[axis] == NO_LIMIT)
            text_char(text, '?');
        else
            text_int(text, extent->sizes[axis]);
    }
    text_char(text, ']');
}
