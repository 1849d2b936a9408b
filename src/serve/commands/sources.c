// The commands that list the programs of a served scene, and read and write their source.
#include <inttypes.h>

#include "serve/commands/table.h"
#include "serve/live/edits.h"
#include "serve/live/layer.h"
#include "serve/live/ops.h"
#include "serve/live/request.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/rhai/vet.h"
#include "sim/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

enum { LARGEST_TEXT = 16 << 20 };

static json_t *describe_program(const sst_program *program)
{
    static const char *const phases[] = {"ready", "running", "stopped", "faulted"};
    const char *backend = program->backend ? program->backend->name : NULL;
    return json_pack("{s:o, s:s?, s:s, s:o, s:b, s:b}", "path", sst_json_text(program->path),
                     "backend", backend, "phase", phases[program->phase], "file",
                     sst_json_text(program->file), "inline", program->inlined, "realtime_safe",
                     program->realtime_safe);
}

static bool list_programs(sst_request *request)
{
    const sst_runtime *runtime = request->runtime;
    json_t *list = json_array();
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const sst_program *program = runtime->programs->all.items[i];
        if (!program->retired) {
            json_array_append_new(list, describe_program(program));
        }
    }
    request->data = json_pack("{s:o}", "programs", list);
    return true;
}

// ---- Files ----

static json_t *version_of(const sst_text *text)
{
    return json_sprintf("%016" PRIx64, sst_hash_bytes(text->items, text->count));
}

// Whether the text is small enough to send, and is UTF-8 with no NUL.
static bool can_be_sent(const sst_text *text)
{
    if (text->count > LARGEST_TEXT || strlen(text->items) != text->count) {
        return false;
    }
    json_t *json = json_string(text->items);
    bool valid = json != NULL;
    json_decref(json);
    return valid;
}

// The scene's own file is read with its unsaved edits. The caller frees the text, also on failure.
static bool read_text(sst_request *request, const char *path, sst_text *text)
{
    if (!sst_request_file(request, path)) {
        return false;
    }

    const sst_edited_layer *layer = sst_live_of(request->runtime)->layer;
    if (sst_edited_layer_is_editable(layer) && sst_equal(path, layer->file)) {
        const sst_text *edited = sst_edited_layer_text(layer);
        *text = sst_text_of(edited->items, edited->count);
    } else {
        sst_file file = {0};
        int error = sst_file_read(path, &file);
        if (error) {
            return sst_request_fail(request, SST_REQUEST_NO_ENTITY, "cannot read %s: %s", path,
                                    strerror(error));
        }
        *text = sst_text_of(file.bytes, SST_MIN(file.size, LARGEST_TEXT + 1));
        sst_file_close(&file);
    }

    if (!can_be_sent(text)) {
        return sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                                "%s is not UTF-8 text of at most %d MiB", path, LARGEST_TEXT >> 20);
    }
    return true;
}

static bool is_source_file(const char *file)
{
    return sst_is_layer_name(file) || sst_backend_for(file) || sst_has_extension(file, ".wgsl") ||
           sst_equal(sst_file_name(file), "twin.toml");
}

static bool read_file(sst_request *request)
{
    if (!sst_request_live(request)) {
        return false;
    }
    const char *file = sst_request_file(request, sst_request_text(request, "file", ""));
    if (!file) {
        return false;
    }
    if (!is_source_file(file)) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN, "%s is no layer, program or shader",
                                file);
    }

    sst_text text = {0};
    if (read_text(request, file, &text)) {
        request->data = json_pack("{s:o, s:s, s:o}", "file", sst_json_text(file), "text",
                                  text.items, "version", version_of(&text));
    }
    free(text.items);
    return request->data != NULL;
}

// ---- The source of a program ----

