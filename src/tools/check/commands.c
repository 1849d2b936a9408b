// The commands that run `check` from inside a scene.
#include "sim/commands/commands.h"
#include "sim/programs/lifecycle.h"
#include "tools/check/check.h"
#include "usd/stage/schemas/schema.h"

typedef struct {
    const sst_runtime *lunco_scene; // The scene, if the report is to match LunCoSim's; else NULL.
    json_t *report;
} report_builder;

// Whether LunCoSim's linter would report a finding. Scripts that were written for that linter
// expect no findings that it does not give.
static bool lunco_would_report(const sst_runtime *runtime, const char *rule, const char *path)
{
    // That linter accepts a collider anywhere below a body, even inside another body.
    if (sst_equal(rule, "dynamic-body-no-collider")) {
        const sst_entity *top = sst_entity_find(runtime, path);
        for (const sst_entity *entity = top; entity; entity = sst_entity_walk(entity, top)) {
            if (entity->prim && sst_prim_has_api(entity->prim, "PhysicsCollisionAPI")) {
                return false;
            }
        }
    }
    return sst_lunco_linter_has(rule);
}

static void increment(json_t *report, const char *key)
{
    json_t *total = json_object_get(report, key);
    json_integer_set(total, json_integer_value(total) + 1);
}

// Adds a finding in LunCoSim's form, in which the rule's name is split at its slash and the subject
// is a prim.
static void add_finding(void *user, const sst_finding *finding)
{
    const char *slash = strchr(finding->rule, '/');
    const report_builder *builder = user;
    json_t *report = builder->report;
    if (builder->lunco_scene &&
        !lunco_would_report(builder->lunco_scene, slash + 1, finding->path)) {
        return;
    }

    if (finding->severity != SST_INFO) {
        increment(report, finding->severity == SST_ERROR ? "errors" : "warnings");
    }

    json_array_append_new(json_object_get(report, "findings"),
                          json_pack("{s:s%, s:s, s:s, s:s%, s:s, s:s, s:s, s:I}", "domain",
                                    finding->rule, (size_t)(slash - finding->rule), "rule",
                                    slash + 1, "severity", sst_severity_name(finding->severity),
                                    "subject", finding->path, strcspn(finding->path, "."),
                                    "message", finding->message, "hint", finding->hint, "file",
                                    finding->file, "line", (json_int_t)finding->line));
}

static json_t *check_file(const sst_runtime *runtime, const char *file, bool as_lunco)
{
    static const char *const profile = "lunco";
    json_t *report = json_pack("{s:i, s:i, s:[]}", "errors", 0, "warnings", 0, "findings");

    sst_check_options options = sst_check_defaults();
    report_builder builder = {as_lunco ? runtime : NULL, report};
    options.open = sst_options_of_scene(runtime, file);
    options.open.sink = (sst_sink){add_finding, &builder};
    options.profiles = &profile;
    options.profile_count = runtime->departures.lunco_lint ? 1 : 0;
    options.variants = SST_VARIANTS_SELECTED;

    sst_check_summary summary;
    sst_status status = sst_check_with(&runtime->host, &file, 1, &options, &summary);
    json_object_set_new(report, "ok", json_boolean(status == SST_OK));
    return report;
}

static bool run_lint(sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    if (!runtime->files->scene) {
        return sst_request_fail(request, SST_REQUEST_FAILED, "this world came from no file");
    }

    json_decref(runtime->commands->lint_report);
    runtime->commands->lint_report =
        check_file(runtime, runtime->files->scene, runtime->departures.lunco_lint);
    return true;
}

static bool lint_report(sst_request *request)
{
    if (!request->runtime->commands->lint_report && !run_lint(request)) {
        return false;
    }
    request->data = json_incref(request->runtime->commands->lint_report);
    return true;
}

static bool validate(sst_request *request)
{
    const char *path = sst_request_text(request, "path", "");
    const char *file =
        sst_runtime_resolve(request->runtime, request->caller ? request->caller->file : NULL, path);
    if (!file && request->runtime->host.serves) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN,
                                "%s is outside the folders of the scene, the twin and the library",
                                path);
    }
    if (!file || !sst_file_exists(file) || sst_folder_exists(file)) {
        return sst_request_fail(request, SST_REQUEST_NO_ENTITY, "there is no file %s", path);
    }

    request->data = check_file(request->runtime, file, false);
    return true;
}

// clang-format off
const sst_command sst_lint_commands[] = {
    {"RunLint", "Checks the scene's files as they are on disk, and keeps the report.", NULL, false, run_lint},
    {"LintReport", "That report: `{ok, errors, warnings, findings: [{domain, rule, severity, subject, message, hint, file, line}]}`.",
     NULL, true, lint_report},
    {"ValidateAsset", "The same report for another USD or program file.",
     SST_PARAMETERS({"path", SST_TAKES_TEXT, true, "A path, or a `lunco://` address."}), true, validate},
    {0}};
// clang-format on
