/* A pass manager for any kind of object: it keeps a list of passes in an allowed order, and runs
 * it. Managers share nothing. Callbacks may call the library, and must return. */
#ifndef SHAPEC_PASSES_H
#define SHAPEC_PASSES_H

#include <shapec/context.h>

typedef struct shapec_passes shapec_passes;

typedef struct {
    void *object;      /* A pass may change it, or put another in its place. */
    bool changed;      /* False on entry. A pass sets it to ask for another round. */
    const char *error; /* A failing pass or check may say why. Copied when it returns. */
} shapec_pass_state;

typedef shapec_status (*shapec_pass_function)(void *user, shapec_pass_state *state);

/* The manager copies it, and its name. Several passes may have one name. */
typedef struct {
    const char *name;
    shapec_pass_function run;
    void *user;
} shapec_pass;

/* `list` may be NULL if `count` is 0. */
SHAPEC_API shapec_status shapec_passes_new(shapec_context *context, const shapec_pass *list,
                                           size_t count, shapec_passes **passes);
SHAPEC_API void shapec_passes_free(shapec_passes *passes);

SHAPEC_API size_t shapec_passes_count(const shapec_passes *passes);
/* NULL past the last. Valid until the list changes. */
SHAPEC_API const shapec_pass *shapec_passes_at(const shapec_passes *passes, size_t index);

SHAPEC_API shapec_status shapec_passes_add(shapec_passes *passes, const shapec_pass *pass);
/* These two apply to every pass of that name. If there is none, that is SHAPEC_ERR_USAGE. */
SHAPEC_API shapec_status shapec_passes_remove(shapec_passes *passes, const char *name);
SHAPEC_API shapec_status shapec_passes_replace(shapec_passes *passes, const char *name,
                                               const shapec_pass *pass);

/* Whether `earlier` may come anywhere before `later`. It must not change the manager. */
typedef bool (*shapec_pass_predicate)(void *user, const shapec_pass *earlier,
                                      const shapec_pass *later);

SHAPEC_API shapec_status shapec_passes_constrain(shapec_passes *passes,
                                                 shapec_pass_predicate allows, void *user);
/* Constraints by name. They hold if either side is absent. */
SHAPEC_API shapec_status shapec_passes_this_before_that(shapec_passes *passes, const char *first,
                                                        const char *second);
SHAPEC_API shapec_status shapec_passes_these_before_those(shapec_passes *passes,
                                                          const char *const *these,
                                                          size_t these_count,
                                                          const char *const *those,
                                                          size_t those_count);

/* SHAPEC_ERR_USAGE, naming the two passes, if the order breaks a constraint. A good verdict is
 * remembered until the passes or constraints change. */
SHAPEC_API shapec_status shapec_passes_validate(shapec_passes *passes);
/* Reorders the passes to meet the constraints; a valid order stays as it is. A cycle is
 * SHAPEC_ERR_USAGE, names its passes and changes nothing. */
SHAPEC_API shapec_status shapec_passes_solve(shapec_passes *passes);

/* The list runs again while some pass changed the object, up to `rounds` times. The default is 1.
 */
SHAPEC_API void shapec_passes_set_rounds(shapec_passes *passes, size_t rounds);
/* Runs after each pass, on the state that it left, and fails the run by failing. NULL for none. */
SHAPEC_API void shapec_passes_set_check(shapec_passes *passes, shapec_pass_function check,
                                        void *user);

typedef struct {
    const shapec_pass *pass;
    void *object; /* As the pass left it. */
    size_t round; /* From 0. */
    bool changed;
    double seconds;
} shapec_pass_event;

typedef void (*shapec_pass_logger)(void *user, const shapec_pass_event *event);

/* Is told of each pass that has run. NULL for none. */
SHAPEC_API void shapec_passes_set_logger(shapec_passes *passes, shapec_pass_logger logger,
                                         void *user);

/* Validates, then threads `*object` through the passes. `changed` may be NULL. A pass or check that
 * fails ends the run with its status and an error that names it; `*object` is then what the last
 * successful pass gave. */
SHAPEC_API shapec_status shapec_passes_run(shapec_passes *passes, void **object, bool *changed);

#endif
