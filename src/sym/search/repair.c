/* A local search for sizes that meet a question: change one symbol of a broken claim at a time, so
 * that fewer comparisons are broken. Splitting into cases finds such sizes too, but far later. */
#include "base/hash.h"
#include "sym/form/literal.h"
#include "sym/search/question.h"

enum {
    MOST_WORK = 6000, /* For each start, in leaves and operators evaluated. */
    SCATTERED_POINTS = 128,
    MOST_SYMBOLS_TO_SCATTER = 6,
};

typedef struct {
    size_t symbol; /* A place in Question.symbols. */
    int64_t size, gain;
} Move;

typedef struct {
    const Question *question;
    Sym *sym;
    int64_t *sizes;
    int64_t work_left;
    uint64_t symbols_of[QUESTION_MAX_CLAIMS]; /* A bit for each place in Question.symbols. */
    int64_t faults[QUESTION_MAX_CLAIMS];
    uint64_t changed; /* These symbols change again only if that is a gain. */
    Move best;
} Repair;

static uint64_t symbols_in(const Question *question, Expr expr)
{
    const Form *form = form_of(question->sym, expr);
    uint64_t symbols = 0;
    for (size_t i = 0; i < form->count; i++)
        symbols |= symbols_in(question, form->operands[i]);
    for (size_t i = 0; form->kind == FORM_SYMBOL && i < question->symbol_count; i++)
        if (question->symbols[i] == form->constant)
            return (uint64_t)1 << i;
    return symbols;
}

/* The fewest comparisons that must change for the claim to be met. */
static int64_t faults_of(Repair *repair, Claim claim)
{
    const Form *form = form_of(repair->sym, claim.condition);
    if (kind_is_comparison(form->kind)) {
        repair->work_left -= form->weight;
        return !claim_is_met(repair->sym, claim);
    }
    bool needs_all = (form->kind == FORM_AND) == claim.truth;
    int64_t faults = needs_all ? 0 : INT64_MAX;
    for (size_t i = 0; i < form->count && (needs_all || faults); i++) {
        int64_t own = faults_of(repair, (Claim){form->operands[i], claim.truth});
        faults = needs_all ? faults + own : int_min(faults, own);
    }
    return faults;
}

/* Counts the faults again after a symbol has changed, and gives how many fewer there are. */
static int64_t recount(Repair *repair, size_t symbol, bool keeps_counts)
{
    int64_t gain = 0;
    for (size_t i = 0; i < repair->question->claim_count; i++) {
        if (!(repair->symbols_of[i] >> symbol & 1))
            continue;
        int64_t faults = faults_of(repair, repair->question->claims[i]);
        gain += repair->faults[i] - faults;
        if (keeps_counts)
            repair->faults[i] = faults;
    }
    return gain;
}

/* Tries a size that is meant to mend the comparison. */
static void try_size(Repair *repair, Claim comparison, size_t symbol, Wide wish)
{
    int64_t *size = &repair->sizes[repair->question->symbols[symbol]];
    int64_t old = *size;
    *size = question_nearest_size(repair->question, symbol, wide_clamp(wish));
    if (*size != old && repair->best.gain <= 0 && !faults_of(repair, comparison)) {
        Move move = {symbol, *size, recount(repair, symbol, false)};
        if (move.gain > repair->best.gain && (move.gain > 0 || !(repair->changed >> symbol & 1)))
            repair->best = move;
    }
    *size = old;
}

