#include "formats/torch/changes.h"

#include "infer/value/merge.h"

typedef struct Edit {
    const Abstract *(*apply)(const struct Edit *edit, const Abstract *part);
    Rule *rule;
    const Abstract *before, *after; /* The object that changed. */
    TorchMode mode;
} Edit;

/* Applies the edit to each part of a value, the innermost first. */
static const Abstract *edited(const Edit *edit, const Abstract *value)
{
    if (!value->items && !value->member)
        return edit->apply(edit, value);
    Abstract draft = *value;
    const Abstract **items = NEW_ARRAY(edit->rule->scratch, const Abstract *, value->count);
    for (uint32_t i = 0; value->items && i < value->count; i++)
        items[i] = edited(edit, value->items[i]);
    draft.items = value->items ? items : NULL;
    draft.member = value->member ? edited(edit, value->member) : NULL;
    return edit->apply(edit, abstract_intern(edit->rule->pool, &draft));
}

static const Abstract *forget_elements(const Edit *edit, const Abstract *part)
{
    if (part->kind != ABSTRACT_TENSOR)
        return part;
    Abstract draft = {.kind = ABSTRACT_TENSOR,
                      .dtype = part->dtype,
                      .device = part->device,
                      .requires_grad = part->requires_grad,
                      .shape = part->shape};
    /* Writing what needs gradients into a view makes its base need them. */
    bool may_gain = edit->after && edit->after->requires_grad != NO;
    if (may_gain && part->requires_grad == NO && dtype_family(part->dtype) != FAMILY_INTEGER &&
        part->dtype != DTYPE_BOOL)
        draft.requires_grad = MAYBE;
    return abstract_intern(edit->rule->pool, &draft);
}

const Abstract *torch_without_elements(Rule *rule, const Abstract *value)
{
    return edited(&(Edit){.apply = forget_elements, .rule = rule}, value);
}

static bool may_be_equal(Sym *sym, Expr a, Expr b)
{
    return expr_eq(sym, a, b) != EXPR_FALSE;
}

/* Whether a part can be the object that `known` describes at the same moment. */
static bool may_be(const Edit *edit, const Abstract *part, const Abstract *known)
{
    Rule *rule = edit->rule;
    if (known->kind == ABSTRACT_CHOICE)
        return may_be(edit, part, known->items[0]) || may_be(edit, part, known->items[1]);
    if (part->kind != ABSTRACT_TENSOR && part->kind != ABSTRACT_LIST && part->kind != ABSTRACT_MAP)
        return false;
    if (part->kind != known->kind)
        return known->kind == ABSTRACT_UNKNOWN;
    if (part->kind == ABSTRACT_LIST) {
        const Abstract *a = abstract_member(rule->pool, part),
                       *b = abstract_member(rule->pool, known);
        bool is_other_type = (a->kind == ABSTRACT_LIST && b->kind == ABSTRACT_SCALAR) ||
                             (a->kind == ABSTRACT_SCALAR && b->kind == ABSTRACT_LIST);
        return !is_other_type && may_be_equal(rule->sym, part->length, known->length);
    }
    if (part->kind == ABSTRACT_MAP || !shape_has_rank(part->shape) || !shape_has_rank(known->shape))
        return true;
    bool is_alike = part->shape.rank == known->shape.rank;
    for (int axis = 0; is_alike && axis < part->shape.rank; axis++)
        is_alike = may_be_equal(rule->sym, part->shape.sizes[axis], known->shape.sizes[axis]);
    return is_alike;
}

static const Abstract *perhaps_replace(const Edit *edit, const Abstract *part)
{
    return may_be(edit, part, edit->before) ? abstract_common(edit->rule->pool, part, edit->after)
                                            : part;
}

static const Abstract *forget_all(const Edit *edit, const Abstract *part)
{
    Pool *pool = edit->rule->pool;
    if (part->kind == ABSTRACT_TENSOR)
        return abstract_tensor(pool, DTYPE_UNKNOWN, SHAPE_UNKNOWN);
    if (part->kind == ABSTRACT_LIST || part->kind == ABSTRACT_MAP)
        return abstract_plain(pool, ABSTRACT_UNKNOWN);
    return part;
}

