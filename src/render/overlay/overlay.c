#include "render/overlay/overlay.h"

#include "geometry/shapes/builder.h"
#include "geometry/transform.h"
#include "physics/rules.h"
#include "render/overlay/pen.h"
#include "simstage/render.h"

enum {
    MOVING_COLOUR = 0x00c832,
    STILL_COLOUR = 0x1e78ff,
    TRIGGER_COLOUR = 0x00d2d2,
    JOINT_COLOUR = 0xffc800,
    MASS_COLOUR = 0xff1ec8
};

#define CREASE 0.9 // The cosine of the least bend at which an edge is always drawn.

typedef struct {
    sst_vec3 ends[2], normals[2];
    int sides; // How many triangles share the edge.
} outline_edge;

typedef SST_VECTOR(outline_edge) outline_edges;

typedef struct {
    const outline_edge *edges;
    size_t count;
} outline;

struct sst_overlay {
    const sst_stage *stage;
    sst_physics *physics;
    sst_units units;
    unsigned shown;
    sst_mass *masses;
    sst_map outlines;
    sst_arena arena;
};

sst_overlay *sst_overlay_create(sst_stage *stage, unsigned shown)
{
    sst_physics *physics = sst_physics_borrow(stage, false);
    if (!physics) {
        return NULL;
    }
    // The picture follows the animation that a run would ignore, which is how a recording is drawn.
    sst_findings_withdraw(&stage->context->findings, &sst_rule_physics_animated);

    sst_overlay *overlay = sst_allocate(1, sizeof *overlay);
    *overlay = (sst_overlay){stage, physics, sst_stage_units(stage), .shown = shown};
    if (shown & SST_SHOW_MASS) {
        overlay->masses = SST_NEW(&overlay->arena, sst_mass, physics->scene.body_count);
        sst_physics_masses(physics, overlay->masses);
    }
    return overlay;
}

void sst_overlay_destroy(sst_overlay *overlay)
{
    if (overlay) {
        sst_physics_destroy(overlay->physics);
        sst_map_free(&overlay->outlines);
        sst_arena_free(&overlay->arena);
        free(overlay);
    }
}

// How a prim has moved since the start, when the physics was read.
static sst_pose motion_of(const sst_overlay *overlay, sst_label label, double time)
{
    const sst_path *path =
        label.path ? sst_path_parse(overlay->stage->context, label.path, &sst_root_path) : NULL;
    const sst_prim *prim = sst_stage_prim(overlay->stage, path);
    if (!prim) {
        return SST_NO_MOVE;
    }
    sst_pose now = sst_affine_split(sst_world_transform(prim, time), NULL);
    sst_pose start = sst_affine_split(sst_world_transform(prim, overlay->units.start), NULL);
    sst_pose motion = sst_pose_mul(now, sst_pose_inverse(start));
    motion.position = sst_scale(motion.position, overlay->units.metres);
    return motion;
}

static sst_pose body_pose(const sst_overlay *overlay, int body, double time)
{
    if (body == SST_NONE) {
        return SST_NO_MOVE;
    }
    const sst_body *found = &overlay->physics->scene.bodies[body];
    return sst_pose_mul(motion_of(overlay, found->label, time), found->pose);
}

static void add_edges(const sst_mesh *given, outline_edges *edges)
{
    sst_arena scratch = {0};
    sst_mesh mesh = sst_mesh_welded(given, &scratch);
    SST_RESERVE(edges, edges->count + 3 * mesh.triangle_count / 2);
    sst_map numbers = {0};
    for (size_t i = 0; i < 3 * mesh.triangle_count; i++) {
        uint64_t a = mesh.corners[i];
        uint64_t b = mesh.corners[sst_next_corner(i)];
        sst_word *number = sst_edge_word(&numbers, a, b);
        if (!number->number) {
            SST_PUSH(edges, (outline_edge){.ends = {mesh.points[a], mesh.points[b]}});
            number->number = edges->count;
        }
        outline_edge *edge = &edges->items[number->number - 1];
        edge->normals[edge->sides++ & 1] = sst_unit(sst_triangle_normal(&mesh, i / 3));
    }
    sst_map_free(&numbers);
    sst_arena_free(&scratch);
}

