// A host that takes its locale from the environment, and then writes one of each kind of output
// into the working folder. It prints its decimal mark, and the findings.
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "simstage/cable.h"
#include "simstage/render.h"
#include "simstage/world.h"

static void print_finding(void *user, const sst_finding *finding)
{
    (void)user;
    puts(finding->message);
}

int main(int count, char **arguments)
{
    if (count != 2 || !setlocale(LC_ALL, "")) {
        return 2;
    }
    puts(localeconv()->decimal_point);

    sst_open_options options = sst_open_defaults();
    options.sink.report = print_finding;
    sst_stage *stage;
    sst_world *world;
    if (sst_stage_open(arguments[1], &options, &stage) || sst_world_open(stage, NULL, &world)) {
        return 1;
    }
    const char *const recordings[] = {"motion.csv", "motion.usda", "motion.svg"};
    int failed = 0;
    for (size_t i = 0; i < sizeof recordings / sizeof *recordings; i++) {
        failed |= sst_world_record(world, recordings[i], 10, NULL, 0) != SST_OK;
    }
    failed |= sst_world_run(world, 0.5) || sst_world_finish(world);
    sst_world_close(world);

    sst_render_options picture = sst_render_defaults();
    picture.camera = "30.5,20.5";
    picture.width = 16;
    picture.files[SST_DEPTH] = "depth.npy";
    failed |= sst_render(stage, &picture, NULL) != SST_OK;
    sst_stage_close(stage);

    sst_cable_options cable = sst_cable_defaults();
    cable.preset = "usb_c";
    failed |= sst_cable_generate(&cable, "pack") != SST_OK;
    return failed;
}
