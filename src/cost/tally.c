/* Adds up the work that the walk recorded: in all, and by node, operator and module. */
#include "cost/parts.h"

#include "base/strmap.h"
#include "infer/rule/ledger.h"
#include "infer/rule/shape.h"
#include "ir/provenance.h"

#include <stdlib.h>

enum { MOST_MODULES = 24 };

typedef VEC(const Work *) WorkList;

typedef struct {
    Arena *arena;
    Cost *cost;
    Sym *sym;
    const Samples *samples;
} Counter;

static int compare_conditions(const void *first, const void *second)
{
    const Work *a = *(const Work *const *)first;
    const Work *b = *(const Work *const *)second;
    return a->when != b->when ? (a->when < b->when ? -1 : 1) : (a > b) - (a < b);
}

static Expr amount_of(const Work *work, size_t offset)
{
    return work->when ? *(const Expr *)((const char *)work + offset) : EXPR_UNKNOWN;
}

typedef struct {
    Expr when, amount, otherwise;
} Term;

typedef VEC(Term) TermVec;

static bool are_equivalent(Sym *sym, Expr a, Expr b)
{
    return a == b || (sym_holds(sym, expr_or(sym, expr_not(sym, a), b)) &&
                      sym_holds(sym, expr_or(sym, expr_not(sym, b), a)));
}

/* Work under the same condition joins one term, and so does work under the opposite one. */
static void add_term(Sym *sym, Arena *arena, TermVec *terms, Expr when, Expr amount)
{
    enum { MOST_COMPARED = 4 };
    for (uint32_t age = 1; age <= terms->count && age <= MOST_COMPARED; age++) {
        Term *term = &terms->items[terms->count - age];
        Expr *side = are_equivalent(sym, when, term->when)                  ? &term->amount
                     : are_equivalent(sym, expr_not(sym, when), term->when) ? &term->otherwise
                                                                            : NULL;
        if (side) {
            *side = expr_add(sym, *side, amount);
            return;
        }
    }
    VEC_PUSH(arena, terms, (Term){when, amount, EXPR_ZERO});
}

/* The works are sorted by their conditions. */
static Expr sum_of(const Counter *counter, WorkList works, size_t offset, const char *what)
{
    Sym *sym = counter->sym;
    Arena *scratch = &counter->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    TermVec terms = {0};
    ExprVec amounts = {0};
    for (uint32_t i = 0; i < works.count; i++) {
        if (amount_of(works.items[i], offset))
            VEC_PUSH(scratch, &amounts, amount_of(works.items[i], offset));
        if (i + 1 < works.count && works.items[i + 1]->when == works.items[i]->when)
            continue;
        Expr amount = cost_sum(counter->cost, amounts.items, amounts.count, what);
        if (amount != EXPR_ZERO)
            add_term(sym, scratch, &terms, sym_simplify(sym, works.items[i]->when), amount);
        amounts.count = 0;
    }
    for (uint32_t i = 0; i < terms.count; i++) {
        Term term = terms.items[i];
        VEC_PUSH(scratch, &amounts, expr_select(sym, term.when, term.amount, term.otherwise));
    }
    Expr sum = cost_sum(counter->cost, amounts.items, amounts.count, what);
    arena_release(scratch, mark);
    Expr simple = sym_simplify(sym, sum);
    return simple ? simple : sum;
}

static bool is_partial(const Work *work)
{
    return !work->when || !work->macs || !work->arithmetic || !work->moved_bytes;
}

static Tallied tally(const Counter *counter, WorkList works)
{
    if (works.count)
        qsort((void *)works.items, works.count, sizeof(Work *), compare_conditions);
    Tallied tallied = {
        .macs = sum_of(counter, works, offsetof(Work, macs), "multiply-accumulates"),
        .arithmetic = sum_of(counter, works, offsetof(Work, arithmetic), "operations"),
        .moved_bytes = sum_of(counter, works, offsetof(Work, moved_bytes), "bytes moved"),
    };
    for (uint32_t i = 0; i < works.count; i++)
        tallied.is_partial |= is_partial(works.items[i]);
    return tallied;
}

