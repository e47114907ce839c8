#include "sym/env.h"
#include "sym/print.h"
#include "sym/search/decide.h"

#include <inttypes.h>

void env_init(Env *env, Arena *arena)
{
    *env = (Env){.arena = arena, .sym = sym_new(arena)};
}

Expr env_add_symbol(Env *env, SymbolKind kind, Str name, Interval range, const int64_t *example)
{
    Context *context = sym_context(env->sym);
    SymbolId id;
    if (name.size == 0)
        fail(context, ERROR_USAGE, "a symbol needs a name");
    if (expr_as_symbol(env->sym, sym_find_symbol(env->sym, name), &id) &&
        str_equal(sym_symbol(env->sym, id)->name, name))
        fail(context, ERROR_USAGE, "there is already a symbol \"%.*s\"", STR_ARG(name));
    if (range.min > range.max)
        fail(context, ERROR_USAGE, "the range of \"%.*s\" is empty", STR_ARG(name));
    if (example && (*example < range.min || *example > range.max))
        fail(context, ERROR_USAGE, "the example %" PRId64 " is outside the range of \"%.*s\"",
             *example, STR_ARG(name));

    id = sym_symbol_count(env->sym);
    VEC_RESERVE(env->arena, &env->has_example, id + 1);
    VEC_RESERVE(env->arena, &env->examples, id + 1);
    VEC_RESERVE(env->arena, &env->tested, id + 1);
    VEC_RESERVE(env->arena, &env->inputs, env->inputs.count + 1);
    Expr symbol = sym_add_symbol(env->sym, kind, name, range);
    env->has_example.items[id] = example != NULL;
    env->examples.items[id] = example ? *example : 0;
    if (kind == SYMBOL_INPUT)
        env->inputs.items[env->inputs.count++] = id;
    return symbol;
}

static bool has_examples(const Env *env, Expr expr)
{
    const Form *form = form_of(env->sym, expr);
    for (size_t i = 0; i < form->count; i++)
        if (!has_examples(env, form->operands[i]))
            return false;
    return form->kind != FORM_SYMBOL || env->has_example.items[form->constant];
}

static Proof truth_in_examples(const Env *env, Expr condition)
{
    int64_t value;
    if (!has_examples(env, condition) ||
        !expr_evaluate(env->sym, condition, env->examples.items, &value))
        return PROOF_UNKNOWN;
    return value ? PROOF_TRUE : PROOF_FALSE;
}

static _Noreturn void fail_check(const Env *env, Expr condition, const char *problem)
{
    Str text = condition_text(env->sym, condition);
    if (expr_is_small(condition))
        fail(sym_context(env->sym), ERROR_CONFLICT, "the condition cannot hold");
    fail(sym_context(env->sym), ERROR_CONFLICT, "`%.*s` %s", STR_ARG(text), problem);
}

void env_check(Env *env, Expr condition)
{
    Sym *sym = env->sym;
    if (condition == EXPR_UNKNOWN)
        fail(sym_context(sym), ERROR_USAGE, "an unknown condition cannot be checked");
    Expr simple = condition_minimized(sym, sym_simplify(sym, expr_truth(sym, condition)));
    if (simple == EXPR_TRUE)
        return;
    size_t count;
    const Expr *parts = expr_conjuncts(sym, &simple, &count);
    for (size_t i = 0; i < count && simple != EXPR_FALSE; i++)
        if (truth_in_examples(env, parts[i]) == PROOF_FALSE)
            fail_check(env, parts[i], "is false for the example values");

    VEC_RESERVE(env->arena, &env->guards, env->guards.count + count);
    VEC_RESERVE(env->arena, &env->asserts, env->asserts.count + count);
    if (!sym_assume(sym, simple))
        fail_check(env, condition, "contradicts what is known");
    for (size_t i = 0; i < count; i++) {
        ExprVec *list = expr_has(sym, parts[i], HAS_DERIVED) ? &env->asserts : &env->guards;
        list->items[list->count++] = parts[i];
    }
}

