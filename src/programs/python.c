// Python participants. Each runs in a child process of the user's own interpreter, so that its
// packages work, and a crash or a hang faults that program alone.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "programs/command.h"
#include "programs/rules.h"

enum { CHANNEL = 3, LONGEST_REPLY = 16 << 20 };

static const char host[] = {
#include "participant.py.inc"
};

typedef struct {
    pid_t child; // 0 where there is none.
    int channel;
    double *values; // By variable.
    sst_text reply;
} python;

// Returns 0 or an errno value.
static int spawn(python *self, const char *interpreter)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return errno;
    }
    // Its standard output goes to standard error, so that nothing that it writes spoils a result.
    // It has a process group of its own, so that Ctrl-C ends the run and not the program.
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], CHANNEL);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *const arguments[] = {(char *)interpreter, "-c", (char *)host, NULL};
    int error = posix_spawnp(&self->child, interpreter, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    self->channel = ends[0];
    if (error) {
        close(ends[0]);
        self->child = 0;
    }
    return error;
}

// Gives the child `grace` seconds to finish, so that it closes its files. Returns its wait status.
static int end_child(python *self, double grace)
{
    int status = 0;
    if (self->child) {
        close(self->channel);
        double deadline = sst_wall_clock() + grace;
        pid_t ended = 0;
        while (!(ended = waitpid(self->child, &status, WNOHANG)) && sst_wall_clock() < deadline) {
            usleep(500);
        }
        if (!ended) {
            kill(self->child, SIGKILL);
            waitpid(self->child, &status, 0);
        }
        self->child = 0;
    }
    return status;
}

// Sends one line and receives one. Returns 0, ETIMEDOUT, or another errno value.
static int converse(python *self, const char *line, size_t size, double patience)
{
    double deadline = sst_wall_clock() + patience;
    self->reply.count = 0;
    while (size || !self->reply.count || self->reply.items[self->reply.count - 1] != '\n') {
        struct pollfd wanted = {.fd = self->channel, .events = size ? POLLOUT : POLLIN};
        double left = deadline - sst_wall_clock();
        if (left <= 0) {
            return ETIMEDOUT;
        }
        if (poll(&wanted, 1, (int)fmin(1e3 * left + 1, 1e6)) <= 0) {
            continue;
        }
        ssize_t moved =
            size ? send(self->channel, line, size, MSG_NOSIGNAL | MSG_DONTWAIT)
                 : recv(self->channel, sst_text_room(&self->reply, 4096), 4096, MSG_DONTWAIT);
        if (moved < 0 && (errno == EINTR || errno == EAGAIN)) {
            continue;
        }
        if (moved <= 0 || self->reply.count > LONGEST_REPLY) {
            return EPIPE;
        }
        if (size) {
            line += moved;
            size -= (size_t)moved;
        } else {
            self->reply.count += (size_t)moved;
        }
    }
    return 0;
}

static sst_location place_of(const sst_program *program, const json_t *reply)
{
    json_int_t line = json_integer_value(json_object_get(reply, "line"));
    json_int_t column = json_integer_value(json_object_get(reply, "column"));
    const char *at = program->source.text;
    for (json_int_t i = 1; i < line && strchr(at, '\n'); i++) {
        at = strchr(at, '\n') + 1;
    }
    at += column ? 0 : strspn(at, " \t");
    for (json_int_t i = 1; i < column && *at && *at != '\n'; i++) {
        do {
            at++;
        } while ((*at & 0xc0) == 0x80);
    }
    return (sst_location){line ? &program->source : NULL, (uint32_t)(at - program->source.text)};
}

static void report_end(sst_program *program, int error)
{
    int status = end_child(program->state, error == ETIMEDOUT ? 0 : 1);
    sst_location nowhere = {0};
    if (error == ETIMEDOUT) {
        sst_program_report(program, &sst_rule_python_process, nowhere,
                           "Python did not answer within %g s, and was stopped",
                           program->runtime->options.patience);
    } else if (WIFSIGNALED(status)) {
        sst_program_report(program, &sst_rule_python_process, nowhere,
                           "Python was ended by signal %d (%s)", WTERMSIG(status),
                           strsignal(WTERMSIG(status)));
    } else {
        sst_program_report(program, &sst_rule_python_process, nowhere,
                           "Python ended with status %d", WEXITSTATUS(status));
    }
}

