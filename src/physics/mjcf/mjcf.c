// MJCF: bodies, shapes and the document around them.
#include "physics/mjcf/mjcf.h"

#include "base/markup.h"
#include "base/number.h"
#include "geometry/shapes/primitive.h"

enum { DEEPEST_INDENT = 24, DEEPEST_XML = 490 };

static const char preamble[] =
    "<mujoco model=\"simstage\">\n"
    "  <compiler angle=\"radian\" inertiafromgeom=\"false\" balanceinertia=\"true\"/>\n"
    "  <default>\n"
    "    <geom solref=\"0.002 1\" solimp=\"0.99 0.999 0.001\"/>\n"
    "    <joint solreflimit=\"0.002 1\" solimplimit=\"0.99 0.999 0.001\"/>\n"
    "    <tendon solreflimit=\"0.002 1\" solimplimit=\"0.99 0.999 0.001\"/>\n"
    "    <equality solref=\"0.002 1\" solimp=\"0.99 0.999 0.001\"/>\n"
    "  </default>\n"
    "  <option timestep=\"0.001\" integrator=\"implicitfast\" cone=\"elliptic\" impratio=\"10\"";

const char *sst_mjcf_name(sst_mjcf *self, char kind, sst_label label, const char *suffix)
{
    sst_text text = {0};
    sst_text_add_xml(&text, *sst_label_text(label) ? sst_label_text(label) : "_");
    sst_text_add(&text, suffix);
    size_t length = text.count;
    uint64_t first = sst_hash_bytes(text.items, length);
    while (
        sst_map_get(&self->names, (uint64_t)kind, sst_hash_bytes(text.items, text.count)).number) {
        text.count = length;
        sst_text_format(&text, "_%zu",
                        (size_t)++sst_map_at(&self->names, (uint64_t)kind, first)->number);
    }

    sst_map_at(&self->names, (uint64_t)kind, sst_hash_bytes(text.items, text.count))->number = 1;
    const char *name = sst_arena_text(&self->arena, text.items, text.count);
    free(text.items);
    return name;
}

void sst_mjcf_numbers(sst_text *text, const char *name, const double *numbers, size_t count)
{
    sst_text_format(text, " %s=\"", name);
    for (size_t i = 0; i < count; i++) {
        sst_text_add(text, i ? " " : "");
        sst_text_add_double(text, sst_clamp(numbers[i], -1e10, 1e10) + 0.0);
    }
    sst_text_add(text, "\"");
}

void sst_mjcf_vector(sst_text *text, const char *name, sst_vec3 v)
{
    sst_mjcf_numbers(text, name, (double[]){v.x, v.y, v.z}, 3);
}

static void add_pose(sst_text *text, sst_pose pose)
{
    sst_quat q = pose.orientation;
    sst_mjcf_vector(text, "pos", pose.position);
    sst_mjcf_numbers(text, "quat", (double[]){q.w, q.x, q.y, q.z}, 4);
}

void sst_mjcf_lose(const sst_mjcf *self, sst_label label, const char *what)
{
    sst_physics_report(self->physics, label, &sst_rule_no_mjcf_form, "MJCF cannot hold %s", what);
}

// Without `faces`, MuJoCo takes the hull.
static size_t add_mesh(sst_mjcf *self, const sst_mesh *mesh, bool faces)
{
    sst_word *known = sst_map_at(&self->meshes, sst_mesh_hash(mesh) | 1, faces);
    if (!known->number) {
        known->number = self->meshes.count;
        sst_text_format(&self->assets, "<mesh name=\"mesh%zu\" inertia=\"shell\" vertex=\"",
                        self->meshes.count);
        for (size_t i = 0; i < 3 * SST_MAX(mesh->point_count, 4); i++) {
            sst_vec3 point = mesh->points[SST_MIN(i / 3, mesh->point_count - 1)];
            char *at = sst_text_room(&self->assets, SST_NUMBER_SIZE + 1);
            *at = ' ';
            at = sst_print_float(at + (i > 0), (float)sst_component(point, (int)(i % 3)));
            self->assets.count = (size_t)(at - self->assets.items);
        }
        for (size_t i = 0; faces && i < 3 * mesh->triangle_count; i++) {
            sst_text_format(&self->assets, i ? " %u" : "\" face=\"%u", mesh->corners[i]);
        }
        sst_text_add(&self->assets, "\"/>\n");
    }
    return known->number;
}

