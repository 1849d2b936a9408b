// Expanding macros with the user's own xacro program. A macro can run any Python, so that needs
// --trust.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stop.h"
#include "physics/urdf/reader.h"

enum { LONGEST_OUTPUT = (64 << 20) + 1, LONGEST_COMPLAINT = 1000 };

// Appends a file's name as one word of a shell's command.
static void add_word(sst_text *command, const char *word, size_t length, const char *ending)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
    const char *quote = strspn(word, plain) >= length ? "" : "'";
    sst_text_format(command, "%s%s", quote, *word == '-' ? "./" : "");
    for (size_t i = 0; i < length; i++) {
        sst_text_append(command, word[i] == '\'' ? "'\\''" : &word[i], word[i] == '\'' ? 4 : 1);
    }
    sst_text_format(command, "%s%s", ending, quote);
}

void sst_urdf_ask_for_xacro(sst_import *import, sst_location where, const char *cause)
{
    const char *name = import->source->name;
    const char *file = sst_file_name(name);
    sst_text command = {0};
    add_word(&command, name, strlen(name), "");
    sst_text_add(&command, " -o ");
    add_word(&command, file, strcspn(file, "."), ".expanded.urdf");
    sst_report(import->findings, &sst_rule_urdf_xacro, where, NULL, "%s; run: xacro %s", cause,
               sst_text_string(&command));
    free(command.items);
}

// The last `most` bytes of a file in memory, which is then closed.
static char *take_output(sst_arena *arena, int descriptor, size_t most)
{
    if (descriptor < 0) {
        return SST_NEW(arena, char, 1);
    }

    off_t end = lseek(descriptor, 0, SEEK_END);
    size_t size = SST_MIN((size_t)SST_MAX(end, 0), most);
    char *text = SST_NEW(arena, char, size + 1);
    if (pread(descriptor, text, size, end - (off_t)size) != (ssize_t)size) {
        *text = '\0';
    }
    close(descriptor);
    return text;
}

// Whether the child has exited with status 0. It is ended on a request to stop, or once it has
// written more than can be read.
static bool await_success(pid_t child, int output)
{
    const struct timespec pause = {0, 5000000};
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
        if (sst_stop_requested() || lseek(output, 0, SEEK_CUR) > LONGEST_OUTPUT) {
            kill(child, SIGKILL);
        }
        nanosleep(&pause, NULL);
    }
    return ended < 0 || status == 0; // A host that ignores SIGCHLD leaves no status.
}

typedef struct {
    int error; // Why the program did not start.
    bool succeeded;
    char *output, *complaint;
} xacro_result;

// `option` may be NULL.
static xacro_result run_xacro(sst_import *import, const char *option)
{
    int output = memfd_create("xacro", MFD_CLOEXEC);
    int complaint = memfd_create("xacro", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, complaint, STDERR_FILENO);

    pid_t child;
    xacro_result result = {.error = EMFILE};
    const char *arguments[] = {"xacro", import->path, option, NULL};
    if (output >= 0 && complaint >= 0) {
        result.error = posix_spawnp(&child, "xacro", &actions, NULL, (char **)arguments, environ);
    }
    posix_spawn_file_actions_destroy(&actions);

    result.succeeded = !result.error && await_success(child, output);
    result.output = take_output(&import->arena, output, LONGEST_OUTPUT);
    result.complaint = take_output(&import->arena, complaint, LONGEST_COMPLAINT);
    return result;
}

// xacro lists the files that it includes with spaces between them, and their names may have spaces.
static void depend_on_includes(sst_import *import)
{
    char *list = run_xacro(import, "--deps").output;
    list[strcspn(list, "\n")] = '\0';
    while (*list) {
        char *end = strstr(list, " /");
        size_t length = end ? (size_t)(end - list) : strlen(list);
        const char *file = sst_arena_text(&import->arena, list, length);
        sst_import_depend(import, sst_file_absolute(&import->arena, file));
        list += length + (end != NULL);
    }
}

const sst_source *sst_urdf_expand(sst_import *import)
{
    sst_location top = {import->source, 0};
    if (!import->options->trust) {
        sst_urdf_ask_for_xacro(import, top,
                               "expanding xacro can run any code, so it needs --trust");
        return NULL;
    }

    xacro_result result = run_xacro(import, NULL);
    if (result.error) {
        sst_urdf_ask_for_xacro(import, top, "no xacro program can be started from PATH");
        return NULL;
    }
    if (!result.succeeded) {
        sst_report(import->findings, &sst_rule_urdf_xacro_failed, top, NULL, "xacro failed: %s",
                   result.complaint);
        return NULL;
    }

    depend_on_includes(import);
    const char *name = sst_arena_format(&import->arena, "%s (expanded)", import->source->name);
    return sst_import_add_source(import, name, result.output, strlen(result.output));
}
