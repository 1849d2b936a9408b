// The narrow phase. Contacts are found before the shapes meet, so that nothing tunnels or sinks.
#include "engine/state.h"
#include "geometry/shapes/primitive.h"

void sst_part_feet(const sst_engine_part *part, sst_vec3 down, sst_feet *feet)
{
    sst_vec3 half = part->half;
    feet->points = feet->own;
    feet->count = 8;
    feet->radius = 0;
    if (part->hull) {
        feet->points = part->hull->points;
        feet->count = part->hull->point_count;
    } else if (part->form == SST_BOX) {
        for (int i = 0; i < 8; i++) {
            feet->own[i] =
                sst_times(half, (sst_vec3){i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1});
        }
    } else if (part->form == SST_CYLINDER) {
        sst_vec3 rim = sst_unit((sst_vec3){down.x, down.y, 0});
        rim = sst_scale(sst_length(rim) > 0 ? rim : sst_axis(0), half.x);
        for (int i = 0; i < 8; i++) {
            rim = (sst_vec3){-rim.y, rim.x, i < 4 ? -half.z : half.z};
            feet->own[i] = rim;
        }
    } else if (part->form == SST_CAPSULE) {
        feet->own[0] = (sst_vec3){0, 0, -half.z};
        feet->own[1] = (sst_vec3){0, 0, half.z};
        feet->count = 2;
        feet->radius = half.x;
    } else {
        feet->count = 1;
        feet->radius = sst_smallest(half) == sst_largest(half) ? half.x : 0;
        feet->own[0] =
            feet->radius > 0 ? (sst_vec3){0, 0, 0} : sst_primitive_support(SST_SPHERE, half, down);
    }
}

static void collide_plane(sst_engine *engine, const sst_engine_part *plane,
                          const sst_engine_part *part)
{
    sst_vec3 normal = sst_rotate(plane->pose.orientation, sst_axis(2));
    double level = sst_dot(normal, plane->pose.position);
    if (sst_dot(normal, sst_bounds_centre(part->bounds)) - level >
        sst_dot(sst_abs(normal), sst_bounds_half(part->bounds)) + plane->margin) {
        return;
    }
    sst_vec3 down = sst_unrotate(part->pose.orientation, sst_scale(normal, -1));
    sst_feet feet;
    sst_part_feet(part, down, &feet);
    double height = sst_dot(normal, part->pose.position) - level - feet.radius;
    for (size_t i = 0; i < feet.count; i++) {
        double depth = sst_dot(down, feet.points[i]) - height;
        if (-depth < plane->margin + part->margin) {
            sst_vec3 point = sst_add_scaled(feet.points[i], down, feet.radius);
            SST_PUSH(&engine->contacts, (sst_contact){.point = sst_pose_apply(part->pose, point),
                                                      .normal = normal,
                                                      .depth = depth});
        }
    }
}

int sst_collide_geoms(sst_engine *engine, int a, int b, double margin,
                      sst_contact found[mjMAXCONPAIR])
{
    const int *types = engine->model->geom_type;
    bool swapped = types[a] > types[b];
    int first = swapped ? b : a;
    int second = swapped ? a : b;
    mjPreContact raw[mjMAXCONPAIR];
    mjfCollision collide = mjCOLLISIONFUNC[types[first]][types[second]];
    if (first == engine->edge_geom) { // The closed form for a box misses ends of so thin a capsule.
        collide = types[second] == mjGEOM_BOX ? mjCOLLISIONFUNC[mjGEOM_MESH][mjGEOM_MESH] : collide;
    }
    int count = collide(engine->model, engine->data, raw, first, second, margin);
    for (int i = 0; i < count; i++) {
        found[i] =
            (sst_contact){.point = sst_load_vec3(raw[i].pos),
                          .normal = sst_scale(sst_load_vec3(raw[i].normal), swapped ? -1 : 1),
                          .depth = -raw[i].dist};
    }
    return count;
}

// MuJoCo gives the whole patch between two general convex shapes only where they overlap. Across a
// gap, the second is moved for a moment until they do.
static int collide_convex(sst_engine *engine, const sst_engine_part *a, const sst_engine_part *b,
                          double overlap, sst_contact found[mjMAXCONPAIR])
{
    int count = sst_collide_geoms(engine, a->geom, b->geom, 0, found);
    if (count) {
        return count;
    }
    double margin = a->margin + b->margin;
    double ends[6];
    double gap = mj_geomDistance(engine->model, engine->data, a->geom, b->geom, margin, ends);
    if (!(gap > 0 && gap < margin)) {
        return 0;
    }
    sst_vec3 normal = sst_unit(sst_sub(sst_load_vec3(ends + 3), sst_load_vec3(ends)));
    double *place = engine->data->geom_xpos + 3 * b->geom;
    sst_vec3 home = sst_load_vec3(place);
    sst_store_vec3(place, sst_add_scaled(home, normal, -gap - overlap));
    count = sst_collide_geoms(engine, a->geom, b->geom, 0, found);
    sst_store_vec3(place, home);
    for (int i = 0; i < count; i++) {
        found[i].depth -= (gap + overlap) * sst_dot(normal, found[i].normal);
    }
    return count;
}

// Whether MuJoCo has a closed form for the pair.
static bool is_simple_pair(const mjModel *model, int a, int b)
{
    int first = SST_MIN(model->geom_type[a], model->geom_type[b]);
    int second = SST_MAX(model->geom_type[a], model->geom_type[b]);
    return mjCOLLISIONFUNC[first][second] != mjCOLLISIONFUNC[mjGEOM_MESH][mjGEOM_MESH];
}

void sst_collide(sst_engine *engine, const sst_engine_part *a, const sst_engine_part *b)
{
    if (a->form == SST_PLANE) {
        collide_plane(engine, a, b);
    } else if (!sst_bounds_meet(&a->bounds, &b->bounds)) {
        return;
    } else if (a->surface) {
        sst_collide_surface(engine, a, b);
    } else {
        // Such shapes rest a little inside each other, where their normal is well defined.
        double overlap = sst_least(1e-5, 1e-3 * sst_least(a->size, b->size));
        bool simple = is_simple_pair(engine->model, a->geom, b->geom);
        sst_contact found[mjMAXCONPAIR];
        int count = simple
                        ? sst_collide_geoms(engine, a->geom, b->geom, a->margin + b->margin, found)
                        : collide_convex(engine, a, b, overlap, found);
        for (int i = 0; i < count; i++) {
            found[i].depth -= simple ? 0 : overlap;
            SST_PUSH(&engine->contacts, found[i]);
        }
    }
}
