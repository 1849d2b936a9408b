#include "programs/check.h"

#include "programs/lifecycle.h"
#include "stage/assets.h"

static sst_runtime *create(sst_physics *physics, bool lunco, sst_findings *findings)
{
    sst_world_options options = sst_world_defaults();
    options.lunco = lunco;
    sst_runtime *runtime = sst_runtime_create(&options, findings, physics);
    runtime->checking = true;
    return runtime;
}

void sst_programs_check(sst_stage *stage, sst_physics *physics, bool lunco, sst_findings *findings)
{
    sst_runtime *runtime = create(physics, lunco, findings);
    sst_runtime_open(runtime, stage);
    sst_runtime_project(runtime, 1);
    sst_runtime_destroy(runtime);
}

bool sst_is_program_name(const char *file)
{
    return sst_backend_for(file) != NULL;
}

void sst_program_check_file(const char *file, const char *library, sst_findings *findings)
{
    sst_runtime *runtime = create(NULL, false, findings);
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
