#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/stop.h"
#include "cli/programs.h"
#include "simstage/server.h"

// The server stops between steps and requests. Some work cannot be left half way, such as reading a
// huge layer or a call into an FMU. The process then ends without it, which loses nothing: each
// edit is in the journal before it is acknowledged, and each file is replaced whole.
static void *end_if_stuck(void *unused)
{
    static const char message[] = "simstage: stopped without waiting for the work under way\n";
    (void)unused;
    while (!sst_stop_requested()) {
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    }
    nanosleep(&(struct timespec){.tv_sec = 2}, NULL);

    // What holds the server up may be a full pipe.
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0) {
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    }
    _exit(EXIT_FINE);
}

static void stop_on_signals(void)
{
    sst_stop_on_signals();

    // The new thread takes no signal, since the server holds them back while it replaces a file.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_t watchdog;
    if (pthread_create(&watchdog, NULL, end_if_stuck, NULL) == 0) {
        pthread_detach(watchdog);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void announce(const invocation *call, const sst_server *server, bool guarded)
{
    if (call->json) {
        printf("{\"address\": \"%s\"}\n", sst_server_address(server));
    } else {
        printf("Serving %s at %s%s\n", call->operands.items[0], sst_server_address(server),
               guarded ? "?token=$SIMSTAGE_TOKEN" : "");
        if (!sst_server_keeps_edits(server)) {
            puts("Edits will not last unless you save them; in a twin they do (`simstage init`).");
        }
        puts("Press Ctrl+C to stop.");
    }
    (void)fflush(stdout);
}

static int run(invocation *call)
{
    sst_server_options serving = sst_server_defaults();
    const char *port = NULL;
    word_list allowed = {0};
    const option options[] = {
        {"--port", "N", "default: 4101; 0 takes any that is free", .text = &port},
        {"--host", "ADDRESS",
         "default: 127.0.0.1; any other machine's needs SIMSTAGE_TOKEN to be set",
         .text = &serving.host},
        {"--allow", "DIR", "let requests and scripts reach this folder too; may be repeated",
         .list = &allowed},
        {"--paused", NULL, "wait for Play", .flag = &serving.paused},
        {"--ground", NULL, "add a floor", .flag = &serving.world.ground},
        {"--dt", "H", "the longest step of the physics, in seconds",
         .positive = &serving.world.step},
        PROGRAM_OPTIONS(serving.world)};
    if (!parse_arguments(call, options, SST_COUNT(options))) {
        return call->exit_status;
    }
    serving.world.trust = call->open.import.trust;
    if (port && (!*port || strlen(port) > 5 || port[strspn(port, "0123456789")] ||
                 strtoul(port, NULL, 10) > 65535)) {
        return usage_error(call, "--port takes a whole number from 0 to 65535, not '%s'", port);
    }

    if (port) {
        serving.port = (unsigned)strtoul(port, NULL, 10);
    }
    serving.token = getenv("SIMSTAGE_TOKEN");
    serving.allowed = allowed.items;
    serving.allowed_count = allowed.count;
    serving.open = call->open;
    serving.world.lunco = call->lunco;
    serving.world.print = call->json ? NULL : show_line;
    serving.world.user = call;

    // A full quota or a closed pipe is then an error like any other.
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
    stop_on_signals();
    sst_server *server;
    sst_status status = sst_server_open(call->operands.items[0], &serving, &server);
    if (sst_stop_requested()) {
        sst_server_close(server);
        return EXIT_FINE;
    }
    if (status) {
        return finish(call, status);
    }

    announce(call, server, serving.token != NULL);
    json_decref(call->result); // Later findings are printed as they come.
    call->result = NULL;
    while (!sst_stop_requested()) {
        sst_server_run(server);
    }
    sst_server_close(server);
    return EXIT_FINE;
}

const subcommand serve_command = {
    .name = "serve",
    .operands = "FILE|TWIN",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Run a scene live, with an HTTP API and a workbench in the browser.",
    .example = "simstage serve examples/demo.usda",
    .run = run};
