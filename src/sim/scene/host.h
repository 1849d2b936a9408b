// The host of a running scene: all that the simulation needs of the folders that stand on it.
// Whoever makes a world gives it a host, and no other pointer leads upward.
#pragma once

#include <jansson.h>

#include "usd/stage/stage.h"

typedef struct sst_command sst_command;
typedef struct sst_request sst_request;
typedef struct sst_signal sst_signal;

// Zeroed is a host with no commands, which hears nothing and forbids nothing.
typedef struct {
    // The commands, in groups. A group ends with a NULL name, and the list of groups with NULL.
    const sst_command *const *commands;

    // Says which files programs may read, as sst_open_options.allows does for layers.
    bool (*may_read)(const void *guard, const char *file);
    const void *guard;

    // Hears each event as it is sent.
    void (*observe)(void *user, const sst_signal *signal);

    // The scene is served: a person can answer a script, and clients wait while programs work.
    bool serves;

    // In a served scene, these write what a person spawns or deletes into the scene's layer.
    bool (*author_spawn)(sst_request *request);
    bool (*author_deletion)(sst_request *request, const sst_prim *prim);

    void *user; // For `observe`, and for the host's own commands.
} sst_host;

// The same host, whose programs may read what a stage that is opened with `options` may.
static inline sst_host sst_host_guarded(sst_host host, const sst_open_options *options)
{
    host.may_read = options->allows;
    host.guard = options->guard;
    return host;
}
