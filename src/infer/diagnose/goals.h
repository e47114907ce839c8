/* The conditions that together make a run sure, and proofs of them for a set of inputs. */
#ifndef SHAPEC_INFER_DIAGNOSE_GOALS_H
#define SHAPEC_INFER_DIAGNOSE_GOALS_H

#include "infer/rule/ledger.h"

/* The sizes min, min + step and so on up to max, which is one of them or INT64_MAX. */
typedef struct {
    int64_t min, max, step;
} Progression;

/* False if that contradicts the facts. A step of 0 says nothing. */
bool progression_assume(Sym *sym, Expr symbol, Progression sizes);

typedef struct {
    Expr holds;
    SymbolIdVec symbols; /* With those in their bounds. */
    bool is_plain;       /* All of them are input symbols. */
} Goal;

typedef VEC(Goal) GoalVec;

/* A set of inputs. An analysis takes its conditions as facts, so `sym` is a copy without any. */
typedef struct {
    Arena *arena;
    Sym *sym;
    const Analysis *analysis;
    Progression *sizes;     /* By SymbolId. A step of 0 leaves the symbol free. */
    Expr *formulas;         /* The same: what a symbol equals, over free ones. Mostly unknown. */
    ElementLimit *contents; /* By ValueId. Either end may be unknown. */
    int64_t *values;        /* By SymbolId: room for one choice of sizes. */
} Domain;

Domain domain_new(Arena *arena, const Analysis *analysis);
Goal goal_new(const Domain *domain, Expr holds);
/* Whether it is shown to hold for every input in the domain. */
bool goal_holds(const Domain *domain, const Goal *goal);
bool goal_holds_at_values(const Domain *domain, const Goal *goal); /* For a plain goal. */

#endif
