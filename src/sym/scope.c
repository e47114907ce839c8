/* Changes to what is known, and undoing them. */
#include "sym/form.h"

#include <assert.h>

enum { MOST_NESTING = 80 };

static Checkpoint checkpoint_of(const Sym *sym)
{
    return (Checkpoint){sym->changes.count, sym->uses.count, sym->congruence_count, sym->epoch};
}

static void roll_back(Sym *sym, Checkpoint checkpoint)
{
    while (sym->changes.count > checkpoint.change_count) {
        Change change = sym->changes.items[--sym->changes.count];
        change.form->known = change.before;
    }
    sym->uses.count = checkpoint.use_count;
    sym->congruence_count = checkpoint.congruence_count;
    sym->epoch = checkpoint.epoch;
}

void sym_push_scope(Sym *sym)
{
    VEC_PUSH(sym->arena, &sym->scopes, checkpoint_of(sym));
}

void sym_pop_scope(Sym *sym)
{
    assert(sym->scopes.count > 0);
    roll_back(sym, sym->scopes.items[--sym->scopes.count]);
}

static void leave(const Nesting *nesting)
{
    nesting->sym->nesting--;
    nesting->sym->is_simplifying = nesting->was_simplifying;
    nesting->sym->is_in_arm = nesting->was_in_arm;
}

static void undo_nesting(void *argument)
{
    Nesting *nesting = argument;
    roll_back(nesting->sym, nesting->start);
    leave(nesting);
}

bool nesting_enter(Sym *sym, Nesting *nesting)
{
    if (sym->nesting == MOST_NESTING)
        return false;
    sym->nesting++;
    nesting->sym = sym;
    nesting->was_simplifying = sym->is_simplifying;
    nesting->was_in_arm = sym->is_in_arm;
    nesting->start = checkpoint_of(sym);
    cleanup_push(sym_context(sym), &nesting->cleanup, undo_nesting, nesting);
    return true;
}

void nesting_keep(Nesting *nesting)
{
    cleanup_dismiss(sym_context(nesting->sym));
    leave(nesting);
}

void nesting_undo(Nesting *nesting)
{
    cleanup_pop(sym_context(nesting->sym));
}

static Form *form_to_change(Sym *sym, Expr expr)
{
    Form *form = form_of(sym, expr);
    assert(form->kind != FORM_CONSTANT);
    VEC_PUSH(sym->arena, &sym->changes, (Change){form, form->known});
    return form;
}

Knowledge *knowledge_edit(Sym *sym, Expr expr)
{
    Form *form = form_to_change(sym, expr);
    sym->epoch = ++sym->last_epoch;
    return &form->known;
}

void knowledge_remember(Sym *sym, Expr condition)
{
    Form *form = form_to_change(sym, condition);
    form->estimate = form->known.estimate = (Estimate){interval_at(1), congruence_at(1)};
    form->estimated_in = sym->epoch;
    form->simplified_in = 0;
}