static const outline *outline_of(sst_overlay *overlay, const sst_cooked *cooked)
{
    const sst_geometry *form = &cooked->geometry;
    uint64_t key = form->form == SST_MESH ? SST_KEY(cooked->surface) ^ SST_KEY(cooked->hulls.items)
                                          : sst_hash_bytes(&form->half, sizeof form->half);
    sst_word *known = sst_map_at(&overlay->outlines, form->form + 1, key);
    if (known->constant) {
        return known->constant;
    }

    outline_edges edges = {0};
    if (form->form != SST_MESH) {
        sst_arena scratch = {0};
        sst_builder builder = {0};
        sst_build_form(&builder, form->form, form->half, form->form == SST_CONE ? 0 : form->half.x);
        sst_surface surface = sst_builder_finish(&builder, &scratch);
        add_edges(&surface.mesh, &edges);
        sst_arena_free(&scratch);
    } else if (cooked->surface) {
        add_edges(cooked->surface, &edges);
    }

    for (size_t i = 0; i < cooked->hulls.count; i++) {
        add_edges(&cooked->hulls.items[i], &edges);
    }

    outline result = {SST_KEEP(&overlay->arena, &edges), edges.count};
    free(edges.items);
    known->constant = sst_arena_copy(&overlay->arena, &result, sizeof result);
    return known->constant;
}

static const outline *place_collider(sst_overlay *overlay, const sst_collider *collider,
                                     double time, sst_pose *pose)
{
    sst_cooked cooked = sst_collider_cook(overlay->physics, collider);
    sst_pose start = sst_pose_mul(sst_pose_of(&overlay->physics->scene, collider->geometry.body),
                                  cooked.geometry.pose);
    *pose = sst_pose_mul(motion_of(overlay, collider->label, time), start);
    return outline_of(overlay, &cooked);
}

// Colliders that stay still may be the ground, so they count only where nothing else does.
void sst_overlay_frame(sst_overlay *overlay, double time, sst_subject *subject)
{
    const sst_scene *scene = &overlay->physics->scene;
    bool any = !subject->points.count;
    for (size_t i = 0; i < scene->collider_count && !subject->prim->parent; i++) {
        const sst_collider *collider = &scene->colliders[i];
        if (!any &&
            (!(overlay->shown & SST_SHOW_COLLIDERS) || collider->geometry.body == SST_NONE)) {
            continue;
        }

        sst_pose pose;
        const outline *shape = place_collider(overlay, collider, time, &pose);
        sst_bounds bounds = SST_NO_BOUNDS;
        for (size_t k = 0; k < 2 * shape->count; k++) {
            bounds = sst_bounds_with(bounds, sst_pose_apply(pose, shape->edges[k / 2].ends[k % 2]));
        }
        if (shape->count) {
            sst_subject_add_box(subject, bounds);
        }
    }
}

// Draws a shape's creases, borders and silhouette.
static void draw_outline(sst_pen *pen, const outline *shape, sst_pose pose)
{
    sst_vec3 eye = sst_pose_in(pose, pen->view->point.pose).position;
    sst_vec3 back = sst_unrotate(pose.orientation, pen->view->axes.z);
    for (const outline_edge *edge = shape->edges; edge < shape->edges + shape->count; edge++) {
        sst_vec3 sight =
            pen->view->point.orthographic ? back : sst_unit(sst_sub(eye, edge->ends[0]));
        if (edge->sides != 2 || sst_dot(edge->normals[0], edge->normals[1]) < CREASE ||
            (sst_dot(edge->normals[0], sight) > 1e-6) !=
                (sst_dot(edge->normals[1], sight) > 1e-6)) {
            sst_pen_line(pen, sst_pose_apply(pose, edge->ends[0]),
                         sst_pose_apply(pose, edge->ends[1]));
        }
    }
}

static int colour_of(const sst_scene *scene, const sst_collider *collider)
{
    if (collider->trigger) {
        return TRIGGER_COLOUR;
    }
    return sst_motion_of(scene, collider->geometry.body) == SST_STATIC ? STILL_COLOUR
                                                                       : MOVING_COLOUR;
}

// Draws the colliders that have one colour.
static void draw_colliders(sst_overlay *overlay, double time, sst_pen *pen, int colour)
{
    const sst_scene *scene = &overlay->physics->scene;
    for (size_t i = 0; i < scene->collider_count; i++) {
        const sst_collider *collider = &scene->colliders[i];
        if (collider->enabled && colour_of(scene, collider) == colour) {
            sst_pose pose;
            const outline *shape = place_collider(overlay, collider, time, &pose);
            draw_outline(pen, shape, pose);
        }
    }
    sst_pen_print(pen, colour);
}

static void draw_box(sst_pen *pen, sst_pose pose, sst_vec3 half)
{
    for (int i = 0; i < 12; i++) {
        int axis = i / 4;
        sst_vec3 side = sst_add(sst_scale(sst_axis((axis + 1) % 3), 2 * (i & 1) - 1),
                                sst_scale(sst_axis((axis + 2) % 3), (i & 2) - 1));
        sst_pen_line(pen, sst_pose_apply(pose, sst_times(half, sst_sub(side, sst_axis(axis)))),
                     sst_pose_apply(pose, sst_times(half, sst_add(side, sst_axis(axis)))));
    }
}

