/* Reading and changing lists, whose length and indices may be symbolic. */
#include "lang/eval.h"

#include <assert.h>

#define UNKNOWN_ITEMS items_uniform(EXPR_UNKNOWN, UNKNOWN_OBJECT)

static void remember(Eval *eval, List *list)
{
    if (list->owner == eval->epoch)
        return;
    VEC_PUSH(eval->arena, &eval->trail, {list, *list});
    list->owner = eval->epoch;
    list->capacity = 0;
}

/* A capacity of 0 marks an array that is shared, and must be copied before it changes. */
static Items *list_edit(Eval *eval, List *list, size_t capacity)
{
    remember(eval, list);
    if (capacity > list->capacity) {
        Object *items = objects_new(eval, 2 * capacity);
        for (int i = 0; i < list->now.count; i++)
            items[i] = list->now.items[i];
        list->now.items = items;
        list->capacity = (uint32_t)(2 * capacity);
    }
    return &list->now;
}

void list_set(Eval *eval, List *list, Items items)
{
    remember(eval, list);
    list->now = items;
    list->capacity = 0;
}

static void tangle_items(Eval *eval, Items items, uint32_t tangle)
{
    eval_descend(eval);
    eval_charge(eval, items.count > 0 ? (size_t)items.count / 4 : 0);
    for (int i = 0; i < items.count; i++)
        object_tangle(eval, items.items[i], tangle);
    object_tangle(eval, items.member, tangle);
    eval->depth--;
}

void list_tangle(Eval *eval, List *list, uint32_t tangle)
{
    uint32_t old = list->tangle;
    if (!old) {
        VEC_PUSH(eval->arena, &eval->tangled, list);
        list->tangle = tangle;
        return;
    }
    eval_charge(eval, eval->tangled.count / 16);
    for (uint32_t i = 0; i < eval->tangled.count; i++)
        if (eval->tangled.items[i]->tangle == old)
            eval->tangled.items[i]->tangle = tangle;
}

void object_tangle(Eval *eval, Object object, uint32_t tangle)
{
    if (!object_is_sequence(object) || object.list->tangle == tangle)
        return;
    if (object.kind == OBJECT_LIST)
        list_tangle(eval, object.list, tangle);
    tangle_items(eval, object.list->now, tangle);
}

void list_forget(Eval *eval, List *list)
{
    tangle_items(eval, list->now, ++eval->last_epoch);
    list_set(eval, list, UNKNOWN_ITEMS);
}

/* Forgets the lists that may be the same object as `changed`. With NULL, it forgets every list
 * that may be the same as some other. */
static void forget_doubles(Eval *eval, const List *changed)
{
    eval_charge(eval, eval->tangled.count / 16);
    for (uint32_t i = 0; i < eval->tangled.count; i++) {
        List *other = eval->tangled.items[i];
        if (other != changed && (!changed || other->tangle == changed->tangle))
            list_forget(eval, other);
    }
    eval_wish_split(eval, eval->last_fork);
}

List *list_to_change(Eval *eval, Object object)
{
    if (object.kind != OBJECT_LIST && object.kind != OBJECT_UNKNOWN)
        eval_fail(eval, "only a list can be changed, not %s", object_kind_name(object.kind));
    List *list = object.kind == OBJECT_LIST ? object.list : NULL;
    if (!list || list->tangle)
        forget_doubles(eval, list);
    return list;
}

void object_forget(Eval *eval, Object object)
{
    if (object.kind != OBJECT_UNKNOWN && !object_is_sequence(object))
        return;
    Items items = object_items(eval, object);
    if (object.kind != OBJECT_TUPLE && list_to_change(eval, object))
        list_forget(eval, object.list);
    eval_descend(eval);
    for (int i = 0; i < items.count; i++)
        object_forget(eval, items.items[i]);
    if (object_is_sequence(items.member))
        object_forget(eval, items.member);
    eval->depth--;
}

/* A list among the items of unknown number may be any of them, or all. */
static Object some_member(Eval *eval, Object member)
{
    if (!object_is_sequence(member))
        return member;
    Object copy = object_of_items(eval, member.list->now);
    member.list->capacity = 0;
    copy.kind = member.kind;
    uint32_t tangle = ++eval->last_epoch;
    object_tangle(eval, member, tangle);
    object_tangle(eval, copy, tangle);
    return copy;
}

