#include "cli/command.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_DECISIONS = 4096 };

static const Option keep_option = {"keep", 0, "NODE", "A listed node's constant stays as it is",
                                   NULL};
static const Option follow_option = {"follow", 0, "NODE",
                                     "A listed node's constant follows the size", NULL};
static const Option pad_option = {
    "pad", 0, "zeros|edge|reflect",
    "Pad the inputs to a size that the model accepts,\nand crop the outputs again", NULL};

static bool is_word(const char *text, const char *word)
{
    for (; *word && tolower((unsigned char)*text) == *word; word++)
        text++;
    return !*word && !*text;
}

static ExitStatus read_padding(const Invocation *invocation, shapec_padding *padding)
{
    const char *name = cli_given(invocation, &pad_option);
    *padding = !name                      ? SHAPEC_PAD_NONE
               : is_word(name, "zeros")   ? SHAPEC_PAD_ZEROS
               : is_word(name, "edge")    ? SHAPEC_PAD_EDGE
               : is_word(name, "reflect") ? SHAPEC_PAD_REFLECT
                                          : SHAPEC_PAD_NONE;
    if (name && *padding == SHAPEC_PAD_NONE)
        return cli_usage_error(invocation, "--pad takes zeros, edge or reflect, not \"%s\"", name);
    return EXIT_DONE;
}

static ExitStatus show(const Invocation *invocation, const shapec_generalization *result)
{
    shapec_string view;
    CLI_CALL(invocation, shapec_generalization_view(result, cli_view_flags(invocation), &view));
    cli_print(view);
    return EXIT_DONE;
}

static ExitStatus save_and_show(const Invocation *invocation, const shapec_generalization *result,
                                shapec_analysis **analysis)
{
    if (shapec_generalization_finding(result, 0, &(shapec_remark){0}) &&
        !cli_writes_to_standard_output(invocation))
        CLI_TRY(show(invocation, result));
    CLI_CALL(invocation, shapec_generalization_analysis(result, analysis));
    cli_warn(*analysis);
    CLI_TRY(cli_save(invocation, *analysis));
    return show(invocation, result);
}

static ExitStatus run_generalize(Invocation *invocation)
{
    const char *kept[MOST_DECISIONS], *followed[MOST_DECISIONS];
    shapec_generalize_settings settings = {
        .keep = kept,
        .follow = followed,
        .keep_count = cli_given_each(invocation, &keep_option, kept, MOST_DECISIONS),
        .follow_count = cli_given_each(invocation, &follow_option, followed, MOST_DECISIONS),
    };
    if (settings.keep_count > MOST_DECISIONS || settings.follow_count > MOST_DECISIONS)
        return cli_usage_error(invocation, "more than %d nodes are named", MOST_DECISIONS);
    CLI_TRY(read_padding(invocation, &settings.padding));
    CLI_TRY(cli_open(invocation));
    shapec_generalization *result;
    CLI_CALL(invocation,
             shapec_generalize(invocation->model, invocation->options, &settings, &result));
    shapec_analysis *analysis = NULL;
    ExitStatus status = save_and_show(invocation, result, &analysis);
    shapec_analysis_free(analysis);
    shapec_generalization_free(result);
    return status;
}

const Command generalize_command = {
    .name = "generalize",
    .usage = "MODEL -o OUT",
    .summary = "Make an ONNX model that was exported at one size take others",
    .description =
        "Frees the first axis of the inputs as the batch, or the axes that --input names.\n"
        "The sizes in the file are the example, at which the result computes the same.\n"
        "\n"
        "A model whose rows would mix is refused, with exit status 1 and no file. So is\n"
        "one with a constant that may have come from a freed size. The refusal lists each\n"
        "such node, and what --keep and --follow would do with it.\n",
    .examples = "  shapec generalize model.onnx -o dynamic.onnx\n"
                "  shapec generalize model.onnx -o dynamic.onnx --input 'x=[batch,3,h,w]'\n"
                "  shapec generalize unet.onnx -o any_size.onnx --pad reflect\n",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS(&output_option, &input_option, &keep_option, &follow_option, &pad_option,
                       &freeze_option, &rules_option, &all_option, &json_option),
    .needs_output = true,
    .run = run_generalize,
};
