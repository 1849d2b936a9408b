// What the parts of the server share. One thread does all: it simulates, and between steps it lets
// libmicrohttpd do what can be done without waiting. So nothing is locked, and nobody is waited
// for.
#pragma once

#include <microhttpd.h>

#include "serve/http/route.h"
#include "serve/live/live.h"

// clang-format off
#define SST_HTTP_CALLS(X) \
    X(start_daemon) X(stop_daemon) X(run_wait) X(lookup_connection_value) \
    X(create_response_from_buffer) X(create_response_from_callback) X(add_response_header) \
    X(queue_response) X(destroy_response) X(suspend_connection) X(resume_connection)
// clang-format on

#define SST_HTTP_MEMBER(name) __typeof__ (&MHD_##name)(name);

typedef struct sst_stream sst_stream;
typedef struct sst_connection sst_connection;

struct sst_server {
    struct {
        SST_HTTP_CALLS(SST_HTTP_MEMBER)
    } http;
    struct MHD_Daemon *daemon;
    sst_live *live;
    const char *token; // NULL where none is needed.
    unsigned port;
    char address[80];

    SST_VECTOR(sst_connection *) waiting; // Suspended until the steps that they asked for have run.
    SST_VECTOR(sst_stream *) streams;
    json_t *state, *programs; // As the streams last heard of them.
    uint64_t findings_revision;
    double next_news;
    json_t *subscriptions; // Their filters, by id.
    json_int_t last_subscription;
};

// What `connection` of an exchange points at.
struct sst_connection {
    sst_server *server;
    struct MHD_Connection *socket;
    sst_text body;
    size_t received;
    bool refused;                  // Its body is then not kept.
    struct MHD_Response *response; // Where a route has made its own.

    // A command that has run, and whose reply has yet to be sent.
    bool deferred;
    sst_request request;
    sst_wait wait;
};

// ---- admit.c ----

typedef struct {
    const char *host, *origin, *site; // The headers; the last is Sec-Fetch-Site. NULL if absent.
    const char *token;                // That the request brings.
    bool navigates;                   // It asks for the workbench's page.
} sst_caller;

// NULL where the caller may go on; otherwise why not, with a status. `token` may be NULL.
const char *sst_admit(const sst_caller *caller, const char *token, unsigned *status);

// Why the server may not listen at an address with that token; NULL where it may.
const char *sst_listening_fault(const char *address, const char *token);

// ---- api.c ----

extern const sst_http_route sst_api_routes[];

// ---- stream.c ----

void sst_answer_stream(sst_exchange *exchange);
void sst_streams_hear(void *server, const char *event, json_t *data); // The live scene's listener.
int sst_severity_rank(const char *word); // From 0 for "debug"; -1 for NULL or any other word.
void sst_streams_update(sst_server *server);
void sst_streams_end(sst_server *server);

// ---- http.c ----

void sst_text_add_json(sst_text *text, const json_t *json);
