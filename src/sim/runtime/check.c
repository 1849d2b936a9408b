#include "sim/runtime/check.h"

#include "physics/import/formats.h"
#include "sim/programs/lifecycle.h"
#include "sim/programs/modelica/network.h"
#include "sim/runtime/runtime.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

static sst_setup setup_to_check(const sst_host *host, const sst_open_options *options)
{
    return sst_setup_for(NULL, sst_host_guarded((sst_host){.commands = host->commands}, options));
}

static bool is_runtime_schema(const char *name)
{
    for (const sst_device_type *const *type = sst_device_types; *type; type++) {
        if ((*type)->schema && sst_equal((*type)->schema, name)) {
            return true;
        }
    }
    return sst_starts_with(name, "LunCo") || sst_starts_with(name, "PhysxVehicle") ||
           sst_equal(name, "CollectionAPI:components");
}

static bool has_runtime_schema(const sst_prim *prim)
{
    sst_names schemas = sst_prim_schemas(prim);
    for (size_t i = 0; i < schemas.count; i++) {
        if (is_runtime_schema(schemas.items[i])) {
            return true;
        }
    }
    return is_runtime_schema(prim->type_name);
}

// A runtime learns of a prim through its schemas and its ports alone. Most large stages have
// neither outside their materials, and are spared an entity for each prim.
static bool needs_runtime(const sst_stage *stage)
{
    sst_map seen = {0}; // Definitions.
    bool needed = false;
    for (const sst_prim *prim = stage->root->first_child; prim && !needed;) {
        bool is_entity = sst_is_entity_prim(prim);
        if (is_entity) {
            needed = sst_prim_authors_any(prim, "inputs:") ||
                     sst_prim_authors_any(prim, "outputs:") ||
                     (sst_map_add(&seen, SST_KEY(prim->definition), 0) && has_runtime_schema(prim));
        }
        prim = sst_prim_walk(prim, stage->root, is_entity);
    }
    sst_map_free(&seen);
    return needed;
}

// A run gives these before the start, and an FMU refuses two values for one variable.
static void give_authored_inputs(const sst_runtime *runtime)
{
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        sst_program *program = runtime->programs->all.items[i];
        if (program->phase == SST_PROGRAM_READY && program->backend->binary) {
            sst_program_give_inputs(program);
        }
    }
}

void sst_programs_check(sst_stage *stage, sst_physics *physics, const sst_departures *departures,
                        const sst_host *host, sst_findings *findings)
{
    if (!needs_runtime(stage)) {
        return;
    }

    sst_setup setup = setup_to_check(host, &stage->options);
    setup.departures = *departures;
    sst_runtime *runtime = sst_runtime_create(SST_TO_CHECK, &setup, findings, physics);
    sst_runtime_open(runtime, stage);
    sst_runtime_project(runtime, 1);
    give_authored_inputs(runtime);
    sst_runtime_destroy(runtime);
}

bool sst_is_program_name(const char *file)
{
    return sst_backend_for(file) && !sst_is_imported_file(file);
}

void sst_program_check_file(const char *file, const sst_open_options *options, const sst_host *host,
                            sst_findings *findings)
{
    sst_setup setup = setup_to_check(host, options);
    sst_runtime *runtime = sst_runtime_create(SST_TO_CHECK, &setup, findings, NULL);
    sst_runtime_place_program(runtime, file, options->library);

    sst_program *program = sst_program_create(runtime, NULL);
    if (sst_program_from_file(program, file)) {
        sst_program_compile(program);
    }
    sst_program_destroy(program);
    sst_runtime_destroy(runtime);
}

char *sst_generated_model(sst_stage *stage, const sst_prim *prim)
{
    if (!sst_gatherer_of(prim)) {
        return NULL;
    }

    sst_setup setup = setup_to_check(&(sst_host){0}, &stage->options);
    sst_runtime *runtime =
        sst_runtime_create(SST_TO_CHECK, &setup, &stage->context->findings, NULL);
    sst_runtime_open(runtime, stage);
    char *text = sst_acausal_text(runtime, prim);
    sst_runtime_destroy(runtime);
    return text;
}
