#include "infer/diagnose/check.h"

#include "base/integer.h"
#include "infer/diagnose/input_dims.h"
#include "sym/copy.h"
#include "sym/facts.h"

typedef struct {
    Analyzer analyzer;
    Arena *arena;
    const InferOptions *options;
    const Analysis *result;
} Trial;

static void run_trial(void *argument)
{
    Trial *trial = argument;
    trial->result = trial->analyzer.run(trial->analyzer.user, trial->arena, trial->options);
}

/* NULL, with the message in the context, if no input runs. */
static const Analysis *try_analysis(Arena *arena, Analyzer analyzer, const InferOptions *options)
{
    Trial trial = {analyzer, arena, options, NULL};
    ErrorKind error = attempt(arena->context, run_trial, &trial);
    if (error != ERROR_NONE && error != ERROR_CONFLICT)
        fail_again(arena->context);
    return trial.result;
}

/* The general analysis takes its conditions as facts, so they are tested in a copy without any. */
typedef struct {
    Arena *arena;
    Analyzer analyzer;
    const InferOptions *options;
    Verdict *verdict;
    Sym *sym;
} Checker;

static PinVec pins_of(Arena *arena, const Analysis *general, const InferOptions *options)
{
    const Sym *sym = general->sym;
    PinVec pins = {0};
    uint32_t *places = NEW_ARRAY(arena, uint32_t, sym_symbol_count(sym)); /* Plus one. */
    for (size_t i = 0; i < options->dim_count; i++) {
        Pin pin = {.range = options->dims[i].range};
        if (!expr_as_symbol(sym, analysis_find_size(general, options->dims[i].name), &pin.id) ||
            sym_symbol(sym, pin.id)->kind != SYMBOL_INPUT)
            continue;
        if (!places[pin.id]) {
            VEC_PUSH(arena, &pins, pin);
            places[pin.id] = pins.count;
        }
        Interval *range = &pins.items[places[pin.id] - 1].range;
        *range = (Interval){int_max(range->min, pin.range.min), int_min(range->max, pin.range.max)};
    }
    return pins;
}

static Expr copy_of(const Checker *checker, const Condition *condition)
{
    return expr_copy(checker->sym, checker->verdict->general->sym, condition->holds);
}

static bool is_broken(const Checker *checker, const Condition *condition)
{
    return sym_prove(checker->sym, copy_of(checker, condition)) == PROOF_FALSE;
}

static bool breaks_an_assumption(const Checker *checker)
{
    const ConditionVec *assumes = &checker->verdict->general->assumes;
    for (uint32_t i = 0; i < assumes->count; i++)
        if (is_broken(checker, &assumes->items[i]))
            return true;
    return false;
}

static bool names_node(Arena *arena, Str message, const Model *model, const Node *node)
{
    if (!node || !message.size)
        return false;
    Text description = {.arena = arena};
    node_print(&description, model, node);
    return strstr(message.data, text_view(&description).data) != NULL;
}

static bool message_names(const Checker *checker, const Condition *condition)
{
    return names_node(checker->arena, checker->verdict->message, checker->analyzer.model,
                      condition->node);
}

static const Condition *first_failure(const Checker *checker)
{
    const ConditionVec *checks = &checker->verdict->general->checks;
    for (uint32_t i = 0; i < checks->count; i++)
        if (!sym_assume(checker->sym, copy_of(checker, &checks->items[i])))
            return &checks->items[i];
    return NULL;
}

/* The pins are facts by now. */
static void find_failure(const Checker *checker)
{
    Verdict *verdict = checker->verdict;
    const ConditionVec *requirements = &verdict->general->requires;
    ConditionVec broken = {0};
    for (uint32_t i = 0; i < requirements->count; i++)
        if (is_broken(checker, &requirements->items[i]))
            VEC_PUSH(checker->arena, &broken, requirements->items[i]);
    /* Outside its assumptions the general analysis says nothing, unless the pinned one agrees. */
    bool is_outside = breaks_an_assumption(checker);
    const Condition *failure = first_failure(checker);
    if (!failure || (is_outside && !message_names(checker, failure)))
        return;
    if (!message_names(checker, failure))
        verdict->message = (Str){0};
    verdict->failure = failure;
    verdict->broken = broken;
    verdict->pinned = NULL;
}

