#include "sim/runtime/inputs.h"

#include "lang/modelica/rules.h"
#include "physics/import/formats.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/python/imports.h"
#include "sim/rules.h"
#include "sim/runtime/check.h"
#include "sim/runtime/runtime.h"
#include "usd/stage/assets/asset_cache.h"
#include "usd/stage/assets/closure.h"
#include "usd/stage/assets/material_files.h"
#include "usd/stage/rules.h"

enum { AS_FILE, AS_PROGRAM_FILE };

// A program that some layer names, perhaps in a variant that is not selected.
typedef struct {
    const char *file;           // Its source; or the layer that holds `code`.
    const char *code;           // NULL unless it is inline.
    const char *sub_identifier; // May be NULL.
} named_program;

typedef struct {
    sst_inputs *inputs;
    sst_arena arena;
    SST_VECTOR(named_program) programs;
    sst_map named;
    const sst_asset *layer; // Whose asset paths are being heard.
} gatherer;

static sst_name name_of(sst_inputs *inputs, const char *text)
{
    if (!inputs->names) {
        inputs->names = sst_interner_create();
    }
    return sst_intern_text(inputs->names, text, strlen(text));
}

void sst_inputs_add(sst_inputs *inputs, const char *file)
{
    sst_arena arena = {0};
    sst_name path = name_of(inputs, sst_file_on_disk(&arena, sst_file_absolute(&arena, file)));
    if (sst_map_add(&inputs->known, SST_KEY(path), AS_FILE)) {
        SST_PUSH(&inputs->files, path);
        struct stat status;
        if (stat(path, &status) == 0) {
            sst_map_at(&inputs->by_identity, status.st_dev + 1, status.st_ino)->constant = path;
        }
    }
    sst_arena_free(&arena);
}

static void add_program_file(void *user, const char *file)
{
    sst_inputs *inputs = user;
    sst_inputs_add(inputs, file);
    sst_name path = name_of(inputs, file);
    sst_word *listed = sst_map_at(&inputs->known, SST_KEY(path), AS_PROGRAM_FILE);
    if (!listed->number) {
        listed->number = 1;
        SST_PUSH(&inputs->program_files, path);
    }
}

void sst_inputs_free(sst_inputs *inputs)
{
    free((void *)inputs->files.items);
    free((void *)inputs->program_files.items);
    sst_map_free(&inputs->known);
    sst_map_free(&inputs->by_identity);
    if (inputs->names) {
        sst_interner_destroy(inputs->names);
    }
    *inputs = (sst_inputs){0};
}

static void count_file(void *count, const char *file)
{
    (void)file;
    ++*(size_t *)count;
}

// A material that names no other file can go anywhere.
static void add_material(sst_inputs *inputs, const char *file)
{
    size_t count = 0;
    sst_material_files(file, count_file, &count);
    if (count > 1) {
        sst_material_files(file, add_program_file, inputs);
    }
}

// ---- The programs that layers name ----

static void note_program(gatherer *self, const char *file, const char *code, const char *part)
{
    named_program it = {.file = name_of(self->inputs, file),
                        .code = code ? name_of(self->inputs, code) : NULL,
                        .sub_identifier = part && *part ? name_of(self->inputs, part) : NULL};
    if (sst_map_add(&self->named, SST_KEY(it.file), SST_KEY(code ? it.code : it.sub_identifier))) {
        SST_PUSH(&self->programs, it);
    }
}

// NULL where the prim does not author that attribute as text.
static const char *authored_text(const sst_spec *prim, const char *attribute)
{
    for (const sst_spec *it = sst_spec_first(prim, SST_PROPERTIES); it; it = it->next) {
        if (sst_equal(it->name, attribute)) {
            return sst_value_text(sst_spec_get(it, sst_key_default));
        }
    }
    return NULL;
}

static void find_inline_programs(gatherer *self, const sst_spec *spec, const char *layer)
{
    const char *code = authored_text(spec, "info:sourceCode");
    if (code && *code) {
        note_program(self, layer, code, authored_text(spec, "info:sourceAsset:subIdentifier"));
    }
    for (const sst_spec *it = sst_spec_first(spec, SST_CHILDREN); it; it = it->next) {
        find_inline_programs(self, it, layer);
    }
    for (const sst_spec *it = sst_spec_first(spec, SST_VARIANT_SETS); it; it = it->next) {
        find_inline_programs(self, it, layer);
    }
}

