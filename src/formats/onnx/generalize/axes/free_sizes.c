/* The sizes in a graph that depend on a free axis, to compare its constants with. */
#include "formats/onnx/generalize/axes/follow.h"

void collect_free_sizes(Follower *follower, const Rewrite *rewrite)
{
    const Sym *sym = rewrite->analysis->sym;
    StrMap seen = {0};
    follower->free_sizes.count = 0;
    for (ValueId id = 1; id < follower->value_count; id++) {
        Shape shape = rewrite_shape(rewrite, id);
        /* The last two axes also count together, as the pixels of an image. */
        for (int axis = 0; axis <= shape.rank && shape.rank > 0; axis++) {
            Expr size = axis < shape.rank ? shape.sizes[axis] : EXPR_UNKNOWN;
            if (axis == shape.rank && axis > 1 && is_free(follower, sym, shape.sizes[axis - 2]) &&
                is_free(follower, sym, shape.sizes[axis - 1]))
                size = expr_product(rewrite->analysis->sym, shape.sizes + axis - 2, 2);
            if (size_number(sym, size) >= 0 ||
                strmap_find(&seen, (Str){(const char *)&size, sizeof size}))
                continue;
            strmap_put(follower->arena, &seen,
                       (Str){arena_copy(follower->arena, &size, sizeof size), sizeof size}, 0);
            int64_t example = job_evaluate(follower->job, sym, size, 0);
            if (example >= 0)
                VEC_PUSH(follower->arena, &follower->free_sizes,
                         (FreeSize){size, example, shape.rank - 1 - axis});
        }
    }
}

static bool share_a_symbol(Arena *arena, const Sym *sym, Expr a, Expr b)
{
    SymbolIdVec of_a = {0}, of_b = {0}, of_both = {0};
    expr_collect_symbols(sym, a, arena, &of_a);
    expr_collect_symbols(sym, b, arena, &of_b);
    expr_collect_symbols(sym, a, arena, &of_both);
    expr_collect_symbols(sym, b, arena, &of_both);
    return of_both.count < of_a.count + of_b.count;
}

/* In a square example, one of the same symbol as `near` is meant, or else one on the same axis. */
const FreeSize *free_size_like(const Follower *follower, const Sym *sym, int64_t number, Expr near,
                               int from_back)
{
    const FreeSize *best = NULL;
    int best_score = -1;
    for (uint32_t i = 0; i < follower->free_sizes.count; i++) {
        const FreeSize *size = &follower->free_sizes.items[i];
        if (size->example != number)
            continue;
        bool is_related =
            near != EXPR_UNKNOWN && share_a_symbol(follower->arena, sym, near, size->size);
        int score = 2 * is_related + (size->from_back == from_back);
        if (score > best_score) {
            best = size;
            best_score = score;
        }
    }
    return best;
}
