/* The values that a shape function computes with. */
#ifndef SHAPEC_LANG_OBJECT_H
#define SHAPEC_LANG_OBJECT_H

#include "infer/rule/rule.h"

typedef struct Eval Eval;
typedef struct List List;

typedef enum __attribute__((packed)) {
    OBJECT_UNBOUND, /* A variable before its first assignment. */
    OBJECT_UNKNOWN, /* Of any type, None too. Each kind below also has an unknown of its own. */
    OBJECT_NONE,
    OBJECT_BOOL,
    OBJECT_INT,
    OBJECT_FLOAT,
    OBJECT_STRING,
    OBJECT_DTYPE,
    OBJECT_DEVICE,
    OBJECT_TENSOR,
    OBJECT_LIST,
    OBJECT_TUPLE,
} ObjectKind;

enum {
    TENSOR_HAS_DEVICE = 1 << 0, /* The rule stated it, perhaps as unknown, so no default applies. */
    TENSOR_HAS_GRAD = 1 << 1,
    TENSOR_IS_NUMBER = 1 << 2, /* A Python number that was passed for a tensor. */
};

typedef struct {
    ObjectKind kind;
    uint8_t flags;  /* Of a tensor. */
    uint8_t item;   /* If `input` is a list that holds the tensor, its place there plus one. */
    uint16_t input; /* For a tensor that is one of the node's inputs, its index plus one. */
    union {
        Expr expr;     /* A bool or an int; for a float, a float64 Element. */
        uint32_t size; /* Of a string. */
        DType dtype;
        Device device;
    };
    union {
        const Expr *place;      /* Where an input's shape holds this int, or NULL. */
        const char *text;       /* NULL for an unknown string. */
        const Abstract *tensor; /* Interned. May be a choice: read it with object_as_tensor. */
        List *list;             /* Of a list or a tuple. */
    };
} Object;

/* What a list holds at one time. */
typedef struct {
    Object *items;
    int count;     /* It is -1 if the items are not known one by one. */
    Expr length;   /* The length is then an expression, or unknown. */
    Object member; /* It then describes every item. */
} Items;

#define UNKNOWN_OBJECT ((Object){.kind = OBJECT_UNKNOWN})
#define NONE_OBJECT ((Object){.kind = OBJECT_NONE})

static inline Object object_int(Expr expr)
{
    return (Object){.kind = OBJECT_INT, .expr = expr};
}

static inline Object object_bool(Expr condition)
{
    return (Object){.kind = OBJECT_BOOL, .expr = condition};
}

static inline Object object_flag(bool flag)
{
    return object_bool(flag ? EXPR_TRUE : EXPR_FALSE);
}

static inline Object object_float(Element element)
{
    return (Object){.kind = OBJECT_FLOAT, .expr = element};
}

static inline Object object_string(Str text)
{
    return (Object){.kind = OBJECT_STRING, .size = (uint32_t)text.size, .text = text.data};
}

static inline Object object_dtype(DType dtype)
{
    return (Object){.kind = OBJECT_DTYPE, .dtype = dtype};
}

static inline Object object_device(Device device)
{
    return (Object){.kind = OBJECT_DEVICE, .device = device};
}

static inline bool object_is_number(Object object)
{
    return object.kind == OBJECT_BOOL || object.kind == OBJECT_INT || object.kind == OBJECT_FLOAT;
}

static inline bool object_is_sequence(Object object)
{
    return object.kind == OBJECT_LIST || object.kind == OBJECT_TUPLE;
}

Object object_tensor(Eval *eval, const Abstract *draft, unsigned flags);
Object *objects_new(Eval *eval, size_t count); /* They start unbound, and last for the rule. */
Object object_list(Eval *eval, Object *items, size_t count); /* Keeps the array. */
Object object_tuple(Eval *eval, Object *items, size_t count);
Object object_uniform_list(Eval *eval, Expr length, Object member);
Object object_of_shape(Eval *eval, Shape shape);
Object object_sizes(Eval *eval, Object tensor);
Object object_of_abstract(Eval *eval, const Abstract *value);
Object object_of_element(Eval *eval, DType dtype, Element element);
Object object_of_elements(Eval *eval, DType dtype, const Element *elements, size_t count);
Object number_as_tensor(Eval *eval, Object number);

/* Each of these accepts OBJECT_UNKNOWN, and fails with the place in the source on a wrong type. */
Expr object_as_int(Eval *eval, Object object);
Expr object_truth(Eval *eval, Object object);
Element object_as_element(Eval *eval, Object number, DType dtype);
Str object_as_string(Eval *eval, Object object);       /* `data` is NULL if it is unknown. */
const char *object_as_text(Eval *eval, Object object); /* Of any type, for a message. */
/* The position of a string among `names`, which end with NULL. -1 if it is unknown. */
int object_as_choice(Eval *eval, Object object, const char *const *names);
DType object_as_dtype(Eval *eval, Object object);
Device object_as_device(Eval *eval, Object object);
const Abstract *object_as_tensor(Eval *eval, Object object); /* Never a choice. */
Items object_items(Eval *eval, Object sequence);
Ints object_as_ints(Eval *eval, Object sequence);
Shape object_as_shape(Eval *eval, Object object); /* Of a tensor, or from a list of sizes. */

DType number_dtype(Object number); /* bool, int64 or float64. */
const char *object_kind_name(ObjectKind kind);

#endif
