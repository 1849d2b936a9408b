// MuJoCo's own handler writes a log file and ends the process. This one comes back with a finding.
#include <setjmp.h>
#include <stdio.h>

#include "base/task.h"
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

void sst_heed_lack_of_memory(const char *message)
{
    if (sst_current_task() &&
        (strcasestr(message, "could not allocate") || strstr(message, "bad_alloc"))) {
        sst_out_of_memory();
    }
}

static void delete_model(void *model)
{
    mj_deleteModel(model);
}

static void delete_data(void *data)
{
    mj_deleteData(data);
}

void sst_hold_model(sst_engine *engine)
{
    engine->holdings[0] = sst_task_hold(delete_model, engine->model);
}

void sst_make_data(sst_engine *engine, mjData **data)
{
    *data = mj_makeData(engine->model);
    engine->holdings[data == &engine->data ? 1 : 2] = sst_task_hold(delete_data, *data);
}

typedef struct {
    sst_engine *engine;
    bool (*job)(sst_engine *engine);
    bool done;
} guarded_job;

static void run_guarded(void *user)
{
    static _Thread_local guard own;
    guarded_job *call = user;
    active = &own;
    if (setjmp(own.escape)) {
        active = NULL;
        sst_heed_lack_of_memory(own.message);
        sst_physics_report(call->engine->physics, (sst_label){0}, &sst_rule_engine_failed,
                           "MuJoCo failed at %g s: %s", call->engine->time, own.message);
        return;
    }
    call->done = call->job(call->engine);
}

// All that a job allocates must belong to the engine, since an error leaves it at once.
bool sst_guarded(sst_engine *engine, bool (*job)(sst_engine *engine))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);

    guarded_job call = {engine, job, false};
    bool had_memory = sst_try(sst_current_task(), run_guarded, &call);
    active = NULL;
    if (!had_memory) {
        sst_out_of_memory();
    }
    return call.done;
}
