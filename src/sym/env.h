/* Guards and deferred asserts for a tracing compiler. include/shapec/env.h says what each does. */
#ifndef SHAPEC_SYM_ENV_H
#define SHAPEC_SYM_ENV_H

#include "sym/facts.h"

typedef struct {
    uint32_t guard_count, assert_count;
} EnvScope;

typedef struct {
    Arena *arena;
    Sym *sym;
    SymbolIdVec inputs;
    ExprVec guards, asserts;
    VEC(EnvScope) scopes;
    /* These three are by SymbolId. */
    VEC(bool) has_example;
    VEC(int64_t) examples;
    VEC(int64_t) tested; /* Room for env_guards_hold. */
} Env;

void env_init(Env *env, Arena *arena);
/* `example` may be NULL. */
Expr env_add_symbol(Env *env, SymbolKind kind, Str name, Interval range, const int64_t *example);

Proof env_guard(Env *env, Expr condition);
Proof env_guard_size_oblivious(Env *env, Expr condition);
void env_check(Env *env, Expr condition);

void env_push(Env *env);
void env_pop(Env *env);

bool env_guards_hold(Env *env, const int64_t *inputs, size_t count);

#endif
