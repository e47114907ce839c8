/* Changes to what is known, and undoing them. */
#include "sym/range/estimate.h"

#include <assert.h>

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

static void undo_trial(void *argument)
{
    Trial *trial = argument;
    roll_back(trial->sym, trial->start);
}

void trial_begin(Sym *sym, Trial *trial)
{
    trial->sym = sym;
    trial->start = take_checkpoint(sym);
    cleanup_push(sym_context(sym), &trial->cleanup, undo_trial, trial);
}

void trial_keep(Trial *trial)
{
    cleanup_dismiss(sym_context(trial->sym));
    trial->sym->fixed_layers = trial->start.fixed_layers;
}

void trial_undo(Trial *trial)
{
    cleanup_pop(sym_context(trial->sym));
}

Knowledge *knowledge_edit(Sym *sym, Expr expr)
{
    Form *form = form_of(sym, expr);
    assert(form->kind != FORM_CONSTANT);
    if (form->layer < sym->fixed_layers) {
        VEC_PUSH(sym->arena, &sym->layers, (Layer){*knowledge_of(sym, form), expr, form->layer});
        form->layer = sym->layers.count - 1;
    }
    sym->epoch = ++sym->last_epoch;
    return &sym->layers.items[form->layer].known;
}

bool sym_admits(const Sym *sym, const int64_t *values)
{
    for (uint32_t i = 0; i < sym->uses.count; i++) {
        Expr fact = sym->uses.items[i].fact;
        int64_t holds;
        bool is_repeated = i && fact == sym->uses.items[i - 1].fact;
        if (!is_repeated && !(expr_evaluate(sym, fact, values, &holds) && holds))
            return false;
    }
    return true;
}
