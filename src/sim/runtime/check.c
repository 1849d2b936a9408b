#include "sim/runtime/check.h"

#include "sim/devices/builtin.h"
#include "sim/programs/lifecycle.h"
#include "usd/stage/assets/assets.h"
#include "usd/stage/schemas/schema.h"

static sst_runtime *create(sst_physics *physics, bool lunco, sst_findings *findings)
{
    sst_world_options options = sst_world_defaults();
    options.lunco = lunco;
    sst_runtime *runtime = sst_runtime_create(&options, findings, physics);
    runtime->checking = true;
    return runtime;
}

static bool is_runtime_schema(const char *name)
{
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
    return is_runtime_schema(prim->type_name) ||
           sst_builtin_roles(&(sst_runtime){0}, &(sst_entity){.prim = prim});
}

// A runtime learns of a prim through its schemas and its ports alone. Most large stages have
// neither outside their materials, and are spared an entity for each prim.
static bool needs_runtime(const sst_stage *stage)
{
    sst_map seen = {0}; // Definitions.
    bool needed = false;
    for (const sst_prim *prim = stage->root->first_child; prim && !needed;) {
        bool is_entity = prim->in_scene && !sst_equal(prim->type_name, "Material");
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
    for (size_t i = 0; i < runtime->programs.count; i++) {
        sst_program *program = runtime->programs.items[i];
        if (program->phase == SST_PROGRAM_READY && program->backend->binary) {
            sst_program_give_inputs(program);
        }
    }
}

void sst_programs_check(sst_stage *stage, sst_physics *physics, bool lunco, sst_findings *findings)
{
    if (!needs_runtime(stage)) {
        return;
    }
    sst_runtime *runtime = create(physics, lunco, findings);
    sst_runtime_open(runtime, stage);
    sst_runtime_project(runtime, 1);
    give_authored_inputs(runtime);
    sst_runtime_destroy(runtime);
}

bool sst_is_program_name(const char *file)
{
    return sst_backend_for(file) != NULL;
}

void sst_program_check_file(const char *file, const sst_open_options *options,
                            sst_findings *findings)
{
    const char *library = options->library;
    sst_runtime *runtime = create(NULL, false, findings);
    runtime->allows = options->allows;
    runtime->guard = options->guard;
    runtime->library =
        library ? sst_file_absolute(&runtime->arena, library)
                : sst_nearest_library(&runtime->arena, sst_file_absolute(&runtime->arena, file));
    runtime->spare_library = library ? NULL : sst_built_in_library(&runtime->arena);
    runtime->library = runtime->library ? runtime->library : runtime->spare_library;
    sst_program *program = sst_program_create(runtime, NULL);
    if (sst_program_from_file(program, file)) {
        sst_program_compile(program);
    }
    sst_program_destroy(program);
    sst_runtime_destroy(runtime);
}
