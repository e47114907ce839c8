/* The syntax tree. The parser builds it, and the checker resolves its names in place. */
#ifndef SHAPEC_LANG_SYNTAX_H
#define SHAPEC_LANG_SYNTAX_H

#include "base/source.h"
#include "lang/builtin.h"
#include "lang/hint.h"

typedef struct Routine Routine;
typedef struct Term Term;
typedef VEC(Term *) TermVec;

typedef enum __attribute__((packed)) {
    OPERATOR_ADD,
    OPERATOR_SUB,
    OPERATOR_MUL,
    OPERATOR_DIV,
    OPERATOR_FLOOR_DIV,
    OPERATOR_MOD,
    OPERATOR_POW,
    OPERATOR_BIT_AND,
    OPERATOR_BIT_OR,
    OPERATOR_BIT_XOR,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_EQ, /* From here on, comparisons. */
    OPERATOR_NE,
    OPERATOR_LT,
    OPERATOR_LE,
    OPERATOR_GT,
    OPERATOR_GE,
    OPERATOR_IN,
    OPERATOR_NOT_IN,
    OPERATOR_IS,
    OPERATOR_IS_NOT,
} Operator;

const char *operator_text(Operator op);

typedef enum __attribute__((packed)) {
    TERM_INT,
    TERM_FLOAT,
    TERM_CONSTANT,  /* Any other literal, or a built-in name. */
    TERM_FORMAT,    /* The pieces of an f-string. */
    TERM_NAME,      /* Becomes a local, a constant, or a call of a file's constant. */
    TERM_ATTRIBUTE, /* Becomes a call. */
    TERM_APPLY,     /* The callee, then the arguments. Becomes a call. */
    TERM_LOCAL,
    TERM_CALL,
    TERM_IS_INSTANCE,
    TERM_NEGATE,
    TERM_NOT,
    TERM_BINARY,
    TERM_COMPARE, /* Each operand but the first has its `link`. */
    TERM_AND,
    TERM_OR,
    TERM_CONDITIONAL, /* Then, condition, otherwise. */
    TERM_INDEX,
    TERM_SLICE, /* The list, start, stop and step. */
    TERM_LIST,
    TERM_TUPLE,
    TERM_STARRED,
    TERM_COMPREHENSION, /* Element, target, iterable, and perhaps a filter. */
} TermKind;

struct Term {
    TermKind kind;
    Operator op, link;
    bool is_plain; /* It neither raises nor changes anything. */
    uint16_t height;
    uint16_t position; /* As an argument: the parameter that takes it. */
    uint32_t offset, count;
    Term **operands;
    Str keyword; /* As an argument. */
    union {
        int64_t integer;
        double real;
        Object constant;
        Str name;
        uint32_t slot;
        Routine *routine;
        const Hint *hint;
    };
};

typedef enum {
    STATEMENT_EVALUATE,
    STATEMENT_ASSIGN,
    STATEMENT_UPDATE, /* `target op= value` */
    STATEMENT_DELETE,
    STATEMENT_IF,
    STATEMENT_FOR,
    STATEMENT_WHILE,
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN,
    STATEMENT_ASSERT, /* `raise` is one whose value is False. */
} StatementKind;

typedef struct Statement {
    StatementKind kind;
    Operator op;
    uint32_t offset;
    Term *target, *value;
    Term *extra; /* An assignment's annotation, or an assertion's message. */
    struct Statement *body, *otherwise, *next;
} Statement;

/* The parameters come first. */
typedef struct {
    Str name;
    uint32_t offset;
    uint32_t assignments;
    Term *annotation, *fallback;
    const Hint *hint;
} Local;

typedef enum { ROUTINE_INDEXED, ROUTINE_PARSED, ROUTINE_CHECKED } RoutineStage;

/* A function, a built-in, or a constant, which is a function without brackets. */
struct Routine {
    Str name;
    struct Scope *scope;
    const Source *source;
    uint32_t offset;
    RoutineStage stage;
    bool is_constant;
    const Builtin *builtin;
    struct Code *code; /* Once it is parsed. */
};

typedef struct Code {
    VEC(Local) locals;
    uint32_t parameter_count, positional_count;
    bool is_variadic; /* The last parameter of a built-in takes any number. */
    Term *result_annotation;
    const Hint *result;
    const Hint *returned; /* What some `return` was found to give. */
    Statement *body;
} Code;

#endif
