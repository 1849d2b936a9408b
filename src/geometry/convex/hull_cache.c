// A decomposition takes seconds, so its answers are kept on disk.
#include <inttypes.h>
#include <sys/stat.h>

#include "geometry/convex/decompose.h"

// The first item's x is the filled depth. Then come the points of each part, with a point that is
// not a number after each.
typedef SST_VECTOR(sst_vec3) cached_points;

// NULL where the user has no cache folder.
static const char *cache_file(const sst_mesh *mesh, sst_arena *arena)
{
    const char *folder = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (!folder || !*folder) {
        if (!home || !*home) {
            return NULL;
        }
        folder = sst_file_join(arena, home, ".cache");
    }

    (void)mkdir(folder, 0700);
    folder = sst_file_join(arena, folder, "simstage");
    (void)mkdir(folder, 0700);
    return sst_arena_format(arena, "%s/%016" PRIx64 "-%zu.hulls2", folder, sst_mesh_hash(mesh),
                            mesh->triangle_count);
}

// The file holds the points and then their hash.
static void read_cache(const char *path, cached_points *points)
{
    sst_file file;
    uint64_t hash;
    if (!path || sst_file_read(path, &file) != 0) {
        return;
    }
    if (file.size % sizeof(sst_vec3) == sizeof hash) {
        size_t size = file.size - sizeof hash;
        memcpy(&hash, file.bytes + size, sizeof hash);
        if (hash == sst_hash_bytes(file.bytes, size)) {
            SST_RESERVE(points, size / sizeof(sst_vec3));
            sst_copy(points->items, file.bytes, size);
            points->count = size / sizeof(sst_vec3);
        }
    }
    sst_file_close(&file);
}

// A cache that cannot be written costs only time.
static void write_cache(const char *path, const cached_points *points)
{
    sst_output output;
    if (path && points->count && sst_output_open(&output, path) == 0) {
        uint64_t hash = sst_hash_bytes(points->items, points->count * sizeof(sst_vec3));
        sst_output_write(&output, points->items, points->count * sizeof(sst_vec3));
        sst_output_write(&output, &hash, sizeof hash);
        (void)sst_output_commit(&output);
    }
}

static void list_points(const sst_mesh *mesh, const char *name, cached_points *points)
{
    sst_arena arena = {0};
    sst_decomposition made = sst_decompose(mesh, name, &arena);
    if (made.hulls.count) {
        SST_PUSH(points, (sst_vec3){.x = made.filled_depth});
    }
    for (size_t i = 0; i < made.hulls.count; i++) {
        for (size_t k = 0; k < made.hulls.items[i].point_count; k++) {
            SST_PUSH(points, made.hulls.items[i].points[k]);
        }
        SST_PUSH(points, (sst_vec3){NAN, NAN, NAN});
    }
    sst_arena_free(&arena);
}

// A new answer goes through the list too, so that it is the same as a cached one.
sst_decomposition sst_decompose_cached(const sst_mesh *mesh, const char *name, sst_arena *arena)
{
    const char *path = cache_file(mesh, arena);
    cached_points points = {0};
    read_cache(path, &points);
    if (!points.count) {
        list_points(mesh, name, &points);
        write_cache(path, &points);
    }

    SST_VECTOR(sst_mesh) parts = {0};
    for (size_t i = 1, first = 1; i < points.count; i++) {
        if (!sst_finite(points.items[i])) {
            sst_mesh hull = sst_convex_hull(points.items + first, i - first, arena, NULL);
            if (hull.triangle_count) {
                SST_PUSH(&parts, hull);
            }
            first = i + 1;
        }
    }

    sst_decomposition result = {{SST_KEEP(arena, &parts), parts.count},
                                points.count ? points.items[0].x : 0};
    free(parts.items);
    free(points.items);
    return result;
}
