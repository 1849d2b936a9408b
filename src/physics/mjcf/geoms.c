// MJCF: the geoms of colliders and visuals, their mesh assets, cameras and lights.
#include "base/number.h"
#include "geometry/shapes/primitive.h"
#include "physics/mjcf/writer.h"

// MuJoCo's viewer shows the groups from 0 to 2 by default.
enum { VISUAL_GROUP = 2, COLLIDER_GROUP = 3, HIDDEN_GROUP = 4 };

// MuJoCo keeps points as floats, and refuses a mesh that has no thickness at that precision.
#define THINNEST_MESH 1e-6 // As a share of the greatest coordinate,
#define SMALLEST_MESH 1e-6 // and in metres.

// Three directions at right angles, and how far a mesh reaches along each.
typedef struct {
    sst_vec3 directions[3];
    double extents[3];
    double least; // The extent below which the mesh counts as having none.
} mesh_girth;

// Each direction leads to the corner that is farthest from the point, line or plane so far.
static mesh_girth girth_of(const sst_mesh *mesh)
{
    mesh_girth girth = {.least = SMALLEST_MESH};
    for (int axis = 0; axis < 3; axis++) {
        sst_vec3 farthest = {0, 0, 0};
        for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
            sst_vec3 point = mesh->points[mesh->corners[i]];
            sst_vec3 offset = sst_sub(point, mesh->points[mesh->corners[0]]);
            for (int k = 0; k < axis; k++) {
                offset = sst_add_scaled(offset, girth.directions[k],
                                        -sst_dot(offset, girth.directions[k]));
            }
            if (sst_dot(offset, offset) > sst_dot(farthest, farthest)) {
                farthest = offset;
            }
            girth.least = sst_most(girth.least, THINNEST_MESH * sst_largest(sst_abs(point)));
        }
        girth.extents[axis] = sst_length(farthest);
        girth.directions[axis] = sst_unit(farthest);
    }

    // Rounding has chosen the directions in which there is no extent.
    if (girth.extents[0] == 0) {
        girth.directions[0] = sst_axis(0);
    }
    if (girth.extents[1] < girth.least) {
        girth.directions[1] = sst_perpendicular(girth.directions[0]);
    }
    girth.directions[2] = sst_cross(girth.directions[0], girth.directions[1]);
    return girth;
}

// A hull that is too thin gets copies of its points to either side.
static sst_mesh thickened(sst_mjcf_writer *writer, sst_label label, const sst_mesh *hull)
{
    mesh_girth girth = girth_of(hull);
    sst_mesh result = *hull;
    for (int axis = 0; axis < 3; axis++) {
        if (girth.extents[axis] >= girth.least) {
            continue;
        }

        sst_vec3 *points = SST_NEW(&writer->arena, sst_vec3, 2 * result.point_count);
        for (size_t i = 0; i < 2 * result.point_count; i++) {
            points[i] = sst_add_scaled(result.points[i / 2], girth.directions[axis],
                                       i % 2 ? girth.least : -girth.least);
        }
        result = (sst_mesh){.points = points, .point_count = 2 * result.point_count};
    }

    if (result.point_count > hull->point_count) {
        sst_mjcf_change(writer, label, "MuJoCo refuses a hull this thin, so it is thickened");
    }
    return result;
}

// Gives the number of the mesh's asset, which is added if it is new. Without `faces`, MuJoCo takes
// the convex hull of the points.
static size_t add_mesh(sst_mjcf_writer *writer, const sst_mesh *mesh, bool faces)
{
    sst_word *known = sst_map_at(&writer->meshes, sst_mesh_hash(mesh) | 1, faces);
    if (known->number) {
        return known->number;
    }
    known->number = writer->meshes.count;

    // MuJoCo needs four vertices, so a smaller mesh repeats its last.
    sst_text *text = &writer->assets;
    sst_text_format(text, "<mesh name=\"mesh%zu\" inertia=\"shell\" vertex=\"",
                    writer->meshes.count);
    for (size_t i = 0; i < 3 * SST_MAX(mesh->point_count, 4); i++) {
        sst_vec3 point = mesh->points[SST_MIN(i / 3, mesh->point_count - 1)];
        char *at = sst_text_room(text, SST_NUMBER_SIZE + 1);
        if (i > 0) {
            *at++ = ' ';
        }
        at = sst_print_float(at, (float)sst_mjcf_flushed(sst_component(point, (int)(i % 3))));
        text->count = (size_t)(at - text->items);
    }

    for (size_t i = 0; faces && i < 3 * mesh->triangle_count; i++) {
        sst_text_format(text, i ? " %u" : "\" face=\"%u", mesh->corners[i]);
    }
    sst_text_add(text, "\"/>\n");
    return known->number;
}

static const char *geom_type(const sst_geometry *geometry, const sst_mesh *mesh)
{
    if (mesh) {
        return "mesh";
    }
    return sst_is_ellipsoid(geometry) ? "ellipsoid" : sst_form_words[geometry->form];
}

