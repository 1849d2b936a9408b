// MuJoCo's own handler writes a log file and ends the process. This one comes back with a finding.
#include <setjmp.h>
#include <stdio.h>

#include "engine/rules.h"
#include "engine/state.h"

typedef struct {
    jmp_buf escape;
    char message[sizeof((mjLogMessage *)NULL)->subject];
} guard;

static _Thread_local guard *active;
static mjfLogHandler outer_handler; // For whatever else in the process uses MuJoCo.

static void handle(const mjLogMessage *message)
{
    if (!active && outer_handler) {
        outer_handler(message);
    } else if (active && message->level == mjLOG_ERROR) {
        (void)snprintf(active->message, sizeof active->message, "%s", message->subject);
        longjmp(active->escape, 1);
    }
}

static void install_handler(void)
{
    outer_handler = mju_setLogHandler(handle);
}

// All that a job allocates must belong to the engine, since an error leaves it at once.
bool sst_guarded(sst_engine *engine, bool (*job)(sst_engine *engine))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local guard own;
    pthread_once(&once, install_handler);
    active = &own;
    if (setjmp(own.escape)) {
        active = NULL;
        sst_physics_report(engine->physics, (sst_label){0}, &sst_rule_engine_failed,
                           "MuJoCo failed at %g s: %s", engine->time, own.message);
        return false;
    }
    bool done = job(engine);
    active = NULL;
    return done;
}
