#include "cli/command.h"
#include "cli/terminal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static ExitStatus apply_align(Invocation *invocation, const char *argument);

static const Option align_option = {"align", 0, "BYTES",
                                    "Align buffers to this power of two, not to 64", apply_align};
static const Option views_option = {"views", 0, NULL,
                                    "Let a reshape or view share its input's buffer", NULL};
static const Option in_place_option = {"in-place", 0, NULL,
                                       "Let an elementwise result overwrite a spent input", NULL};
static const Option fit_option = {"fit", 0, "SIZE", "The memory to fit in: 2GiB, 500MB, 65536",
                                  NULL};
static const Option for_option = {"for", 0, "SYM", "The symbol to make as large as fits", NULL};

static const Option arena_only_option = {"arena-only", 0, NULL,
                                         "Leave weights and inputs out of what must fit", NULL};
static const Option arena_option = {"arena", 0, "SIZE",
                                    "Search for a plan whose arena is at most this", NULL};

static ExitStatus apply_align(Invocation *invocation, const char *argument)
{
    return cli_set_positive(invocation, &align_option, SHAPEC_OPTION_ALIGNMENT, argument);
}

/* 0 for a name that is no unit. "G" alone is none, since it may mean either GB or GiB. */
static long double unit_of(const char *name, size_t length)
{
    static const struct {
        const char *name;
        long double bytes;
    } units[] = {{"", 1},      {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
                 {"TB", 1e12}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strlen(units[i].name) == length && strncasecmp(units[i].name, name, length) == 0)
            return units[i].bytes;
    return 0;
}

static bool parse_bytes(const char *text, int64_t *bytes)
{
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    char *end;
    long double amount = strtold(text, &end);
    const char *unit = end + strspn(end, spaces);
    size_t length = strcspn(unit, spaces);
    long double factor = unit_of(unit, length);
    if (!isdigit((unsigned char)*text) || text + strspn(text, "0123456789.") != end ||
        factor == 0 || unit[length + strspn(unit + length, spaces)])
        return false;
    amount = amount * factor + 0x1p-10L; /* 0.7 is a little less in binary. */
    *bytes = amount < 0x1p63L ? (int64_t)amount : INT64_MAX;
    return true;
}

static ExitStatus read_bytes(const Invocation *invocation, const Option *option, int64_t *bytes)
{
    const char *text = cli_given(invocation, option);
    if (!text || parse_bytes(text, bytes))
        return EXIT_DONE;
    return cli_usage_error(
        invocation,
        "--%s %s: expected bytes, or a number with kB, MB, GB, TB, KiB, MiB, GiB or TiB",
        option->name, text);
}

static ExitStatus set_plan_options(const Invocation *invocation)
{
    static const struct {
        const Option *option;
        shapec_option target;
    } switches[] = {{&views_option, SHAPEC_OPTION_VIEWS},
                    {&in_place_option, SHAPEC_OPTION_IN_PLACE},
                    {&reorder_option, SHAPEC_OPTION_REORDER},
                    {&arena_only_option, SHAPEC_OPTION_ARENA_ONLY}};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        CLI_CALL(invocation, shapec_options_set(invocation->options, switches[i].target,
                                                cli_given(invocation, switches[i].option) != NULL));
    int64_t capacity = -1;
    CLI_TRY(read_bytes(invocation, &arena_option, &capacity));
    if (capacity >= 0)
        CLI_CALL(invocation,
                 shapec_options_set(invocation->options, SHAPEC_OPTION_ARENA, capacity));
    return EXIT_DONE;
}

static ExitStatus find_bounds(Invocation *invocation, shapec_bounds **bounds)
{
    const char *budget = cli_given(invocation, &fit_option);
    const char *symbol = cli_given(invocation, &for_option);
    int64_t bytes = 0;
    if (!budget != !symbol)
        return cli_usage_error(invocation, "--fit and --for go together: --fit 2GiB --for batch");
    if (budget ? cli_given(invocation, &arena_option) : cli_given(invocation, &arena_only_option))
        return cli_usage_error(invocation,
                               "--fit takes --arena-only, and --arena SIZE goes without --fit");
    CLI_TRY(read_bytes(invocation, &fit_option, &bytes));
    CLI_TRY(set_plan_options(invocation));
    CLI_TRY(cli_analyze(invocation));
    if (!budget)
        return cli_status(invocation,
                          shapec_bound(invocation->analysis, invocation->options, bounds));
    int64_t largest;
    return cli_status(invocation, shapec_fit(invocation->model, invocation->options, symbol, bytes,
                                             &largest, bounds));
}

static ExitStatus show(const Invocation *invocation, shapec_bounds *bounds)
{
    shapec_string view;
    CLI_CALL(invocation, shapec_bounds_view(bounds, cli_view_flags(invocation), &view));
    cli_print(view);
    size_t count = shapec_bounds_unplanned_count(bounds);
    if (!count)
        return EXIT_DONE;
    bool is_strict = cli_given(invocation, &strict_option);
    fflush(stdout);
    terminal_print(stderr, is_strict ? COLOR_ERROR : COLOR_WARNING,
                   is_strict ? "error:" : "warning:");
    fprintf(stderr, " the plan leaves out %zu %s with no limit%s\n", count,
            count == 1 ? "value" : "values",
            is_strict ? ", which --strict forbids" : "; --dim SYM=..N gives a symbol one");
    return is_strict ? EXIT_REFUSED : EXIT_DONE;
}

static ExitStatus run_bound(Invocation *invocation)
{
    shapec_bounds *bounds = NULL;
    CLI_TRY(find_bounds(invocation, &bounds));
    ExitStatus status = show(invocation, bounds);
    const shapec_memory *memory = NULL;
    if (status == EXIT_DONE && cli_given(invocation, &arena_option))
        status = cli_status(invocation, shapec_bounds_memory(bounds, &memory));
    if (memory && memory->fits_arena != SHAPEC_TRUE)
        status = EXIT_REFUSED;
    shapec_bounds_free(bounds);
    return status;
}

const Command bound_command = {
    .name = "bound",
    .usage = "MODEL",
    .summary = "Find each value's largest size, peak memory, and a buffer plan",
    .description =
        "Finds the largest shape of every value over the ranges given with --dim, and\n"
        "gives each an offset in one arena. Reports the peak, the node where it occurs,\n"
        "and the largest tensors live there. Inputs and weights are outside the arena.\n"
        "\n"
        "With --fit and --for, finds the largest value of one symbol for which all of\n"
        "that fits. With --arena, searches for a plan within that size. Both exit with\n"
        "status 1 if there is none.\n",
    .examples = "  shapec bound model.onnx --dim batch=..8 --dim seq=..512 --views --in-place\n"
                "  shapec bound model.onnx --dim seq=..512 --fit 2GiB --for batch\n"
                "  shapec bound predict_net.pb --init init_net.pb --max-batch-size 32 --all\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(MODEL_OPTIONS, &align_option, &views_option, &in_place_option, &fit_option,
                       &arena_only_option, &reorder_option, &arena_option, &for_option, &all_option,
                       &strict_option, &json_option),
    .run = run_bound,
};
