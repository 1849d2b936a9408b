// Serving a running scene over HTTP; docs/serving.md.
#ifndef SIMSTAGE_SERVER_H
#define SIMSTAGE_SERVER_H

#include "simstage/world.h"

#ifdef __cplusplus
extern "C" {
#endif

// Use a server from one thread at a time. It does its work only inside sst_server_run.
typedef struct sst_server sst_server;

// Start from sst_server_defaults(), since fields may be added. Its strings must outlive the server.
typedef struct {
    sst_open_options open; // Its sink hears of each finding when that first appears.
    sst_world_options world;
    bool paused;
    const char *const *allowed; // Folders that requests may reach, beyond the scene's own.
    size_t allowed_count;

    const char *host;  // A numeric address. NULL: 127.0.0.1.
    unsigned port;     // 0: any that is free.
    const char *token; // That each request must bring. NULL is allowed on loopback alone.
} sst_server_options;

sst_server_options sst_server_defaults(void);

// `path` is a scene or a twin's folder. On SST_OK the caller owns *server; otherwise it is NULL.
sst_status sst_server_open(const char *path, const sst_server_options *options,
                           sst_server **server);
void sst_server_close(sst_server *server); // Saves nothing. Accepts NULL.

const char *sst_server_address(const sst_server *server); // "http://127.0.0.1:4101/"
bool sst_server_keeps_edits(const sst_server *server);    // Without their being saved.

// Simulates and answers for a few milliseconds. Call it in a loop.
void sst_server_run(sst_server *server);

#ifdef __cplusplus
}
#endif
#endif