static void apply_change(Torch *torch, Rule *rule, const Change *change, const Abstract *before,
                         const Abstract *after)
{
    Edit edit = {.rule = rule, .before = before, .after = after};
    for (uint32_t i = 0; i < change->aliases.count; i++) {
        Alias alias = change->aliases.items[i];
        const Abstract *value = walk_value(rule->walk, alias.id);
        if (!value)
            continue;
        if (!torch->defined[alias.id])
            torch->defined[alias.id] = value;
        if (change->kind == WRITE_ANYTHING) {
            edit.apply = forget_all;
            value = edited(&edit, value);
        } else if (alias.is_certain) {
            value = after;
        } else {
            edit.apply = forget_elements;
            value = change->kind == WRITE_ITEMS ? value : edited(&edit, value);
            edit.apply = perhaps_replace;
            value = change->kind == WRITE_ELEMENTS ? value : edited(&edit, value);
        }
        walk_set_value(rule->walk, alias.id, value);
    }
}

void torch_replace_container(Rule *rule, const Abstract *changed)
{
    const Mutation *mutation = aliases_mutation(torch_of(rule)->aliases, rule->node);
    apply_change(torch_of(rule), rule, mutation->changes.items, rule_input(rule, 0), changed);
}

/* The operand afterwards, where no rule describes that. */
static const Abstract *overwritten(Rule *rule, WriteKind kind, const Abstract *before)
{
    Edit edit = {kind == WRITE_ELEMENTS ? forget_elements : forget_all, rule,
                 .after = abstract_plain(rule->pool, ABSTRACT_UNKNOWN)};
    return edited(&edit, before);
}

static bool is_derived(const Abstract *value)
{
    return value->kind == ABSTRACT_CHOICE ||
           (value->kind == ABSTRACT_TENSOR && shape_has_rank(value->shape));
}

void torch_apply_changes(Torch *torch, Rule *rule, const Abstract **outputs)
{
    const Mutation *mutation = aliases_mutation(torch->aliases, rule->node);
    for (uint32_t i = 0; mutation && i < mutation->changes.count; i++) {
        const Change *change = &mutation->changes.items[i];
        if (change->kind == WRITE_ITEMS)
            continue;
        const Abstract *before = rule_input(rule, change->input);
        const Abstract **result = change->output >= 0 ? &outputs[change->output] : NULL;
        const Abstract *after =
            result && is_derived(*result) ? *result : overwritten(rule, change->kind, before);
        if (result)
            *result = after;
        apply_change(torch, rule, change, before, after);
        walk_forget_counts(rule->walk);
    }
}

static const Abstract *apply_mode(const Edit *edit, const Abstract *part)
{
    if (part->kind != ABSTRACT_TENSOR)
        return part;
    Abstract draft = *part;
    /* Autocast leaves float64 alone. */
    if (edit->mode.may_autocast && dtype_family(part->dtype) == FAMILY_FLOAT &&
        part->dtype != DTYPE_FLOAT64) {
        draft.dtype = DTYPE_UNKNOWN;
        draft.contents = NULL;
        draft.count = 0;
    }
    /* Even without gradients, a view keeps its base's flag. */
    if (edit->mode.tracks_gradients != YES && part->requires_grad != NO) {
        Torch *torch = walk_dialect(edit->rule->walk)->state;
        bool is_new = torch_effects(torch, edit->rule->node).sharing == SHARES_NOTHING;
        draft.requires_grad = is_new && edit->mode.tracks_gradients == NO ? NO : MAYBE;
    }
    return abstract_intern(edit->rule->pool, &draft);
}

const Abstract *torch_in_mode(Rule *rule, TorchMode mode, const Abstract *value)
{
    return edited(&(Edit){.apply = apply_mode, .rule = rule, .mode = mode}, value);
}
