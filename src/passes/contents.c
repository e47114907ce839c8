#include "passes/contents.h"

#include "base/hash.h"
#include "infer/element/element.h"

static Contents contents_of_elements(const Rewrite *rewrite, const Abstract *known)
{
    const Analysis *analysis = rewrite->analysis;
    bool is_float = dtype_family(known->dtype) == FAMILY_FLOAT;
    Contents contents = CONTENTS_CONSTANT;
    for (uint32_t i = 0; i < known->count; i++) {
        Element element = known->contents[i];
        int64_t integer;
        double real;
        if (element == ELEMENT_UNKNOWN ||
            (is_float && !element_as_float(&analysis->pool, element, &real)))
            return CONTENTS_UNKNOWN;
        if (!is_float && !expr_as_const(analysis->sym, element, &integer))
            contents = CONTENTS_SYMBOLIC;
    }
    return contents;
}

static Contents contents_of_tensor(const Rewrite *rewrite, const Abstract *known)
{
    bool is_empty = false;
    for (int axis = 0; axis < known->shape.rank; axis++) {
        int64_t size;
        if (!expr_as_const(rewrite->analysis->sym, known->shape.sizes[axis], &size))
            return CONTENTS_UNKNOWN;
        is_empty |= size == 0;
    }
    if (known->contents)
        return contents_of_elements(rewrite, known);
    return is_empty ? CONTENTS_CONSTANT : CONTENTS_UNKNOWN;
}

static Contents contents_of_list(const Rewrite *rewrite, const Abstract *known)
{
    Contents contents = known->items && known->count ? CONTENTS_CONSTANT : CONTENTS_UNKNOWN;
    for (uint32_t i = 0; contents != CONTENTS_UNKNOWN && i < known->count; i++) {
        const Abstract *item = known->items[i];
        Contents of_item =
            item->kind == ABSTRACT_SCALAR ? contents_of(rewrite, item) : CONTENTS_UNKNOWN;
        contents = of_item < contents ? of_item : contents;
    }
    return contents;
}

Contents contents_of(const Rewrite *rewrite, const Abstract *known)
{
    if (known->is_optional)
        return CONTENTS_UNKNOWN;
    if (known->kind == ABSTRACT_NONE)
        return CONTENTS_CONSTANT;
    if (known->kind == ABSTRACT_LIST)
        return contents_of_list(rewrite, known);
    if (known->dtype == DTYPE_UNKNOWN)
        return CONTENTS_UNKNOWN;
    if (known->kind == ABSTRACT_TENSOR)
        return contents_of_tensor(rewrite, known);
    return known->kind == ABSTRACT_SCALAR && known->contents ? contents_of_elements(rewrite, known)
                                                             : CONTENTS_UNKNOWN;
}

/* Tensors of equal contents may still differ in what else is known, such as their extremes. */
static Str element_bytes(const Abstract *tensor)
{
    return (Str){(const char *)tensor->contents,
                 tensor->contents ? tensor->count * sizeof(Element) : 0};
}

static Str size_bytes(const Abstract *tensor)
{
    return (Str){(const char *)tensor->shape.sizes, (size_t)tensor->shape.rank * sizeof(Expr)};
}

static uint64_t hash_contents(const Abstract *known)
{
    if (known->kind != ABSTRACT_TENSOR)
        return hash_mix(known->id, known->kind);
    return hash_mix(hash_mix(hash_str(element_bytes(known)), hash_str(size_bytes(known))),
                    known->dtype);
}

static bool are_equal(const Abstract *a, const Abstract *b)
{
    return a == b ||
           (a->kind == ABSTRACT_TENSOR && b->kind == ABSTRACT_TENSOR && a->dtype == b->dtype &&
            a->shape.rank == b->shape.rank && str_equal(size_bytes(a), size_bytes(b)) &&
            str_equal(element_bytes(a), element_bytes(b)));
}

ValueId contents_find(const Rewrite *rewrite, const Abstract *known)
{
    if (known->kind == ABSTRACT_TENSOR && !rewrite->editor->has_plain_tensors)
        return NO_VALUE;
    ValueId id;
    for (Probe probe = table_probe(&rewrite->memory_index, hash_contents(known));
         table_next(&probe, &id);)
        if (are_equal(known, rewrite_known(rewrite, id)) && !rewrite_is_erased(rewrite, id))
            return id;
    return NO_VALUE;
}

void contents_remember(Rewrite *rewrite, ValueId id)
{
    const Abstract *known = rewrite_known(rewrite, id);
    bool is_shareable = known->kind != ABSTRACT_TENSOR || rewrite->editor->has_plain_tensors;
    if (is_shareable && contents_find(rewrite, known) == NO_VALUE)
        rewrite_remember(rewrite, hash_contents(known), id);
}
