// Primary rays a second on one core: simstage's pass for depth, normals and masks, beside a bare
// Embree loop that only intersects the same triangles with the same rays.
#include "base/file.h"
#include "render/camera/sensor.h"
#include "timing.h"

enum { WIDTH = 1280, HEIGHT = 960, ROUNDS = 7 };

static void store(float *to, sst_vec3 v)
{
    to[0] = (float)v.x;
    to[1] = (float)v.y;
    to[2] = (float)v.z;
}

// One mesh in the world, with Embree's fastest settings.
static RTCScene bare_scene(const sst_embree *embree, const sst_scenery *scenery, size_t *triangles)
{
    const sst_placement *first = scenery->placements.items;
    const sst_placement *end = first + scenery->placements.count;
    size_t count = 0;
    *triangles = 0;
    for (const sst_placement *placement = first; placement < end; placement++) {
        count += placement->part->figure->surface.mesh.point_count;
        *triangles += placement->part->figure->surface.mesh.triangle_count;
    }

    RTCGeometry geometry = embree->NewGeometry(embree->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    float *points = embree->SetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0,
                                                 RTC_FORMAT_FLOAT3, 12, count);
    uint32_t *corners = embree->SetNewGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0,
                                                     RTC_FORMAT_UINT3, 12, *triangles);

    count = 0;
    for (const sst_placement *placement = first; placement < end; placement++) {
        const sst_mesh *mesh = &placement->part->figure->surface.mesh;
        for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
            *corners++ = (uint32_t)count + mesh->corners[i];
        }
        for (size_t i = 0; i < mesh->point_count; i++) {
            store(points + 3 * count++, sst_affine_apply(placement->world, mesh->points[i]));
        }
    }

    RTCScene scene = embree->NewScene(embree->device);
    embree->CommitGeometry(geometry);
    embree->AttachGeometryByID(scene, geometry, 0);
    embree->ReleaseGeometry(geometry);
    embree->CommitScene(scene);
    return scene;
}

static size_t bare_loop(const sst_embree *embree, RTCScene scene, const sst_view *view)
{
    float eye[3];
    float start[3];
    float step[3];
    size_t hits = 0;
    store(eye, view->point.pose.position);
    store(step, sst_scale(view->axes.x, view->pitch));
    for (int y = 0; y < HEIGHT; y++) {
        sst_vec3 aim = {(0.5 - WIDTH / 2.0) * view->pitch, (HEIGHT / 2.0 - y - 0.5) * view->pitch,
                        -1};
        store(start, sst_mat3_apply(view->axes, aim));
        for (int x = 0; x < WIDTH; x++) {
            struct RTCRayHit found;
            found.ray = (struct RTCRay){eye[0],
                                        eye[1],
                                        eye[2],
                                        0,
                                        start[0] + (float)x * step[0],
                                        start[1] + (float)x * step[1],
                                        start[2] + (float)x * step[2],
                                        .tfar = INFINITY,
                                        .mask = UINT32_MAX};
            found.hit.geomID = RTC_INVALID_GEOMETRY_ID;
            embree->Intersect1(scene, &found, NULL);
            hits += found.hit.geomID != RTC_INVALID_GEOMETRY_ID;
        }
    }
    return hits;
}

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
