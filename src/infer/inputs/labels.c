/* What the names of input axes state, and the runtime does not check. Two axes that are both called
 * `batch` are one symbol, and an axis called `past + 1` is that expression. Unless the graph forces
 * such a relation, it is an assumption. */
#include "infer/inputs/inputs.h"

bool walk_has_related_labels(const Walk *walk)
{
    for (uint32_t i = 0; i < walk->labels.count; i++)
        if (walk->labels.items[i].name.size)
            return true;
    return false;
}

/* By SymbolId: whether it is in an assumption. A report states that assumption for the name and not
 * for the axis, or not at all, so a relation that may follow from it is not forced. */
static bool *find_assumed(const Walk *separated)
{
    Arena *scratch = &separated->context->scratch;
    const Sym *sym = separated->analysis->sym;
    bool *is_assumed = NEW_ARRAY(scratch, bool, sym_symbol_count(sym));
    for (uint32_t i = 0; i < separated->assumptions.count; i++) {
        SymbolIdVec ids = {0};
        expr_collect_symbols(sym, separated->assumptions.items[i].holds, scratch, &ids);
        for (uint32_t j = 0; j < ids.count; j++)
            is_assumed[ids.items[j]] = true;
    }
    return is_assumed;
}

static bool is_forced(const Walk *separated, const bool *is_assumed, const AxisLabel *label,
                      uint32_t index)
{
    if (!separated || index >= separated->labels.count)
        return false;
    const AxisLabel *own = &separated->labels.items[index];
    Sym *sym = separated->analysis->sym;
    SymbolId id;
    if (expr_as_symbol(sym, own->size, &id) && is_assumed[id])
        return false;
    return own->input == label->input && own->axis == label->axis &&
           sym_holds(sym, expr_eq(sym, own->size, own->stated));
}

/* The axes that share one label, as in `mask_0 == batch and types_0 == batch`. */
typedef struct {
    Str label;
    Text statement;
} Relation;

void walk_assume_labels(Walk *walk, const Walk *separated)
{
    Arena *arena = walk->arena;
    VEC(Relation) relations = {0};
    StrMap by_label = {0};
    const bool *is_assumed = separated ? find_assumed(separated) : NULL;
    for (uint32_t i = 0; i < walk->labels.count; i++) {
        const AxisLabel *label = &walk->labels.items[i];
        if (!label->name.size || is_forced(separated, is_assumed, label, i))
            continue;
        if (!strmap_find(&by_label, label->text)) {
            strmap_put(arena, &by_label, label->text, relations.count);
            VEC_PUSH(arena, &relations, (Relation){label->text, {.arena = arena}});
        }
        statement_add_equality(&relations.items[*strmap_find(&by_label, label->text)].statement,
                               walk->analysis->sym, label->name, label->stated);
    }
    for (uint32_t i = 0; i < relations.count; i++) {
        Relation *relation = &relations.items[i];
        Str origin = arena_format(arena, "the axis name \"%.*s\"", STR_ARG(relation->label));
        VEC_PUSH(arena, &walk->analysis->assumes,
                 (Condition){EXPR_TRUE, NULL, origin, text_view(&relation->statement)});
    }
}