/* Tries the size that would mend the comparison if it were linear, and then 1 and 0. */
static void try_symbol(Repair *repair, Claim comparison, size_t symbol)
{
    const Form *form = form_of(repair->sym, comparison.condition);
    Literal wanted = comparison.truth ? literal_of(form) : literal_not(literal_of(form));
    int64_t *size = &repair->sizes[repair->question->symbols[symbol]];
    int64_t old = *size;
    int64_t values[2];
    bool has_values = expr_evaluate(repair->sym, form->operands[0], repair->sizes, &values[0]) &&
                      int_add(old, 1, size) &&
                      expr_evaluate(repair->sym, form->operands[0], repair->sizes, &values[1]);
    *size = old;
    repair->work_left -= 2 * (int64_t)form->weight;
    int64_t slope;
    Wide distance = 1;
    if (has_values && wanted.kind != FORM_NE && int_sub(values[1], values[0], &slope) && slope) {
        Wide gap = wanted.bound - values[0];
        distance = gap / slope;
        if (gap % slope != 0)
            distance += (gap < 0) == (slope < 0) ? 1 : -1;
    }
    try_size(repair, comparison, symbol, old + distance);
    try_size(repair, comparison, symbol, 1);
    try_size(repair, comparison, symbol, 0);
}

static void try_claim(Repair *repair, Claim claim)
{
    const Form *form = form_of(repair->sym, claim.condition);
    if (repair->best.gain > 0 || repair->work_left <= 0 || !faults_of(repair, claim))
        return;
    if (!kind_is_comparison(form->kind)) {
        for (size_t i = 0; i < form->count; i++)
            try_claim(repair, (Claim){form->operands[i], claim.truth});
        return;
    }
    /* The symbols farthest from the question go first, since the fewest facts hold them. */
    uint64_t symbols = symbols_in(repair->question, claim.condition);
    for (size_t i = repair->question->symbol_count; i-- > 0 && repair->best.gain <= 0;)
        if (symbols >> i & 1)
            try_symbol(repair, claim, i);
}

static bool repair_sizes(Repair *repair)
{
    const Question *question = repair->question;
    repair->work_left = MOST_WORK;
    repair->changed = 0;
    for (size_t i = 0; i < question->claim_count; i++)
        repair->faults[i] = faults_of(repair, question->claims[i]);
    for (;;) {
        size_t broken = 0;
        while (broken < question->claim_count && !repair->faults[broken])
            broken++;
        if (broken == question->claim_count)
            return question_is_met(question);
        repair->best.gain = INT64_MIN;
        try_claim(repair, question->claims[broken]);
        if (repair->best.gain == INT64_MIN)
            return false;
        repair->sizes[question->symbols[repair->best.symbol]] = repair->best.size;
        repair->changed |= (uint64_t)1 << repair->best.symbol;
        recount(repair, repair->best.symbol, true);
    }
}

/* Counterexamples with divisions tend to be small, but follow no pattern that a repair can use. */
static bool meets_scattered_sizes(const Question *question)
{
    uint64_t state = 0;
    for (int point = 0; point < SCATTERED_POINTS; point++) {
        for (size_t i = 0; i < question->symbol_count; i++) {
            state = hash_mix(state, i + 1);
            int64_t wish = (int64_t)((state >> 32) % (uint64_t)(3 + point / 8));
            Interval range = question->estimates[i].range;
            wish = range.min > 0                  ? wide_clamp((Wide)range.min + wish)
                   : range.min < 0 && (state & 1) ? -wish
                                                  : wish;
            question->sym->trial_sizes.items[question->symbols[i]] =
                question_nearest_size(question, i, wish);
        }
        if (question_is_met(question))
            return true;
    }
    return false;
}

bool question_repair(const Question *question)
{
    Sym *sym = question->sym;
    Repair repair = {.question = question, .sym = sym, .sizes = sym->trial_sizes.items};
    for (size_t i = 0; i < question->claim_count; i++)
        repair.symbols_of[i] = symbols_in(question, question->claims[i].condition);
    if (repair_sizes(&repair))
        return true;
    /* The sizes 1 and 2 fall on different sides of most conditions from broadcasts. */
    for (int64_t start = 2; start >= 1; start--) {
        for (size_t i = 0; i < question->symbol_count; i++)
            repair.sizes[question->symbols[i]] = question_nearest_size(question, i, start);
        if (repair_sizes(&repair))
            return true;
    }
    return question->symbol_count <= MOST_SYMBOLS_TO_SCATTER && meets_scattered_sizes(question);
}