// Leaves the element open for more attributes.
static void open_geom(sst_mjcf *self, sst_text *text, sst_label label, const sst_geometry *it,
                      const sst_mesh *mesh, bool faces)
{
    sst_vec3 half = it->half;
    sst_mesh cone;
    if (it->form == SST_CONE) {
        cone = sst_primitive_mesh(SST_CONE, half, &self->arena);
        mesh = cone.point_count ? &cone : NULL;
    }

    bool oval = it->form == SST_SPHERE && sst_smallest(half) != sst_largest(half);
    sst_text_format(text, "<geom name=\"%s\" type=\"%s\"", sst_mjcf_name(self, 'g', label, ""),
                    mesh   ? "mesh"
                    : oval ? "ellipsoid"
                           : sst_form_words[it->form]);
    if (mesh) {
        sst_text_format(text, " mesh=\"mesh%zu\"", add_mesh(self, mesh, faces));
    } else if (it->form == SST_CAPSULE || it->form == SST_CYLINDER) {
        sst_mjcf_numbers(text, "size", (double[]){half.x, sst_most(half.z, 1e-9)}, 2);
    } else {
        sst_mjcf_vector(text, "size", it->form == SST_PLANE ? (sst_vec3){half.x, half.y, 1} : half);
    }
    add_pose(text, it->pose);
}

static double friction_of(const sst_mjcf *self, const sst_collider *collider)
{
    return collider->material == SST_NONE
               ? sst_material_defaults().dynamic_friction
               : self->scene->materials[collider->material].dynamic_friction;
}

static void add_collider(sst_mjcf *self, int index)
{
    const sst_collider *it = &self->scene->colliders[index];
    if (it->trigger || it->reported) {
        sst_mjcf_lose(self, it->label,
                      it->trigger ? "a trigger, which is left out" : "contact reports");
    }
    if (!it->enabled || it->trigger) {
        return;
    }

    bool loose = it->geometry.body == SST_NONE;
    sst_holder *holder =
        &self->holders[loose ? (int)self->scene->body_count + index : it->geometry.body];
    holder->name = loose ? sst_mjcf_name(self, 'b', it->label, "") : holder->name;
    SST_PUSH(&holder->colliders, index);
    sst_cooked cooked = sst_collider_cook(self->physics, it);
    sst_mesh hull;
    if (cooked.surface) {
        sst_mjcf_lose(self, it->label, "a mesh that collides as triangles; its hull is written");
        hull = sst_convex_hull(cooked.surface->points, cooked.surface->point_count, &self->arena,
                               NULL);
        cooked.hulls = (sst_hulls){&hull, hull.triangle_count > 0};
    }

    bool meshed = cooked.geometry.form == SST_MESH;
    for (size_t i = 0; i < (meshed ? cooked.hulls.count : 1); i++) {
        open_geom(self, &holder->inside, it->label, &cooked.geometry,
                  meshed ? &cooked.hulls.items[i] : NULL, false);
        sst_mjcf_numbers(&holder->inside, "friction", (double[]){friction_of(self, it)}, 1);
        sst_text_add(&holder->inside, " group=\"3\"/>\n");
    }
}

static void check_materials(const sst_mjcf *self)
{
    const sst_scene *scene = self->scene;
    for (const sst_material *it = scene->materials; it < scene->materials + scene->material_count;
         it++) {
        if (it->restitution > 0) {
            sst_mjcf_lose(self, it->label, "restitution");
        }
        if (it->friction_rule == SST_PRODUCT) {
            sst_mjcf_lose(self, it->label, "frictions that multiply: MuJoCo takes the greater");
        }
        if (it->static_friction > it->dynamic_friction) {
            sst_mjcf_lose(self, it->label, "static friction apart from dynamic friction");
        }
    }

    for (size_t i = 1; i < scene->collider_count; i++) {
        if (friction_of(self, &scene->colliders[i]) != friction_of(self, scene->colliders)) {
            sst_mjcf_lose(self, scene->colliders[i].label,
                          "the rule for combining frictions: MuJoCo takes the greater");
            break;
        }
    }
}