/* An overflow also gives an unknown expression, but must not pass for a missing rule. */
static void refuse_overflow(const Counter *counter, const Node *node)
{
    const Analysis *analysis = counter->cost->analysis;
    const Abstract *result = node->output_count ? analysis->values[node->outputs[0]] : NULL;
    for (uint32_t i = 0; result && result->kind == ABSTRACT_TENSOR && i < node->input_count; i++) {
        const Abstract *input = analysis->values[node->inputs[i]];
        if (input && input->kind == ABSTRACT_TENSOR && analysis_is_derived(analysis, input) &&
            analysis_is_derived(analysis, result) &&
            !expr_mul(counter->sym, shape_count(counter->sym, input->shape),
                      shape_count(counter->sym, result->shape)))
            cost_fail_on_size(counter->cost, "operations");
    }
}

static void list_uncounted(const Counter *counter, WorkList works)
{
    Cost *cost = counter->cost;
    uint32_t *places = NEW_ARRAY(counter->arena, uint32_t, cost->analysis->model->ops.count);
    const Node *last = NULL;
    for (uint32_t i = 0; i < works.count; i++) {
        const Node *node = works.items[i]->node;
        if (!is_partial(works.items[i]) || node == last)
            continue;
        refuse_overflow(counter, last = node);
        if (!places[node->op->id]) {
            VEC_PUSH(counter->arena, &cost->uncounted, (Uncounted){node, 0});
            places[node->op->id] = cost->uncounted.count;
        }
        cost->uncounted.items[places[node->op->id] - 1].count++;
    }
}

static void tally_nodes(const Counter *counter, WorkList works)
{
    const NodeVec *nodes = &counter->cost->analysis->model->graph->nodes;
    counter->cost->nodes = NEW_ARRAY(counter->arena, Tallied, nodes->count);
    WorkList own = {0};
    for (uint32_t i = 0, next = 0; i < nodes->count; i++) {
        for (own.count = 0; next < works.count && works.items[next]->top == nodes->items[i]; next++)
            VEC_PUSH(counter->arena, &own, works.items[next]);
        counter->cost->nodes[i] = tally(counter, own);
    }
}

typedef struct {
    Str name;
    WorkList works;
    double weight[2]; /* Its multiply-accumulates and other arithmetic, at ordinary sizes. */
    bool is_whole;    /* A module that has no parts. */
} Group;

typedef struct {
    VEC(Group) list;
    StrMap places;
} Groups;

static void add_to_group(const Counter *counter, Groups *groups, Str name, const Work *work)
{
    if (!strmap_find(&groups->places, name)) {
        VEC_PUSH(counter->arena, &groups->list, (Group){.name = name});
        strmap_put(counter->arena, &groups->places, name, groups->list.count - 1);
    }
    Group *group = &groups->list.items[*strmap_find(&groups->places, name)];
    VEC_PUSH(counter->arena, &group->works, work);
    const Expr amounts[] = {work->macs, work->arithmetic};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        group->weight[i] += amounts[i] ? (double)sample_value(counter->samples, 0, amounts[i]) : 0;
}

static int compare_groups(const void *first, const void *second)
{
    const Group *a = first;
    const Group *b = second;
    for (size_t i = 0; i < COUNT_OF(a->weight); i++)
        if (a->weight[i] != b->weight[i])
            return a->weight[i] > b->weight[i] ? -1 : 1;
    return a->works.items[0] < b->works.items[0] ? -1 : 1;
}

static ShareVec shares_of(const Counter *counter, Groups groups)
{
    ShareVec shares = {0};
    if (groups.list.count)
        qsort(groups.list.items, groups.list.count, sizeof(Group), compare_groups);
    for (uint32_t i = 0; i < groups.list.count; i++) {
        WorkList works = groups.list.items[i].works;
        Share share = {.name = groups.list.items[i].name};
        for (uint32_t j = 0; j < works.count; j++)
            share.node_count += !j || works.items[j]->node != works.items[j - 1]->node;
        share.work = tally(counter, works);
        VEC_PUSH(counter->arena, &shares, share);
    }
    return shares;
}

