/* The definitions and bindings of one file of the user's, or of one folder of the library. */
#ifndef SHAPEC_LANG_SCOPE_H
#define SHAPEC_LANG_SCOPE_H

#include "base/strmap.h"
#include "lang/schema.h"
#include "lang/syntax.h"

/* One schema string of a decorator. */
typedef struct {
    Routine *routine;
    SchemaReader reader; /* After the names. */
    int64_t since;
    bool has_twin;
    bool holds_on_meta; /* Whatever the devices and dtypes of its operands. */
    OpProperties properties;
    const Schema *schema; /* Once it is needed. */
    const int *sources;   /* Once it is checked: each parameter's argument, or -1. */
} Declaration;

/* One name of a declaration. */
typedef struct Binding {
    Str domain, name, overload;
    Declaration *declaration;
    struct Binding *next; /* With the same name, in order of appearance. */
} Binding;

typedef struct Scope {
    Arena arena;
    struct Scope *builtins; /* NULL for the scope that holds them. */
    struct Scope *older;
    bool is_library;
    VEC(Routine *) routines;
    StrMap names;   /* Of all but those called `_`. */
    StrMap skipped; /* Names that only Python knows. */
    size_t skipped_statements;
    VEC(Binding *) bindings;
    StrMap first_bindings; /* By operator name. */
} Scope;

/* Finds the definitions and the names that they bind, without parsing more. Borrows the text. */
void scope_index(Scope *scope, Source source);
void scope_add_builtins(Scope *scope);
void scope_check(Scope *scope); /* All of it. */

Routine *scope_find(const Scope *scope, Str name); /* Or a built-in, or NULL. */
const Binding *scope_first_binding(const Scope *scope, Str name);

/* Each does its work once. */
const Code *routine_parsed(Routine *routine);
const Code *routine_checked(Routine *routine);
const Schema *declaration_schema(Declaration *declaration);
void declaration_check(Declaration *declaration); /* The function against the schema. */

/* What an annotation means. With `must` false, NULL if it is not one. */
const Hint *annotation_hint(const Routine *routine, const Term *term, bool must);
void check_routine(Routine *routine);

#define ROUTINE_FAIL(routine, offset, ...)                                                         \
    source_fail((routine)->scope->arena.context, ERROR_MALFORMED, (routine)->source, offset,       \
                __VA_ARGS__)

#endif
