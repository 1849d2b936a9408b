// The commands that play, pause and push a served scene, and that ask for its state.
#include "serve/commands/table.h"
#include "serve/live/catalog.h"
#include "serve/live/findings.h"
#include "serve/live/playback.h"
#include "serve/live/request.h"
#include "serve/live/spring.h"
#include "sim/world/step.h"
#include "sim/world/world.h"

#define PUSH_SECONDS 0.5

enum { MOST_TICKS = 3600 }; // Of one Step.

// A program gets the state at once. A client gets it once the world has done what was asked.
static bool reply_with_state(sst_request *request, sst_live *live)
{
    if (request->caller) {
        request->data = sst_live_state(live);
    } else {
        live->replies_with_state = true;
    }
    return true;
}

// A client can cut a long Step short. The reply to that Step then has the time that was reached.
static void cancel_steps(const sst_request *request, sst_playback *playback)
{
    if (!request->caller) {
        sst_playback_cancel_steps(playback);
    }
}

static bool get_state(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }
    return reply_with_state(request, live);
}

static bool play(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }
    cancel_steps(request, live->playback);
    sst_playback_play(live->playback, request->runtime->time);
    return reply_with_state(request, live);
}

static bool pause_world(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }
    cancel_steps(request, live->playback);
    live->playback->playing = false;
    return reply_with_state(request, live);
}

static bool step(sst_request *request)
{
    double ticks = sst_request_number(request, "ticks", 1);
    if (ticks < 1 || ticks > MOST_TICKS || ticks != floor(ticks)) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "'ticks' is a whole number from 1 to %d", MOST_TICKS);
    }
    sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }

    // A spawn or an edit may call for a shorter step than the last.
    sst_world_fit_step(live->world);

    // Clients' steps add up. A program's do not, or one that asks in each tick would owe ever more.
    uint64_t steps = (uint64_t)fmax(1, round(ticks * request->runtime->tick / live->world->step));
    sst_playback_ask_steps(live->playback, steps, !request->caller);
    return reply_with_state(request, live);
}

static bool reset(sst_request *request)
{
    sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }
    cancel_steps(request, live->playback);
    live->playback->resetting = true;
    return reply_with_state(request, live);
}

static bool push_body(sst_request *request)
{
    const sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }
    const sst_entity *entity = sst_request_entity(request, "target");
    if (sst_motion_of(sst_description(request->runtime), entity->body) != SST_DYNAMIC) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s is no dynamic body",
                                entity->path);
    }

    sst_vec3 toward = sst_request_vector(request, "toward", (sst_vec3){NAN, NAN, NAN});
    double until = sst_finite(toward) ? request->runtime->time + PUSH_SECONDS : 0;
    *live->spring = (sst_drag_spring){.entity = entity->id,
                                      .anchor = sst_request_vector(request, "point", (sst_vec3){0}),
                                      .target = toward,
                                      .until = until};
    return true;
}

static bool list_findings(sst_request *request)
{
    const sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }
    request->data = sst_finding_sets_list(live->findings);
    return true;
}

static bool list_catalog(sst_request *request)
{
    const sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }
    request->data = json_pack("{s:O}", "entries", sst_spawn_catalog_entries(live->catalog));
    return true;
}

static bool rescan_catalog(sst_request *request)
{
    const sst_live *live = sst_request_live(request);
    if (!live) {
        return false;
    }
    sst_spawn_catalog_scan(live->catalog);
    return list_catalog(request);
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