static void hear_file(void *user, const char *path)
{
    const gatherer *self = user;
    sst_inputs_add(self->inputs, path);
}

static void hear_layer(void *user, const sst_layer *layer, const sst_asset *origin)
{
    gatherer *self = user;
    self->layer = origin;
    if (sst_intern_find(layer->context->names, "info:sourceCode")) {
        find_inline_programs(self, layer->root, sst_asset_file(&self->arena, origin));
    }
}

static void hear_use(void *user, const sst_asset_use *use, const sst_asset *asset)
{
    gatherer *self = user;
    if (sst_is_material_name(asset->path) && sst_map_add(&self->named, SST_KEY(asset), 0)) {
        add_material(self->inputs, sst_asset_file(&self->arena, asset));
    }
    if (use->spec->kind == SST_SPEC_ATTRIBUTE && sst_backend_for(asset->path)) {
        self->inputs->names_packed_program |= asset->package && !self->layer->package;
        note_program(self, sst_asset_file(&self->arena, asset), NULL,
                     authored_text(use->spec->parent, "info:sourceAsset:subIdentifier"));
    }
}

// ---- What those programs read ----

// No command names a file while a program compiles, so the host needs none.
static sst_runtime *create_runtime(const sst_open_options *options, sst_findings *findings)
{
    sst_setup setup = sst_setup_for(NULL, sst_host_guarded((sst_host){0}, options));
    return sst_runtime_create(SST_TO_LIST_FILES, &setup, findings, NULL);
}

static void add_files_of(sst_inputs *inputs, const sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->files->watched.count; i++) {
        add_program_file(inputs, runtime->files->watched.items[i]->path);
    }
}

// What a prim authors, such as a parameter or the members of a network, may bring in other files.
static void add_composed(sst_inputs *inputs, const char *file, sst_open_options options)
{
    options.sink = (sst_sink){0};
    options.keep_going = true;
    options.loose_separators = true;
    sst_stage *stage;
    sst_stage_open(file, &options, &stage);
    if (stage && sst_stage_expand_instances(stage)) {
        sst_runtime *runtime = create_runtime(&options, &stage->context->findings);
        sst_runtime_open(runtime, stage);
        sst_programs_discover(runtime, 1);
        add_files_of(inputs, runtime);
        sst_runtime_destroy(runtime);
    }
    sst_stage_close(stage);
}

static void compile_alone(sst_inputs *inputs, sst_runtime *runtime, named_program it)
{
    sst_program *program = sst_program_create(runtime, NULL);
    program->sub_identifier = it.sub_identifier;
    bool found = it.code ? sst_program_from_text(program, it.code, NULL)
                         : sst_program_from_file(program, it.file);
    if (it.code) {
        // Its imports start from its layer.
        program->source.name = it.file;
        program->inlined = false;
    }
    if (found) {
        sst_program_compile(program);
    }
    if (it.code && program->files.count) {
        add_program_file(inputs, it.file);
    }
    sst_program_destroy(program);
}

// Modelica may take long to compile, and a model that the scene runs has been compiled already.
static bool is_known_model(sst_inputs *inputs, named_program it)
{
    return !it.code && !it.sub_identifier && sst_has_extension(it.file, ".mo") &&
           sst_map_get(&inputs->known, SST_KEY(it.file), AS_PROGRAM_FILE).number;
}

static void hear_finding(void *user, const sst_finding *finding)
{
    sst_inputs *inputs = user;
    if (sst_equal(finding->rule, sst_rule_program_source.name) ||
        sst_equal(finding->rule, mo_rule_table.name)) {
        inputs->missing_count++;
        if (inputs->missing.report) {
            inputs->missing.report(inputs->missing.user, finding);
        }
    }
}

static void add_named(gatherer *self, sst_assets *assets)
{
    sst_findings findings;
    sst_findings_init(&findings, (sst_sink){hear_finding, self->inputs});
    sst_runtime *runtime = create_runtime(&(sst_open_options){0}, &findings);
    sst_runtime_place(runtime, assets);
    for (size_t i = 0; i < self->programs.count; i++) {
        named_program it = self->programs.items[i];
        if (!it.code && sst_has_extension(it.file, ".py")) {
            sst_python_imports(it.file, add_program_file, self->inputs);
        }
        if (self->inputs->missing.report || !is_known_model(self->inputs, it)) {
            compile_alone(self->inputs, runtime, it);
        }
        while (runtime->files->named_programs.count) {
            note_program(
                self, runtime->files->named_programs.items[--runtime->files->named_programs.count],
                NULL, NULL);
        }
    }

    add_files_of(self->inputs, runtime);
    sst_runtime_destroy(runtime);
    sst_findings_flush(&findings);
    sst_findings_free(&findings);
}

