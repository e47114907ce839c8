/* What is known about one value, in every run. */
#ifndef SHAPEC_INFER_VALUE_ABSTRACT_H
#define SHAPEC_INFER_VALUE_ABSTRACT_H

#include "base/table.h"
#include "ir/literal.h"
#include "sym/expr.h"

typedef struct {
    int rank; /* Or RANK_UNKNOWN. */
    const Expr *sizes;
} Shape;

#define SHAPE_UNKNOWN ((Shape){RANK_UNKNOWN, NULL})
#define SHAPE_SCALAR ((Shape){0, NULL})

static inline bool shape_has_rank(Shape shape)
{
    return shape.rank != RANK_UNKNOWN;
}

Expr shapes_are_equal(Sym *sym, Shape a, Shape b); /* A condition. */

/* Unknown or a small constant, which the handle itself shows. */
static inline bool expr_is_trivial(Expr expr)
{
    return expr == EXPR_UNKNOWN || (expr & 1);
}

/* One element of a small tensor. For integers and booleans it is an Expr; for floats it is a handle
 * that only infer/element/element.h reads. Operators that just move elements need not know which.
 */
typedef uint32_t Element;
#define ELEMENT_UNKNOWN EXPR_UNKNOWN

enum {
    MOST_ELEMENTS = 128,      /* Contents are carried for tensors up to this size, */
    MOST_FLOAT_ELEMENTS = 10, /* or this one: a region of five axes. Longer ones are weights. */
};

typedef enum __attribute__((packed)) {
    ABSTRACT_UNKNOWN,
    ABSTRACT_TENSOR,
    ABSTRACT_SCALAR, /* A Python int, float or bool: int64, float64 or bool, with one element. */
    ABSTRACT_STRING,
    ABSTRACT_DEVICE,
    ABSTRACT_NONE,
    ABSTRACT_LIST, /* Also an ONNX sequence. */
    ABSTRACT_TUPLE,
    ABSTRACT_MAP,
    ABSTRACT_CHOICE, /* items[0] if `condition`, else items[1]: two ranks, or perhaps none. */
    ABSTRACT_NEVER,  /* No run has this value: an element of an empty list, say. */
} AbstractKind;

/* Interned, so equal pointers mean equal knowledge. Fields that its kind does not use are zero. */
typedef struct Abstract {
    AbstractKind kind;
    DType dtype; /* Of a tensor or scalar; of a map's keys. */
    Device device;
    Tristate requires_grad;
    bool is_optional; /* Its ONNX type is optional(...). A none's `member` says of what. */
    bool is_open;     /* It has unknowns that the walk turns into symbols. Set by interning. */
    bool is_constant; /* It mentions no symbol, so no fact can change it. Set by interning. */
    bool has_choices; /* Some min, max or select in it may be decided. Set by interning. */
    uint32_t id;      /* Dense, for side tables. Set by interning. */
    uint32_t count;   /* Of `contents` or `items`, whichever is not NULL. */

    Shape shape;
    const Element *contents; /* Row-major, or NULL. Single elements may be unknown. */
    /* The least and greatest element of an integer tensor, which it does hold unless it is empty.
     * Either may be unknown. Read them with rule_extremes. */
    Expr least, greatest;
    Expr typical;         /* Covers every element, if the walk looks for doubts. See
                             infer/element/typical.h. */
    const Tensor *stored; /* A constant integer tensor that is too large for `contents`. */

    const struct Abstract *const *items; /* NULL for a list whose items are not known one by one. */
    /* What holds for each item of such a list and each value of a map. A size in which they differ
     * is EXPR_UNKNOWN. For an empty list it is NULL, or only records the type of its items. */
    const struct Abstract *member;
    Expr length;    /* Of any list. */
    Expr condition; /* Of a choice. */
    Str string;     /* Unknown if `data` is NULL. */
} Abstract;

/* The abstract values of one analysis. */
typedef struct {
    Arena *arena;
    Sym *sym;
    VEC(const Abstract *) abstracts; /* By id. */
    Table abstract_index;
    VEC(struct Real) reals;
    Table real_index;
} Pool;

Pool pool_new(Arena *arena, Sym *sym, size_t expected_count);

/* Copies all that the draft points at, except `items` and `member`, which are interned already. */
const Abstract *abstract_intern(Pool *pool, const Abstract *draft);
const Abstract *abstract_intern_draft(Pool *pool, Abstract *draft); /* It may change the draft. */

/* The number of elements if unknown ones get symbols, and otherwise 0. They do in a few integers
 * or one boolean, so that all who read those as sizes or as a condition agree. */
int abstract_symbolic_element_count(const Pool *pool, const Abstract *value);
/* Whether it is unknown, or so long that carrying it on would make the walk quadratic. */
bool abstract_needs_symbol(const Pool *pool, Expr expr);

const Abstract *abstract_plain(Pool *pool, AbstractKind kind); /* Unknown, none or never. */
const Abstract *abstract_tensor(Pool *pool, DType dtype, Shape shape);
const Abstract *abstract_scalar(Pool *pool, DType dtype, Element element);
const Abstract *abstract_list(Pool *pool, const Abstract *const *items, size_t count);
const Abstract *abstract_uniform_list(Pool *pool, Expr length, const Abstract *member);
const Abstract *abstract_tuple(Pool *pool, const Abstract *const *items, size_t count);
const Abstract *abstract_of_tensor(Pool *pool, const Tensor *tensor);
const Abstract *abstract_of_literal(Pool *pool, const Literal *literal);

/* The value that all elements have, or ELEMENT_UNKNOWN. */
Element contents_uniform(const Abstract *tensor);

/* `float32[batch, 3]@cpu`, `int = n + 1`, `list[float32[n]]`, `float32[n] if b == 1 else none` */
void abstract_print(Text *text, Pool *pool, const Abstract *value);

#endif
