// A served scene: its files, its edits, and the world that follows both. One thread at a time.
//
// A command may come from a script in the middle of a tick, when the world cannot be replaced. So
// commands only ask for that, and it is done after them.
#pragma once

#include <sys/stat.h>

#include "programs/command.h"
#include "simstage/server.h"
#include "twin/history.h"
#include "twin/twin.h"

typedef struct sst_live sst_live;

// A composition of the files, which the world may take.
typedef struct {
    sst_stage *stage;
    sst_physics *physics; // NULL where the composition cannot be run.
    size_t errors;        // Of composing alone.
    json_t *findings;
} sst_candidate;

typedef struct {
    const char *path;
    struct stat seen; // Zeroed while it is missing.
} sst_seen_file;

// A spring from a point of a body to one of the world.
typedef struct {
    int entity;
    sst_vec3 point, toward;
    double until; // By the world's clock.
} sst_tug;

struct sst_live {
    sst_server_options options;
    sst_arena arena;
    sst_twin twin;
    const char *scene;
    SST_VECTOR(const char *) folders; // That requests may reach, with their links followed.
    const char *built_in;             // That library, which they may only read; may be NULL.

    // The scene's own layer. Its history is not started where it cannot be edited.
    sst_history history;
    bool binary, conflict;
    char *gesture; // Of the last edit; NULL where the next cannot join it.

    pthread_mutex_t lock; // For the next three, since a stage reads on several threads.
    const sst_text *overlay;
    SST_VECTOR(sst_seen_file) files; // The first is the scene.
    sst_map files_by_hash;
    double next_look;

    sst_stage *stage;
    size_t errors;
    uint64_t revision;
    SST_VECTOR(sst_stage *) elders; // That running programs came from.
    sst_candidate pending;          // An edit that the world has yet to take.
    bool stale;                     // The files must be composed again.
    bool reloading;                 // Programs' files have changed.
    bool compiling;  // Those three wait for Modelica. A command that cannot wait clears this.
    json_t *catalog; // NULL until it is first wanted.

    sst_world *world;
    bool playing, resetting, replies_with_state;
    double owed_ticks;
    double epoch; // The wall clock at the world's time zero, had it never paused.
    sst_tug tug;

    // Sets of findings: about the twin, about files that the world could not take, about the stage,
    // and about the run. `hearing` is the one that gets what is reported now.
    sst_findings findings;
    json_t *standing, *refused, *composed, *running, *hearing;
    json_t *shown;
    uint64_t shown_revision;
    bool unshown;

    // Gets "log" and "signal" messages, which it borrows. May be NULL.
    void (*listen)(void *user, const char *event, json_t *data);
    void *listener;
};

// ---- live.c ----

sst_status sst_live_open(const char *path, const sst_server_options *options, sst_live **live);
void sst_live_close(sst_live *live); // Accepts NULL.

// Takes changes on disk, and simulates up to the wall clock. False where it has not got that far.
bool sst_live_advance(sst_live *live);

// Runs a command from outside the scene, and lets the world take what it asked for.
bool sst_live_command(sst_live *live, const char *name, sst_request *request);

json_t *sst_live_state(const sst_live *live);
sst_runtime *sst_live_runtime(const sst_live *live);

// Composes the files, with `text` for the scene's own layer unless that is NULL.
sst_candidate sst_live_compose(sst_live *live, const sst_text *text);
void sst_candidate_free(sst_candidate *composed);

// ---- live_files.c ----

// Finds the scene, the twin and the folders, and brings the history up to date with the disk.
sst_status sst_live_open_files(sst_live *live, const char *path);

sst_status sst_live_open_stage(sst_live *live, const sst_text *text, sst_stage **stage);

// Notes what has changed on disk. Unless `now`, only if that has not been done of late.
void sst_live_look(sst_live *live, bool now);

void sst_live_reload(sst_live *live); // The programs whose files have changed.

bool sst_live_may_read(const sst_live *live, const char *file);
bool sst_live_may_write(const sst_live *live, const char *file);

json_t *sst_live_catalog(sst_live *live, bool afresh); // Borrowed.

// ---- live_edits.c: each fails the request, and changes nothing, where it returns false ----

// The served scene; NULL fails the request. The second also needs it to take edits.
sst_live *sst_request_live(sst_request *request);
sst_live *sst_request_editable(sst_request *request);

// Makes `text` the scene's layer, as one change set. `gesture` may be NULL.
bool sst_live_edit(sst_request *request, const sst_text *text, const char *label,
                   const char *gesture);
bool sst_live_undo(sst_request *request, bool redo);
bool sst_live_save(sst_request *request, bool force);
bool sst_live_revert(sst_request *request);

// "cannot <what>: <reason>", for an errno value.
bool sst_request_fail_io(sst_request *request, const char *what, int error);

// Merges what is on disk into the history, or else notes a conflict.
sst_status sst_live_read_scene(sst_live *live);

// ---- live_findings.c ----

json_t *sst_finding_json(const sst_finding *finding);
void sst_live_hear(void *live, const sst_finding *finding); // A sink.

// Reports to the set of standing findings; and takes those of a rule out of it.
void sst_live_report(sst_live *live, const sst_rule *rule, const char *format, ...)
    SST_PRINTF(3, 4);
void sst_live_withdraw(sst_live *live, const sst_rule *rule);

// Brings `shown` up to date, and hands the caller's sink what is new in it.
void sst_live_show(sst_live *live);
json_t *sst_live_findings(sst_live *live); // {findings}