// A slide is a line over its range. A turn is its axis, an arc over its range, and a spoke that the
// second body carries.
static void draw_freedom(sst_pen *pen, const sst_pose frames[2], int freedom, sst_freedom range,
                         double size)
{
    int axis = freedom % 3;
    sst_mat3 about = {sst_axis((axis + 1) % 3), sst_axis((axis + 2) % 3), sst_axis(axis)};
    sst_pose frame = sst_pose_mul(frames[0], (sst_pose){{0, 0, 0}, sst_mat3_rotation(about)});

    bool turns = freedom >= SST_ROT_X;
    double low = turns || isinf(range.low) ? -1.6 * size : range.low;
    double high = turns || isinf(range.high) ? 1.6 * size : range.high;
    sst_pen_line(pen, sst_pose_apply(frame, (sst_vec3){0, 0, low}),
                 sst_pose_apply(frame, (sst_vec3){0, 0, high}));
    if (turns) {
        if (range.high - range.low >= 2 * M_PI) {
            sst_pen_arc(pen, frame, size, 0, 2 * M_PI);
        } else {
            sst_pen_arc(pen, frame, size, range.low, range.high);
        }
        sst_pen_line(pen, frames[1].position,
                     sst_pose_apply(frames[1], sst_scale(about.x, 1.3 * size)));
    }
}

// The line between a joint's two frames shows how far apart they are.
static void draw_joint(const sst_overlay *overlay, double time, sst_pen *pen,
                       const sst_joint *joint)
{
    sst_pose frames[2];
    for (int side = 0; side < 2; side++) {
        frames[side] =
            sst_pose_mul(body_pose(overlay, joint->bodies[side], time), joint->frames[side]);
    }

    double size =
        sst_pen_scale(pen, frames[1].position) * sst_most(8, (double)pen->view->height / 36);
    sst_pen_line(pen, frames[0].position, frames[1].position);
    draw_box(pen, frames[1], sst_scale((sst_vec3){size, size, size}, 0.15));
    for (int i = 0; i < SST_DISTANCE && joint->type != SST_DISTANCE_JOINT; i++) {
        if (joint->freedoms[i].low < joint->freedoms[i].high) {
            draw_freedom(pen, frames, i, joint->freedoms[i], size);
        }
    }
}

// Draws a dot at the centre of mass, and the solid box that has the same mass and inertia. A box
// with the half sizes (a, b, c) has Ixx = m (b^2 + c^2) / 3, so a^2 = 3 (Iyy + Izz - Ixx) / (2 m).
static void draw_mass(sst_pen *pen, sst_pose body, const sst_mass *mass)
{
    sst_pose frame = sst_pose_mul(body, (sst_pose){mass->centre, mass->axes});
    sst_vec3 moments = sst_scale(mass->inertia, 1.5 / mass->mass);
    double sum = moments.x + moments.y + moments.z;
    draw_box(pen, frame,
             (sst_vec3){sqrt(sst_most(0, sum - 2 * moments.x)),
                        sqrt(sst_most(0, sum - 2 * moments.y)),
                        sqrt(sst_most(0, sum - 2 * moments.z))});

    sst_pen dot = *pen;
    dot.width *= 6;
    dot.faint = 1;
    sst_pen_line(&dot, frame.position, frame.position);
}

void sst_overlay_draw(sst_overlay *overlay, double time, const sst_view *view, sst_film *film)
{
    const sst_scene *scene = &overlay->physics->scene;
    sst_pen pen = sst_pen_make(film, view);
    pen.width = sst_most(1.25, (double)view->height / 480);
    pen.faint = 0.3;
    if (overlay->shown & SST_SHOW_COLLIDERS) {
        draw_colliders(overlay, time, &pen, STILL_COLOUR);
        draw_colliders(overlay, time, &pen, TRIGGER_COLOUR);
        draw_colliders(overlay, time, &pen, MOVING_COLOUR);
    }

    pen.faint = 0.55;
    for (size_t i = 0; overlay->masses && i < scene->body_count; i++) {
        if (scene->bodies[i].motion != SST_STATIC && overlay->masses[i].mass > 0) {
            draw_mass(&pen, body_pose(overlay, (int)i, time), &overlay->masses[i]);
        }
    }
    sst_pen_print(&pen, MASS_COLOUR);

    pen.faint = 1;
    pen.width *= 1.6;
    for (size_t i = 0; overlay->shown & SST_SHOW_JOINTS && i < scene->joint_count; i++) {
        if (scene->joints[i].enabled) {
            draw_joint(overlay, time, &pen, &scene->joints[i]);
        }
    }
    sst_pen_print(&pen, JOINT_COLOUR);
    sst_pen_free(&pen);
}