// A scratch copy of an entity's program, which is compiled and never runs. While the copy is open,
// the runtime reports to it, so that faults of a proposed source are not among the scene's
// findings.
typedef struct {
    sst_request *request;
    sst_program *program;
    sst_text text; // The source as it is now.
    sst_findings collector;
    sst_findings *scene_findings; // Where the runtime reported before.
    json_t *findings;
    bool has_dead_hook; // A function is meant as a hook, and would never be called.
} scratch_program;

// Lines count in the source. A fault that lies elsewhere says where in its message.
static void collect_finding(void *user, const sst_finding *finding)
{
    scratch_program *scratch = user;
    scratch->has_dead_hook |= sst_equal(finding->rule, sst_rule_program_hook.name);

    json_t *json = sst_finding_json(finding);
    const char *name = scratch->program->source.name;
    if (finding->line && (!name || !sst_equal(finding->file, name))) {
        json_object_set_new(json, "line", json_integer(0));
        json_object_set_new(json, "message",
                            json_sprintf("%s:%u: %s", sst_file_name(finding->file), finding->line,
                                         finding->message));
    }
    json_array_append_new(scratch->findings, json);
}

// Gives the program the source of the entity's prim, or else that of the entity's scenario.
static void copy_source(sst_program *program, const sst_entity *entity)
{
    const sst_program *scenario = entity->scenario;
    if (entity->prim && sst_prim_has_api(entity->prim, "LunCoProgramAPI")) {
        program->prim = entity->prim;
        sst_program_from_prim(program);
    } else if (scenario && scenario->file) {
        (void)sst_program_from_file(program, scenario->file);
    } else if (scenario) {
        (void)sst_program_from_text(program, scenario->source.text, NULL);
    }
}

// Close the copy, also after a failure.
static bool open_scratch(scratch_program *scratch, sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    sst_entity *entity = sst_request_entity(request, "path");
    *scratch = (scratch_program){
        .request = request, .scene_findings = runtime->findings, .findings = json_array()};
    sst_findings_init(&scratch->collector, (sst_sink){collect_finding, scratch});
    runtime->findings = &scratch->collector;
    sst_program *program = sst_program_create(runtime, entity);
    scratch->program = program;
    if (!sst_request_live(request)) {
        return false;
    }

    // The scene has reported the faults of the present source already.
    copy_source(program, entity);
    sst_findings_flush(&scratch->collector);
    json_array_clear(scratch->findings);

    if (!program->backend || (!program->file && !program->inlined)) {
        return sst_request_fail(request, SST_REQUEST_NO_ENTITY,
                                "%s has no source of its own to open", entity->path);
    }
    if (program->inlined) {
        scratch->text = sst_text_of(program->source.text, program->source.size);
        return true;
    }
    return read_text(request, program->file, &scratch->text);
}

static void close_scratch(scratch_program *scratch)
{
    scratch->request->runtime->findings = scratch->scene_findings;
    sst_program_destroy(scratch->program);
    sst_findings_free(&scratch->collector);
    json_decref(scratch->findings);
    free(scratch->text.items);
}

static bool get_source(sst_request *request)
{
    scratch_program scratch;
    if (open_scratch(&scratch, request)) {
        const sst_program *program = scratch.program;
        request->data =
            json_pack("{s:o, s:s, s:o, s:b, s:o}", "text", sst_json_text(scratch.text.items),
                      "backend", program->backend->name, "file", sst_json_text(program->file),
                      "inline", program->inlined, "version", version_of(&scratch.text));
    }
    close_scratch(&scratch);
    return request->data != NULL;
}

// Inline text is given a name beside its layer, so that lines count in it and imports are found.
static const char *inline_source_name(const sst_program *program)
{
    sst_arena *arena = &program->runtime->arena;
    const char *layer = program->runtime->files->scene;
    if (program->prim) {
        layer = sst_prim_location(program->prim, "info:sourceCode").source->name;
    }
    return sst_file_join(arena, sst_file_folder(arena, layer), "(inline source)");
}

