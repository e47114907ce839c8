/* The symbolic evaluator's state, and what its files share.
 *
 * An undecided branch runs each side from the same state and joins the two states that result.
 * Variables are copied for that; changes to lists are undone from a trail. */
#ifndef SHAPEC_LANG_EVAL_H
#define SHAPEC_LANG_EVAL_H

#include "infer/math/slice.h"
#include "lang/syntax.h"

/* Longer lists that a rule asks for by their length are not kept item by item. */
enum { MOST_ITEMS = 1 << 16 };

struct List {
    Items now;
    uint32_t capacity;
    uint32_t born;  /* The epoch that made it. */
    uint32_t owner; /* The epoch in which `now` may change without going on the trail. */
    /* After `c = a if n else b`, changing `c` may change `a` or `b`. Such lists share a tangle
     * number, which is 0 for a list that is certainly distinct from all others. */
    uint32_t tangle;
};

typedef struct {
    List *list;
    List state;
} ListState;

typedef VEC(ListState) ListStates;

/* The conditions under which a function's statements are now being skipped. */
typedef struct {
    Expr returned, broke, continued;
} Flow;

typedef struct {
    const Routine *routine;
    Object *slots; /* The locals, then the result. */
    uint32_t slot_count;
    Flow flow;
} Frame;

struct Eval {
    Rule *rule;
    Sym *sym;
    Arena *arena;
    Str op_name;
    DType default_dtype;

    Frame *frame;
    uint32_t offset; /* In the frame's source, for errors. */
    int depth, call_depth;
    size_t steps;

    uint32_t epoch, last_epoch; /* An epoch is the run of one side of a branch. */
    ListStates trail;
    VEC(List *) tangled;
    SymbolId first_symbol; /* The first symbol that this run of the rule made. */
    Expr outermost;        /* The outermost undecided condition that the run is now under. */
    Expr last_fork;        /* The outermost condition of the latest fork, even if it has ended. */
    Expr split; /* A join lost something here, so the rule may run again for each side. */
};

/* eval_call.c */

const char *eval_place(Eval *eval); /* "file:line" */
void eval_charge(Eval *eval, size_t steps);
void eval_descend(Eval *eval); /* Enters one more level. The caller decrements `depth` after. */
/* `slots` has room for all locals and the result. Unbound parameters take their defaults. */
Object eval_routine(Eval *eval, const Routine *routine, Object *slots, size_t argument_count);
Object *routine_slots(Eval *eval, Routine *routine, size_t argument_count);
Object eval_call(Eval *eval, const Term *call);
/* Tensors become their sizes where the type is a Shape; with `is_binding`, any list[int]. */
Object object_coerce(Eval *eval, Object object, const Hint *type, bool is_binding);

/* eval_term.c and eval_statement.c */

Object eval_term(Eval *eval, const Term *term);
void eval_assign(Eval *eval, const Term *target, Object value);
void eval_body(Eval *eval, const Statement *body);

/* effects.c */

void eval_forget_statement(Eval *eval, const Statement *statement);
void eval_forget_effects(Eval *eval, const Term *term);
void eval_give_up(Eval *eval); /* The function returns an unknown, and may have changed any list. */

/* fork.c */

typedef Object (*Branch)(Eval *eval, bool side, const void *user);
Object eval_fork(Eval *eval, Expr condition, Branch branch, const void *user);
/* `a` where the condition holds, else `b`. */
Object object_select(Eval *eval, Expr condition, Object a, Object b);
void eval_wish_split(Eval *eval, Expr condition);

/* list.c */

void list_set(Eval *eval, List *list, Items items);
/* For a change that a program makes. NULL if the list is unknown. */
List *list_to_change(Eval *eval, Object object);
void list_forget(Eval *eval, List *list);
void object_forget(Eval *eval, Object object); /* Forgets every list that it holds. */
/* Records that the lists in an object may now go by other names too. */
void object_tangle(Eval *eval, Object object, uint32_t tangle);
void list_tangle(Eval *eval, List *list, uint32_t tangle); /* Leaves nested lists as they are. */
Object items_member(Eval *eval, Items items);              /* Describes every one of the items. */
Items items_concat(Eval *eval, Items a, Items b);
Object object_of_items(Eval *eval, Items items);
Object list_item(Eval *eval, Object sequence, Expr index);
void list_store(Eval *eval, Object object, Expr index, Object value);
Object list_slice(Eval *eval, Object sequence, const Object bounds[3]);
void list_store_slice(Eval *eval, Object object, const Object bounds[3], Items inserted);
void list_insert(Eval *eval, Object object, Object index, Items inserted);
void list_extend(Eval *eval, Object object, Items more);
Object list_pop(Eval *eval, Object object, Expr index);
SliceRange slice_of(Eval *eval, Expr size, const Object bounds[3]);

/* operators.c */

Object object_binary(Eval *eval, Operator op, Object a, Object b);
Expr object_compare(Eval *eval, Operator op, Object a, Object b);
Expr object_is_instance(Object object, const Hint *type);
void object_print(Eval *eval, Text *text, Object object);

static inline Object *frame_result(const Frame *frame)
{
    return &frame->slots[frame->slot_count - 1];
}

static inline Items items_of(Object *items, size_t count)
{
    return (Items){.items = items, .count = (int)count, .length = EXPR_SMALL(count)};
}

static inline Items items_uniform(Expr length, Object member)
{
    return (Items){.count = -1, .length = length, .member = member};
}

#endif
