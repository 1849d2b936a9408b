// MJCF: the document, its tree of bodies, and the writing of names and numbers.
#include "physics/mjcf/mjcf.h"

#include "base/markup.h"
#include "base/number.h"
#include "physics/mjcf/writer.h"
#include "physics/rules.h"

enum {
    DEEPEST_INDENT = 24, // Deeper lines are indented no further, so that a long chain stays small.
    DEEPEST_XML = 490    // MuJoCo's parser refuses elements that are nested much deeper.
};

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

const char *sst_mjcf_name(sst_mjcf *mjcf, char kind, sst_label label, const char *suffix)
{
    sst_text text = {0};
    sst_text_add_xml(&text, *sst_label_text(label) ? sst_label_text(label) : "_");
    sst_text_add(&text, suffix);

    // A name that is taken gets a number. The first name's entry counts the numbers tried.
    size_t length = text.count;
    uint64_t first = sst_hash_bytes(text.items, length);
    while (
        sst_map_get(&mjcf->names, (uint64_t)kind, sst_hash_bytes(text.items, text.count)).number) {
        text.count = length;
        sst_text_format(&text, "_%zu",
                        (size_t)++sst_map_at(&mjcf->names, (uint64_t)kind, first)->number);
    }

    sst_map_at(&mjcf->names, (uint64_t)kind, sst_hash_bytes(text.items, text.count))->number = 1;
    const char *name = sst_arena_text(&mjcf->arena, text.items, text.count);
    free(text.items);
    return name;
}

void sst_mjcf_numbers(sst_text *text, const char *name, const double *numbers, size_t count)
{
    sst_text_format(text, " %s=\"", name);
    for (size_t i = 0; i < count; i++) {
        sst_text_add(text, i ? " " : "");
        // MuJoCo accepts no larger number. Adding zero turns -0 into 0.
        sst_text_add_double(text, sst_clamp(numbers[i], -1e10, 1e10) + 0.0);
    }
    sst_text_add(text, "\"");
}

void sst_mjcf_vector(sst_text *text, const char *name, sst_vec3 v)
{
    sst_mjcf_numbers(text, name, (double[]){v.x, v.y, v.z}, 3);
}

void sst_mjcf_pose(sst_text *text, sst_pose pose)
{
    sst_quat q = pose.orientation;
    sst_mjcf_vector(text, "pos", pose.position);
    sst_mjcf_numbers(text, "quat", (double[]){q.w, q.x, q.y, q.z}, 4);
}

void sst_mjcf_warn(const sst_mjcf *mjcf, sst_label label, const char *what)
{
    sst_physics_report(mjcf->physics, label, &sst_rule_no_mjcf_form, "MJCF cannot hold %s", what);
}

// Names a body, and writes its <inertial> element.
static void begin_body(sst_mjcf *mjcf, size_t index)
{
    const sst_body *body = &mjcf->scene->bodies[index];
    const sst_placed_body *placed = &mjcf->assembly.bodies[index];
    const sst_mass *mass = &mjcf->assembly.masses[index];
    sst_mjcf_body *element = &mjcf->bodies[index];

    element->name = sst_mjcf_name(mjcf, 'b', body->label, "");
    if (body->keyframe_count) {
        sst_mjcf_warn(mjcf, body->label, "keyframes; the body is written as a mocap body");
    }
    if (body->motion != SST_DYNAMIC) {
        return;
    }

    sst_text_add(&element->content, "<inertial");
    sst_mjcf_pose(&element->content, sst_inertial_frame(mass));
    sst_mjcf_numbers(&element->content, "mass", &mass->mass, 1);
    sst_mjcf_vector(&element->content, "diaginertia", mass->inertia);
    sst_text_add(&element->content, "/>\n");

    if (sst_length(placed->velocity) + sst_length(placed->angular_velocity) > 0 || body->asleep) {
        sst_mjcf_warn(mjcf, body->label, "a body's starting velocity or sleep");
    }
    if (body->linear_damping + body->angular_damping > 0) {
        sst_mjcf_warn(mjcf, body->label, "a body's own damping");
    }
}

// Moves `lines` to the end of `text`, indented.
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