Object items_member(Eval *eval, Items items)
{
    if (items.count < 0)
        return some_member(eval, items.member);
    Object member = {0};
    for (int i = 0; i < items.count; i++)
        member = object_select(eval, EXPR_UNKNOWN, member, items.items[i]);
    return member;
}

Items items_concat(Eval *eval, Items a, Items b)
{
    if (a.count < 0 || b.count < 0) {
        Object front = items_member(eval, a);
        return items_uniform(expr_add(eval->sym, a.length, b.length),
                             object_select(eval, EXPR_UNKNOWN, front, items_member(eval, b)));
    }
    size_t count = (size_t)a.count + (size_t)b.count;
    Object *items = objects_new(eval, count);
    for (int i = 0; i < a.count + b.count; i++)
        items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
    return items_of(items, count);
}

/* Requires that the index is in range, and counts it from the front. */
static Expr locate(Eval *eval, Items items, Expr index)
{
    int64_t at;
    if (items.count < 0 || !expr_as_const(eval->sym, index, &at))
        return index_normalize(eval->rule, index, items.length);
    if (at < -items.count || at >= items.count)
        rule_refuse(eval->rule, "index %lld is out of range for %d item%s (%s)", (long long)at,
                    items.count, items.count == 1 ? "" : "s", eval_place(eval));
    return EXPR_SMALL(at < 0 ? at + items.count : at);
}

static bool as_position(const Eval *eval, Items items, Expr index, int *position)
{
    int64_t at;
    if (items.count < 0 || !expr_as_const(eval->sym, index, &at))
        return false;
    *position = (int)at;
    return true;
}

Object list_item(Eval *eval, Object sequence, Expr index)
{
    Items items = object_items(eval, sequence);
    index = locate(eval, items, index);
    int at;
    if (as_position(eval, items, index, &at))
        return items.items[at];
    if (items.count < 0)
        return some_member(eval, items.member);
    if (!items.count)
        rule_refuse(eval->rule, "an empty list has no items (%s)", eval_place(eval));
    Object item = {0};
    for (int i = items.count; i-- > 0;)
        item = object_select(eval, expr_eq(eval->sym, index, EXPR_SMALL(i)), items.items[i], item);
    return item;
}

void list_store(Eval *eval, Object object, Expr index, Object value)
{
    List *list = list_to_change(eval, object);
    if (!list) {
        object_tangle(eval, value, ++eval->last_epoch);
        return;
    }
    Items old = list->now;
    index = locate(eval, old, index);
    if (old.count < 0) {
        list_set(eval, list,
                 items_uniform(old.length, object_select(eval, EXPR_UNKNOWN, old.member, value)));
        return;
    }
    Object *items = list_edit(eval, list, (size_t)old.count)->items;
    int at;
    if (as_position(eval, old, index, &at)) {
        items[at] = value;
        return;
    }
    for (int i = 0; i < old.count; i++)
        items[i] = object_select(eval, expr_eq(eval->sym, index, EXPR_SMALL(i)), value, items[i]);
}

SliceRange slice_of(Eval *eval, Expr size, const Object bounds[3])
{
    Sym *sym = eval->sym;
    Expr step = bounds[2].kind == OBJECT_NONE ? EXPR_ONE : object_as_int(eval, bounds[2]);
    Expr forward = expr_gt(sym, step, EXPR_ZERO), ends[2];
    for (int i = 0; i < 2; i++) {
        Expr far = expr_select(sym, forward, i ? expr_const(sym, INT64_MAX) : EXPR_ZERO,
                               expr_const(sym, i ? INT64_MIN : INT64_MAX));
        ends[i] = bounds[i].kind == OBJECT_NONE ? far : object_as_int(eval, bounds[i]);
    }
    if (size == EXPR_UNKNOWN)
        return (SliceRange){EXPR_UNKNOWN, EXPR_UNKNOWN};
    return slice_range(eval->rule, size, ends[0], ends[1], step, SLICE_PYTHON);
}

/* The range of a slice of a list. An unknown bound gives an unknown length, not a data symbol. */
static SliceRange list_range(Eval *eval, Items items, const Object bounds[3])
{
    for (int i = 0; i < 3; i++)
        if (bounds[i].kind != OBJECT_NONE && object_as_int(eval, bounds[i]) == EXPR_UNKNOWN)
            return (SliceRange){EXPR_UNKNOWN, EXPR_UNKNOWN};
    return slice_of(eval, items.length, bounds);
}

