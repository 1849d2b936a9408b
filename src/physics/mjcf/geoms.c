// MJCF: the geoms of colliders and visuals, their mesh assets, and cameras.
#include "base/number.h"
#include "geometry/shapes/primitive.h"
#include "physics/mjcf/writer.h"

// MuJoCo's viewer shows the groups from 0 to 2 by default.
enum { VISUAL_GROUP = 2, COLLIDER_GROUP = 3, HIDDEN_GROUP = 4 };

// Gives the number of the mesh's asset, which is added if it is new. Without `faces`, MuJoCo takes
// the convex hull of the points.
static size_t add_mesh(sst_mjcf *mjcf, const sst_mesh *mesh, bool faces)
{
    sst_word *known = sst_map_at(&mjcf->meshes, sst_mesh_hash(mesh) | 1, faces);
    if (known->number) {
        return known->number;
    }
    known->number = mjcf->meshes.count;

    // MuJoCo needs four vertices, so a smaller mesh repeats its last.
    sst_text *text = &mjcf->assets;
    sst_text_format(text, "<mesh name=\"mesh%zu\" inertia=\"shell\" vertex=\"", mjcf->meshes.count);
    for (size_t i = 0; i < 3 * SST_MAX(mesh->point_count, 4); i++) {
        sst_vec3 point = mesh->points[SST_MIN(i / 3, mesh->point_count - 1)];
        char *at = sst_text_room(text, SST_NUMBER_SIZE + 1);
        if (i > 0) {
            *at++ = ' ';
        }
        at = sst_print_float(at, (float)sst_component(point, (int)(i % 3)));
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
static void open_geom(sst_mjcf *mjcf, sst_text *text, sst_label label, const sst_geometry *geometry,
                      const sst_mesh *mesh, bool faces)
{
    // MuJoCo has no cone.
    sst_vec3 half = geometry->half;
    sst_mesh cone;
    if (geometry->form == SST_CONE) {
        cone = sst_primitive_mesh(SST_CONE, half, &mjcf->arena);
        mesh = cone.point_count ? &cone : NULL;
    }

    sst_text_format(text, "<geom name=\"%s\" type=\"%s\"", sst_mjcf_name(mjcf, 'g', label, ""),
                    geom_type(geometry, mesh));
    if (mesh) {
        sst_text_format(text, " mesh=\"mesh%zu\"", add_mesh(mjcf, mesh, faces));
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

static double friction_of(const sst_scene *scene, const sst_collider *collider)
{
    if (collider->material == SST_NONE) {
        return sst_material_defaults().dynamic_friction;
    }
    return scene->materials[collider->material].dynamic_friction;
}

// MuJoCo resists twisting only in a contact of 4 dimensions, and rolling in one of 6.
static void add_friction(const sst_scene *scene, sst_text *text, const sst_collider *collider)
{
    double frictions[3] = {friction_of(scene, collider)};
    frictions[1] = frictions[0] * collider->patch_radius;
    if (collider->material != SST_NONE) {
        const sst_material *material = &scene->materials[collider->material];
        frictions[1] = sst_most(frictions[1], material->torsional_friction);
        frictions[2] = material->rolling_friction;
    }

    bool resists_turning = frictions[1] + frictions[2] > 0;
    sst_mjcf_numbers(text, "friction", frictions, resists_turning ? 3 : 1);
    if (resists_turning) {
        sst_text_format(text, " condim=\"%d\"", frictions[2] > 0 ? 6 : 4);
    }
}

static void add_collision_geom(sst_mjcf *mjcf, sst_text *text, const sst_collider *collider,
                               const sst_geometry *geometry, const sst_mesh *hull)
{
    open_geom(mjcf, text, collider->label, geometry, hull, false);
    add_friction(mjcf->scene, text, collider);
    sst_text_format(text, " group=\"%d\"/>\n", COLLIDER_GROUP);
}

static void add_collider(sst_mjcf *mjcf, int index)
{
    const sst_collider *collider = &mjcf->scene->colliders[index];
    if (collider->trigger) {
        sst_mjcf_warn(mjcf, collider->label, "a trigger, which is left out");
        return;
    }
    if (collider->reported) {
        sst_mjcf_warn(mjcf, collider->label, "contact reports");
    }
    if (!collider->enabled) {
        return;
    }

    sst_mjcf_body *body = &mjcf->bodies[sst_mjcf_body_of(mjcf->scene, index)];
    if (collider->geometry.body == SST_NONE) {
        body->name = sst_mjcf_name(mjcf, 'b', collider->label, "");
    }
    SST_PUSH(&body->colliders, index);

    sst_cooked cooked = sst_collider_cook(mjcf->physics, collider);
    if (cooked.geometry.form != SST_MESH) {
        add_collision_geom(mjcf, &body->content, collider, &cooked.geometry, NULL);
        return;
    }

    sst_mesh hull;
    if (cooked.surface) {
        sst_mjcf_warn(mjcf, collider->label,
                      "a mesh that collides as triangles; its hull is written");
        hull = sst_convex_hull(cooked.surface->points, cooked.surface->point_count, &mjcf->arena,
                               NULL);
        cooked.hulls = (sst_hulls){&hull, hull.triangle_count ? 1 : 0};
    }
    for (size_t i = 0; i < cooked.hulls.count; i++) {
        add_collision_geom(mjcf, &body->content, collider, &cooked.geometry,
                           &cooked.hulls.items[i]);
    }
}

static void warn_of_materials(const sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    for (size_t i = 0; i < scene->material_count; i++) {
        const sst_material *material = &scene->materials[i];
        if (material->restitution > 0) {
            sst_mjcf_warn(mjcf, material->label, "restitution");
        }
        if (material->friction_rule == SST_PRODUCT) {
            sst_mjcf_warn(mjcf, material->label,
                          "frictions that multiply: MuJoCo takes the greater");
        }
        if (material->static_friction > material->dynamic_friction) {
            sst_mjcf_warn(mjcf, material->label, "static friction apart from dynamic friction");
        }
    }

    for (size_t i = 1; i < scene->collider_count; i++) {
        if (friction_of(scene, &scene->colliders[i]) != friction_of(scene, &scene->colliders[0])) {
            sst_mjcf_warn(mjcf, scene->colliders[i].label,
                          "the rule for combining frictions: MuJoCo takes the greater");
            break;
        }
    }
}

void sst_mjcf_colliders(sst_mjcf *mjcf)
{
    for (int i = 0; i < (int)mjcf->scene->collider_count; i++) {
        add_collider(mjcf, i);
    }
    warn_of_materials(mjcf);
}

// ---- Visuals and cameras ----

static void add_visual(sst_mjcf *mjcf, const sst_visual *visual)
{
    // MuJoCo's planes cannot move, so a plane becomes a thin box.
    sst_geometry shape = visual->geometry;
    if (shape.form == SST_PLANE) {
        shape.form = SST_BOX;
        shape.half = (sst_vec3){sst_most(shape.half.x, 1e-6), sst_most(shape.half.y, 1e-6), 1e-6};
    }

    const sst_scene *scene = mjcf->scene;
    const sst_mesh *mesh = shape.form == SST_MESH ? &scene->meshes[shape.mesh] : NULL;
    sst_look look = visual->look == SST_NONE ? sst_look_defaults() : scene->looks[visual->look];
    sst_text *text = &mjcf->bodies[shape.body].content;
    open_geom(mjcf, text, visual->label, &shape, mesh, true);
    sst_mjcf_numbers(text, "rgba",
                     (double[]){look.colour.x, look.colour.y, look.colour.z, look.opacity}, 4);
    sst_text_format(text, " contype=\"0\" conaffinity=\"0\" group=\"%d\"/>\n",
                    visual->visible ? VISUAL_GROUP : HIDDEN_GROUP);
}

static void add_camera(sst_mjcf *mjcf, const sst_camera *camera)
{
    // In perspective, fovy = 2 atan(height / 2), in degrees. Otherwise it is the height itself.
    double fovy = camera->orthographic ? camera->height : 2 * atan(camera->height / 2) / SST_DEGREE;
    sst_text *text = &mjcf->bodies[camera->body].content;
    sst_text_format(text, "<camera name=\"%s\" projection=\"%s\"",
                    sst_mjcf_name(mjcf, 'c', camera->label, ""),
                    camera->orthographic ? "orthographic" : "perspective");
    sst_mjcf_numbers(text, "fovy", &fovy, 1);
    sst_mjcf_pose(text, camera->pose);
    sst_text_add(text, "/>\n");

    sst_mjcf_warn(mjcf, camera->label,
                  "a camera's width and clipping range; only its height is written");
}

static void warn_of_looks(const sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    sst_look defaults = sst_look_defaults();
    for (size_t i = 0; i < scene->look_count; i++) {
        const sst_look *look = &scene->looks[i];
        if (sst_largest(look->emission) > 0 || look->metallic != defaults.metallic ||
            look->roughness != defaults.roughness) {
            sst_mjcf_warn(mjcf, look->label,
                          "a look's emission, roughness or metal; only its colour is written");
        }
    }

    for (size_t i = 0; i < scene->texture_count; i++) {
        sst_mjcf_warn(mjcf, scene->textures[i].label, "a texture inside its one file");
    }
}

void sst_mjcf_visuals(sst_mjcf *mjcf)
{
    const sst_scene *scene = mjcf->scene;
    for (size_t i = 0; i < scene->visual_count; i++) {
        add_visual(mjcf, &scene->visuals[i]);
    }
    for (size_t i = 0; i < scene->camera_count; i++) {
        add_camera(mjcf, &scene->cameras[i]);
    }
    warn_of_looks(mjcf);
}
