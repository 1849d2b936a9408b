// The life of the server: loading libmicrohttpd, listening, and the loop that runs both it and the
// scene.
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "base/shared_library.h"
#include "serve/commands/table.h"
#include "serve/http/rules.h"
#include "serve/http/server.h"
#include "serve/live/playback.h"

enum {
    MOST_CONNECTIONS = 256,
    IDLE_SECONDS = 30,
    PLAYING_WAIT_MS = 4, // How long one round waits for a request.
    PAUSED_WAIT_MS = 10
};

sst_server_options sst_server_defaults(void)
{
    return (sst_server_options){
        .open = sst_open_defaults(), .world = sst_world_defaults(), .port = 4101};
}

#define LOAD(name) server->http.name = sst_library_require(&library, "MHD_" #name);

static bool load_microhttpd(sst_server *server, sst_findings *findings)
{
    sst_library library;
    const char *problem = library.problem;
    if (sst_library_load(&library, SST_MICROHTTPD_LIBRARY, "libmicrohttpd.so.12")) {
        SST_HTTP_CALLS(LOAD)
        problem = library.missing ? "it is too old" : NULL;
    }

    if (problem) {
        sst_report(findings, &sst_rule_no_microhttpd, (sst_location){0}, NULL,
                   "libmicrohttpd cannot be loaded: %s", problem);
    }
    return !problem;
}

// Binds a socket and listens on it. `service` gets the port, which the system may have chosen.
static bool start_listening(int listener, struct addrinfo *address, char *service, socklen_t room)
{
    int reuse = 1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse) != 0 ||
        bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, address->ai_addr, &address->ai_addrlen) != 0) {
        return false;
    }
    return getnameinfo(address->ai_addr, address->ai_addrlen, NULL, 0, service, room,
                       NI_NUMERICSERV) == 0;
}

// Sets the server's port and address. Returns the socket, or -1 with errno set.
static int listen_at(sst_server *server, const char *host, unsigned port)
{
    char service[16];
    (void)snprintf(service, sizeof service, "%u", port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    struct addrinfo *address;
    if (port > UINT16_MAX || getaddrinfo(host, service, &hints, &address) != 0) {
        errno = EINVAL;
        return -1;
    }

    bool is_ipv6 = address->ai_family == AF_INET6;
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || !start_listening(listener, address, service, sizeof service)) {
        int error = errno;
        if (listener >= 0) {
            close(listener);
        }
        freeaddrinfo(address);
        errno = error;
        return -1;
    }
    freeaddrinfo(address);

    server->port = (unsigned)strtoul(service, NULL, 10);
    (void)snprintf(server->address, sizeof server->address,
                   is_ipv6 ? "http://[%s]:%u/" : "http://%s:%u/", host, server->port);
    return listener;
}

static sst_status start(sst_server *server, const char *path, const sst_server_options *options,
                        sst_findings *findings)
{
    const char *host = options->host ? options->host : "127.0.0.1";
    const char *fault = sst_listening_fault(host, options->token);
    if (fault) {
        sst_report(findings, &sst_rule_server_address, (sst_location){0}, NULL,
                   "cannot listen at %s: %s", host, fault);
        return SST_ERROR_ARGUMENT;
    }

    if (!load_microhttpd(server, findings)) {
        return SST_ERROR_IO;
    }
    sst_status status = sst_live_open(path, options, sst_standard_host(), &server->live);
    if (status) {
        return status;
    }

    int listener = listen_at(server, host, options->port);
    if (listener >= 0) {
        server->daemon = server->http.start_daemon(
            MHD_USE_AUTO | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, sst_connection_handle, server,
            MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
            (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
            MHD_OPTION_NOTIFY_COMPLETED, sst_connection_complete, server, MHD_OPTION_END);
    }

    if (!server->daemon) {
        sst_report(findings, &sst_rule_server_port, (sst_location){0}, NULL,
                   "cannot listen on port %u of %s: %s", options->port, host, strerror(errno));
        return SST_ERROR_IO;
    }

    server->live->listen = sst_streams_broadcast;
    server->live->after_step = sst_streams_add_step;
    server->live->listener = server;
    sst_twin_announce(&server->live->twin, server->address);
    return SST_OK;
}

sst_status sst_server_open(const char *path, const sst_server_options *options, sst_server **server)
{
    sst_server_options chosen = options ? *options : sst_server_defaults();
    sst_server *opened = sst_allocate(1, sizeof *opened);
    opened->token = chosen.token;
    opened->subscriptions = json_object();

    sst_findings findings;
    sst_findings_init(&findings, chosen.open.sink);
    sst_status status = start(opened, path, &chosen, &findings);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);

    if (status) {
        sst_server_close(opened);
        opened = NULL;
    }
    *server = opened;
    return status;
}

// Resumes the requests whose replies are ready, or all, and returns whether there were any.
// libmicrohttpd then hands each to sst_connection_handle again.
static bool resume_waiting(sst_server *server, bool all)
{
    size_t count = server->waiting.count;
    server->waiting.count = 0;
    for (size_t i = 0; i < count; i++) {
        sst_connection *connection = server->waiting.items[i];
        if (all || sst_live_is_reply_ready(server->live, connection->reply)) {
            server->http.resume_connection(connection->socket);
        } else {
            server->waiting.items[server->waiting.count++] = connection;
        }
    }
    return server->waiting.count < count;
}

void sst_server_close(sst_server *server)
{
    if (!server) {
        return;
    }
    if (server->daemon) {
        sst_streams_end(server);
        resume_waiting(server, true);
        server->http.stop_daemon(server->daemon);
    }

    sst_live_close(server->live);
    json_decref(server->state);
    json_decref(server->programs);
    json_decref(server->subscriptions);
    free((void *)server->waiting.items);
    free((void *)server->streams.items);
    free(server);
}

const char *sst_server_address(const sst_server *server)
{
    return server->address;
}

bool sst_server_keeps_edits(const sst_server *server)
{
    return server->live->twin.journal != NULL;
}

void sst_server_run(sst_server *server)
{
    bool on_time = sst_live_advance(server->live);
    sst_streams_update(server);
    bool resumed = resume_waiting(server, false);

    int32_t wait = server->live->playback->playing ? PLAYING_WAIT_MS : PAUSED_WAIT_MS;
    server->http.run_wait(server->daemon, on_time && !resumed ? wait : 0);

    // Accepting a connection, reading a request and writing its reply take a round each. In a scene
    // that has fallen behind, a client must not wait a slow tick for each of them.
    enum { MORE_ROUNDS = 3 };
    for (int round = 0; !on_time && round < MORE_ROUNDS; round++) {
        server->http.run_wait(server->daemon, 0);
    }
}
