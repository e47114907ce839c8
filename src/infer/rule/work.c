#include "infer/rule/work.h"

#include "infer/rule/ledger.h"
#include "infer/rule/shape.h"
#include "infer/rule/state.h"

enum { HIGHEST_DEGREE = 3 }; /* Of a loop's work, as a polynomial in the trip number. */

bool rule_counts_work(const Rule *rule)
{
    return walk_options(rule->walk)->counts_work && rule_ledger(rule);
}

static void add_work(Rule *rule, Expr macs, Expr arithmetic, Expr moved_bytes)
{
    VEC_PUSH(rule->pool->arena, &rule_ledger(rule)->work,
             (Work){rule->node, NULL, EXPR_TRUE, macs, arithmetic, moved_bytes});
}

void rule_count_work(Rule *rule, Expr macs, Expr arithmetic)
{
    if (!rule_counts_work(rule))
        return;
    add_work(rule, macs, arithmetic, EXPR_ZERO);
    rule_ledger(rule)->counted = rule->node;
}

uint32_t rule_work_mark(const Rule *rule)
{
    return rule_counts_work(rule) ? rule_ledger(rule)->work.count : 0;
}

static Expr times(Sym *sym, Expr amount, Expr count)
{
    return amount == EXPR_ZERO ? amount : expr_mul(sym, amount, count);
}

void rule_repeat_work(Rule *rule, uint32_t mark, Expr count)
{
    for (uint32_t i = mark; i < rule_work_mark(rule); i++) {
        Work *work = &rule_ledger(rule)->work.items[i];
        work->macs = times(rule->sym, work->macs, count);
        work->arithmetic = times(rule->sym, work->arithmetic, count);
        work->moved_bytes = times(rule->sym, work->moved_bytes, count);
    }
}

/* Newton's forward differences: the sum of a polynomial f over 0..n-1 is that of its k-th
 * difference at 0, times n choose k + 1. */
static Expr sum_over(Sym *sym, Expr amount, Expr index, Expr trips, SymbolId first_local)
{
    Expr zero = EXPR_ZERO;
    Expr next = expr_add(sym, index, EXPR_ONE);
    Expr sum = EXPR_ZERO;
    Expr falling = EXPR_ONE;
    int64_t factorial = 1;
    for (int degree = 0; amount != EXPR_ZERO; degree++) {
        Expr first = expr_substitute(sym, amount, &index, &zero, 1);
        if (!first || degree > HIGHEST_DEGREE || expr_has_symbol_from(sym, first, first_local))
            return EXPR_UNKNOWN;
        falling = expr_mul(sym, falling, expr_sub(sym, trips, EXPR_SMALL(degree)));
        factorial *= degree + 1;
        Expr term = expr_floor_div(sym, expr_mul(sym, first, falling), expr_const(sym, factorial));
        sum = expr_add(sym, sum, term);
        amount = expr_sub(sym, expr_substitute(sym, amount, &index, &next, 1), amount);
    }
    return sum;
}

void work_sum_over_trips(Rule *rule, LedgerMark mark, Expr index, Expr trips)
{
    Sym *sym = rule->sym;
    for (uint32_t i = mark.work; i < rule_work_mark(rule); i++) {
        Work *work = &rule_ledger(rule)->work.items[i];
        bool varies = !work->when || expr_has_symbol_from(sym, work->when, mark.symbols);
        Expr *amounts[] = {&work->macs, &work->arithmetic, &work->moved_bytes};
        for (size_t j = 0; j < COUNT_OF(amounts); j++)
            if (*amounts[j] != EXPR_ZERO)
                *amounts[j] =
                    varies ? EXPR_UNKNOWN : sum_over(sym, *amounts[j], index, trips, mark.symbols);
        work->when = varies ? EXPR_TRUE : work->when;
    }
}