static ShareVec split_by_operator(const Counter *counter, WorkList works)
{
    Str *names = NEW_ARRAY(counter->arena, Str, counter->cost->analysis->model->ops.count);
    Groups groups = {0};
    for (uint32_t i = 0; i < works.count; i++) {
        const Op *op = works.items[i]->node->op;
        if (!names[op->id].data) {
            Text name = {.arena = counter->arena};
            op_print(&name, op);
            names[op->id] = text_view(&name);
        }
        add_to_group(counter, &groups, names[op->id], works.items[i]);
    }
    return shares_of(counter, groups);
}

/* With dots between its parts, or empty. Exporters that record no module still name nodes by it:
 * "/encoder/layer.0/MatMul". */
static Str node_module(Arena *arena, const Model *model, const Node *node)
{
    Str module = node_provenance(model, node).module;
    if (module.size)
        return module;
    size_t start = str_starts_with(node->name, STR("/"));
    size_t end = node->name.size;
    while (end > start && node->name.data[end - 1] != '/')
        end--;
    Text path = {.arena = arena};
    for (size_t i = start; i + 1 < end; i++)
        text_char(&path, node->name.data[i] == '/' ? '.' : node->name.data[i]);
    return text_view(&path);
}

/* The path down to one part below `parent`, with which it starts. */
static Str child_of(Str parent, Str path)
{
    size_t start = parent.size + (parent.size > 0);
    if (start >= path.size)
        return path;
    return str_slice(path, 0, start + str_find(str_slice(path, start, path.size), '.'));
}

/* The heaviest module that may have parts, if it is a large share of all the work. */
static Group *module_to_open(Groups groups)
{
    double totals[2] = {0, 0};
    for (uint32_t i = 0; i < groups.list.count; i++)
        for (size_t j = 0; j < COUNT_OF(totals); j++)
            totals[j] += groups.list.items[i].weight[j];
    size_t kind = totals[0] == 0;
    Group *heaviest = NULL;
    for (Group *group = groups.list.items; group < groups.list.items + groups.list.count; group++)
        if (!group->is_whole && (!heaviest || group->weight[kind] > heaviest->weight[kind]))
            heaviest = group;
    return heaviest && heaviest->weight[kind] > totals[kind] / 3 ? heaviest : NULL;
}

static ShareVec split_by_module(const Counter *counter, WorkList works)
{
    const Analysis *analysis = counter->cost->analysis;
    const Work *first = analysis->ledger->work.items;
    Str *paths = NEW_ARRAY(counter->arena, Str, analysis->ledger->work.count);
    Groups groups = {0};
    for (uint32_t i = 0; i < works.count; i++) {
        const Work *work = works.items[i];
        /* The body of a function serves many modules, so its call says which. */
        const Node *node = work->top->op->function ? work->top : work->node;
        paths[work - first] = node_module(counter->arena, analysis->model, node);
        if (!paths[work - first].size)
            paths[work - first] = node_module(counter->arena, analysis->model, work->top);
        add_to_group(counter, &groups, child_of(STR(""), paths[work - first]), work);
    }
    for (Group *open; groups.list.count < MOST_MODULES && (open = module_to_open(groups));) {
        Group parent = *open;
        *open = (Group){.name = parent.name, .is_whole = true};
        for (uint32_t i = 0; i < parent.works.count; i++)
            add_to_group(counter, &groups,
                         child_of(parent.name, paths[parent.works.items[i] - first]),
                         parent.works.items[i]);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < groups.list.count; i++)
        if (groups.list.items[i].works.count)
            groups.list.items[kept++] = groups.list.items[i];
    groups.list.count = kept == 1 && !groups.list.items[0].name.size ? 0 : kept;
    return shares_of(counter, groups);
}

void cost_tally_work(Arena *arena, Cost *cost, const Samples *samples)
{
    Counter counter = {arena, cost, cost->analysis->sym, samples};
    const Ledger *ledger = cost->analysis->ledger;
    WorkList works = {0};
    for (uint32_t i = 0; i < ledger->work.count; i++)
        if (ledger->work.items[i].top)
            VEC_PUSH(arena, &works, &ledger->work.items[i]);
    list_uncounted(&counter, works);
    tally_nodes(&counter, works);
    cost->operators = split_by_operator(&counter, works);
    cost->modules = split_by_module(&counter, works);
    cost->total = tally(&counter, works); /* Last, since it sorts them. */
}
