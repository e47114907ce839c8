#include "cli/help.h"

#include "cli/terminal.h"

#include <string.h>

enum { HELP_COLUMN = 28 };

static void print_heading(const char *title)
{
    putchar('\n');
    terminal_print(stdout, COLOR_BOLD, title);
    putchar('\n');
}

void help_print_overview(const Command *const *commands, size_t count)
{
    puts("shapec derives the shape of every tensor in a neural-network graph, as a formula\n"
         "of the input sizes. It never runs the model.");
    print_heading("Usage");
    puts("  shapec COMMAND [ARGUMENTS] [OPTIONS]");
    print_heading("Commands");
    for (size_t i = 0; i < count; i++)
        printf("  %-12s%s\n", commands[i]->name, commands[i]->summary);
    print_heading("Models");
    puts("  ONNX (.onnx), torch.export (.pt2), TorchScript IR text (.ir), Caffe2 (.pb)");
    print_heading("Exit status");
    puts("  0  done\n"
         "  1  the graph cannot run with these inputs\n"
         "  2  bad usage, or a file that cannot be read or written\n"
         "  3  a stated limit was hit, or memory ran out\n"
         "\n"
         "'shapec COMMAND --help' shows a command's options, and 'shapec --version' the\n"
         "version.");
}

static void print_option(const Option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s %s", option->name, option->argument ? option->argument : "");
    for (const char *line = option->help; *line; column = 0) {
        int length = (int)strcspn(line, "\n");
        printf("%*s%.*s\n", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, line);
        line += length + (line[length] == '\n');
    }
}

void help_print_command(const Command *command)
{
    printf("%s", command->description);
    print_heading("Usage");
    printf("  shapec %s %s [OPTIONS]\n", command->name, command->usage);
    print_heading("Options");
    for (const Option *const *option = command->options; *option; option++)
        print_option(*option);
    print_heading("Examples");
    printf("%s", command->examples);
}
