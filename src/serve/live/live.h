// A served scene: its files, its edits, and the world that follows both. One thread uses it at a
// time. Each part keeps its own state behind its own header. live.c makes the parts, and calls them
// in order.
//
// A script may send a command in the middle of a tick, when the world cannot be replaced. So a
// command only asks for a new stage or a reset, which is done after the command or the tick.
#pragma once

#include "serve/twin/twin.h"
#include "sim/programs/command.h"
#include "simstage/server.h"

typedef struct sst_live {
    // These never change once the scene is open.
    sst_server_options options;
    sst_host host; // Each of the scene's worlds gets this host.
    sst_twin twin;
    const char *scene; // The absolute path of the scene's file.

    sst_world *world;        // A reset replaces it.
    bool replies_with_state; // The reply to the command under way will include the scene's state.

    // Gets each "log" and "signal" event, and borrows the data. May be NULL.
    void (*listen)(void *user, const char *event, json_t *data);
    void (*after_step)(void *user, double span); // May be NULL.
    void *listener;                              // The `user` of both.

    sst_arena arena; // Holds `scene` and the parts.

    struct sst_sandbox *sandbox;             // sandbox.h
    struct sst_watcher *watcher;             // watcher.h
    struct sst_finding_sets *findings;       // findings.h
    struct sst_edited_layer *layer;          // layer.h
    struct sst_program_edits *program_edits; // trust.h
    struct sst_stage_loader *loader;         // loader.h
    struct sst_live_stages *stages;          // stages.h
    struct sst_pending_changes *pending;     // changes.h
    struct sst_playback *playback;           // playback.h
    struct sst_drag_spring *spring;          // spring.h
    struct sst_spawn_catalog *catalog;       // catalog.h
} sst_live;

// The served scene that a runtime runs; NULL unless the runtime is served.
static inline sst_live *sst_live_of(const sst_runtime *runtime)
{
    return runtime->host.serves ? runtime->host.user : NULL;
}

// `path` is a scene or a twin, and `host` has the commands.
sst_status sst_live_open(const char *path, const sst_server_options *options, sst_host host,
                         sst_live **opened);
void sst_live_close(sst_live *live); // Accepts NULL.

sst_runtime *sst_live_runtime(const sst_live *live);
json_t *sst_live_state(const sst_live *live); // As GetState replies.

// Applies changes on disk, and simulates up to the wall clock. Returns false if it ran out of time.
bool sst_live_advance(sst_live *live);

// The reply to a command that asks for steps waits until sst_live_advance has run them.
typedef struct {
    uint64_t steps; // The reply is ready once the playback has done so many.
    bool with_state;
} sst_pending_reply;

// Runs a command from outside the scene, and applies the changes that the command asked for. Once
// the reply is ready, sst_live_complete_reply completes the request's data.
sst_pending_reply sst_live_command(sst_live *live, const char *name, sst_request *request);
bool sst_live_is_reply_ready(const sst_live *live, sst_pending_reply reply);
void sst_live_complete_reply(const sst_live *live, sst_pending_reply reply, sst_request *request);
