/* What a command is, and what all commands share.
 *
 * To add one, write a file that defines its Command and the options that only it takes, and add a
 * row to the table in cli.c. */
#ifndef SHAPEC_CLI_COMMAND_H
#define SHAPEC_CLI_COMMAND_H

#include <shapec/shapec.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    EXIT_DONE,
    EXIT_REFUSED, /* The graph cannot run with these inputs. */
    EXIT_USAGE,   /* Or an unreadable file. */
    EXIT_LIMIT,
} ExitStatus;

enum { MOST_OPERANDS = 8, MOST_OPTIONS = 96 };

typedef struct Invocation Invocation;

/* Options of different commands may share a name, if they agree on whether it takes an argument. */
typedef struct {
    const char *name;
    char letter;          /* Or 0. */
    const char *argument; /* Its name in the help; NULL for a switch. */
    const char *help;     /* Lines of up to 52 columns. */
    /* Runs for each use, in order. NULL if the command only asks cli_given. */
    ExitStatus (*apply)(Invocation *invocation, const char *argument);
} Option;

/* The options that several commands take. */
extern const Option output_option, dim_option, input_option, assume_option, freeze_option,
    rules_option, program_option, init_option, max_batch_size_option, max_seq_size_option,
    reorder_option, all_option, strict_option, json_option, help_option, version_option;

/* A command's list of options, in the order of its help. */
#define OPTIONS(...) ((const Option *const[]){__VA_ARGS__, &help_option, NULL})
/* The part of that list for a command that analyses an ONNX model, or a model of any format. */
#define ONNX_OPTIONS &dim_option, &input_option, &assume_option, &freeze_option, &rules_option
#define MODEL_OPTIONS                                                                              \
    ONNX_OPTIONS, &program_option, &init_option, &max_batch_size_option, &max_seq_size_option

typedef struct {
    const char *name;
    const char *usage;       /* "MODEL [-o OUT]" */
    const char *summary;     /* One short line, for the list of commands. */
    const char *description; /* Lines of up to 80 columns, each with its newline. */
    const char *examples;    /* The same, indented by two spaces. */
    int min_operands, max_operands;
    const Option *const *options;
    bool needs_output;
    ExitStatus (*run)(Invocation *invocation);
} Command;

/* One run of a command. Its handles are freed after the command returns. */
struct Invocation {
    const Command *command;
    shapec_context *context;
    shapec_options *options;             /* With all that the command line says about the model. */
    const char *operands[MOST_OPERANDS]; /* After the command's name. */
    int operand_count;
    /* The options of all commands, one for each name, and the last argument of each. */
    const Option *known[MOST_OPTIONS];
    const char *given[MOST_OPTIONS];
    int known_count;
    int argc;
    char **argv;
    shapec_model *model;       /* After cli_open. */
    shapec_analysis *analysis; /* After cli_analyze. */
};

/* The option's last argument. It is "" for a switch, and NULL if the option was not given. */
const char *cli_given(const Invocation *invocation, const Option *option);
/* The arguments of each of its uses, in order, as far as `capacity` allows. Returns their number.
 */
size_t cli_given_each(const Invocation *invocation, const Option *option, const char **arguments,
                      size_t capacity);

/* Each of these that returns an ExitStatus has reported its failure. */

/* EXIT_DONE for SHAPEC_OK. */
ExitStatus cli_status(const Invocation *invocation, shapec_status status);
ExitStatus cli_usage_error(const Invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns from the command if a step fails. */
#define CLI_TRY(step)                                                                              \
    do {                                                                                           \
        ExitStatus exit_ = step;                                                                   \
        if (exit_ != EXIT_DONE)                                                                    \
            return exit_;                                                                          \
    } while (0)
/* The same for a call of the library. */
#define CLI_CALL(invocation, call) CLI_TRY(cli_status(invocation, call))

ExitStatus cli_open(Invocation *invocation);    /* The model that the first operand names. */
ExitStatus cli_analyze(Invocation *invocation); /* Opens and analyses it, and prints warnings. */
/* Writes the analysis's model where -o says, with a progress bar if that is slow. */
ExitStatus cli_save(const Invocation *invocation, shapec_analysis *analysis);
ExitStatus cli_save_html(const Invocation *invocation, shapec_analysis *analysis);
bool cli_writes_to_standard_output(const Invocation *invocation);
/* EXIT_REFUSED if --strict was given and some size is unknown. */
ExitStatus cli_enforce_strict(const Invocation *invocation, const shapec_analysis *analysis);

unsigned cli_view_flags(const Invocation *invocation); /* From --json, --all and the terminal. */
void cli_print(shapec_string view);
void cli_warn(const shapec_analysis *analysis);
bool cli_parse_integer(const char *text, int64_t *value);
/* Sets a library option to an argument that must be a positive integer. */
ExitStatus cli_set_positive(Invocation *invocation, const Option *option, shapec_option target,
                            const char *argument);

extern const Command infer_command;
extern const Command check_command;
extern const Command explain_command;
extern const Command specialize_command;
extern const Command simplify_command;
extern const Command generalize_command;
extern const Command cost_command;
extern const Command bound_command;
extern const Command report_command;
extern const Command prove_command;
extern const Command rules_command;

#endif
