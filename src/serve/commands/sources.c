// The commands that list the programs of a served scene, and read and write their source.
#include <inttypes.h>

#include "serve/commands/table.h"
#include "serve/live/ops.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/rhai/vet.h"
#include "sim/rules.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

enum { LARGEST_TEXT = 16 << 20 };

static bool list_programs(sst_request *request)
{
    static const char *const phases[] = {"ready", "running", "stopped", "faulted"};
    const sst_runtime *runtime = request->runtime;
    json_t *list = json_array();
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        const sst_program *it = runtime->programs->all.items[i];
        if (!it->retired) {
            json_array_append_new(
                list, json_pack("{s:o, s:s?, s:s, s:o, s:b, s:b}", "path", sst_json_text(it->path),
                                "backend", it->backend ? it->backend->name : NULL, "phase",
                                phases[it->phase], "file", sst_json_text(it->file), "inline",
                                it->inlined, "realtime_safe", it->realtime_safe));
        }
    }
    request->data = json_pack("{s:o}", "programs", list);
    return true;
}

static json_t *version_of(const sst_text *text)
{
    return json_sprintf("%016" PRIx64, sst_hash_bytes(text->items, text->count));
}

// The caller frees the text, also on failure.
static bool read_text(sst_request *request, const char *path, sst_text *text)
{
    const sst_live *live = sst_live_of(request->runtime);
    if (!sst_request_file(request, path)) {
        return false;
    }

    sst_file file = {0};
    int error = 0;
    if (live->history.started && sst_equal(path, live->scene)) {
        const sst_text *edited = sst_live_text(live);
        *text = sst_text_of(edited->items, edited->count);
    } else {
        error = sst_file_read(path, &file);
        *text = sst_text_of(file.bytes, error ? 0 : SST_MIN(file.size, LARGEST_TEXT + 1));
    }

    sst_file_close(&file);
    if (error) {
        return sst_request_fail(request, SST_REQUEST_NO_ENTITY, "cannot read %s: %s", path,
                                strerror(error));
    }

    json_t *valid = text->count <= LARGEST_TEXT && strlen(text->items) == text->count
                        ? json_string(text->items)
                        : NULL;
    json_decref(valid);
    return valid ||
           sst_request_fail(request, SST_REQUEST_BAD_PARAMETERS,
                            "%s is not UTF-8 text of at most %d MiB", path, LARGEST_TEXT >> 20);
}

static bool read_file(sst_request *request)
{
    const char *file = sst_request_live(request)
                           ? sst_request_file(request, sst_request_text(request, "file", ""))
                           : NULL;
    if (file && !sst_is_layer_name(file) && !sst_backend_for(file) &&
        !sst_has_extension(file, ".wgsl") && !sst_equal(sst_file_name(file), "twin.toml")) {
        return sst_request_fail(request, SST_REQUEST_FORBIDDEN, "%s is no layer, program or shader",
                                file);
    }

    sst_text text = {0};
    if (file && read_text(request, file, &text)) {
        request->data = json_pack("{s:o, s:s, s:o}", "file", sst_json_text(file), "text",
                                  text.items, "version", version_of(&text));
    }
    free(text.items);
    return request->data != NULL;
}

// A program that never runs, and whose faults are not the scene's.
typedef struct {
    sst_request *request;
    sst_program *program;
    sst_text text; // Of its source, as that is now.
    sst_findings own, *scenes;
    json_t *findings;
    bool has_dead_hook; // A function is meant as a hook, and would never be called.
} trial;

// Lines count in the source. A fault that lies elsewhere says where in its message.
static void note_finding(void *user, const sst_finding *finding)
{
    trial *self = user;
    self->has_dead_hook |= sst_equal(finding->rule, sst_rule_program_hook.name);
    json_t *it = sst_finding_json(finding);
    const char *name = self->program->source.name;
    if (finding->line && (!name || !sst_equal(finding->file, name))) {
        json_object_set_new(it, "line", json_integer(0));
        json_object_set_new(it, "message",
                            json_sprintf("%s:%u: %s", sst_file_name(finding->file), finding->line,
                                         finding->message));
    }
    json_array_append_new(self->findings, it);
}

