// Primary rays a second on one core: simstage's pass for depth, normals and masks, beside a bare
// Embree loop that only intersects the same triangles with the same rays.
#include "bare_embree.h"
#include "base/file.h"
#include "render/camera/sensor.h"
#include "timing.h"

enum { WIDTH = 1280, HEIGHT = 960, ROUNDS = 7 };

static void compare(const char *name, const sst_tracer *tracer, const sst_scenery *scenery,
                    const sst_view *view)
{
    size_t triangles;
    size_t rays = (size_t)WIDTH * HEIGHT;
    size_t hits[2] = {0};
    RTCScene bare = bare_scene(tracer->embree, scenery, &triangles);
    sst_reading *readings = sst_allocate(rays, sizeof *readings);
    double ours = INFINITY;
    double theirs = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_used();
        sst_sense(tracer, view, 1, readings, WIDTH);
        double middle = seconds_used();
        hits[1] = bare_loop(tracer->embree, bare, view);
        ours = sst_least(ours, middle - start);
        theirs = sst_least(theirs, seconds_used() - middle);
    }

    for (size_t i = 0; i < rays; i++) {
        hits[0] += readings[i].placement != NULL;
    }
    require(hits[0] && fabs((double)hits[0] / (double)hits[1] - 1) < 0.01,
            "the two see different things");
    printf("%-16s %8zu triangles, %2.0f%% hit: %5.1f M rays/s, bare Embree %5.1f, ratio %.2f\n",
           name, triangles, 100 * (double)hits[0] / (double)rays, 1e-6 * (double)rays / ours,
           1e-6 * (double)rays / theirs, theirs / ours);
    free(readings);
    tracer->embree->ReleaseScene(bare);
}

int main(int count, char **arguments)
{
    sst_stage *stage;
    require(count == 2 && sst_stage_open(arguments[1], NULL, &stage) == SST_OK &&
                sst_stage_expand_instances(stage),
            "give one stage that opens");

    sst_scenery *scenery = sst_scenery_create(
        stage, (sst_scenery_options){.shading = true, .purposes = SST_FOR_RENDER});
    sst_scenery_read(scenery, scenery->units.start);
    sst_subject subject = {.prim = stage->root, .bounds = SST_NO_BOUNDS};
    sst_subject_add(&subject, scenery);
    sst_view view = sst_view_make(
        sst_subject_frame(&subject, SST_USUAL_BEARING, scenery->units.up, 4.0 / 3), WIDTH, HEIGHT);

    sst_embree embree = {0};
    sst_textures textures = {0};
    sst_textures_load(&textures, scenery);
    sst_tracer tracer = {&embree, &textures, .origin = view.point.pose.position};
    require(sst_embree_open(&embree, 1, &stage->context->findings) &&
                sst_tracer_build(&tracer, scenery),
            "Embree does not start");
    compare(sst_file_name(arguments[1]), &tracer, scenery, &view);

    sst_tracer_free(&tracer);
    sst_textures_free(&textures);
    sst_embree_close(&embree);
    free(subject.points.items);
    sst_scenery_destroy(scenery);
    sst_stage_close(stage);
    return 0;
}