// Begins a <geom> element, and leaves it open for more attributes.
static void open_geom(sst_mjcf_writer *writer, sst_text *text, sst_label label,
                      const sst_geometry *geometry, const sst_mesh *mesh, bool faces)
{
    // MuJoCo has no cone.
    sst_vec3 half = geometry->half;
    sst_mesh shape;
    if (geometry->form == SST_CONE) {
        shape = sst_primitive_mesh(SST_CONE, half, &writer->arena);
        mesh = &shape;
        faces = false;
    }
    if (mesh && !faces) {
        shape = thickened(writer, label, mesh);
        mesh = &shape;
    }

    sst_text_format(text, "<geom name=\"%s\" type=\"%s\"", sst_mjcf_name(writer, 'g', label, ""),
                    geom_type(geometry, mesh));
    if (mesh) {
        sst_text_format(text, " mesh=\"mesh%zu\"", add_mesh(writer, mesh, faces));
    } else if (geometry->form == SST_CAPSULE || geometry->form == SST_CYLINDER) {
        sst_mjcf_numbers(text, "size", (double[]){half.x, sst_most(half.z, 1e-9)}, 2);
    } else if (geometry->form == SST_PLANE) {
        sst_mjcf_vector(text, "size", (sst_vec3){half.x, half.y, 1});
    } else {
        sst_mjcf_vector(text, "size", half);
    }
    sst_mjcf_pose(text, geometry->pose);
}

// ---- Colliders ----

// MuJoCo resists twisting only in a contact of 4 dimensions, and rolling in one of 6.
static void add_friction(const sst_scene *scene, sst_text *text, const sst_collider *collider)
{
    sst_material material = sst_mjcf_material_of(scene, collider);
    double sliding = material.dynamic_friction;
    const double frictions[] = {
        sliding, sst_most(sliding * collider->patch_radius, material.torsional_friction),
        material.rolling_friction};

    int dimension = collider->contact_dimension;
    if (!dimension && frictions[2] > 0) {
        dimension = 6;
    } else if (!dimension && frictions[1] > 0) {
        dimension = 4;
    }

    sst_mjcf_numbers(text, "friction", frictions, 3);
    if (dimension) {
        sst_text_format(text, " condim=\"%d\"", dimension);
    }
    if (collider->priority) {
        sst_text_format(text, " priority=\"%d\"", collider->priority);
    }
}

// MuJoCo takes the motion of a surface in the geom's frame, with the spin about the geom's origin.
static void add_surface_velocity(const sst_mjcf_writer *writer, sst_text *text,
                                 const sst_geometry *geometry)
{
    if (geometry->body == SST_NONE) {
        return;
    }
    const sst_body *body = &writer->scene->bodies[geometry->body];
    sst_quat axes = body->surface_in_world ? writer->mjcf->elements[geometry->body].pose.orientation
                                           : SST_NO_TURN;
    sst_vec3 spin = sst_unrotate(axes, body->surface_spin);
    sst_vec3 velocity = sst_add(sst_unrotate(axes, body->surface_velocity),
                                sst_cross(spin, geometry->pose.position));

    if (sst_length(velocity) + sst_length(spin) > 0) {
        sst_vec3 v = sst_unrotate(geometry->pose.orientation, velocity);
        sst_vec3 w = sst_unrotate(geometry->pose.orientation, spin);
        sst_mjcf_numbers(text, "surfacevel", (double[]){v.x, v.y, v.z, w.x, w.y, w.z}, 6);
    }
}

static void add_collision_geom(sst_mjcf_writer *writer, sst_text *text,
                               const sst_collider *collider, const sst_geometry *geometry,
                               const sst_mesh *hull)
{
    open_geom(writer, text, collider->label, geometry, hull, false);
    add_friction(writer->scene, text, collider);
    add_surface_velocity(writer, text, geometry);
    sst_text_format(text, " group=\"%d\"/>\n", COLLIDER_GROUP);
}

// A box whose top is the plane, since MuJoCo's planes cannot be on a body that has joints.
static sst_geometry slab_for(sst_geometry plane)
{
    double depth = sst_most(sst_largest(plane.half), 1);
    plane.form = SST_BOX;
    plane.half = (sst_vec3){10 * depth, 10 * depth, depth};
    plane.pose.position = sst_pose_apply(plane.pose, (sst_vec3){0, 0, -depth});
    return plane;
}

static void add_collider(sst_mjcf_writer *writer, sst_text *text, const sst_collider *collider)
{
    sst_cooked cooked = sst_collider_cook(writer->mjcf->physics, collider);
    if (cooked.geometry.form == SST_PLANE &&
        sst_motion_of(writer->scene, cooked.geometry.body) == SST_DYNAMIC) {
        sst_mjcf_lose(writer, collider->label, "a plane on a dynamic body; a large box is written");
        cooked.geometry = slab_for(cooked.geometry);
    }
    if (cooked.geometry.form != SST_MESH) {
        add_collision_geom(writer, text, collider, &cooked.geometry, NULL);
        return;
    }

    sst_mesh hull;
    if (cooked.surface) {
        sst_mjcf_lose(writer, collider->label,
                      "a mesh that collides as triangles; its hull is written");
        hull = sst_convex_hull(cooked.surface->points, cooked.surface->point_count, &writer->arena,
                               NULL);
        cooked.hulls = (sst_hulls){&hull, hull.triangle_count ? 1 : 0};
    }
    for (size_t i = 0; i < cooked.hulls.count; i++) {
        add_collision_geom(writer, text, collider, &cooked.geometry, &cooked.hulls.items[i]);
    }
}

