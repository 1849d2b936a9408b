// MJCF: the document, its tree of bodies, and the writing of names and numbers.
#include "base/markup.h"
#include "base/number.h"
#include "physics/mjcf/writer.h"

#define ENDLESS 1e10      // What MuJoCo is given for the missing end of a range.
#define LEAST_MASS 1e-14  // MuJoCo refuses a mass or a moment of inertia below 1e-15.
#define THINNEST_ROD 1e-8 // The least ratio of two moments of inertia.

enum {
    DEEPEST_INDENT = 24, // Deeper lines are indented no further, so that a long chain stays small.
    SMALL_MODEL = 100    // Bodies, for whose contacts MuJoCo's default memory is enough.
};

// MuJoCo's constraints are as hard as it can make them at steps of 1 ms. With a damping ratio of
// 1, a contact or a limit would rebound at up to a quarter of its speed.
static const char hard_defaults[] =
    "  <default>\n"
    "    <geom solref=\"0.002 2\" solimp=\"0.995 0.9995 0.001\"/>\n"
    "    <joint solreflimit=\"0.002 3\" solimplimit=\"0.999 0.9999 0.001\"\n"
    "           solreffriction=\"0.002 1\" solimpfriction=\"0.999 0.999 0.001\"/>\n"
    "    <tendon solreflimit=\"0.002 3\" solimplimit=\"0.999 0.9999 0.001\"\n"
    "            solreffriction=\"0.002 1\" solimpfriction=\"0.999 0.999 0.001\"/>\n"
    "    <equality solref=\"0.002 1\" solimp=\"0.99 0.999 0.001\"/>\n"
    "  </default>\n";

// ---- Names and numbers ----

const char *sst_mjcf_name(sst_mjcf_writer *writer, char kind, sst_label label, const char *suffix)
{
    sst_text text = {0};
    sst_text_add_xml(&text, *sst_label_text(label) ? sst_label_text(label) : "_");
    sst_text_add(&text, suffix);

    // A name that is taken gets a number. The first name's entry counts the numbers tried.
    size_t length = text.count;
    uint64_t first = sst_hash_bytes(text.items, length);
    while (sst_map_get(&writer->names, (uint64_t)kind, sst_hash_bytes(text.items, text.count))
               .number) {
        text.count = length;
        sst_text_format(&text, "_%zu",
                        (size_t)++sst_map_at(&writer->names, (uint64_t)kind, first)->number);
    }

    sst_map_at(&writer->names, (uint64_t)kind, sst_hash_bytes(text.items, text.count))->number = 1;
    const char *name = sst_arena_text(&writer->arena, text.items, text.count);
    free(text.items);
    return name;
}

void sst_mjcf_numbers(sst_text *text, const char *name, const double *numbers, size_t count)
{
    sst_text_format(text, " %s=\"", name);
    for (size_t i = 0; i < count; i++) {
        sst_text_add(text, i ? " " : "");
        sst_text_add_double(text, sst_mjcf_flushed(numbers[i]));
    }
    sst_text_add(text, "\"");
}

