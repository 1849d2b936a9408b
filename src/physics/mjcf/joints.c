// MJCF: the joints of the tree, and the limits, springs and losses of joints and tendons.
#include "physics/mjcf/writer.h"

// The bounds that MuJoCo puts on an impedance.
#define LEAST_IMPEDANCE 1e-4
#define GREATEST_IMPEDANCE 0.9999

// MuJoCo's constraint has the force -μ (a + B v + K r), with μ = d / (w (1 - d)) for the impedance
// d and the weight w. That is the spring -k r - c v for K = k / μ and B = c / μ, along with an
// inertia μ. With μ = k h² + c h it is stable at any stiffness, and the inertia of a soft spring is
// negligible. `solref` is -d K and -d B.
void sst_mjcf_add_softness(const sst_mjcf_writer *writer, sst_text *text, bool is_limit,
                           double stiffness, double damping, double weight)
{
    double h = writer->mjcf->timestep;
    double ratio = (stiffness * h + damping) * h * weight;
    double impedance = sst_clamp(ratio / (1 + ratio), LEAST_IMPEDANCE, GREATEST_IMPEDANCE);
    double scale = weight * sst_least(1 - impedance, 1 / (1 + ratio));

    // Zeros would stand for MuJoCo's defaults.
    const double reference[] = {-sst_most(stiffness * scale, 1e-12),
                                -sst_most(damping * scale, 1e-12)};
    sst_mjcf_numbers(text, is_limit ? "solreflimit" : "solref", reference, 2);
    sst_mjcf_numbers(text, is_limit ? "solimplimit" : "solimp",
                     (double[]){impedance, impedance, 0.001}, 3);
}

static void add_limits(const sst_mjcf_writer *writer, sst_text *text,
                       const sst_mjcf_coordinate *coordinate)
{
    const sst_freedom *law = &coordinate->law;
    sst_mjcf_range(text, "range", law->low, law->high);

    // A limit that swings by several radians in a step is written as a hard one.
    double h = writer->mjcf->timestep;
    bool is_limited = isfinite(law->low) || isfinite(law->high);
    if (is_limited && isfinite(law->limit_stiffness) &&
        law->limit_stiffness * coordinate->weight * h * h < 10) {
        sst_mjcf_add_softness(writer, text, true, law->limit_stiffness, law->limit_damping,
                              coordinate->weight);
    }
}

void sst_mjcf_add_law(const sst_mjcf_writer *writer, sst_text *text,
                      const sst_mjcf_coordinate *coordinate)
{
    const sst_freedom *law = &coordinate->law;
    if (coordinate->armature > 0) {
        sst_mjcf_number(text, "armature", coordinate->armature);
    }
    if (writer->purpose == SST_MJCF_SKELETON) {
        return;
    }

    add_limits(writer, text, coordinate);
    if (law->friction > 0) {
        sst_mjcf_number(text, "frictionloss", law->friction);
    }

    // MuJoCo does not infer from a tendon's range that its actuators are limited.
    if (coordinate->is_actuated &&
        (isfinite(law->actuator_range[0]) || isfinite(law->actuator_range[1]))) {
        sst_text_add(text, " actuatorfrclimited=\"true\"");
        sst_mjcf_range(text, "actuatorfrcrange", law->actuator_range[0], law->actuator_range[1]);
    }
    if (sst_mjcf_is_taut(writer->mjcf, coordinate)) {
        return;
    }

    if (coordinate->damping > 0) {
        sst_mjcf_number(text, "damping", coordinate->damping);
    }
    if (coordinate->stiffness > 0) {
        sst_mjcf_number(text, "stiffness", coordinate->stiffness);
        if (coordinate->kind <= SST_MJCF_SLIDE) {
            sst_mjcf_number(text, "springref", law->rest);
        } else {
            // MuJoCo takes a length of -1 to mean the length at the start.
            double rest = law->rest == -1 ? nextafter(-1, 0) : law->rest;
            sst_mjcf_numbers(text, "springlength", (double[]){rest, rest + coordinate->slack}, 2);
        }
    }
}

const char *sst_mjcf_add_site(sst_mjcf_writer *writer, int element, sst_label label,
                              const char *suffix, sst_pose pose)
{
    const char *name = sst_mjcf_name(writer, 's', label, suffix);
    sst_text *text = &writer->mjcf->elements[element].content;
    sst_text_format(text, "<site name=\"%s\"", name);
    sst_mjcf_pose(text, pose);
    sst_text_add(text, "/>\n");
    return name;
}

static void add_joint(sst_mjcf_writer *writer, sst_mjcf_coordinate *coordinate)
{
    static const char *const types[] = {"hinge", "slide", "ball"};
    sst_mjcf_element *element = &writer->mjcf->elements[coordinate->element];
    sst_text *text = &element->content;
    const sst_joint *joint = coordinate->joint;
    bool is_ball = coordinate->kind == SST_MJCF_BALL;

    const char *suffix = "";
    if (!is_ball && coordinate->freedom != sst_joint_freedom(joint)) {
        suffix = sst_arena_format(&writer->arena, ":%s", sst_freedom_words[coordinate->freedom]);
    }
    coordinate->name = sst_mjcf_name(writer, 'j', coordinate->label, suffix);
    sst_text_format(text, "<joint name=\"%s\" type=\"%s\"", coordinate->name,
                    types[coordinate->kind]);

    sst_mjcf_motion motion =
        sst_mjcf_motion_of(&writer->mjcf->assembly, joint, coordinate->source, coordinate->side);
    sst_mjcf_vector(text, "pos", sst_pose_in(element->pose, motion.frames[1]).position);
    if (!is_ball) {
        sst_vec3 axis = sst_unrotate(element->pose.orientation, motion.axes[coordinate->freedom]);
        sst_mjcf_vector(text, "axis", sst_scale(axis, coordinate->side ? 1 : -1));
        sst_mjcf_number(text, "ref", coordinate->start);
    }
    sst_mjcf_add_law(writer, text, coordinate);
    sst_text_add(text, "/>\n");
}

void sst_mjcf_write_joints(sst_mjcf_writer *writer)
{
    sst_mjcf *mjcf = writer->mjcf;
    int id = 0;
    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        sst_mjcf_coordinate *coordinate = &mjcf->coordinates.items[i];
        if (coordinate->kind > SST_MJCF_FREE || !sst_mjcf_writes(writer, coordinate->element)) {
            continue;
        }

        coordinate->id = id++;
        if (coordinate->kind == SST_MJCF_FREE) {
            sst_text_add(&mjcf->elements[coordinate->element].content, "<freejoint/>\n");
        } else {
            add_joint(writer, coordinate);
        }
    }
}