void sst_mjcf_write_colliders(sst_mjcf_writer *writer)
{
    sst_mjcf *mjcf = writer->mjcf;
    for (int i = 0; i < mjcf->element_count; i++) {
        sst_mjcf_element *element = &mjcf->elements[i];
        for (size_t k = 0; sst_mjcf_writes(writer, i) && k < element->colliders.count; k++) {
            add_collider(writer, &element->content,
                         &writer->scene->colliders[element->colliders.items[k]]);
        }
    }
}

// ---- Visuals, cameras and lights ----

static bool is_sliver(const sst_mesh *mesh)
{
    mesh_girth girth = girth_of(mesh);
    return girth.extents[1] < girth.least || sst_mesh_area(mesh) < girth.least * girth.least;
}

static void add_visual(sst_mjcf_writer *writer, const sst_visual *visual)
{
    // MuJoCo's planes cannot move, so a plane becomes a thin box.
    sst_geometry shape = visual->geometry;
    if (shape.form == SST_PLANE) {
        shape.form = SST_BOX;
        shape.half = (sst_vec3){sst_most(shape.half.x, 1e-6), sst_most(shape.half.y, 1e-6), 1e-6};
    }

    const sst_scene *scene = writer->scene;
    const sst_mesh *mesh = shape.form == SST_MESH ? &scene->meshes[shape.mesh] : NULL;
    if (mesh && is_sliver(mesh)) {
        sst_mjcf_change(writer, visual->label,
                        "MuJoCo refuses a mesh with no area, so this visual is left out");
        return;
    }

    sst_look look = visual->look == SST_NONE ? sst_look_defaults() : scene->looks[visual->look];
    sst_text *text = &writer->mjcf->elements[shape.body].content;
    open_geom(writer, text, visual->label, &shape, mesh, true);
    sst_mjcf_numbers(text, "rgba",
                     (double[]){look.colour.x, look.colour.y, look.colour.z, look.opacity}, 4);
    sst_text_format(text, " contype=\"0\" conaffinity=\"0\" group=\"%d\"/>\n",
                    visual->visible ? VISUAL_GROUP : HIDDEN_GROUP);
}

static void add_camera(sst_mjcf_writer *writer, const sst_camera *camera)
{
    // In perspective, fovy = 2 atan(height / 2), in degrees. Otherwise it is the height itself.
    double fovy = camera->orthographic ? camera->height : 2 * atan(camera->height / 2) / SST_DEGREE;
    sst_text *text = &writer->mjcf->elements[camera->body].content;
    sst_text_format(text, "<camera name=\"%s\" projection=\"%s\"",
                    sst_mjcf_name(writer, 'c', camera->label, ""),
                    camera->orthographic ? "orthographic" : "perspective");
    sst_mjcf_numbers(text, "fovy", &fovy, 1);
    sst_mjcf_pose(text, camera->pose);
    sst_text_add(text, "/>\n");
}

// An irradiance of π lights a white surface fully.
static void add_light(sst_mjcf_writer *writer, const sst_light_source *light)
{
    const char *type = light->cone < M_PI / 2 ? "spot" : "point";
    sst_text *text = &writer->mjcf->elements[light->body].content;
    sst_text_format(text, "<light name=\"%s\" type=\"%s\" castshadow=\"%s\"",
                    sst_mjcf_name(writer, 'l', light->label, ""),
                    light->distant ? "directional" : type, light->shadows ? "true" : "false");
    sst_mjcf_vector(text, "pos", light->pose.position);
    sst_mjcf_vector(text, "dir", sst_rotate(light->pose.orientation, (sst_vec3){0, 0, -1}));
    sst_mjcf_vector(text, "diffuse", sst_scale(light->strength, 1 / M_PI));
    if (!light->distant) {
        sst_text_add(text, " attenuation=\"0 0 1\"");
        sst_mjcf_number(text, "bulbradius", light->radius);
        sst_mjcf_number(text, "cutoff", light->cone / SST_DEGREE);
    }
    sst_text_add(text, "/>\n");
}

void sst_mjcf_write_visuals(sst_mjcf_writer *writer)
{
    const sst_scene *scene = writer->scene;
    for (size_t i = 0; i < scene->visual_count; i++) {
        if (sst_mjcf_writes(writer, scene->visuals[i].geometry.body)) {
            add_visual(writer, &scene->visuals[i]);
        }
    }
    for (size_t i = 0; i < scene->camera_count; i++) {
        if (sst_mjcf_writes(writer, scene->cameras[i].body)) {
            add_camera(writer, &scene->cameras[i]);
        }
    }
    for (size_t i = 0; i < scene->light_count; i++) {
        if (sst_mjcf_writes(writer, scene->lights[i].body)) {
            add_light(writer, &scene->lights[i]);
        }
    }
}