void sst_mjcf_number(sst_text *text, const char *name, double number)
{
    sst_mjcf_numbers(text, name, &number, 1);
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

void sst_mjcf_range(sst_text *text, const char *name, double low, double high)
{
    if (isfinite(low) || isfinite(high)) {
        // MuJoCo needs the second end to be above the first.
        low = sst_clamp(low, -ENDLESS, ENDLESS / 2);
        high = sst_clamp(high, low + 1e-9 * (1 + fabs(low)), ENDLESS);
        sst_mjcf_numbers(text, name, (double[]){low, high}, 2);
    }
}

void sst_mjcf_lose(const sst_mjcf_writer *writer, sst_label label, const char *what)
{
    if (writer->purpose == SST_MJCF_FINAL) {
        sst_mjcf_warn(writer->mjcf, label, what);
    }
}

void sst_mjcf_change(const sst_mjcf_writer *writer, sst_label label, const char *what)
{
    if (writer->purpose == SST_MJCF_FINAL) {
        sst_physics_report(writer->mjcf->physics, label, &sst_rule_mjcf_changed, "%s", what);
    }
}

// ---- Bodies ----

// MuJoCo needs each moment to be above zero, and no greater than the other two together.
static sst_vec3 possible_inertia(sst_vec3 inertia)
{
    double least = sst_most(LEAST_MASS, THINNEST_ROD * sst_largest(inertia));
    sst_vec3 raised = {sst_most(inertia.x, least), sst_most(inertia.y, least),
                       sst_most(inertia.z, least)};

    // The moments are in ascending order, and the margin outweighs rounding.
    double shortfall = raised.z * (1 + 1e-14) - raised.x - raised.y;
    if (shortfall > 0) {
        raised.x += shortfall / 2;
        raised.y += shortfall / 2;
    }
    return raised;
}

static void add_inertial(sst_mjcf_writer *writer, sst_mjcf_element *element)
{
    const sst_mass *mass = &writer->mjcf->assembly.masses[element->body];
    double share = 1.0 / (1 + writer->mjcf->elements[element->body].twins);
    sst_vec3 described = sst_scale(mass->inertia, share);
    sst_vec3 inertia = possible_inertia(described);

    sst_text_add(&element->content, "<inertial");
    sst_mjcf_pose(&element->content, sst_inertial_frame(mass));
    sst_mjcf_number(&element->content, "mass", sst_most(share * mass->mass, LEAST_MASS));
    sst_mjcf_vector(&element->content, "diaginertia", inertia);
    sst_text_add(&element->content, "/>\n");

    if (share * mass->mass < LEAST_MASS) {
        sst_mjcf_change(writer, element->label, "MuJoCo refuses so small a mass; it is 1e-14 kg");
    }
    if (inertia.x > 1.001 * described.x) {
        sst_mjcf_change(
            writer, element->label,
            sst_arena_format(&writer->arena,
                             "MuJoCo refuses the moments of inertia (%.3g, %.3g, %.3g); "
                             "they are raised to (%.3g, %.3g, %.3g)",
                             described.x, described.y, described.z, inertia.x, inertia.y,
                             inertia.z));
    }
}

// Names the elements, numbers them as MuJoCo will, and returns how many there are.
static int begin_bodies(sst_mjcf_writer *writer)
{
    sst_mjcf *mjcf = writer->mjcf;
    mjcf->elements[SST_NONE].name = sst_mjcf_name(writer, 'b', (sst_label){.name = "world"}, "");

    int count = 0;
    for (size_t i = 0; i < mjcf->order.count; i++) {
        sst_mjcf_element *element = &mjcf->elements[mjcf->order.items[i]];
        if (sst_mjcf_writes(writer, mjcf->order.items[i])) {
            element->name = sst_mjcf_name(writer, 'b', element->label, "");
            element->id = ++count;
            if (sst_motion_of(writer->scene, element->body) == SST_DYNAMIC) {
                add_inertial(writer, element);
            }
        }
    }
    return count;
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

static void open_body(const sst_mjcf_writer *writer, sst_text *text, sst_mjcf_element *element)
{
    sst_text line = {0};
    sst_text_format(&line, "<body name=\"%s\"", element->name);
    if (element->body != SST_NONE) {
        const sst_body *body = &writer->scene->bodies[element->body];
        sst_mjcf_pose(&line,
                      sst_pose_in(writer->mjcf->elements[element->parent].pose, element->pose));
        if (body->motion == SST_KINEMATIC) {
            sst_text_add(&line, " mocap=\"true\"");
        }
        if (body->gravity_scale != 1) {
            sst_mjcf_number(&line, "gravcomp", 1 - body->gravity_scale);
        }
    }

    sst_text_add(&line, ">\n");
    add_lines(text, &line, element->depth + 1);
    add_lines(text, &element->content, element->depth + 2);
    free(line.items);
}

// Closes the open elements from the depth `from` up to the depth `to`.
static void close_bodies(sst_text *text, int from, int to)
{
    for (int depth = from; depth >= to; depth--) {
        sst_text_format(text, "%*s</body>\n", 2 * SST_MIN(depth + 1, DEEPEST_INDENT), "");
    }
}

static void add_bodies(const sst_mjcf_writer *writer, sst_text *text)
{
    sst_mjcf *mjcf = writer->mjcf;
    sst_text_add(text, "  <worldbody>\n");
    add_lines(text, &mjcf->elements[SST_NONE].content, 2);

    int depth = 0;
    for (size_t i = 0; i < mjcf->order.count; i++) {
        sst_mjcf_element *element = &mjcf->elements[mjcf->order.items[i]];
        if (sst_mjcf_writes(writer, mjcf->order.items[i])) {
            close_bodies(text, depth, element->depth);
            open_body(writer, text, element);
            depth = element->depth;
        }
    }
    close_bodies(text, depth, 1);
    sst_text_add(text, "  </worldbody>\n");
}

// ---- The document ----

static void write_exclusions(sst_mjcf_writer *writer)
{
    const sst_mjcf *mjcf = writer->mjcf;
    for (size_t i = 0; i < mjcf->exclusions.count; i += 2) {
        const int *pair = mjcf->exclusions.items + i;
        if (sst_mjcf_writes(writer, pair[0]) && sst_mjcf_writes(writer, pair[1])) {
            sst_text_format(&writer->contacts, "<exclude body1=\"%s\" body2=\"%s\"/>\n",
                            mjcf->elements[pair[0]].name, mjcf->elements[pair[1]].name);
        }
    }
}

static void add_preamble(const sst_mjcf_writer *writer, sst_text *text, int body_count)
{
    const char *name = writer->scene->name;
    sst_text_add(text, "<mujoco model=\"");
    sst_text_add_xml(text, name && *name ? name : "simstage");
    sst_text_add(text, "\">\n");
    sst_text_add(text, "  <compiler angle=\"radian\" inertiafromgeom=\"false\"/>\n");
    sst_text_add(text, writer->mjcf->is_soft ? "" : hard_defaults);
    if (body_count > SMALL_MODEL) {
        sst_text_format(text, "  <size memory=\"%dM\"/>\n", 64 + body_count / 8);
    }

    sst_text_add(text, "  <option");
    sst_mjcf_number(text, "timestep", writer->mjcf->timestep);
    sst_text_add(text, " integrator=\"implicitfast\" cone=\"elliptic\" impratio=\"10\"");
    sst_mjcf_vector(text, "gravity", writer->scene->gravity);

    // MuJoCo scales its tolerance by the mean inertia, which would leave light links unsolved.
    if (writer->mjcf->added_armature > 1) {
        sst_text_add(text, " tolerance=\"1e-14\"");
    }
    sst_text_add(text, ">\n    <flag filterparent=\"disable\"/>\n  </option>\n");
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

void sst_mjcf_write_part(sst_mjcf *mjcf, int part, sst_mjcf_purpose purpose, sst_text *text)
{
    sst_mjcf_writer writer = {.mjcf = mjcf, .scene = mjcf->scene, .part = part, .purpose = purpose};

    // Write the content of each body and section.
    int body_count = begin_bodies(&writer);
    sst_mjcf_write_joints(&writer);
    sst_mjcf_write_tendons(&writer);
    if (purpose != SST_MJCF_SKELETON) {
        sst_mjcf_write_equalities(&writer);
        sst_mjcf_write_actuators(&writer);
        sst_mjcf_write_colliders(&writer);
        sst_mjcf_write_visuals(&writer);
        sst_mjcf_write_keyframes(&writer);
        write_exclusions(&writer);
    }

    // Put the document together.
    add_preamble(&writer, text, body_count);
    add_section(text, "asset", &writer.assets);
    add_bodies(&writer, text);
    add_section(text, "contact", &writer.contacts);
    add_section(text, "equality", &writer.equalities);
    add_section(text, "tendon", &writer.tendons);
    add_section(text, "actuator", &writer.actuators);
    add_section(text, "keyframe", &writer.keys);
    sst_text_add(text, "</mujoco>\n");

    sst_map_free(&writer.names);
    sst_map_free(&writer.meshes);
    sst_arena_free(&writer.arena);
}
