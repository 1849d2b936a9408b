// The commands that play, pause and poke a served scene, and ask how it stands.
#include "base/clock.h"
#include "serve/commands/table.h"
#include "serve/live/live.h"
#include "sim/world/world.h"

#define TUG_SECONDS 0.5

enum { MOST_STEPPED = 3600 };

// Whether the scene is served; the reply is then its state, once the world has done as asked.
static bool get_state(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    if (live && request->caller) {
        request->data = sst_live_state(live);
    } else if (live) {
        live->replies_with_state = true;
    }
    return live != NULL;
}

// A person can cut a long Step short. Its reply then has the time that was reached.
static void cancel_steps(const sst_request *request)
{
    sst_live *live = sst_live_of(request->runtime);
    if (live && !request->caller) {
        live->steps_given = live->steps_asked;
    }
}

static bool play(sst_request *request)
{
    cancel_steps(request);
    sst_live *live = sst_live_of(request->runtime);
    if (live && !live->playing) {
        live->playing = true;
        live->epoch = sst_wall_clock() - request->runtime->time;
    }
    return get_state(request);
}

static bool pause_world(sst_request *request)
{
    cancel_steps(request);
    if (sst_live_of(request->runtime)) {
        sst_live_of(request->runtime)->playing = false;
    }
    return get_state(request);
}

static bool step(sst_request *request)
{
    double ticks = sst_request_number(request, "ticks", 1);
    if (ticks < 1 || ticks > MOST_STEPPED || ticks != floor(ticks)) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "'ticks' is a whole number from 1 to %d", MOST_STEPPED);
    }

    sst_live *live = sst_live_of(request->runtime);
    if (live) {
        // People's steps add up. A program's do not, or one that asks in each tick would owe ever
        // more.
        uint64_t steps =
            (uint64_t)fmax(1, round(ticks * request->runtime->tick / live->world->step));
        uint64_t from = request->caller ? live->steps_given : live->steps_asked;
        live->steps_asked = SST_MAX(live->steps_asked, from + steps);
        live->playing = false;
    }
    return get_state(request);
}

static bool reset(sst_request *request)
{
    cancel_steps(request);
    if (sst_live_of(request->runtime)) {
        sst_live_of(request->runtime)->resetting = true;
    }
    return get_state(request);
}

static bool push_body(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    const sst_entity *target = sst_request_entity(request, "target");
    sst_vec3 toward = sst_request_vector(request, "toward", (sst_vec3){NAN, NAN, NAN});
    if (live && sst_motion_of(sst_description(request->runtime), target->body) != SST_DYNAMIC) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s is no dynamic body",
                                target->path);
    }
    if (live) {
        live->tug =
            (sst_tug){target->id, sst_request_vector(request, "point", (sst_vec3){0}), toward,
                      sst_finite(toward) ? request->runtime->time + TUG_SECONDS : 0};
    }
    return live != NULL;
}

static bool list_findings(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    request->data = live ? sst_live_findings(live) : NULL;
    return live != NULL;
}

static bool give_catalog(sst_request *request, bool afresh)
{
    sst_live *live = sst_request_live(request);
    request->data = live ? json_pack("{s:O}", "entries", sst_live_catalog(live, afresh)) : NULL;
    return live != NULL;
}

static bool list_catalog(sst_request *request)
{
    return give_catalog(request, false);
}

static bool rescan_catalog(sst_request *request)
{
    return give_catalog(request, true);
}

// clang-format off
const sst_command sst_session_commands[] = {
    {"GetState", "The [state](serving.md#looking) of a served scene.", NULL, true, get_state},
    {"Play", "Lets a served scene run in real time.", NULL, false, play},
    {"Pause", "Stops its clock.", NULL, false, pause_world},
    {"Step", "Pauses it, and runs some ticks.",
     SST_PARAMETERS({"ticks", SST_TAKES_NUMBER, false, "From 1, the default, to 3600."}), false, step},
    {"Reset", "Starts it again at time zero, with its edits.", NULL, false, reset},
    {"PushBody", "Pulls a body of a served scene on a spring, for half a second or until the next call.",
     SST_PARAMETERS({"target", SST_TAKES_ENTITY, true, "A dynamic body."},
                    {"point", SST_TAKES_VECTOR, false, "Where the spring holds it, in its own frame."},
                    {"toward", SST_TAKES_VECTOR, false, "The spring's other end, in the world. Without it, it lets go."}),
     false, push_body},
    {"ListFindings", "What is wrong with a served scene now: `{findings}`.", NULL, true, list_findings},
    {"ListSpawnCatalog", "What a served scene can spawn: `{entries}`.", NULL, true, list_catalog},
    {"RescanSpawnCatalog", "The same, read again from the files.", NULL, false, rescan_catalog},
    {0}};
// clang-format on
