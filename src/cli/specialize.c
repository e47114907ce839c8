#include "cli/specialize.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PASSES = 64, LONGEST_PASS_NAME = 64, LONGEST_VALUE_NAME = 4096 };

static const Option passes_option = {"passes", 0, "NAME,...", "Run these passes, in this order",
                                     NULL};
const Option skip_option = {"skip", 0, "NAME,...", "Leave these passes out", NULL};
const Option inline_functions_option = {"inline-functions", 0, NULL,
                                        "Replace calls by the function's body", NULL};
static const Option log_passes_option = {"log-passes", 0, NULL, "Show each pass and its time",
                                         NULL};

/* Names may hold spaces, so only those around a comma are dropped. */
static ExitStatus add_cuts(Invocation *invocation, const char *list, shapec_cut_end end)
{
    if (!list[strspn(list, ", \t")])
        return cli_usage_error(invocation, "--%s needs the name of a value",
                               end == SHAPEC_CUT_INPUT ? "inputs" : "outputs");
    for (; *(list += strspn(list, ", \t")); list += strcspn(list, ",")) {
        char name[LONGEST_VALUE_NAME];
        size_t length = strcspn(list, ",");
        while (isspace((unsigned char)list[length - 1]) && length > 1)
            length--;
        if (length >= sizeof name)
            return cli_usage_error(invocation, "a value's name is longer than %d bytes",
                                   (int)(sizeof name - 1));
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        CLI_CALL(invocation, shapec_options_add_cut(invocation->options, name, end));
    }
    return EXIT_DONE;
}

static ExitStatus add_cut_inputs(Invocation *invocation, const char *list)
{
    return add_cuts(invocation, list, SHAPEC_CUT_INPUT);
}

static ExitStatus add_cut_outputs(Invocation *invocation, const char *list)
{
    return add_cuts(invocation, list, SHAPEC_CUT_OUTPUT);
}

const Option cut_inputs_option = {"inputs", 0, "VALUE,...", "Cut the graph: start at these values",
                                  add_cut_inputs};
const Option cut_outputs_option = {"outputs", 0, "VALUE,...", "Cut the graph: end at these values",
                                   add_cut_outputs};

typedef struct {
    char storage[MOST_PASSES][LONGEST_PASS_NAME];
    const char *names[MOST_PASSES];
    size_t count;
} PassNames;

static bool is_skipped(const PassNames *skipped, const char *name)
{
    for (size_t i = 0; i < skipped->count; i++)
        if (strcmp(skipped->names[i], name) == 0)
            return true;
    return false;
}

/* Names are separated by commas or spaces, in any letter case. False if they are too many. */
static bool split_names(const char *text, PassNames *list)
{
    static const char separators[] = ", \t";
    for (; *(text += strspn(text, separators)); text += strcspn(text, separators)) {
        if (list->count == MOST_PASSES)
            return false;
        char *name = list->storage[list->count];
        snprintf(name, LONGEST_PASS_NAME, "%.*s", (int)strcspn(text, separators), text);
        for (char *c = name; *c; c++)
            *c = *c == '_' ? '-' : (char)tolower((unsigned char)*c);
        list->names[list->count++] = name;
    }
    return true;
}

static ExitStatus choose_passes(const Invocation *invocation, shapec_passes **passes)
{
    const char *named = cli_given(invocation, &passes_option);
    const char *left_out = cli_given(invocation, &skip_option);
    bool inlines = cli_given(invocation, &inline_functions_option);
    PassNames wanted = {0};
    PassNames skipped = {0};
    if (!split_names(named ? named : "", &wanted) ||
        !split_names(left_out ? left_out : "", &skipped))
        return cli_usage_error(invocation, "more than %d passes are named", MOST_PASSES);
    if (named && inlines)
        return cli_usage_error(invocation, "with --passes, name inline-functions there");
    const shapec_graph_pass *pass;
    for (size_t i = 0; !named && (pass = shapec_graph_pass_at(i)); i++)
        if (pass->is_default || (inlines && strcmp(pass->name, "inline-functions") == 0))
            wanted.names[wanted.count++] = pass->name;

    /* The library knows which names exist. */
    CLI_CALL(invocation,
             shapec_graph_passes_new(invocation->context, skipped.names, skipped.count, passes));
    shapec_passes_free(*passes);
    size_t kept = 0;
    for (size_t i = 0; i < wanted.count; i++)
        if (!is_skipped(&skipped, wanted.names[i]))
            wanted.names[kept++] = wanted.names[i];
    CLI_CALL(invocation, shapec_graph_passes_new(invocation->context, wanted.names, kept, passes));
    return cli_status(invocation, shapec_passes_validate(*passes));
}

static void log_pass(void *user, const shapec_pass_event *event)
{
    (void)user;
    fprintf(stderr, "round %zu  %-18s %9.3f ms%s\n", event->round + 1, event->pass->name,
            1e3 * event->seconds, event->changed ? "  changed" : "");
}

static ExitStatus specialize(Invocation *invocation, shapec_passes **passes)
{
    CLI_TRY(choose_passes(invocation, passes));
    if (cli_given(invocation, &log_passes_option))
        shapec_passes_set_logger(*passes, log_pass, NULL);
    CLI_TRY(cli_open(invocation));
    return cli_status(invocation, shapec_specialize(invocation->model, invocation->options, *passes,
                                                    &invocation->analysis));
}

ExitStatus cli_finish_rewrite(const Invocation *invocation)
{
    cli_warn(invocation->analysis);
    CLI_TRY(cli_enforce_strict(invocation, invocation->analysis));
    CLI_TRY(cli_save(invocation, invocation->analysis));
    shapec_string view;
    CLI_CALL(invocation, shapec_specialize_view(invocation->model, invocation->analysis,
                                                cli_view_flags(invocation), &view));
    cli_print(view);
    return EXIT_DONE;
}

static ExitStatus run_specialize(Invocation *invocation)
{
    shapec_passes *passes = NULL;
    ExitStatus status = specialize(invocation, &passes);
    shapec_passes_free(passes);
    CLI_TRY(status);
    return cli_finish_rewrite(invocation);
}

const Command specialize_command = {
    .name = "specialize",
    .usage = "MODEL -o OUT",
    .summary = "Write a smaller graph: sizes folded, decided branches pruned",
    .description = "Writes a smaller graph that computes the same bits on every input that the\n"
                   "original accepts and that meets the options.\n"
                   "\n"
                   "The passes repeat until nothing changes; --log-passes shows them.\n",
    .examples = "  shapec specialize model.onnx -o small.onnx\n"
                "  shapec specialize model.onnx -o static.onnx --dim batch=1 --dim seq=128\n"
                "  shapec specialize decoder.onnx -o step.onnx --input use_cache_branch==true\n"
                "  shapec specialize model.onnx -o head.onnx --inputs features --outputs logits\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(&output_option, MODEL_OPTIONS, &cut_inputs_option, &cut_outputs_option,
                       &passes_option, &skip_option, &inline_functions_option, &log_passes_option,
                       &reorder_option, &all_option, &strict_option, &json_option),
    .needs_output = true,
    .run = run_specialize,
};