// Returns whether the text may replace the program's source.
static bool compile(scratch_program *scratch, const char *text)
{
    sst_program *program = scratch->program;
    const char *name = program->file;
    sst_source_free(&program->source);
    if (program->inlined) {
        name = inline_source_name(program);
        sst_program_from_text(program, text, NULL);
        program->inlined = false;
    }

    // The text is copied, since compiled scripts are known by the address of their text.
    text += sst_byte_order_mark(text);
    const char *copy = sst_arena_format(&program->runtime->arena, "%s", text);
    program->source = (sst_source){.name = name, .text = copy, .size = strlen(text)};

    const sst_entity *entity = program->entity;
    const sst_program *running = program->prim ? entity->program : entity->scenario;
    bool valid = false;
    if (program->backend && sst_program_compile(program)) {
        valid = sst_program_vet(program, running);
    }
    sst_findings_flush(&scratch->collector);
    return valid && !scratch->has_dead_hook;
}

// Puts the text where the source is kept: in a file, in a running scenario, or in the layer.
static bool store(const scratch_program *scratch, const sst_text *text)
{
    sst_request *request = scratch->request;
    const sst_program *program = scratch->program;
    if (program->file) {
        return sst_live_edit_file(request, program->file, &scratch->text, text);
    }
    if (!program->prim) {
        return sst_request_program(request, program->entity, NULL, text->items, "params",
                                   &program->entity->scenario);
    }

    json_t *ops = json_array();
    sst_ops_set(ops, program->path, "info:sourceCode", NULL, json_string(text->items));
    bool applied = sst_ops_apply(request, ops, NULL, NULL);
    json_decref(ops);
    return applied;
}

static bool replace_source(scratch_program *scratch)
{
    sst_request *request = scratch->request;
    const json_t *expected = json_object_get(request->parameters, "version");
    json_t *present = version_of(&scratch->text);
    bool outdated = json_is_string(expected) && !json_equal(expected, present);
    json_decref(present);
    if (outdated) {
        return sst_request_fail(request, SST_REQUEST_CONFLICT,
                                "the source of %s has changed since it was read",
                                scratch->program->path);
    }

    const char *source = sst_request_text(request, "text", "");
    const sst_text text = {.items = (char *)source, .count = strlen(source)};
    bool valid = compile(scratch, source);

    // What storing the source reports is about the scene.
    request->runtime->findings = scratch->scene_findings;
    if (valid && !store(scratch, &text)) {
        return false;
    }

    request->data =
        json_pack("{s:b, s:o, s:O}", "applied", valid, "version",
                  version_of(valid ? &text : &scratch->text), "findings", scratch->findings);
    return true;
}

static bool set_source(sst_request *request)
{
    scratch_program scratch;
    bool succeeded = open_scratch(&scratch, request);
    if (succeeded) {
        succeeded = replace_source(&scratch);
    }
    close_scratch(&scratch);
    return succeeded;
}

// clang-format off
#define PROGRAM {"path", SST_TAKES_ENTITY, true, "The program's prim, or an entity that runs a scenario."}

const sst_command sst_source_commands[] = {
    {"ListPrograms", "Every program: `{programs: [{path, backend, phase, file, inline, realtime_safe}]}`.",
     NULL, true, list_programs},
    {"GetProgramSource", "The source of a program of a served scene: `{text, backend, file, inline, version}`.",
     SST_PARAMETERS(PROGRAM), true, get_source},
    {"SetProgramSource", "Replaces that source, if it compiles and all its names are known: `{applied, version, findings}`.",
     SST_PARAMETERS(PROGRAM, {"text", SST_TAKES_TEXT, true, "The whole source."},
                    {"version", SST_TAKES_TEXT, false, "As it was read. If it has changed since, nothing is written."}),
     false, set_source},
    {"ReadFile", "A layer, program or shader in a served scene's folders: `{file, text, version}`.",
     SST_PARAMETERS({"file", SST_TAKES_TEXT, true, "A path or an address."}), true, read_file},
    {0}};
// clang-format on
