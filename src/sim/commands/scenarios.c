// The commands that start and stop programs, take and give up control, and speak to people.
#include "sim/commands/commands.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/rhai/script.h"
#include "sim/programs/rhai/vet.h"

// The controller of what is possessed from outside the scene.
static const char person[] = "person";

static void note_error(void *user, const sst_finding *finding)
{
    sst_request *request = user;
    if (finding->severity == SST_ERROR && request->status == SST_REQUEST_OK) {
        sst_request_fail(request,
                         sst_equal(finding->rule, "program/trust") ? SST_REQUEST_FORBIDDEN
                                                                   : SST_REQUEST_BAD_PARAMETERS,
                         "%s:%u: %s", finding->file, finding->line, finding->message);
    }
}

// Until end_diversion, a program's errors fail the request, and are no faults of the scene.
static void divert(sst_program *program, sst_findings *findings, sst_request *request)
{
    sst_findings_init(findings, (sst_sink){note_error, request});
    program->findings = findings;
}

static bool end_diversion(sst_program *program, sst_findings *findings, const sst_request *request)
{
    sst_findings_flush(findings);
    sst_findings_free(findings);
    program->findings = program->runtime->findings;
    return request->status == SST_REQUEST_OK;
}

// `params` may also be JSON in a string, as LunCoSim sends it.
static bool take_parameters(sst_request *request, sst_program *program, const char *name)
{
    json_t *given = json_object_get(request->parameters, name);
    const char *text = json_string_value(given);
    if (!given || json_is_null(given) || (text && !*text)) {
        return true;
    }
    program->parameters = text ? json_loads(text, 0, NULL) : json_incref(given);
    if (!json_is_object(program->parameters)) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "'%s' must be an object",
                                name);
    }
    return true;
}

bool sst_request_program(sst_request *request, sst_entity *target, const char *file,
                         const char *text, const char *parameters, sst_program **slot)
{
    sst_program *program = sst_program_create(request->runtime, target);
    sst_findings findings;
    divert(program, &findings, request);
    bool compiled = take_parameters(request, program, parameters) &&
                    sst_program_from_file_or_text(program, file, text) &&
                    sst_program_compile(program);

    // A file may use an unknown name in code that never runs. So a file is refused for that only
    // where it would replace a running program.
    if (compiled && request->runtime->host.serves && (!file || *slot)) {
        sst_program_vet(program, *slot);
    }

    if (!end_diversion(program, &findings, request)) {
        sst_program_destroy(program);
        return false;
    }
    sst_program_install(program, slot);
    return true;
}

bool sst_request_vet_script(sst_request *request, const char *text)
{
    sst_program *program = sst_program_create(request->runtime, sst_root_entity(request->runtime));
    sst_findings findings;
    divert(program, &findings, request);
    if (sst_program_from_text(program, text, NULL) && program->backend == &sst_rhai_backend &&
        sst_program_compile(program)) {
        sst_program_vet(program, NULL);
    }
    bool fine = end_diversion(program, &findings, request);
    sst_program_destroy(program);
    return fine;
}

static bool run_scenario(sst_request *request)
{
    sst_entity *target = sst_request_entity(request, "target");
    const char *asset = sst_request_text(request, "source_asset", NULL);
    const char *file = asset ? sst_request_resolve(request, asset) : NULL;
    if (asset && !file) {
        sst_request_status status =
            request->runtime->host.serves ? SST_REQUEST_FORBIDDEN : SST_REQUEST_BAD_PARAMETERS;
        return sst_request_fail(request, status, "%s is not in the library, or the scene's folders",
                                asset);
    }
    return sst_request_program(request, target, file, sst_request_text(request, "source", ""),
                               "params", &target->scenario);
}

static bool stop_scenario(sst_request *request)
{
    const sst_entity *target = sst_request_entity(request, "target");
    if (!target->scenario) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS, "%s runs no scenario",
                                target->path);
    }
    sst_program_retire(target->scenario);
    return true;
}

