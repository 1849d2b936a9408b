// The public calls that run or compile programs. Each gives the folders below the standard host,
// and with it the table of all commands.
#include "serve/commands/table.h"
#include "sim/world/world.h"
#include "tools/check/check.h"
#include "tools/test/suite.h"

sst_status sst_world_open(sst_stage *stage, const sst_world_options *options, sst_world **world)
{
    sst_setup setup =
        sst_setup_for(options, sst_host_guarded(sst_standard_host(), &stage->options));
    return sst_world_open_with(stage, &setup, world);
}

sst_status sst_world_create(const sst_physics *physics, const sst_world_options *options,
                            sst_world **world)
{
    sst_setup setup = sst_setup_for(options, sst_standard_host());
    return sst_world_create_with(physics, &setup, world);
}

sst_status sst_worlds_open(sst_stage *stage, const sst_world_options *options, size_t count,
                           unsigned threads, sst_worlds **worlds)
{
    sst_setup setup =
        sst_setup_for(options, sst_host_guarded(sst_standard_host(), &stage->options));
    sst_physics *physics = sst_physics_borrow_to_run(stage, &setup.departures);
    if (!physics) {
        sst_findings_flush(&stage->context->findings);
        *worlds = NULL;
        return SST_ERROR_INPUT;
    }
    return sst_worlds_adopt(physics, stage, &setup, count, threads, worlds);
}

sst_status sst_worlds_create(const sst_physics *physics, const sst_world_options *options,
                             size_t count, unsigned threads, sst_worlds **worlds)
{
    sst_setup setup = sst_setup_for(options, sst_standard_host());
    return sst_worlds_adopt(sst_physics_clone(physics), NULL, &setup, count, threads, worlds);
}

sst_status sst_check(const char *const *paths, size_t count, const sst_check_options *options,
                     sst_check_summary *summary)
{
    sst_host host = sst_standard_host();
    return sst_check_with(&host, paths, count, options, summary);
}

sst_status sst_test(const char *const *paths, size_t count, const sst_test_options *options)
{
    sst_host host = sst_standard_host();
    return sst_test_with(&host, paths, count, options);
}