static void add_sights(sst_mjcf *self)
{
    const sst_scene *scene = self->scene;
    for (const sst_visual *it = scene->visuals; it < scene->visuals + scene->visual_count; it++) {
        sst_text *text = &self->holders[it->geometry.body].inside;
        const sst_mesh *mesh =
            it->geometry.form == SST_MESH ? &scene->meshes[it->geometry.mesh] : NULL;
        sst_geometry shape = it->geometry;
        if (shape.form == SST_PLANE) { // MuJoCo's own cannot move.
            shape.form = SST_BOX;
            shape.half =
                (sst_vec3){sst_most(shape.half.x, 1e-6), sst_most(shape.half.y, 1e-6), 1e-6};
        }

        sst_look look = it->look == SST_NONE ? sst_look_defaults() : scene->looks[it->look];
        open_geom(self, text, it->label, &shape, mesh, true);
        sst_mjcf_numbers(text, "rgba",
                         (double[]){look.colour.x, look.colour.y, look.colour.z, look.opacity}, 4);
        sst_text_format(text, " contype=\"0\" conaffinity=\"0\" group=\"%d\"/>\n",
                        it->visible ? 2 : 4);
    }

    for (const sst_camera *it = scene->cameras; it < scene->cameras + scene->camera_count; it++) {
        sst_text *text = &self->holders[it->body].inside;
        double view = it->orthographic ? it->height : 2 * atan(it->height / 2) / SST_DEGREE;
        sst_text_format(text, "<camera name=\"%s\" projection=\"%s\"",
                        sst_mjcf_name(self, 'c', it->label, ""),
                        it->orthographic ? "orthographic" : "perspective");
        sst_mjcf_numbers(text, "fovy", &view, 1);
        add_pose(text, it->pose);
        sst_text_add(text, "/>\n");
        sst_mjcf_lose(self, it->label,
                      "a camera's width and clipping range; only its height is written");
    }

    for (const sst_look *it = scene->looks; it < scene->looks + scene->look_count; it++) {
        sst_look plain = sst_look_defaults();
        if (sst_largest(it->emission) > 0 || it->metallic != plain.metallic ||
            it->roughness != plain.roughness) {
            sst_mjcf_lose(self, it->label,
                          "a look's emission, roughness or metal; only its colour is written");
        }
    }
    for (size_t i = 0; i < scene->texture_count; i++) {
        sst_mjcf_lose(self, scene->textures[i].label, "a texture inside its one file");
    }
}

static void add_inertia(sst_mjcf *self, size_t index)
{
    const sst_body *body = &self->scene->bodies[index];
    const sst_placed_body *placed = &self->assembly.bodies[index];
    const sst_mass *mass = &self->assembly.masses[index];
    sst_holder *holder = &self->holders[index];
    holder->name = sst_mjcf_name(self, 'b', body->label, "");
    if (body->keyframe_count) {
        sst_mjcf_lose(self, body->label, "keyframes; the body is written as a mocap body");
    }
    if (body->motion != SST_DYNAMIC) {
        return;
    }

    sst_text_add(&holder->inside, "<inertial");
    add_pose(&holder->inside, sst_inertial_frame(mass));
    sst_mjcf_numbers(&holder->inside, "mass", &mass->mass, 1);
    sst_mjcf_vector(&holder->inside, "diaginertia", mass->inertia);
    sst_text_add(&holder->inside, "/>\n");
    if (sst_length(placed->velocity) + sst_length(placed->angular_velocity) > 0 || body->asleep) {
        sst_mjcf_lose(self, body->label, "a body's starting velocity or sleep");
    }
    if (body->linear_damping + body->angular_damping > 0) {
        sst_mjcf_lose(self, body->label, "a body's own damping");
    }
}

static void add_lines(sst_text *text, sst_text *lines, int depth)
{
    for (const char *at = sst_text_string(lines); *at;) {
        size_t length = strcspn(at, "\n") + 1;
        sst_text_repeat(text, ' ', 2 * (size_t)SST_MIN(depth, DEEPEST_INDENT));
        sst_text_append(text, at, length);
        at += length;
    }
    lines->count = 0;
}

