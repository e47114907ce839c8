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

static bool is_forced(const Walk *separated, const AxisLabel *label, uint32_t index)
{
    if (!separated || index >= separated->labels.count)
        return false;
    const AxisLabel *own = &separated->labels.items[index];
    Sym *sym = separated->analysis->sym;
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
    for (uint32_t i = 0; i < walk->labels.count; i++) {
        const AxisLabel *label = &walk->labels.items[i];
        if (!label->name.size || is_forced(separated, label, i))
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
