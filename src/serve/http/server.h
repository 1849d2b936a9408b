// What the parts of the server share. One thread simulates, and between steps it lets libmicrohttpd
// do whatever needs no waiting. So nothing is locked, and no slow client holds up the scene.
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

    // The event streams, and what they were last told.
    SST_VECTOR(sst_stream *) streams;
    json_t *state, *programs;
    uint64_t findings_revision;
    double next_comparison; // When to compare those with the scene again, by the wall clock.

    json_t *subscriptions; // Their filters, by id.
    json_int_t last_subscription;
};

// One request, from its headers until its reply has been sent.
struct sst_connection {
    sst_server *server;
    struct MHD_Connection *socket;
    sst_text body;
    size_t received;
    bool refused;                  // The body of a refused request is not kept.
    struct MHD_Response *response; // NULL unless a route has made its own.

    // A command that has run, and whose reply has yet to be sent.
    bool deferred;
    sst_request request;
    sst_pending_reply reply;
};

// ---- admit.c ----

typedef struct {
    const char *host, *origin, *site; // The headers; the last is Sec-Fetch-Site. NULL if absent.
    const char *token;                // The one that the request brings; may be NULL.
    bool navigates;                   // The request asks for the workbench's page.
} sst_http_client;

// NULL where the client may go on; otherwise why not, with a status. `token` may be NULL.
const char *sst_admit(const sst_http_client *client, const char *token, unsigned *status);

// Why the server may not listen at an address with that token; NULL where it may.
const char *sst_listening_fault(const char *address, const char *token);

// ---- connection.c ----

// The callbacks of libmicrohttpd for each part of a request, and for the end of the request.
enum MHD_Result sst_connection_handle(void *server, struct MHD_Connection *socket, const char *path,
                                      const char *method, const char *version, const char *bytes,
                                      size_t *size, void **state);
void sst_connection_complete(void *server, struct MHD_Connection *socket, void **state,
                             enum MHD_RequestTerminationCode reason);

void sst_text_add_json(sst_text *text, const json_t *json);

// ---- api.c ----

extern const sst_http_route sst_api_routes[];

// One value of "type" in the body of POST /api/commands.
typedef struct {
    const char *type;
    void (*run)(sst_connection *connection, const json_t *envelope, sst_request *request);
    const char *keys[4]; // "type" and the other keys that it takes, ending with NULL.
} sst_envelope_type;

// ExecuteCommand is the first, and a NULL type ends the list.
extern const sst_envelope_type sst_envelope_types[];

// ---- openapi.c ----

json_t *sst_openapi_description(const char *version);

// ---- stream.c ----

void sst_answer_stream(sst_exchange *exchange);
void sst_streams_broadcast(void *user, const char *event, json_t *data); // `user` is the server.
void sst_streams_add_step(void *user, double span); // Adds it to the means of forces.
void sst_streams_update(sst_server *server);
void sst_streams_end(sst_server *server);

int sst_severity_rank(const char *word); // From 0 for "debug"; -1 for NULL or an unknown word.