static void open_body(sst_mjcf *self, sst_text *text, int index, int depth)
{
    sst_holder *holder = &self->holders[index];
    sst_text line = {0};
    sst_text_format(&line, "<body name=\"%s\"", holder->name);
    if (index < (int)self->scene->body_count) {
        const sst_body *body = &self->scene->bodies[index];
        const sst_placed_body *placed = self->assembly.bodies;
        add_pose(&line, sst_pose_in(holder->parent < 0 ? SST_NO_MOVE : placed[holder->parent].pose,
                                    placed[index].pose));
        sst_text_add(&line, body->motion == SST_KINEMATIC ? " mocap=\"true\"" : "");
        if (body->gravity_scale != 1) {
            sst_mjcf_numbers(&line, "gravcomp", (double[]){1 - body->gravity_scale}, 1);
        }
        if (depth == DEEPEST_XML) {
            sst_mjcf_lose(self, body->label, "a chain this long: MuJoCo's parser will refuse it");
        }
    }

    sst_text_add(&line, ">\n");
    add_lines(text, &line, depth);
    add_lines(text, &holder->inside, depth + 1);
    free(line.items);
}

static void add_bodies(sst_mjcf *self, sst_text *text, int count)
{
    sst_holder *holders = self->holders;
    for (int i = count; i-- > 0;) {
        if (holders[i].name) {
            holders[i].next = holders[holders[i].parent].first_child;
            holders[holders[i].parent].first_child = i;
        }
    }

    sst_text_add(text, "  <worldbody>\n");
    add_lines(text, &holders[SST_NONE].inside, 2);
    for (int at = holders[SST_NONE].first_child, depth = 2; at != SST_NONE;) {
        open_body(self, text, at, depth++);
        int next = holders[at].first_child;
        for (; next == SST_NONE && at != SST_NONE; at = holders[at].parent) {
            depth--;
            sst_text_format(text, "%*s</body>\n", 2 * SST_MIN(depth, DEEPEST_INDENT), "");
            next = holders[at].next;
        }
        at = next;
    }
    sst_text_add(text, "  </worldbody>\n");
}

static void add_section(sst_text *text, const char *tag, sst_text *lines)
{
    if (lines->count) {
        sst_text_format(text, "  <%s>\n", tag);
        add_lines(text, lines, 2);
        sst_text_format(text, "  </%s>\n", tag);
    }
    free(lines->items);
}

void sst_write_mjcf(sst_physics *physics, sst_text *text)
{
    const sst_scene *scene = &physics->scene;
    int count = (int)(scene->body_count + scene->collider_count);
    sst_mjcf self = {.physics = physics, .scene = scene};
    self.assembly = sst_assemble(physics, &self.arena);
    self.holders = SST_NEW(&self.arena, sst_holder, (size_t)count + 1) + 1;
    for (int i = SST_NONE; i < count; i++) {
        self.holders[i].parent = self.holders[i].first_child = SST_NONE;
    }

    self.holders[SST_NONE].name = sst_mjcf_name(&self, 'b', (sst_label){.name = "world"}, "");
    for (size_t i = 0; i < scene->body_count; i++) {
        add_inertia(&self, i);
    }

    sst_mjcf_joints(&self);
    for (int i = 0; i < (int)scene->collider_count; i++) {
        add_collider(&self, i);
    }

    check_materials(&self);
    add_sights(&self);
    sst_mjcf_exclusions(&self);
    sst_text_add(text, preamble);
    sst_mjcf_vector(text, "gravity", scene->gravity);
    sst_text_add(text, ">\n    <flag filterparent=\"disable\"/>\n  </option>\n");
    add_section(text, "asset", &self.assets);
    add_bodies(&self, text, count);
    add_section(text, "contact", &self.contacts);
    add_section(text, "equality", &self.equalities);
    add_section(text, "tendon", &self.tendons);
    add_section(text, "actuator", &self.actuators);
    sst_text_add(text, "</mujoco>\n");
    for (int i = SST_NONE; i < count; i++) {
        free(self.holders[i].inside.items);
        free(self.holders[i].colliders.items);
    }
    sst_map_free(&self.names);
    sst_map_free(&self.meshes);
    sst_arena_free(&self.arena);
}
