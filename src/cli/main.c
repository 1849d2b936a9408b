#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "simstage/version.h"

static const subcommand *const subcommands[] = {
    &check_command,   &inspect_command, &convert_command, &prepare_command,  &run_command,
    &test_command,    &probe_command,   &render_command,  &generate_command, &serve_command,
    &catalog_command, &init_command,    &batch_command,   &schema_command,   NULL};

static void print_overview(FILE *to)
{
    (void)fputs("simstage: a toolchain for simulation-ready OpenUSD\n\n"
                "Usage: simstage COMMAND [arguments]\n\n",
                to);
    for (const subcommand *const *command = subcommands; *command; command++) {
        (void)fprintf(to, "  %-9s %s\n", (*command)->name, (*command)->summary);
    }
    (void)fputs("\n`simstage COMMAND --help` gives its options.\n", to);
}

int main(int count, char **arguments)
{
    const char *word = count > 1 ? arguments[1] : "";
    for (const subcommand *const *command = subcommands; *command; command++) {
        if (strcmp(word, (*command)->name) == 0) {
            return invoke(*command, count - 2, arguments + 2);
        }
    }

    if (strcmp(word, "--version") == 0) {
        char *libraries = sst_libraries();
        printf("simstage %s\n\n%s", sst_version(), libraries);
        free(libraries);
        return EXIT_FINE;
    }

    if (strcmp(word, "--man") == 0) {
        print_manual(subcommands);
        return EXIT_FINE;
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_overview(stdout);
        return EXIT_FINE;
    }
    if (*word) {
        (void)fprintf(stderr, "error: there is no command '%s'\n\n", word);
    }
    print_overview(stderr);
    return EXIT_USAGE;
}
