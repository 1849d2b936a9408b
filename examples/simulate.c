// Simulates a stage for two seconds on a floor, and prints where each body ends up.
#include <stdio.h>

#include "simstage/world.h"

static void print_finding(void *user, const sst_finding *it)
{
    (void)fprintf(user, "%s:%u: %s: %s\n", it->file, it->line, it->path, it->message);
}

int main(int count, char **arguments)
{
    sst_open_options reading = sst_open_defaults();
    reading.sink = (sst_sink){print_finding, stderr};
    sst_world_options options = sst_world_defaults();
    options.ground = true;
    sst_stage *stage = NULL;
    sst_world *world = NULL;
    bool fine = count == 2 && sst_stage_open(arguments[1], &reading, &stage) == SST_OK &&
                sst_world_open(stage, &options, &world) == SST_OK &&
                sst_world_run(world, 2) == SST_OK;
    for (int i = 0; fine && i < (int)sst_world_scene(world)->body_count; i++) {
        sst_vec3 at = sst_world_body(world, i).pose.position;
        printf("%s %.3f %.3f %.3f\n", sst_world_scene(world)->bodies[i].label.path, at.x, at.y,
               at.z);
    }
    sst_world_close(world);
    sst_stage_close(stage);
    return fine ? 0 : 1;
}
