// A small picture of a running world on one core, beside bare Embree's rays. simstage's time
// includes following the bodies and moving them in Embree, which the peer never does.
#include "simstage/camera.h"
#include "bare_embree.h"
#include "base/file.h"
#include "timing.h"

enum { SIDE = 128, PIXELS = SIDE * SIDE, ROUNDS = 15, PICTURES = 20 };

static uint8_t color[3 * PIXELS];
static float depth[PIXELS];
static uint32_t instances[PIXELS];

typedef struct {
    sst_renderer *renderer;
    sst_world *world;
    sst_draw_options options;
    sst_camera_view view;
} camera;

static double time_pictures(camera *it, sst_camera_images images)
{
    double start = seconds_used();
    for (int i = 0; i < PICTURES; i++) {
        require(sst_renderer_draw(it->renderer, it->world, &it->options, &images, &it->view) ==
                    SST_OK,
                "cannot draw");
    }
    return (seconds_used() - start) / PICTURES;
}

static sst_view same_view(const sst_camera_view *seen)
{
    double side = SIDE / seen->focal_length;
    sst_viewpoint point = {.pose = seen->pose,
                           .size = {side, side},
                           .shift = {(0.5 * SIDE - seen->centre[0]) / seen->focal_length,
                                     (seen->centre[1] - 0.5 * SIDE) / seen->focal_length}};
    return sst_view_make(point, SIDE, SIDE);
}

static void compare(const char *name, camera *it, const sst_embree *embree,
                    const sst_scenery *scenery)
{
    const sst_camera_images depth_alone = {.depth = depth};
    const sst_camera_images all = {.color = color, .depth = depth, .instances = instances};
    time_pictures(it, all);
    sst_view view = same_view(&it->view);
    size_t triangles;
    RTCScene bare = bare_scene(embree, scenery, &triangles);

    double of_depth = INFINITY;
    double of_all = INFINITY;
    double of_peers[2] = {INFINITY, INFINITY};
    size_t their_hits[2] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        of_all = sst_least(of_all, time_pictures(it, all));
        of_depth = sst_least(of_depth, time_pictures(it, depth_alone));
        for (int peer = 0; peer < 2; peer++) {
            double start = seconds_used();
            for (int i = 0; i < PICTURES; i++) {
                their_hits[peer] = (peer ? bare_packets : bare_loop)(embree, bare, &view);
            }
            of_peers[peer] = sst_least(of_peers[peer], (seconds_used() - start) / PICTURES);
        }
    }

    size_t hits = 0;
    for (size_t i = 0; i < PIXELS; i++) {
        hits += depth[i] > 0;
    }
    for (int peer = 0; peer < 2; peer++) {
        require(hits && fabs((double)hits / (double)their_hits[peer] - 1) < 0.01,
                "the two see different things");
    }
    printf(
        "%-10s %6zu triangles, %3.0f%% hit: depth %.2f ms, which is %.2f of bare rays and %.2f of "
        "bare packets; with colour and a mask %.2f ms\n",
        name, triangles, 100.0 * (double)hits / PIXELS, 1e3 * of_depth, of_depth / of_peers[0],
        of_depth / of_peers[1], 1e3 * of_all);
    embree->ReleaseScene(bare);
}

int main(int count, char **arguments)
{
    sst_open_options options = sst_open_defaults();
    options.threads = 1;
    sst_stage *stage;
    camera it = {.options = sst_draw_defaults()};
    require(count >= 2 && sst_stage_open(arguments[1], &options, &stage) == SST_OK &&
                sst_world_open(stage, NULL, &it.world) == SST_OK &&
                sst_renderer_open(stage, &it.renderer) == SST_OK,
            "give a stage that runs, and perhaps a camera");
    it.options.width = it.options.height = SIDE;
    it.options.camera = arguments[2];

    sst_scenery *scenery = sst_scenery_create(
        stage, (sst_scenery_options){.shading = true, .purposes = SST_FOR_RENDER});
    sst_scenery_read(scenery, scenery->units.start);
    sst_embree embree = {0};
    require(sst_embree_open(&embree, 1, &stage->context->findings), "Embree does not start");
    compare(sst_file_name(arguments[1]), &it, &embree, scenery);

    sst_embree_close(&embree);
    sst_scenery_destroy(scenery);
    sst_renderer_close(it.renderer);
    sst_world_close(it.world);
    sst_stage_close(stage);
    return 0;
}
