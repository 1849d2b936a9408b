// A route of the server, and one exchange of a request for a reply. The server has one thread, so
// the scene does not change while a route reads it.
#pragma once

#include "sim/scene/state.h"

typedef struct sst_live sst_live;

typedef struct {
    // The request, whose Host, Origin and token have been checked.
    const char *path; // Decoded, without the query.
    sst_live *live;
    sst_runtime *runtime; // The running scene.
    uint64_t revision;    // Goes up when the scene's stage or world is replaced.
    struct sst_connection *connection;

    // The reply.
    unsigned status;      // 200 unless it is set.
    const char *type;     // "application/json" unless it is set.
    const char *encoding; // Such as "gzip"; NULL for none.
    sst_text body;        // The server frees it.
    sst_arena arena;      // Lasts until the reply is queued.
} sst_exchange;

typedef struct {
    const char *path; // One that ends with '*' matches all that start with the rest.
    void (*answer)(sst_exchange *exchange);
} sst_http_route;

// The workbench's page and what it draws. A NULL path ends the list. The first match answers.
extern const sst_http_route sst_workbench_routes[];

// A parameter of the query, decoded, or a header; NULL where there is none.
const char *sst_exchange_query(const sst_exchange *exchange, const char *name);
const char *sst_exchange_header(const sst_exchange *exchange, const char *name);

// Replies with JSON, which it takes; or with {"error", "error_code"}.
void sst_exchange_json(sst_exchange *exchange, json_t *json);
void sst_exchange_fail(sst_exchange *exchange, unsigned status, const char *format, ...)
    SST_PRINTF(3, 4);

// Whether a file, with its links followed, is in the scene's, the twin's or the library's folder.
// A route must ask before it sends any part of a file.
bool sst_exchange_may_read(const sst_exchange *exchange, const char *file);