Object list_slice(Eval *eval, Object sequence, const Object bounds[3])
{
    Items items = object_items(eval, sequence);
    SliceRange range = list_range(eval, items, bounds);
    int64_t step = 1;
    int first, count;
    Object slice;
    if (as_position(eval, items, range.first, &first) &&
        as_position(eval, items, range.count, &count) &&
        (bounds[2].kind == OBJECT_NONE || expr_as_const(eval->sym, bounds[2].expr, &step))) {
        Object *part = objects_new(eval, (size_t)count);
        for (int i = 0; i < count; i++)
            part[i] = items.items[first + i * step];
        slice = object_list(eval, part, (size_t)count);
    } else {
        slice = object_uniform_list(eval, range.count,
                                    items.count ? items_member(eval, items) : UNKNOWN_OBJECT);
    }
    slice.kind = sequence.kind == OBJECT_TUPLE ? OBJECT_TUPLE : OBJECT_LIST;
    return slice;
}

static void splice(Eval *eval, List *list, int first, int removed, Items inserted)
{
    int count = list->now.count;
    if (inserted.items == list->now.items)
        inserted = items_concat(eval, inserted, items_of(NULL, 0));
    Items *items = list_edit(eval, list, (size_t)count + (size_t)inserted.count + 1);
    eval_charge(eval, (size_t)(count - first + inserted.count) / 4);
    assert(items->items);
    memmove(items->items + first + inserted.count, items->items + first + removed,
            (size_t)(count - first - removed) * sizeof(Object));
    for (int i = 0; i < inserted.count; i++)
        items->items[first + i] = inserted.items[i];
    *items = items_of(items->items, (size_t)(count - removed) + (size_t)inserted.count);
}

/* Replaces the items of a range. Where that is not constant, only their number stays known. */
static void replace(Eval *eval, List *list, SliceRange range, Items inserted)
{
    int first, removed;
    if (!list) {
        tangle_items(eval, inserted, ++eval->last_epoch);
    } else if (inserted.count >= 0 && as_position(eval, list->now, range.first, &first) &&
               as_position(eval, list->now, range.count, &removed)) {
        splice(eval, list, first, removed, inserted);
    } else {
        Items all = items_concat(eval, list->now, inserted);
        Object member = all.count ? items_member(eval, all) : UNKNOWN_OBJECT;
        Expr length = expr_sub(eval->sym, all.length, range.count);
        list_set(eval, list, object_uniform_list(eval, length, member).list->now);
    }
}

/* Where a slice from this bound begins, even if it is empty. */
static Expr clamped(Eval *eval, Items items, Object bound)
{
    if (bound.kind == OBJECT_NONE)
        return EXPR_ZERO;
    return list_range(eval, items, (Object[]){NONE_OBJECT, bound, NONE_OBJECT}).count;
}

void list_store_slice(Eval *eval, Object object, const Object bounds[3], Items inserted)
{
    if (bounds[2].kind != OBJECT_NONE)
        eval_fail(eval,
                  "changing a slice with a step is outside the subset of Python that rules use");
    List *list = list_to_change(eval, object);
    Items items = object_items(eval, object);
    Expr first = clamped(eval, items, bounds[0]);
    replace(eval, list, (SliceRange){first, list_range(eval, items, bounds).count}, inserted);
}

void list_insert(Eval *eval, Object object, Object index, Items inserted)
{
    List *list = list_to_change(eval, object);
    Expr first = clamped(eval, object_items(eval, object), index);
    replace(eval, list, (SliceRange){first, EXPR_ZERO}, inserted);
}

void list_extend(Eval *eval, Object object, Items more)
{
    List *list = list_to_change(eval, object);
    replace(eval, list, (SliceRange){object_items(eval, object).length, EXPR_ZERO}, more);
}

Object list_pop(Eval *eval, Object object, Expr index)
{
    List *list = list_to_change(eval, object);
    Object item = list_item(eval, object, index);
    Expr first = locate(eval, object_items(eval, object), index);
    replace(eval, list, (SliceRange){first, EXPR_ONE}, items_of(NULL, 0));
    return item;
}
