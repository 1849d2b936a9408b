// A served scene: its files, its edits, and the world that follows both. One thread at a time.
//
// A command may come from a script in the middle of a tick, when the world cannot be replaced. So
// commands only ask for that, and it is done after them.
#pragma once

#include <sys/stat.h>

#include "serve/twin/history.h"
#include "serve/twin/twin.h"
#include "sim/programs/command.h"
#include "simstage/server.h"

typedef struct sst_live sst_live;

enum { SST_LARGEST_EDITED = 64 << 20 };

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
    sst_host host; // That each of its worlds gets.
    sst_arena arena;
    sst_twin twin;
    const char *scene;
    SST_VECTOR(const char *) folders; // That requests may reach, with their links followed.
    const char *built_in;             // That library, which they may only read; may be NULL.

    // The scene's own layer. Its history is not started where it cannot be edited.
    sst_history history;
    bool binary;
    char *gesture;        // Of the last edit; NULL where the next cannot join it.
    size_t program_steps; // How many of the last edits in a row came from untrusted programs.
    sst_map by_programs;  // The values that those last set, by sst_claim's place.

    // The scene's file, and how that stands to the history.
    sst_text disk;     // What it had when it last parsed.
    sst_text merged;   // A clean merge that runs, and that the history has yet to take; or zeroed.
    json_t *conflicts; // As sst_merge lists them.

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
    uint64_t steps_asked, steps_given; // By all the Step commands so far.
    double epoch; // The wall clock at the world's time zero, had it never paused.
    sst_tug tug;

    // Sets of findings: about the twin, about why the scene's file cannot be read, about files that
    // the world could not take, about the stage, and about the run. `hearing` is the one that gets
    // what is reported now.
    sst_findings findings;
    json_t *standing, *unread, *refused, *composed, *running, *hearing;
    json_t *shown;
    uint64_t shown_revision;
    bool unshown;

    // Gets "log" and "signal" messages, which it borrows. May be NULL.
    void (*listen)(void *user, const char *event, json_t *data);
    void *listener;
};

// ---- live.c ----

// The served scene that a runtime runs; NULL unless it is served.
static inline sst_live *sst_live_of(const sst_runtime *runtime)
{
    return runtime->host.serves ? runtime->host.user : NULL;
}

// `host` has the commands.
sst_status sst_live_open(const char *path, const sst_server_options *options, sst_host host,
                         sst_live **live);
void sst_live_close(sst_live *live); // Accepts NULL.

// Takes changes on disk, and simulates up to the wall clock. False where it has not got that far.
bool sst_live_advance(sst_live *live);

// The reply to a command that asks for steps waits for sst_live_advance to run them.
typedef struct {
    uint64_t steps; // That must have been given.
    bool with_state;
} sst_wait;

// Runs a command from outside the scene, and lets the world take what it asked for. Call
// sst_live_complete once the wait is over, to complete the request's data.
sst_wait sst_live_command(sst_live *live, const char *name, sst_request *request);
void sst_live_complete(const sst_live *live, sst_wait wait, sst_request *request);

static inline bool sst_live_is_over(const sst_live *live, sst_wait wait)
{
    return live->steps_given >= wait.steps;
}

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

// Writes the file of a program, which has `before`, as one step of undo.
bool sst_live_edit_file(sst_request *request, const char *file, const sst_text *before,
                        const sst_text *after);

// With `skip_file`, a step that wrote a program's file is passed over.
bool sst_live_undo(sst_request *request, bool redo, bool skip_file);

// "cannot <what>: <reason>", for an errno value.
bool sst_request_fail_io(sst_request *request, const char *what, int error);

bool sst_request_can_write(sst_request *request, const char *file); // It is not read-only.

// Ends a request that has changed the history, and returns true.
bool sst_live_changed(sst_request *request, const char *gesture);
void sst_live_end_gesture(sst_live *live); // The next edit is a step of its own.

// ---- live_disk.c ----

const sst_text *sst_live_text(const sst_live *live); // Of the scene's own layer, as it runs.
bool sst_live_is_unsaved(const sst_live *live);
bool sst_live_matches_file(const sst_live *live); // Nothing is unsaved, and the file can be read.
bool sst_live_has_conflict(const sst_live *live);

// Reads the scene's file, and judges. It fails only where there is no history to go on with.
sst_status sst_live_read_scene(sst_live *live);

// Merges the file's changes with the edits, or lists the conflicts. Call it after either changes.
void sst_live_judge(sst_live *live);

// Puts `merged` in the history, as must be done before any other change. 0 or an errno value.
int sst_live_take_merge(sst_live *live);

bool sst_live_save(sst_request *request, bool force);
bool sst_live_revert(sst_request *request);

// ---- live_trust.c ----

bool sst_request_is_untrusted(const sst_request *request); // From a program, without --trust.

// False fails such a request with "a program may <deed> only under --trust".
bool sst_request_needs_trust(sst_request *request, const char *deed);

// One value that a program's edit sets. Both are hashes.
typedef struct {
    uint64_t place, value;
} sst_claim;

typedef SST_VECTOR(sst_claim) sst_claims;

// False fails an untrusted request that would lose a person's work by making `text` the layer.
bool sst_request_may_edit(sst_request *request, const sst_text *text, sst_claims *claims);

// ---- live_findings.c ----

json_t *sst_finding_json(const sst_finding *finding);
void sst_live_hear(void *live, const sst_finding *finding); // A sink.

// The first error of a set that is not in `known`, which may be NULL. NULL where there is none.
const json_t *sst_first_error(json_t *set, const json_t *known);

// Reports to the set of standing findings; and takes those of a rule out of it.
void sst_live_report(sst_live *live, const sst_rule *rule, const char *format, ...)
    SST_PRINTF(3, 4);
void sst_live_withdraw(sst_live *live, const sst_rule *rule);

// Brings `shown` up to date, and hands the caller's sink what is new in it.
void sst_live_show(sst_live *live);
json_t *sst_live_findings(sst_live *live); // {findings}
