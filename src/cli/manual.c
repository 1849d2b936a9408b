// The man page, from the same tables as --help.
#include <string.h>

#include "cli/cli.h"
#include "simstage/version.h"

static void print_roff(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text; text++) {
        printf(*text == '-' || *text == '\\' ? "\\%c" : "%c", *text);
    }
    printf("%s", after);
}

static void print_options(const option *options, size_t count)
{
    for (const option *entry = options; entry < options + count; entry++) {
        print_roff(".TP\n\\fB", entry->name, "\\fR ");
        print_roff("\\fI", entry->argument ? entry->argument : "", "\\fR\n");
        print_roff("", entry->help, "\n");
    }
}

void print_manual_entry(const subcommand *command, const option *options, size_t count)
{
    if (!command->name) {
        print_options(options, count);
        return;
    }
    print_roff(".SS simstage ", command->name, " ");
    print_roff("", command->operands, "\n");
    print_roff("", command->summary, "\n");
    print_options(options, count);
    print_roff(".PP\nExample: \\fB", command->example, "\\fR\n");
}

void print_manual(const subcommand *const *commands)
{
    printf(".TH SIMSTAGE 1 \"\" \"simstage %s\"\n.SH NAME\nsimstage \\- a toolchain for "
           "simulation-ready OpenUSD\n"
           ".SH SYNOPSIS\n.B simstage\n.I COMMAND\n[arguments]\n.SH COMMANDS\n",
           sst_version());
    for (; *commands; commands++) {
        (*commands)->run(&(invocation){.command = *commands, .describes = true});
    }
    puts(".SH OPTIONS OF EVERY COMMAND");
    parse_arguments(&(invocation){.command = &(subcommand){0}, .describes = true}, NULL, 0);
    puts(".SH EXIT STATUS\n0 where all is well; 1 where the input has errors, or a run or a "
         "verdict failed;\n"
         "2 for bad usage, a path that cannot be opened, or no verdict.\n"
         ".SH SEE ALSO\nThe manual, in share/doc/simstage.");
}
