/* Each trial is a whole analysis, so the answer is what `--dim SYMBOL=..N` then confirms. */
#include "bounds/fit.h"

#include "bounds/causes.h"
#include "sym/facts.h"

#include <inttypes.h>

/* A larger size sometimes packs better, so a few more are tried while their peak would fit. */
enum { MOST_FURTHER_TRIALS = 8 };

typedef struct {
    Context *context;
    Fit *fit;
    Analyzer analyzer;
    InferOptions infer;
    DimOption *limit; /* The last of its dims. */
    BoundOptions options;
} Fitter;

typedef struct {
    const Fitter *fitter;
    bool runs;
    int64_t need, least_need; /* With the arena as planned, and with a perfect one. */
} Trial;

static const Bounds *bounds_up_to(const Fitter *fitter, Arena *arena, int64_t most)
{
    fitter->limit->range.max = most;
    Analysis *analysis = fitter->analyzer.run(fitter->analyzer.user, arena, &fitter->infer);
    return bounds_find(arena, analysis, fitter->options);
}

static void begin_refusal(Arena *arena, const Bounds *bounds, ValueId id, const Cause *cause)
{
    const Model *model = bounds->analysis->model;
    Str reason = cause_text(arena, bounds->analysis, cause);
    error_begin(arena->context, ERROR_USAGE);
    error_append(arena->context, "%s: cannot tell what fits, since \"%.*s\" has no limit: %s",
                 model->path.data, STR_ARG(model_value(model, id)->name), reason.data);
}

/* Whether the plan leaves a value out, for any cause but its size. If so, that is the error. */
static bool is_incomplete(Arena *arena, const Bounds *bounds)
{
    CauseGroupVec groups = causes_group(arena, bounds);
    for (uint32_t i = 0; i < groups.count; i++) {
        if (groups.items[i].cause->kind != CAUSE_OVERFLOW) {
            begin_refusal(arena, bounds, groups.items[i].first, groups.items[i].cause);
            return true;
        }
    }
    return false;
}

static bool is_outside_unlimited(Arena *arena, const Bounds *bounds)
{
    ValueId id = bounds->unlimited_outside;
    if (bounds->options.fits_arena_only || id == NO_VALUE ||
        cause_of(bounds->causes, id)->kind == CAUSE_OVERFLOW)
        return false;
    begin_refusal(arena, bounds, id, cause_of(bounds->causes, id));
    error_append(arena->context, "\n  hint: --arena-only leaves weights and inputs out");
    return true;
}

static int64_t need_of(const Bounds *bounds)
{
    return bounds->options.fits_arena_only ? limit_add(bounds->arena_bytes, bounds->scratch_bytes)
                                           : bounds_total(bounds);
}

static void run_trial(void *argument)
{
    Trial *trial = argument;
    const Fitter *fitter = trial->fitter;
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, fitter->context, &cleanup);
    const Bounds *bounds = bounds_up_to(fitter, &arena, fitter->limit->range.max);
    if (is_incomplete(&arena, bounds) || is_outside_unlimited(&arena, bounds))
        fail_again(fitter->context);
    trial->runs = true;
    trial->need = need_of(bounds);
    trial->least_need = trial->need == NO_LIMIT
                            ? NO_LIMIT
                            : trial->need - (bounds->arena_bytes - bounds->peak_bytes);
    if (bounds->unplanned.count)
        trial->need = trial->least_need = NO_LIMIT;
    cleanup_pop(fitter->context);
}

/* Sizes at which nothing runs need no memory. */
static Trial try_up_to(const Fitter *fitter, int64_t most)
{
    Trial trial = {.fitter = fitter};
    fitter->limit->range.max = most;
    ErrorKind error = attempt(fitter->context, run_trial, &trial);
    if (error != ERROR_NONE && error != ERROR_CONFLICT)
        fail_again(fitter->context);
    return trial;
}

static bool is_within(const Fitter *fitter, int64_t need)
{
    return need != NO_LIMIT && need <= fitter->fit->budget;
}

/* Given that `low` fits, or is below the range. Steps double up to a failure, and then halve. */
static int64_t search(const Fitter *fitter, int64_t low, int64_t most)
{
    int64_t step = 1;
    bool has_failed = false;
    while (step && low < most) {
        int64_t next = int_min(limit_add(low, step), most);
        if (is_within(fitter, try_up_to(fitter, next).need))
            low = next;
        else
            has_failed = true;
        step = has_failed ? step / 2 : limit_mul(step, 2);
    }
    int64_t next = low;
    for (int i = 0; i < MOST_FURTHER_TRIALS && next < most; i++) {
        Trial trial = try_up_to(fitter, ++next);
        if (!is_within(fitter, trial.least_need))
            break;
        low = is_within(fitter, trial.need) ? next : low;
    }
    return low;
}

static _Noreturn void fail_on_budget(const Fitter *fitter, int64_t least)
{
    const Fit *fit = fitter->fit;
    int64_t need = try_up_to(fitter, least).need;
    error_begin(fitter->context, ERROR_CONFLICT);
    error_append(fitter->context,
                 "%s: nothing fits in %" PRId64 " bytes: %.*s = %" PRId64 " needs ",
                 fitter->analyzer.model->path.data, fit->budget, STR_ARG(fit->symbol), least);
    if (need == NO_LIMIT)
        error_append(fitter->context, "a number past 64 bits");
    else
        error_append(fitter->context, "%" PRId64, need);
    fail_again(fitter->context);
}

static Interval range_of(const Analysis *analysis, Str name)
{
    Expr symbol = analysis_find_size(analysis, name);
    return (Interval){sym_minimum(analysis->sym, symbol), sym_maximum(analysis->sym, symbol)};
}

/* Finds the largest value, unless all of the range fits. An empty tensor is no answer. */
static bool narrow(const Fitter *fitter, Arena *arena, Interval range)
{
    Fit *fit = fitter->fit;
    int64_t least = int_min(int_max(range.min, 1), range.max);
    int64_t most = search(fitter, least - 1, int_min(range.max, NO_LIMIT - 1));
    if (most == range.max)
        return false;
    if (most >= least && try_up_to(fitter, most).runs) {
        fit->bounds = bounds_up_to(fitter, arena, most);
        fit->largest = int_min(most, range_of(fit->bounds->analysis, fit->symbol).max);
        if (fit->largest >= least)
            return true;
    }
    fail_on_budget(fitter, most + 1);
}

void fit_find(Arena *arena, Fit *fit, Analyzer analyzer, const InferOptions *infer,
              BoundOptions options)
{
    DimOption *dims = NEW_ARRAY(arena, DimOption, infer->dim_count + 1);
    for (size_t i = 0; i < infer->dim_count; i++)
        dims[i] = infer->dims[i];
    Fitter fitter = {arena->context, fit, analyzer, *infer, &dims[infer->dim_count], options};
    *fitter.limit = (DimOption){fit->symbol, INTERVAL_ANY};
    fitter.infer.dims = dims;
    fitter.infer.dim_count++;

    const Bounds *whole = fit->bounds = bounds_up_to(&fitter, arena, NO_LIMIT);
    Interval range = range_of(whole->analysis, fit->symbol);
    fit->largest = range.max;
    bool all_fits = !whole->unplanned.count && is_within(&fitter, need_of(whole));
    fit->fills_range = all_fits || !narrow(&fitter, arena, range);
}
