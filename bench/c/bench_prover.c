/* bench_prover SECONDS FILE prints, as JSON, the mean time to set up a question's symbols and
 * facts, and the mean time to parse and answer it. Nothing is remembered from one question to the
 * next.
 *
 * FILE has a line `s MIN MAX NAME` for each symbol, `a TEXT` for each fact, and then `q TEXT`. */
#include "api/api.h"
#include "sym/parse.h"
#include "timer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char kind;
    Interval range;
    Str text;
} Line;

typedef VEC(Line) Lines;

typedef struct {
    double facts, question;
} Seconds;

static Lines read_lines(Arena *arena, FILE *file)
{
    Lines lines = {0};
    static char buffer[1 << 16];
    while (fgets(buffer, sizeof buffer, file)) {
        Line line = {.kind = buffer[0]};
        char *rest = buffer + 1;
        if (line.kind == 's') {
            line.range.min = strtoll(rest, &rest, 10);
            line.range.max = strtoll(rest, &rest, 10);
        }
        line.text = arena_str(arena, str_trim(str_of(rest)));
        VEC_PUSH(arena, &lines, line);
    }
    return lines;
}

static Seconds mean_seconds(Arena *arena, Lines lines)
{
    Seconds total = {0, 0};
    uint32_t count = 0;
    for (const Line *line = lines.items; line < lines.items + lines.count; line++, count++) {
        ArenaMark mark = arena_mark(arena);
        double start = seconds_now();
        Sym *sym = sym_new(arena);
        for (; line->kind == 's'; line++)
            sym_add_symbol(sym, SYMBOL_INPUT, line->text, line->range);
        for (; line->kind == 'a'; line++)
            sym_assume(sym, expr_parse(sym, line->text, NULL, NULL));
        double middle = seconds_now();
        sym_prove(sym, expr_parse(sym, line->text, NULL, NULL));
        total.question += seconds_now() - middle;
        total.facts += middle - start;
        arena_release(arena, mark);
    }
    return (Seconds){total.facts / count, total.question / count};
}

static shapec_status measure(shapec_context *context, FILE *file, double budget)
{
    API_BEGIN(context);
    Arena arena;
    Cleanup cleanup;
    arena_init_guarded(&arena, &context->base, &cleanup);
    Lines lines = read_lines(&arena, file);
    Seconds best = {INFINITY, INFINITY};
    double deadline = seconds_now() + budget;
    do {
        Seconds round = mean_seconds(&arena, lines);
        best = (Seconds){fmin(best.facts, round.facts), fmin(best.question, round.question)};
    } while (seconds_now() < deadline);
    printf("{\"facts\": %g, \"question\": %g}\n", best.facts, best.question);
    cleanup_pop(&context->base);
    return API_END();
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[2], "r") : NULL;
    if (!file) {
        fputs("usage: bench_prover SECONDS FILE\n", stderr);
        return 2;
    }
    shapec_context *context;
    bool failed =
        shapec_context_new(NULL, NULL, &context) || measure(context, file, strtod(argv[1], NULL));
    if (failed)
        fprintf(stderr, "bench_prover: %s\n", shapec_error(context));
    shapec_context_free(context);
    fclose(file);
    return failed;
}