static void gather(sst_inputs *inputs, sst_assets *assets, const sst_runtime *running,
                   sst_open_options options)
{
    gatherer self = {.inputs = inputs};
    const char *root = assets->root->path;
    if (sst_is_program_name(root)) {
        note_program(&self, root, NULL, NULL);
    } else {
        sst_closure_walk(assets, &(sst_closure_visitor){hear_file, hear_layer, hear_use, &self});
        if (running) {
            add_files_of(inputs, running);
        } else if (self.programs.count) {
            add_composed(inputs, root, options);
        }
    }

    add_named(&self, assets);
    free(self.programs.items);
    sst_map_free(&self.named);
    sst_arena_free(&self.arena);
}

void sst_inputs_of_assets(sst_inputs *inputs, sst_assets *assets, const sst_runtime *running)
{
    sst_open_options options = sst_open_defaults();
    options.library = assets->library;
    options.threads = assets->context->threads;
    gather(inputs, assets, running, options);
}

void sst_inputs_of_file(sst_inputs *inputs, const char *file, const sst_open_options *options)
{
    sst_open_options given = options ? *options : sst_open_defaults();
    sst_context *context = sst_context_create((sst_sink){0}, given.threads);
    sst_assets *assets = sst_assets_create(context, file, given.library);
    sst_assets_add_schemas(assets, &given);
    context->loose_separators = true;
    sst_assets_import_with(assets, &sst_model_importer, &given.import);
    if (!sst_is_program_name(file)) {
        sst_assets_open_root(assets, &(const sst_layer *){NULL});
    }
    gather(inputs, assets, NULL, given);
    sst_assets_destroy(assets);
    sst_context_destroy(context);
}

void sst_inputs_of_code(sst_inputs *inputs, sst_assets *assets, const char *layer, const char *code)
{
    gatherer self = {.inputs = inputs};
    note_program(&self, layer, code, NULL);
    add_named(&self, assets);
    free(self.programs.items);
    sst_map_free(&self.named);
}

// ---- The guard ----

bool sst_inputs_allow(const sst_inputs *inputs, const char *output, sst_findings *findings)
{
    struct stat status;
    if (stat(output, &status) != 0) {
        return true;
    }
    const char *input =
        sst_map_get(&inputs->by_identity, status.st_dev + 1, status.st_ino).constant;
    if (input) {
        const char *role =
            input == inputs->files.items[0] ? "the input itself" : "a file that the input uses";
        sst_report(findings, &sst_rule_overwrites_input, (sst_location){0}, NULL,
                   "'%s' is %s, and would be lost", output, role);
    }
    return !input;
}

bool sst_may_write(sst_assets *assets, const sst_runtime *running, const char *output)
{
    if (!sst_file_exists(output)) {
        return true;
    }
    sst_inputs inputs = {0};
    sst_inputs_of_assets(&inputs, assets, running);
    bool allowed = sst_inputs_allow(&inputs, output, &assets->context->findings);
    sst_inputs_free(&inputs);
    return allowed;
}

bool sst_runtime_may_write(const sst_runtime *runtime, const char *output)
{
    if (!runtime->files->scene || !sst_file_exists(output)) {
        return true;
    }

    sst_inputs inputs = {0};
    sst_inputs_add(&inputs, runtime->files->scene);
    add_files_of(&inputs, runtime);
    sst_map spawned = {0};
    for (size_t i = 0; i < runtime->entities->mounts.count; i++) {
        const sst_mount *mount = runtime->entities->mounts.items[i];
        sst_assets *assets = mount->owned ? mount->stage->assets : NULL;
        if (assets && sst_map_add(&spawned, SST_KEY(name_of(&inputs, assets->root->path)), 0)) {
            sst_inputs_of_assets(&inputs, assets, runtime);
        }
    }

    bool allowed = sst_inputs_allow(&inputs, output, runtime->findings);
    sst_map_free(&spawned);
    sst_inputs_free(&inputs);
    return allowed;
}
