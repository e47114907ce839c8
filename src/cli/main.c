#include "cli/cli.h"
#include "system/process/process.h"

int main(int argc, char **argv)
{
    process_start(&argc, &argv);
    return cli_run(argc, argv);
}