static void open_body(sst_mjcf *mjcf, sst_text *text, int index, int depth)
{
    sst_mjcf_body *element = &mjcf->bodies[index];
    sst_text line = {0};
    sst_text_format(&line, "<body name=\"%s\"", element->name);
    if (index < (int)mjcf->scene->body_count) {
        const sst_body *body = &mjcf->scene->bodies[index];
        const sst_placed_body *placed = mjcf->assembly.bodies;
        sst_pose parent = element->parent == SST_NONE ? SST_NO_MOVE : placed[element->parent].pose;
        sst_mjcf_pose(&line, sst_pose_in(parent, placed[index].pose));
        if (body->motion == SST_KINEMATIC) {
            sst_text_add(&line, " mocap=\"true\"");
        }
        if (body->gravity_scale != 1) {
            sst_mjcf_numbers(&line, "gravcomp", (double[]){1 - body->gravity_scale}, 1);
        }
        if (depth == DEEPEST_XML) {
            sst_mjcf_warn(mjcf, body->label, "a chain this long: MuJoCo's parser will refuse it");
        }
    }

    sst_text_add(&line, ">\n");
    add_lines(text, &line, depth);
    add_lines(text, &element->content, depth + 1);
    free(line.items);
}

static void add_bodies(sst_mjcf *mjcf, sst_text *text, int count)
{
    // Link each body to its parent, in reverse, so that siblings come out in order.
    sst_mjcf_body *bodies = mjcf->bodies;
    for (int i = count; i-- > 0;) {
        if (bodies[i].name) {
            bodies[i].next = bodies[bodies[i].parent].first_child;
            bodies[bodies[i].parent].first_child = i;
        }
    }

    sst_text_add(text, "  <worldbody>\n");
    add_lines(text, &bodies[SST_NONE].content, 2);

    // Walk the tree without recursion, since a chain may be thousands of bodies long.
    int depth = 2;
    for (int at = bodies[SST_NONE].first_child; at != SST_NONE;) {
        open_body(mjcf, text, at, depth);
        depth++;

        // At a leaf, close elements until one has a next sibling.
        int next = bodies[at].first_child;
        for (; next == SST_NONE && at != SST_NONE; at = bodies[at].parent) {
            depth--;
            sst_text_format(text, "%*s</body>\n", 2 * SST_MIN(depth, DEEPEST_INDENT), "");
            next = bodies[at].next;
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
    sst_mjcf mjcf = {.physics = physics, .scene = scene};
    mjcf.assembly = sst_assemble(physics, &mjcf.arena);
    mjcf.bodies = SST_NEW(&mjcf.arena, sst_mjcf_body, (size_t)count + 1) + 1;
    for (int i = SST_NONE; i < count; i++) {
        mjcf.bodies[i].parent = mjcf.bodies[i].first_child = SST_NONE;
    }

    // Write the content of each body and section.
    mjcf.bodies[SST_NONE].name = sst_mjcf_name(&mjcf, 'b', (sst_label){.name = "world"}, "");
    for (size_t i = 0; i < scene->body_count; i++) {
        begin_body(&mjcf, i);
    }
    sst_mjcf_joints(&mjcf);
    sst_mjcf_colliders(&mjcf);
    sst_mjcf_visuals(&mjcf);
    sst_mjcf_exclusions(&mjcf);

    // Put the document together.
    sst_text_add(text, preamble);
    sst_mjcf_vector(text, "gravity", scene->gravity);
    sst_text_add(text, ">\n    <flag filterparent=\"disable\"/>\n  </option>\n");
    add_section(text, "asset", &mjcf.assets);
    add_bodies(&mjcf, text, count);
    add_section(text, "contact", &mjcf.contacts);
    add_section(text, "equality", &mjcf.equalities);
    add_section(text, "tendon", &mjcf.tendons);
    add_section(text, "actuator", &mjcf.actuators);
    sst_text_add(text, "</mujoco>\n");

    for (int i = SST_NONE; i < count; i++) {
        free(mjcf.bodies[i].content.items);
        free(mjcf.bodies[i].colliders.items);
    }
    sst_map_free(&mjcf.names);
    sst_map_free(&mjcf.meshes);
    sst_arena_free(&mjcf.arena);
}
