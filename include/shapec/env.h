/* A shape environment, for a compiler that traces a program with symbolic sizes. It answers
 * questions about them, and records what each answer relies on. It needs no model. */
#ifndef SHAPEC_ENV_H
#define SHAPEC_ENV_H

#include <shapec/expr.h>

typedef struct shapec_env shapec_env;

SHAPEC_API shapec_status shapec_env_new(shapec_context *context, shapec_env **env);
SHAPEC_API void shapec_env_free(shapec_env *env);
/* For building, printing and proving its expressions. It lasts as long as the environment. */
SHAPEC_API shapec_algebra *shapec_env_algebra(shapec_env *env);

/* A new symbol, whose name must be new too. Both ends are included; INT64_MIN and INT64_MAX mean no
 * limit. An input is known before the program runs, and `example`, unless it is NULL, is its value
 * in the traced run. A data symbol depends on tensor contents. */
SHAPEC_API shapec_status shapec_env_add_input(shapec_env *env, const char *name, int64_t min,
                                              int64_t max, const int64_t *example,
                                              shapec_expr *symbol);
SHAPEC_API shapec_status shapec_env_add_data(shapec_env *env, const char *name, int64_t min,
                                             int64_t max, shapec_expr *symbol);

/* The simplest equal expression under all that is known. */
SHAPEC_API shapec_status shapec_env_simplify(shapec_env *env, shapec_expr expr,
                                             shapec_expr *result);
/* The tightest limits that can be proved. */
SHAPEC_API shapec_status shapec_env_range(shapec_env *env, shapec_expr expr, int64_t *min,
                                          int64_t *max);

/* Whether the condition follows from what is known. Records nothing. */
SHAPEC_API shapec_status shapec_env_statically_known(shapec_env *env, shapec_expr condition,
                                                     bool *known);
/* Decides a branch: by proof, or else by the examples, which records a guard. SHAPEC_UNDECIDED if
 * it depends on a symbol that has no example. */
SHAPEC_API shapec_status shapec_env_guard(shapec_env *env, shapec_expr condition,
                                          shapec_truth *truth);
/* The same, with `fallback` in place of SHAPEC_UNDECIDED. Nothing is recorded then, so that path
 * must be right either way. */
SHAPEC_API shapec_status shapec_env_guard_or(shapec_env *env, shapec_expr condition, bool fallback,
                                             bool *value);
/* The same as shapec_env_guard, but first as if each data symbol that cannot be negative were at
 * least 2. Nothing is recorded of that, so the chosen path must also handle 0 and 1. */
SHAPEC_API shapec_status shapec_env_guard_size_oblivious(shapec_env *env, shapec_expr condition,
                                                         shapec_truth *truth);

/* The program fails unless the condition holds, so from here on it is a fact. What cannot be proved
 * of it is recorded: as a guard if it is about inputs alone, or else as a deferred assert.
 * SHAPEC_ERR_CONFLICT, with nothing changed, if it contradicts the facts or the examples. */
SHAPEC_API shapec_status shapec_env_check(shapec_env *env, shapec_expr condition);

/* Reshapes as PyTorch does: one of `target` may be -1, even if only at run time. Checks that this
 * succeeds, and fills `target_rank` items of `result`. */
SHAPEC_API shapec_status shapec_env_reshape(shapec_env *env, const shapec_expr *sizes, size_t rank,
                                            const shapec_expr *target, size_t target_rank,
                                            shapec_expr *result);

/* Popping forgets the facts, guards and asserts since the matching push. Symbols stay. So do
 * expressions, but one that was built meanwhile may rely on the forgotten facts. */
SHAPEC_API shapec_status shapec_env_push(shapec_env *env);
SHAPEC_API shapec_status shapec_env_pop(shapec_env *env);

/* Each gives the conditions in the order of recording, and each condition relies on those recorded
 * before it. The array lasts until the environment next changes. */
SHAPEC_API const shapec_expr *shapec_env_guards(const shapec_env *env, size_t *count);
SHAPEC_API const shapec_expr *shapec_env_asserts(const shapec_env *env, size_t *count);

/* Whether the trace serves these inputs: one value for each input symbol, in the order they were
 * added, against their ranges and every guard. Allocates nothing. False for a wrong `count`. */
SHAPEC_API bool shapec_env_guards_hold(shapec_env *env, const int64_t *inputs, size_t count);

#endif
