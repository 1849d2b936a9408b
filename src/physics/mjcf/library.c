#include "physics/mjcf/library.h"

#include <setjmp.h>
#include <stdio.h>

#include "base/shared_library.h"
#include "physics/rules.h"

#define LOAD(name) mujoco->name = sst_library_require(&library, #name);

bool sst_mujoco_open(sst_mujoco *mujoco, sst_findings *findings)
{
    sst_library library;
    if (!sst_library_load(&library, SST_MUJOCO_LIBRARY, SST_MUJOCO_SONAME)) {
        sst_report(findings, &sst_rule_no_mujoco, (sst_location){0}, NULL,
                   "MuJoCo cannot be loaded: %s", library.problem);
        return false;
    }

    // The public handler of messages belongs to the whole process, and so to a host that uses
    // MuJoCo itself. This one belongs to a thread.
    SST_MUJOCO_CALLS(LOAD)
    mujoco->set_thread_handler = sst_library_require(&library, "_mjPRIVATE_setTlsLogHandler");

    // The layout of MuJoCo's structs changes with every version.
    if (library.missing || mujoco->mj_version() != mjVERSION_HEADER) {
        sst_report(findings, &sst_rule_no_mujoco, (sst_location){0}, NULL,
                   "the MuJoCo that was found is not the %s that simstage was built for",
                   SST_MUJOCO_SONAME);
        return false;
    }
    return true;
}

static void keep_message(sst_mujoco_message *message, const char *text)
{
    (void)snprintf(message->text, sizeof message->text, "%.*s", (int)sizeof message->text - 1,
                   sst_starts_with(text, "Error: ") ? text + strlen("Error: ") : text);
    for (char *at = strchr(message->text, '\n'); at; at = strchr(at, '\n')) {
        *at = at[1] ? ' ' : '\0';
    }
}

typedef struct {
    jmp_buf exit;
    sst_mujoco_message *message;
} mujoco_guard;

// A handler gets no pointer of ours.
static _Thread_local mujoco_guard *current_guard;

static void hear(const mjLogMessage *heard)
{
    mujoco_guard *guard = current_guard;
    if (heard->level == mjLOG_ERROR) {
        keep_message(guard->message, heard->subject);
        longjmp(guard->exit, 1);
    }
    if (heard->level == mjLOG_WARNING && !*guard->message->text) {
        keep_message(guard->message, heard->subject);
    }
}

static bool try_work(mujoco_guard *guard, void (*work)(void *user), void *user)
{
    if (setjmp(guard->exit) != 0) {
        return false;
    }
    work(user);
    return true;
}

bool sst_mujoco_guard(const sst_mujoco *mujoco, void (*work)(void *user), void *user,
                      sst_mujoco_message *message)
{
    mujoco_guard guard = {.message = message};
    mujoco_guard *outer_guard = current_guard;
    mjfLogHandler outer_handler = mujoco->set_thread_handler(hear);
    current_guard = &guard;

    bool finished = try_work(&guard, work, user);

    current_guard = outer_guard;
    mujoco->set_thread_handler(outer_handler);
    return finished;
}

typedef struct {
    sst_mujoco_run *run;
    const char *xml;
} mujoco_source;

static void compile(void *user)
{
    const mujoco_source *source = user;
    sst_mujoco_run *run = source->run;
    const sst_mujoco *mujoco = run->mujoco;

    char error[sizeof run->message.text] = "";
    mjSpec *spec = mujoco->mj_parseXMLString(source->xml, NULL, error, sizeof error);
    if (!spec) {
        keep_message(&run->message, error);
        return;
    }

    run->model = mujoco->mj_compile(spec, NULL);
    keep_message(&run->message, run->model ? "" : mujoco->mjs_getError(spec));
    mujoco->mj_deleteSpec(spec);
    if (!run->model) {
        return;
    }

    run->model->opt.disableflags |= mjDSBL_AUTORESET;
    run->data = mujoco->mj_makeData(run->model);
    if (run->model->nkey) {
        mujoco->mj_resetDataKeyframe(run->model, run->data, 0);
    }
    mujoco->mj_forward(run->model, run->data);
}

bool sst_mujoco_start(sst_mujoco_run *run, const sst_mujoco *mujoco, const char *xml)
{
    *run = (sst_mujoco_run){.mujoco = mujoco};
    return sst_mujoco_guard(mujoco, compile, &(mujoco_source){run, xml}, &run->message) &&
           run->data;
}

static void step(void *user)
{
    sst_mujoco_run *run = user;
    run->mujoco->mj_step(run->model, run->data);
}

bool sst_mujoco_step(sst_mujoco_run *run)
{
    bool sound = sst_mujoco_guard(run->mujoco, step, run, &run->message);
    for (int i = 0; i < mjNWARNING; i++) {
        sound &= run->data->warning[i].number == 0;
    }
    return sound;
}

void sst_mujoco_end(sst_mujoco_run *run)
{
    // An error leaves MuJoCo's stack in use, which it would complain of.
    if (run->data) {
        run->data->pstack = run->data->pbase = 0;
        run->mujoco->mj_deleteData(run->data);
    }
    if (run->model) {
        run->mujoco->mj_deleteModel(run->model);
    }
    run->data = NULL;
    run->model = NULL;
}