static bool runs_at(const Checker *checker, PinVec pins)
{
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, checker->arena->context, &cleanup);
    DimOption *dims = NEW_ARRAY(&arena, DimOption, pins.count);
    for (uint32_t i = 0; i < pins.count; i++)
        dims[i] =
            (DimOption){sym_symbol(checker->sym, pins.items[i].id)->name, pins.items[i].range};
    InferOptions options = *checker->options;
    options.dims = dims;
    options.dim_count = pins.count;
    options.shapes_only = true;
    bool runs = try_analysis(&arena, checker->analyzer, &options) != NULL;
    cleanup_pop(checker->arena->context);
    return runs;
}

static void add_copies(const Checker *checker, ExprVec *copies, ConditionVec conditions)
{
    for (uint32_t i = 0; i < conditions.count; i++)
        VEC_PUSH(checker->arena, copies, copy_of(checker, &conditions.items[i]));
}

static void find_nearest(const Checker *checker)
{
    Verdict *verdict = checker->verdict;
    ExprVec conditions = {0};
    add_copies(checker, &conditions, verdict->general->requires);
    add_copies(checker, &conditions, verdict->general->assumes);
    PinVecs found = pins_find_nearest(checker->arena, checker->sym, conditions, verdict->pins);
    for (uint32_t i = 0; i < found.count; i++)
        if (runs_at(checker, found.items[i]))
            VEC_PUSH(checker->arena, &verdict->nearest, found.items[i]);
}

static void test_pins(Checker *checker)
{
    Verdict *verdict = checker->verdict;
    Sym *sym = checker->sym = sym_copy_symbols(checker->arena, verdict->general->sym);
    for (uint32_t i = 0; i < verdict->general->given_facts.count; i++)
        sym_assume(sym,
                   expr_copy(sym, verdict->general->sym, verdict->general->given_facts.items[i]));
    sym_push_scope(sym);
    if (pins_assume(sym, verdict->pins))
        find_failure(checker);
    sym_pop_scope(sym);
    if (!verdict->pinned)
        find_nearest(checker);
}

static Verdict *check_dims(Arena *arena, Analyzer analyzer, const InferOptions *options)
{
    Verdict *verdict = NEW(arena, Verdict);
    InferOptions given = *options;
    given.shapes_only = false;
    given.finds_doubts = true;
    verdict->general = verdict->pinned = try_analysis(arena, analyzer, &given);
    if (!verdict->pinned)
        verdict->message = arena_str(arena, str_of(arena->context->message));
    if (given.dim_count) {
        InferOptions unpinned = given;
        unpinned.dim_count = 0;
        verdict->general = try_analysis(arena, analyzer, &unpinned);
    }
    if (verdict->general) {
        verdict->pins = pins_of(arena, verdict->general, &given);
        if (verdict->pins.count)
            test_pins(&(Checker){arena, analyzer, &given, verdict, NULL});
        verdict->stale = stale_find(arena, verdict->general);
    }
    if (verdict->pinned)
        verdict->promise = promise_find(arena, verdict->pinned);
    verdict->outcome = !verdict->pinned           ? OUTCOME_FAILS
                       : verdict->promise.is_sure ? OUTCOME_RUNS
                                                  : OUTCOME_DEPENDS;
    return verdict;
}

typedef struct {
    Arena *arena;
    Analyzer analyzer;
    InferOptions options;
    Verdict *verdict;
} Restatement;

static void check_restated(void *argument)
{
    Restatement *restated = argument;
    if (input_dims_restate(restated->arena, restated->analyzer.model, &restated->options))
        restated->verdict = check_dims(restated->arena, restated->analyzer, &restated->options);
}

Verdict *check_sizes(Arena *arena, Analyzer analyzer, const InferOptions *options)
{
    Verdict *verdict = check_dims(arena, analyzer, options);
    if (verdict->general)
        return verdict;
    Restatement restated = {arena, analyzer, *options, NULL};
    if (attempt(arena->context, check_restated, &restated) == ERROR_MEMORY)
        fail_again(arena->context);
    bool agrees =
        restated.verdict && restated.verdict->failure &&
        (!restated.verdict->failure->node ||
         names_node(arena, verdict->message, analyzer.model, restated.verdict->failure->node));
    return agrees ? restated.verdict : verdict;
}
