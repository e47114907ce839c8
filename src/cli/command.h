/* What a command is, and what all commands share.
 *
 * To add one: a file that defines its Command, and a row in the table of cli.c. To add an option:
 * an OptionId, and a row in the table of options.c. */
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

/* In the order of --help. */
typedef enum {
    OPTION_OUTPUT,
    OPTION_DIM,
    OPTION_INPUT,
    OPTION_ASSUME,
    OPTION_FREEZE_INITIALIZERS,
    OPTION_RULES,
    OPTION_INIT,
    OPTION_MAX_BATCH_SIZE,
    OPTION_MAX_SEQ_SIZE,
    OPTION_PASSES,
    OPTION_SKIP,
    OPTION_INLINE_FUNCTIONS,
    OPTION_LOG_PASSES,
    OPTION_QUERIES,
    OPTION_ALIGN,
    OPTION_VIEWS,
    OPTION_IN_PLACE,
    OPTION_FIT,
    OPTION_FOR,
    OPTION_ALL,
    OPTION_STRICT,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

#define TAKES(id) ((uint64_t)1 << (id))
/* The options of every command that analyses a model. */
#define TAKES_MODEL_OPTIONS                                                                        \
    (TAKES(OPTION_DIM) | TAKES(OPTION_INPUT) | TAKES(OPTION_ASSUME) |                              \
     TAKES(OPTION_FREEZE_INITIALIZERS) | TAKES(OPTION_RULES) | TAKES(OPTION_INIT) |                \
     TAKES(OPTION_MAX_BATCH_SIZE) | TAKES(OPTION_MAX_SEQ_SIZE))

enum { MOST_OPERANDS = 8 };

typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    const char *usage;       /* "MODEL [-o OUT]" */
    const char *summary;     /* One short line, for the list of commands. */
    const char *description; /* Lines of up to 80 columns, each with its newline. */
    const char *examples;    /* The same, indented by two spaces. */
    int min_operands, max_operands;
    uint64_t options, required_options;
    ExitStatus (*run)(Invocation *invocation);
} Command;

/* One run of a command. Its handles are freed after the command returns. */
struct Invocation {
    const Command *command;
    shapec_context *context;
    shapec_options *options;             /* With all that the command line says about the model. */
    const char *operands[MOST_OPERANDS]; /* After the command's name. */
    int operand_count;
    /* Each option's last argument; "" for a switch, and NULL if it was not given. */
    const char *given[OPTION_COUNT];
    shapec_model *model;       /* After cli_open. */
    shapec_analysis *analysis; /* After cli_analyze. */
};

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
/* EXIT_REFUSED if --strict was given and some size is unknown. */
ExitStatus cli_enforce_strict(const Invocation *invocation, const shapec_analysis *analysis);

unsigned cli_view_flags(const Invocation *invocation); /* From --json, --all and the terminal. */
void cli_print(shapec_string view);
void cli_warn(const shapec_analysis *analysis);
bool cli_parse_integer(const char *text, int64_t *value);

extern const Command infer_command;
extern const Command check_command;
extern const Command explain_command;
extern const Command specialize_command;
extern const Command bound_command;
extern const Command report_command;
extern const Command prove_command;
extern const Command rules_command;

#endif