Expr abstract_bytes(Sym *sym, const Abstract *value)
{
    if (!value)
        return EXPR_ZERO;
    if (value->kind == ABSTRACT_CHOICE)
        return expr_select(sym, value->condition, abstract_bytes(sym, value->items[0]),
                           abstract_bytes(sym, value->items[1]));
    if (value->kind == ABSTRACT_TENSOR && dtype_bits(value->dtype)) {
        Expr bits =
            expr_mul(sym, shape_count(sym, value->shape), EXPR_SMALL(dtype_bits(value->dtype)));
        return dtype_bits(value->dtype) % 8 ? expr_ceil_div(sym, bits, EXPR_SMALL(8))
                                            : expr_mul(sym, shape_count(sym, value->shape),
                                                       EXPR_SMALL(dtype_bits(value->dtype) / 8));
    }
    if (value->kind == ABSTRACT_TENSOR || value->kind == ABSTRACT_UNKNOWN)
        return EXPR_UNKNOWN;
    Expr bytes = EXPR_ZERO;
    for (uint32_t i = 0; value->items && i < value->count; i++)
        bytes = expr_add(sym, bytes, abstract_bytes(sym, value->items[i]));
    if (value->items || !value->member || value->kind == ABSTRACT_NONE)
        return bytes;
    return times(sym, abstract_bytes(sym, value->member), value->length);
}

static Expr bytes_written(const Rule *rule)
{
    Expr bytes = EXPR_ZERO;
    for (uint32_t i = 0; i < rule->output_count; i++)
        if (rule->node->outputs[i] != NO_VALUE)
            bytes = expr_add(rule->sym, bytes, abstract_bytes(rule->sym, rule->outputs[i]));
    return bytes;
}

static Expr bytes_read(const Rule *rule)
{
    Expr bytes = EXPR_ZERO;
    for (uint32_t i = 0; i < rule->input_count; i++)
        bytes = expr_add(rule->sym, bytes, abstract_bytes(rule->sym, rule->inputs[i]));
    return bytes;
}

static Expr element_count(Sym *sym, const Abstract *value)
{
    if (value && value->kind == ABSTRACT_CHOICE)
        return expr_select(sym, value->condition, element_count(sym, value->items[0]),
                           element_count(sym, value->items[1]));
    if (value && (value->kind == ABSTRACT_TENSOR || value->kind == ABSTRACT_UNKNOWN))
        return shape_count(sym, value->shape);
    return value && value->items && value->count ? element_count(sym, value->items[0]) : EXPR_ZERO;
}

static bool makes_tensors(const Rule *rule)
{
    for (uint32_t i = 0; i < rule->output_count; i++)
        if (abstract_bytes(rule->sym, rule->outputs[i]) != EXPR_ZERO)
            return true;
    return rule->op->properties.purity == PURITY_UNKNOWN;
}

static Effort effort_of(const Rule *rule)
{
    OpProperties properties = rule->op->properties;
    if (properties.effort != EFFORT_UNSTATED)
        return properties.effort;
    if (properties.elementwise != ELEMENTWISE_NO || properties.storage == STORAGE_ELEMENTWISE)
        return EFFORT_PER_OUTPUT;
    bool has_body = (rule->node->flags & NODE_HAS_BLOCKS) || rule->node->op->function;
    bool is_free = properties.storage != STORAGE_OWN && properties.storage != STORAGE_MUTATE;
    return has_body || is_free || !makes_tensors(rule) ? EFFORT_NONE : EFFORT_UNSTATED;
}

static void count_by_properties(Rule *rule)
{
    Sym *sym = rule->sym;
    Effort effort = effort_of(rule);
    if (effort == EFFORT_NONE)
        return;
    Expr written = bytes_written(rule);
    Expr moved = expr_add(sym, effort == EFFORT_COPY ? written : bytes_read(rule), written);
    Expr arithmetic = EXPR_ZERO;
    if (effort == EFFORT_PER_OUTPUT)
        arithmetic = element_count(sym, rule->output_count ? rule->outputs[0] : NULL);
    if (effort == EFFORT_PER_INPUT)
        arithmetic = element_count(sym, rule->input_count ? rule->inputs[0] : NULL);
    if (effort == EFFORT_UNSTATED)
        add_work(rule, EXPR_UNKNOWN, EXPR_UNKNOWN, moved);
    else
        add_work(rule, EXPR_ZERO, arithmetic, moved);
}

void work_close_node(Rule *rule, uint32_t mark)
{
    Ledger *ledger = rule_ledger(rule);
    if (ledger->counted == rule->node)
        add_work(rule, EXPR_ZERO, EXPR_ZERO,
                 expr_add(rule->sym, bytes_read(rule), bytes_written(rule)));
    else
        count_by_properties(rule);
    ledger->counted = NULL;
    for (uint32_t i = mark; !rule->walk->position.block_depth && i < ledger->work.count; i++)
        ledger->work.items[i].top = rule->node;
}