static bool run_once(sst_request *request, const char *extension)
{
    sst_runtime *runtime = request->runtime;
    sst_program *program = sst_program_create(runtime, sst_root_entity(runtime));
    sst_findings findings;
    divert(program, &findings, request);
    if (sst_program_from_text(program, sst_request_text(request, "code", ""), extension) &&
        sst_program_compile(program)) {
        const sst_backend *backend = program->backend;
        if (backend->start) {
            backend->start(program, runtime->time);
        } else {
            backend->tick(program, runtime->time);
        }
        backend->stop(program);
    }

    bool done = end_diversion(program, &findings, request);
    request->data = done ? json_pack("{s:O?}", "result", program->result) : NULL;
    sst_program_destroy(program);
    return done;
}

static bool run_rhai(sst_request *request)
{
    return run_once(request, ".rhai");
}

static bool run_python(sst_request *request)
{
    return run_once(request, ".py");
}

// A program can take over control that a stopped program left behind, but not that of a running
// program. A person can take over any control.
static bool possess(sst_request *request)
{
    sst_entity *target = sst_request_entity(request, "target");
    const char *who = request->caller ? request->caller->path : person;
    if (target->controller && target->controller != who && !target->held && request->caller) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN, "%s is controlled by %s",
                                target->path, target->controller);
    }

    target->controller = who;
    target->held = false;
    if (request->caller) {
        request->caller->possessed = true;
    }
    return true;
}

static bool release(sst_request *request)
{
    sst_entity *target = sst_request_entity(request, "target");
    target->controller = NULL;
    target->held = false;
    return true;
}

static bool notify(sst_request *request)
{
    sst_runtime_emit(request->runtime, request->caller ? request->caller->owner : NULL,
                     "notification",
                     json_pack("{s:s}", "text", sst_request_text(request, "text", "")),
                     sst_request_text(request, "kind", "info"));
    return true;
}

static bool emit(sst_request *request)
{
    sst_runtime_emit(request->runtime, request->caller ? request->caller->owner : NULL,
                     sst_request_text(request, "name", ""),
                     json_incref(json_object_get(request->parameters, "value")), "info");
    return true;
}

// clang-format off
#define TARGET {"target", SST_TAKES_ENTITY, true, "That the script gets as `me`."}
#define PARAMS {"params", SST_TAKES_ANY, false, "An object, which the script reads as `params`."}
#define VESSEL {"target", SST_TAKES_ENTITY, true, "The vessel."}

const sst_command sst_scenario_commands[] = {
    {"RunScenario", "Starts a script or a tree on an entity, in place of its last scenario.",
     SST_PARAMETERS(TARGET, {"source", SST_TAKES_TEXT, true, "Rhai, or a tree's XML."}, PARAMS),
     false, run_scenario},
    {"RunScenarioAsset", "The same from a file, which is reloaded when it changes.",
     SST_PARAMETERS(TARGET, {"source_asset", SST_TAKES_TEXT, true, "A path, or a `lunco://` address."}, PARAMS),
     false, run_scenario},
    {"StopScenario", "Stops an entity's scenario.",
     SST_PARAMETERS({"target", SST_TAKES_ENTITY, true, "That runs it."}), false, stop_scenario},
    {"RunRhai", "Runs Rhai once, and gives its last expression: `{result}`.",
     SST_PARAMETERS({"code", SST_TAKES_TEXT, true, "The source."}), false, run_rhai},
    {"RunPython", "Runs Python once, under `--trust`, and gives its `outputs`: `{result}`.",
     SST_PARAMETERS({"code", SST_TAKES_TEXT, true, "The source."}), false, run_python},
    {"PossessVessel", "Takes control of an entity. A program cannot take it from another that is running.",
     SST_PARAMETERS(VESSEL, {"avatar", SST_TAKES_ANY, false, "LunCoSim's camera; not needed."}), false, possess},
    {"ReleaseVessel", "Gives up control.", SST_PARAMETERS(VESSEL), false, release},
    {"EmitEvent", "Sends an event, which programs hear in the next tick.",
     SST_PARAMETERS({"name", SST_TAKES_TEXT, true, "Of the event."}, {"value", SST_TAKES_ANY, false, "That it carries."}),
     false, emit},
    {"ShowNotification", "Sends the event `notification`, for people to read.",
     SST_PARAMETERS({"text", SST_TAKES_TEXT, true, "The message."},
                    {"kind", SST_TAKES_TEXT, false, "The event's severity; `info` by default."},
                    {"secs", SST_TAKES_NUMBER, false, "How long a viewer may show it."}),
     false, notify},
    {0}};
// clang-format on
