/* Changes to what is known, and undoing them. */
#include "sym/form.h"

#include <assert.h>

enum { MOST_NESTING = 80 };

static Checkpoint take_checkpoint(Sym *sym)
{
    Checkpoint checkpoint = {sym->layers.count, sym->fixed_layers, sym->uses.count,
                             sym->congruence_count, sym->epoch};
    sym->fixed_layers = sym->layers.count;
    return checkpoint;
}

static void roll_back(Sym *sym, Checkpoint checkpoint)
{
    while (sym->layers.count > checkpoint.layer_count) {
        const Layer *layer = &sym->layers.items[--sym->layers.count];
        form_of(sym, layer->owner)->layer = layer->hidden;
    }
    sym->fixed_layers = checkpoint.fixed_layers;
    sym->uses.count = checkpoint.use_count;
    sym->congruence_count = checkpoint.congruence_count;
    sym->epoch = checkpoint.epoch;
}

void sym_push_scope(Sym *sym)
{
    VEC_RESERVE(sym->arena, &sym->scopes, sym->scopes.count + 1);
    sym->scopes.items[sym->scopes.count++] = take_checkpoint(sym);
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
    nesting->start = take_checkpoint(sym);
    cleanup_push(sym_context(sym), &nesting->cleanup, undo_nesting, nesting);
    return true;
}

void nesting_keep(Nesting *nesting)
{
    cleanup_dismiss(sym_context(nesting->sym));
    nesting->sym->fixed_layers = nesting->start.fixed_layers;
    leave(nesting);
}

void nesting_undo(Nesting *nesting)
{
    cleanup_pop(sym_context(nesting->sym));
}

static Knowledge *knowledge_to_change(Sym *sym, Expr expr)
{
    Form *form = form_of(sym, expr);
    assert(form->kind != FORM_CONSTANT);
    if (form->layer < sym->fixed_layers) {
        VEC_PUSH(sym->arena, &sym->layers, (Layer){*knowledge_of(sym, form), expr, form->layer});
        form->layer = sym->layers.count - 1;
    }
    return &sym->layers.items[form->layer].known;
}

Knowledge *knowledge_edit(Sym *sym, Expr expr)
{
    Knowledge *known = knowledge_to_change(sym, expr);
    sym->epoch = ++sym->last_epoch;
    return known;
}

void knowledge_remember(Sym *sym, Expr condition)
{
    Estimate truth = {interval_at(1), congruence_at(1)};
    knowledge_to_change(sym, condition)->estimate = truth;
    Memo *memo = memo_of(sym, condition);
    memo->estimate = truth;
    memo->estimated_in = sym->epoch;
    memo->simplified_in = 0;
}