/* Also decides `n == 4 or u == 1` where the example of n is 4. `reason` is what must then hold. */
static Proof decide_by_examples(Env *env, Expr condition, Expr *reason)
{
    Proof truth = truth_in_examples(env, condition);
    if (truth != PROOF_UNKNOWN) {
        *reason = truth == PROOF_TRUE ? condition : expr_not(env->sym, condition);
        return *reason == EXPR_UNKNOWN ? PROOF_UNKNOWN : truth;
    }
    const Form *form = form_of(env->sym, condition);
    if (form->kind != FORM_AND && form->kind != FORM_OR)
        return PROOF_UNKNOWN;
    Proof deciding = form->kind == FORM_OR ? PROOF_TRUE : PROOF_FALSE;
    for (size_t i = 0; i < form->count; i++)
        if (decide_by_examples(env, form->operands[i], reason) == deciding)
            return deciding;
    return PROOF_UNKNOWN;
}

Proof env_guard(Env *env, Expr condition)
{
    condition = sym_simplify(env->sym, expr_truth(env->sym, condition));
    if (expr_is_small(condition))
        return condition == EXPR_TRUE ? PROOF_TRUE : PROOF_FALSE;
    Expr reason;
    Proof truth = decide_by_examples(env, condition, &reason);
    if (truth != PROOF_UNKNOWN)
        env_check(env, reason);
    return truth;
}

/* Those that cannot be as large as 2 stay as they are. */
static void assume_ordinary_sizes(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    for (size_t i = 0; i < form->count; i++)
        assume_ordinary_sizes(sym, form->operands[i]);
    if (form->kind == FORM_SYMBOL && (form->flags & HAS_DERIVED) && sym_range(sym, expr).min >= 0)
        sym_assume(sym, expr_compare(sym, FORM_GE, expr, 2));
}

Proof env_guard_size_oblivious(Env *env, Expr condition)
{
    Sym *sym = env->sym;
    condition = sym_simplify(sym, expr_truth(sym, condition));
    Proof truth = PROOF_UNKNOWN;
    if (expr_has(sym, condition, HAS_DERIVED)) {
        Trial trial;
        trial_begin(sym, &trial);
        assume_ordinary_sizes(sym, condition);
        truth = sym_prove(sym, condition);
        Expr rest = sym_simplify(sym, condition);
        trial_undo(&trial);
        if (truth == PROOF_UNKNOWN && !expr_has(sym, rest, HAS_DERIVED))
            condition = rest;
    }
    return truth == PROOF_UNKNOWN ? env_guard(env, condition) : truth;
}

void env_push(Env *env)
{
    VEC_RESERVE(env->arena, &env->scopes, env->scopes.count + 1);
    sym_push_scope(env->sym);
    env->scopes.items[env->scopes.count++] = (EnvScope){env->guards.count, env->asserts.count};
}

void env_pop(Env *env)
{
    if (env->scopes.count == 0)
        fail(sym_context(env->sym), ERROR_USAGE, "there is no scope to pop");
    sym_pop_scope(env->sym);
    EnvScope scope = env->scopes.items[--env->scopes.count];
    env->guards.count = scope.guard_count;
    env->asserts.count = scope.assert_count;
}

bool env_guards_hold(Env *env, const int64_t *inputs, size_t count)
{
    if (count != env->inputs.count)
        return false;
    for (size_t i = 0; i < count; i++) {
        Interval range = sym_symbol(env->sym, env->inputs.items[i])->range;
        if (inputs[i] < range.min || inputs[i] > range.max)
            return false;
        env->tested.items[env->inputs.items[i]] = inputs[i];
    }
    for (size_t i = 0; i < env->guards.count; i++) {
        int64_t truth;
        if (!expr_evaluate(env->sym, env->guards.items[i], env->tested.items, &truth) || !truth)
            return false;
    }
    return true;
}
