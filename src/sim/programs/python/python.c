// Python participants. Each runs in a child process of the user's own interpreter, so that its
// packages work, and a crash or a hang faults that program alone.
#include "sim/programs/child.h"
#include "sim/programs/command.h"
#include "sim/rules.h"

#define OFFLINE_LIMIT 10.0 // Seconds for one period.
#define EXIT_GRACE 2.0

// Seconds that starting the interpreter may take on top of that, and so may all imports together.
#define LOADING_LIMIT 30.0

static const char participant_source[] = {
#include "participant.py.inc"
#include "sim/programs/adapter.h"
};

typedef struct {
    sst_child child;
    double *values;   // By variable.
    double importing; // Seconds that have not been counted against any period.
} python_program;

// An empty line says that a module is being imported. That happens once, and may take long.
static const char *receive_reply(python_program *python)
{
    sst_allowance *allowance = &python->child.allowance;
    for (;;) {
        const char *line = sst_child_receive(&python->child);
        if (!line || *line) {
            return line;
        }
        if (python->importing < LOADING_LIMIT) {
            python->importing += allowance->used;
            sst_allowance_refund(allowance);
        }
    }
}

static sst_location place_of(const sst_program *program, const json_t *reply)
{
    json_int_t line = json_integer_value(json_object_get(reply, "line"));
    json_int_t column = json_integer_value(json_object_get(reply, "column"));
    const char *at = program->source.text;
    for (json_int_t i = 1; i < line && strchr(at, '\n'); i++) {
        at = strchr(at, '\n') + 1;
    }

    // With no column, the place is the first word of the line. A column counts UTF-8 characters.
    if (!column) {
        at += strspn(at, " \t");
    }
    for (json_int_t i = 1; i < column && *at && *at != '\n'; i++) {
        do {
            at++;
        } while ((*at & 0xc0) == 0x80);
    }
    return (sst_location){line ? &program->source : NULL, (uint32_t)(at - program->source.text)};
}

// Takes the request. NULL after reporting what went wrong; an exception falls under `rule`.
static json_t *ask(sst_program *program, json_t *request, const sst_rule *rule)
{
    python_program *python = program->state;
    char *line = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    if (!line) {
        sst_program_report(program, rule, (sst_location){0}, "the source is not UTF-8");
        return NULL;
    }

    size_t size = strlen(line);
    line[size] = '\n';
    bool sent = sst_child_send(&python->child, line, size + 1);
    free(line);
    const char *answer = sent ? receive_reply(python) : NULL;
    if (!answer) {
        return NULL;
    }

    json_t *reply = json_loads(answer, 0, NULL);
    if (!reply) {
        sst_program_report(program, &sst_rule_python_process, (sst_location){0},
                           "the program wrote to descriptor 3, which simstage uses");
        return NULL;
    }

    const char *printed = json_string_value(json_object_get(reply, "printed"));
    if (printed && *printed) {
        char *text = sst_duplicate(printed);
        text[strlen(text) - sst_ends_with(text, "\n")] = '\0';
        sst_runtime_print(program->runtime, program->path, text);
        free(text);
    }

    const char *message = json_string_value(json_object_get(reply, "error"));
    if (message) {
        sst_program_report(program, rule, place_of(program, reply), "%s", message);
        json_decref(reply);
        return NULL;
    }
    return reply;
}

static bool compile(sst_program *program)
{
    bool checking = sst_is_checking(program->runtime);
    python_program *python = SST_NEW(&program->arena, python_program, 1);
    program->state = python;
    python->values = SST_NEW(&program->arena, double, program->variable_count);
    python->child = (sst_child){.allowance = sst_allowance_for(program, OFFLINE_LIMIT),
                                .name = "Python",
                                .rule = &sst_rule_python_process};

    const char *interpreter = getenv("SIMSTAGE_PYTHON");
    if (!interpreter || !*interpreter) {
        interpreter = "python3";
    }
    int error = sst_child_spawn(
        &python->child, (char *[]){(char *)interpreter, "-c", (char *)participant_source, NULL});
    if (error && checking) {
        sst_program_report(program, &sst_rule_python_absent, (sst_location){0},
                           "cannot start %s to compile this: %s", interpreter, strerror(error));
        return true;
    }
    if (error) {
        return sst_program_report(program, &sst_rule_python_process, (sst_location){0},
                                  "cannot start %s: %s", interpreter, strerror(error));
    }

    json_t *folders = json_array();
    if (program->file && !checking) {
        json_array_append_new(folders,
                              json_string(sst_file_folder(&program->arena, program->file)));
    }

    const char *name =
        sst_printable(&program->arena, program->source.name, strlen(program->source.name));
    json_t *request = json_pack("{s:s, s:o, s:s%}", "name", name, "folders", folders, "source",
                                program->source.text, program->source.size);

    double limit = python->child.allowance.limit;
    python->child.allowance.limit += LOADING_LIMIT;
    json_t *reply = ask(program, request, &sst_rule_python_syntax);
    python->child.allowance.limit = limit;
    json_decref(reply);
    if (checking) {
        sst_child_end(&python->child, 0);
    }
    return reply != NULL;
}

static bool tick(sst_program *program, double time)
{
    python_program *python = program->state;
    sst_allowance_renew(&python->child.allowance);

    json_t *inputs = json_object();
    json_t *outputs = json_object();
    for (size_t i = 0; i < program->variable_count; i++) {
        const sst_variable *variable = &program->variables[i];
        json_object_set_new(variable->role == SST_ROLE_OUTPUT ? outputs : inputs, variable->name,
                            sst_json_number(python->values[i]));
    }

    bool only_declared = program->prim && !program->runtime->departures.undeclared_python_outputs;
    json_t *request = json_pack("{s:o, s:o, s:f, s:f, s:b}", "inputs", inputs, "outputs", outputs,
                                "t", time, "dt", program->period, "closed", only_declared);
    json_t *reply = ask(program, request, &sst_rule_python_runtime);

    for (size_t i = 0; reply && i < program->variable_count; i++) {
        const json_t *value =
            json_object_get(json_object_get(reply, "outputs"), program->variables[i].name);
        if (value && program->variables[i].role == SST_ROLE_OUTPUT) {
            python->values[i] = json_number_value(value);
        }
    }

    json_decref(program->result);
    program->result = json_incref(json_object_get(reply, "outputs"));
    json_decref(reply);
    return reply != NULL;
}

static void set(sst_program *program, size_t variable, double value)
{
    ((python_program *)program->state)->values[variable] = value;
}

static double get(const sst_program *program, size_t variable)
{
    return ((const python_program *)program->state)->values[variable];
}

static void stop(sst_program *program)
{
    sst_child_end(&((python_program *)program->state)->child, EXIT_GRACE);
}

static void release(sst_program *program)
{
    sst_child_end(&((python_program *)program->state)->child, 0);
}

const sst_backend sst_python_backend = {.name = "Python",
                                        .extensions = (const char *const[]){".py", NULL},
                                        .native = true,
                                        .open = true,
                                        .compile = compile,
                                        .release = release,
                                        .set = set,
                                        .get = get,
                                        .tick = tick,
                                        .stop = stop};