static bool begin(trial *self, sst_request *request)
{
    sst_runtime *runtime = request->runtime;
    sst_entity *entity = sst_request_entity(request, "path");
    *self = (trial){.request = request, .scenes = runtime->findings, .findings = json_array()};
    sst_findings_init(&self->own, (sst_sink){note_finding, self});
    runtime->findings = &self->own;
    sst_program *it = self->program = sst_program_create(runtime, entity);
    const sst_program *scenario = entity->scenario;
    if (!sst_request_live(request)) {
        return false;
    }
    if (entity->prim && sst_prim_has_api(entity->prim, "LunCoProgramAPI")) {
        it->prim = entity->prim;
        sst_program_from_prim(it);
    } else if (scenario) {
        (void)(scenario->file ? sst_program_from_file(it, scenario->file)
                              : sst_program_from_text(it, scenario->source.text, NULL));
    }

    sst_findings_flush(&self->own);
    json_array_clear(self->findings);
    if (!it->backend || (!it->file && !it->inlined)) {
        return sst_request_fail(request, SST_REQUEST_NO_ENTITY,
                                "%s has no source of its own to open", entity->path);
    }
    if (it->inlined) {
        self->text = sst_text_of(it->source.text, it->source.size);
    }
    return it->inlined || read_text(request, it->file, &self->text);
}

static bool end(trial *self, bool done)
{
    self->request->runtime->findings = self->scenes;
    sst_program_destroy(self->program);
    sst_findings_free(&self->own);
    json_decref(self->findings);
    free(self->text.items);
    return done;
}

static bool get_source(sst_request *request)
{
    trial self;
    if (begin(&self, request)) {
        request->data = json_pack(
            "{s:o, s:s, s:o, s:b, s:o}", "text", sst_json_text(self.text.items), "backend",
            self.program->backend->name, "file", sst_json_text(self.program->file), "inline",
            self.program->inlined, "version", version_of(&self.text));
    }
    return end(&self, request->data != NULL);
}

// Inline text is given a name beside its layer, so that lines count in it and imports are found.
static bool compiles(trial *self, const char *text)
{
    sst_program *it = self->program;
    sst_arena *arena = &it->runtime->arena;
    const char *name = it->file;
    sst_source_free(&it->source);
    if (it->inlined) {
        const char *layer = it->prim ? sst_prim_location(it->prim, "info:sourceCode").source->name
                                     : it->runtime->files->scene;
        sst_program_from_text(it, text, NULL);
        name = sst_file_join(arena, sst_file_folder(arena, layer), "(inline source)");
        it->inlined = false;
    }

    // A copy, since compiled scripts are known by the address of their text.
    text += sst_byte_order_mark(text);
    it->source = (sst_source){
        .name = name, .text = sst_arena_format(arena, "%s", text), .size = strlen(text)};
    const sst_program *running = it->prim ? it->entity->program : it->entity->scenario;
    bool fine = it->backend && sst_program_compile(it) && sst_program_vet(it, running);
    sst_findings_flush(&self->own);
    return fine && !self->has_dead_hook;
}

static bool store(const trial *self, const char *text)
{
    sst_request *request = self->request;
    const sst_program *program = self->program;
    if (program->file) {
        return sst_live_edit_file(request, program->file, &self->text,
                                  &(sst_text){(char *)text, strlen(text), 0});
    }
    if (!program->prim) {
        return sst_request_program(request, program->entity, NULL, text, "params",
                                   &program->entity->scenario);
    }

    json_t *ops = json_array();
    sst_ops_set(ops, program->path, "info:sourceCode", NULL, json_string(text));
    bool done = sst_ops_apply(request, ops, NULL, NULL);
    json_decref(ops);
    return done;
}

static bool set_source(sst_request *request)
{
    trial self;
    if (!begin(&self, request)) {
        return end(&self, false);
    }

    const json_t *known = json_object_get(request->parameters, "version");
    json_t *present = version_of(&self.text);
    bool outdated = json_is_string(known) && !json_equal(known, present);
    json_decref(present);
    if (outdated) {
        return end(&self, sst_request_fail(request, SST_REQUEST_CONFLICT,
                                           "the source of %s has changed since it was read",
                                           self.program->path));
    }

    const char *text = sst_request_text(request, "text", "");
    bool applied = compiles(&self, text);
    request->runtime->findings = self.scenes;
    if (applied && !store(&self, text)) {
        return end(&self, false);
    }

    request->data =
        json_pack("{s:b, s:o, s:O}", "applied", applied, "version",
                  version_of(applied ? &(sst_text){(char *)text, strlen(text), 0} : &self.text),
                  "findings", self.findings);
    return end(&self, true);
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
