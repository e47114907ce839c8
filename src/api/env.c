#include "sym/env.h"

#include "api/api.h"
#include "base/limits.h"
#include "infer/math/reshape.h"
#include "sym/print.h"

struct shapec_env {
    Handle handle;
    Env env;
    shapec_algebra algebra;
};

shapec_status shapec_env_new(shapec_context *context, shapec_env **env)
{
    *env = NULL;
    API_BEGIN(context);
    shapec_env *created = API_NEW(shapec_env);
    env_init(&created->env, &created->handle.arena);
    created->algebra = (shapec_algebra){context, created->env.sym};
    *env = created;
    return API_END();
}

void shapec_env_free(shapec_env *env)
{
    handle_free(env);
}

shapec_algebra *shapec_env_algebra(shapec_env *env)
{
    return &env->algebra;
}

static shapec_status add_symbol(shapec_env *env, SymbolKind kind, const char *name, Interval range,
                                const int64_t *example, shapec_expr *symbol)
{
    API_BEGIN(env->handle.context);
    Str text = api_text(env->handle.context, name, "the name");
    *symbol = env_add_symbol(&env->env, kind, text, range, example);
    return API_END();
}

shapec_status shapec_env_add_input(shapec_env *env, const char *name, int64_t min, int64_t max,
                                   const int64_t *example, shapec_expr *symbol)
{
    return add_symbol(env, SYMBOL_INPUT, name, (Interval){min, max}, example, symbol);
}

shapec_status shapec_env_add_data(shapec_env *env, const char *name, int64_t min, int64_t max,
                                  shapec_expr *symbol)
{
    return add_symbol(env, SYMBOL_DATA, name, (Interval){min, max}, NULL, symbol);
}

shapec_status shapec_env_simplify(shapec_env *env, shapec_expr expr, shapec_expr *result)
{
    return shapec_expr_simplify(&env->algebra, expr, result);
}

shapec_status shapec_env_range(shapec_env *env, shapec_expr expr, int64_t *min, int64_t *max)
{
    return shapec_expr_range(&env->algebra, expr, min, max);
}

shapec_status shapec_env_statically_known(shapec_env *env, shapec_expr condition, bool *known)
{
    API_BEGIN(env->handle.context);
    *known = sym_holds(env->env.sym, condition);
    return API_END();
}

shapec_status shapec_env_guard(shapec_env *env, shapec_expr condition, shapec_truth *truth)
{
    API_BEGIN(env->handle.context);
    *truth = api_truth(env_guard(&env->env, condition));
    return API_END();
}

shapec_status shapec_env_guard_or(shapec_env *env, shapec_expr condition, bool fallback,
                                  bool *value)
{
    shapec_truth truth = SHAPEC_UNDECIDED;
    shapec_status status = shapec_env_guard(env, condition, &truth);
    *value = truth == SHAPEC_UNDECIDED ? fallback : truth == SHAPEC_TRUE;
    return status;
}

shapec_status shapec_env_guard_size_oblivious(shapec_env *env, shapec_expr condition,
                                              shapec_truth *truth)
{
    API_BEGIN(env->handle.context);
    *truth = api_truth(env_guard_size_oblivious(&env->env, condition));
    return API_END();
}

shapec_status shapec_env_check(shapec_env *env, shapec_expr condition)
{
    API_BEGIN(env->handle.context);
    env_check(&env->env, condition);
    return API_END();
}

shapec_status shapec_env_reshape(shapec_env *env, const shapec_expr *sizes, size_t rank,
                                 const shapec_expr *target, size_t target_rank, shapec_expr *result)
{
    API_BEGIN(env->handle.context);
    Sym *sym = env->env.sym;
    if (target_rank > LIMIT_RANK)
        fail(sym_context(sym), ERROR_LIMIT, "a rank of %zu is past the limit of %d", target_rank,
             LIMIT_RANK);
    Expr reshaped[LIMIT_RANK];
    Expr count = expr_product(sym, sizes, rank);
    Expr succeeds = reshape_sizes(sym, count, (Ints){(int)target_rank, target}, reshaped);
    if (sym_prove(sym, succeeds) == PROOF_FALSE)
        fail(sym_context(sym), ERROR_CONFLICT, "the target shape cannot hold %s elements",
             expr_text(sym, count).data);
    env_check(&env->env, succeeds);
    for (size_t i = 0; i < target_rank; i++)
        result[i] = sym_simplify(sym, reshaped[i]);
    return API_END();
}

shapec_status shapec_env_push(shapec_env *env)
{
    API_BEGIN(env->handle.context);
    env_push(&env->env);
    return API_END();
}

shapec_status shapec_env_pop(shapec_env *env)
{
    API_BEGIN(env->handle.context);
    env_pop(&env->env);
    return API_END();
}

const shapec_expr *shapec_env_guards(const shapec_env *env, size_t *count)
{
    *count = env->env.guards.count;
    return env->env.guards.items;
}

const shapec_expr *shapec_env_asserts(const shapec_env *env, size_t *count)
{
    *count = env->env.asserts.count;
    return env->env.asserts.items;
}

bool shapec_env_guards_hold(shapec_env *env, const int64_t *inputs, size_t count)
{
    return env_guards_hold(&env->env, inputs, count);
}