// Takes the request. NULL after reporting what went wrong; an exception falls under `rule`.
static json_t *ask(sst_program *program, json_t *request, const sst_rule *rule, double patience)
{
    python *self = program->state;
    char *line = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    if (!line) {
        sst_program_report(program, rule, (sst_location){0}, "the source is not UTF-8");
        return NULL;
    }
    size_t size = strlen(line);
    line[size] = '\n';
    int error = converse(self, line, size + 1, patience);
    free(line);
    json_t *reply = error ? NULL : json_loadb(self->reply.items, self->reply.count, 0, NULL);
    if (!reply) {
        report_end(program, error);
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
    python *self = program->state = SST_NEW(&program->arena, python, 1);
    const sst_runtime *runtime = program->runtime;
    self->values = SST_NEW(&program->arena, double, program->variable_count);
    const char *interpreter = getenv("SIMSTAGE_PYTHON");
    interpreter = interpreter && *interpreter ? interpreter : "python3";
    int error = spawn(self, interpreter);
    if (error) {
        sst_program_report(program,
                           runtime->checking ? &sst_rule_python_absent : &sst_rule_python_process,
                           (sst_location){0}, "cannot start %s%s: %s", interpreter,
                           runtime->checking ? " to compile this" : "", strerror(error));
        return runtime->checking;
    }
    json_t *folders = json_array();
    if (program->file && !runtime->checking) {
        json_array_append_new(folders,
                              json_string(sst_file_folder(&program->arena, program->file)));
    }
    const char *name =
        sst_printable(&program->arena, program->source.name, strlen(program->source.name));
    json_t *request = json_pack("{s:s, s:o, s:s%}", "name", name, "folders", folders, "source",
                                program->source.text, program->source.size);
    // An interpreter may take long to start, whatever is asked of a tick.
    json_t *reply = ask(program, request, &sst_rule_python_syntax, runtime->options.patience + 30);
    json_decref(reply);
    if (runtime->checking) {
        end_child(self, 0);
    }
    return reply != NULL;
}

static bool tick(sst_program *program, double time)
{
    python *self = program->state;
    json_t *sides[] = {json_object(), json_object()};
    for (size_t i = 0; i < program->variable_count; i++) {
        json_object_set_new(sides[program->variables[i].role == SST_ROLE_OUTPUT],
                            program->variables[i].name, sst_json_number(self->values[i]));
    }
    json_t *request = json_pack("{s:o, s:o, s:f, s:f, s:b}", "inputs", sides[0], "outputs",
                                sides[1], "t", time, "dt", program->period, "closed",
                                program->prim && !program->runtime->options.lunco);
    json_t *reply =
        ask(program, request, &sst_rule_python_runtime, program->runtime->options.patience);
    for (size_t i = 0; reply && i < program->variable_count; i++) {
        const json_t *value =
            json_object_get(json_object_get(reply, "outputs"), program->variables[i].name);
        if (value && program->variables[i].role == SST_ROLE_OUTPUT) {
            self->values[i] = json_number_value(value);
        }
    }
    json_decref(program->result);
    program->result = json_incref(json_object_get(reply, "outputs"));
    json_decref(reply);
    return reply != NULL;
}

static void set(sst_program *program, size_t variable, double value)
{
    ((python *)program->state)->values[variable] = value;
}

static double get(const sst_program *program, size_t variable)
{
    return ((const python *)program->state)->values[variable];
}

static void stop(sst_program *program)
{
    end_child(program->state, 2);
}

static void release(sst_program *program)
{
    python *self = program->state;
    end_child(self, 0);
    free(self->reply.items);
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
