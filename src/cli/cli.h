// What the subcommands share: reading arguments, printing findings, and the exit status.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/memory.h"
#include "cli/long_list.h"
#include "simstage/stage.h"

enum { EXIT_FINE = 0, EXIT_FAULTS = 1, EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };
enum { PRINTED_LINES, EMITTED_EVENTS, LONG_LISTS };

typedef struct {
    const char **items;
    size_t count;
} word_list;

// One option of a subcommand. Exactly one of its four destinations is set.
typedef struct {
    const char *name;     // "--seconds"
    const char *argument; // "S"; NULL for a flag.
    const char *help;
    bool *flag;
    const char **text;
    double *positive; // A finite number above zero.
    word_list *list;  // The option may be repeated; the invocation owns the list.
} option;

typedef struct invocation invocation;

typedef struct {
    const char *name;
    const char *operands; // "FILE [PRIM]"
    size_t fewest_operands, most_operands;
    const char *summary, *example;
    bool has_profiles; // It knows more profiles than `lunco`, and checks their names itself.
    int (*run)(invocation *call);
} subcommand;

struct invocation {
    const subcommand *command;
    int argument_count;
    char **arguments;
    word_list operands;
    sst_open_options open; // From the options that every subcommand has; its sink prints.
    word_list profiles;
    bool lunco;     // That profile is among them.
    bool describes; // Print the entry in the man page, and do nothing else.
    bool json;
    FILE *findings_to; // NULL for standard error.
    json_t *result;    // Under --json, the object to print: add keys to it. Otherwise NULL.
    long_list long_lists[LONG_LISTS]; // More members of that object.
    int exit_status;                  // After parse_arguments has returned false.
    size_t errors;
    sst_arena arena; // For what lasts as long as the invocation.
};

// False where the subcommand should return `call->exit_status` at once: help, or bad usage.
bool parse_arguments(invocation *call, const option *options, size_t count);

// The number that is all of a text; NaN unless there is one, and it is finite.
double finite_number(const char *text);

// Prints the complaint and where to find help; returns EXIT_USAGE.
int usage_error(const invocation *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// The sink of an invocation: to standard error, or into the JSON.
void show_finding(void *user, const sst_finding *finding);

// Parses and frees the JSON text that a call of the library gave. NULL gives NULL.
json_t *take_json(char *text);

// Whether to print one more item of a long list. In place of the first that is left out, it says
// so.
bool has_room(size_t index);

// Prints the JSON, if any was asked for, and returns the exit status.
int finish(invocation *call, sst_status status);

// Prints the JSON of sst_inspect_physics as text.
void print_physics(json_t *scene);

// `run` on a Modelica file, which has options of its own.
bool names_model(const invocation *call);
int run_model(invocation *call);

// Runs a subcommand on the arguments after its name, and returns the exit status.
int invoke(const subcommand *command, int count, char **arguments);

void print_manual(const subcommand *const *commands);
void print_manual_entry(const subcommand *command, const option *options, size_t count);

extern const subcommand batch_command, catalog_command, check_command, convert_command,
    generate_command, init_command, inspect_command, prepare_command, probe_command, render_command,
    run_command, schema_command, serve_command, test_command;
