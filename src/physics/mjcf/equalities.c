// MJCF: the equality constraints of loops, couplings and taut tendons.
#include "physics/mjcf/writer.h"

// Joins two elements at a point that is given in the joint's frames.
static void add_sites(sst_mjcf_writer *writer, const char *tag, int index, const int elements[2],
                      const sst_pose frames[2], sst_vec3 point)
{
    const char *names[2];
    for (int side = 0; side < 2; side++) {
        sst_pose pose = {sst_pose_apply(frames[side], point), frames[side].orientation};
        names[side] = sst_mjcf_add_site(writer, elements[side], writer->scene->joints[index].label,
                                        side ? ":1" : ":0", pose);
    }
    sst_text_format(&writer->equalities, "<%s site1=\"%s\" site2=\"%s\"/>\n", tag, names[0],
                    names[1]);
}

// A fixed joint is a weld, a ball joint connects one point, and a hinge connects two points of its
// axis. Any other joint moves a twin, which is welded to its body.
static void add_loop_joint(sst_mjcf_writer *writer, int index)
{
    const sst_vec3 origin = {0, 0, 0};
    const sst_joint *joint = &writer->scene->joints[index];
    const sst_pose *frames = writer->mjcf->assembly.joints[index].frames;
    int twin_index = sst_mjcf_twin_of(writer->scene, index);
    const sst_mjcf_element *twin = &writer->mjcf->elements[twin_index];
    if (twin->exists) {
        add_sites(writer, "weld", index, (int[]){twin_index, twin->body},
                  (sst_pose[]){frames[twin->side], frames[twin->side]}, origin);
        return;
    }

    int turns = sst_joint_unlocked(joint, SST_ROT_X);
    if (sst_joint_unlocked(joint, SST_TRANS_X) == 0) {
        add_sites(writer, turns ? "connect" : "weld", index, joint->bodies, frames, origin);
    }
    if (turns == 1) {
        add_sites(writer, "connect", index, joint->bodies, frames,
                  sst_scale(sst_axis(sst_joint_twist(joint)), SST_MJCF_AXIS_LENGTH));
    }
}

static void add_coupling(sst_mjcf_writer *writer, const sst_mjcf_coordinate *coordinate)
{
    const sst_coupling *coupling = &writer->scene->couplings[coordinate->source];
    const sst_mjcf_coordinate *axes[2];
    double polynomial[5];
    sst_mjcf_coupled_axes(writer->mjcf, coupling, axes);
    sst_mjcf_coupling_polynomial(writer->mjcf, coupling, polynomial);

    sst_text *text = &writer->equalities;
    sst_text_format(text, "<joint joint1=\"%s\" joint2=\"%s\"", axes[0]->name, axes[1]->name);
    sst_mjcf_numbers(text, "polycoef", polynomial, 5);
    if (coordinate->stiffness + coordinate->damping > 0) {
        sst_mjcf_add_softness(writer, text, false, coordinate->stiffness, coordinate->damping,
                              axes[0]->weight + axes[1]->weight);
    }
    sst_text_add(text, "/>\n");
}

static void add_taut_tendon(sst_mjcf_writer *writer, const sst_mjcf_coordinate *tendon)
{
    sst_text *text = &writer->equalities;
    sst_text_format(text, "<tendon tendon1=\"%s\"", tendon->name);
    sst_mjcf_numbers(text, "polycoef", (double[]){tendon->law.rest - tendon->start, 0, 0, 0, 0}, 5);
    sst_mjcf_add_softness(writer, text, false, tendon->stiffness, tendon->damping, tendon->weight);
    sst_text_add(text, "/>\n");
}

void sst_mjcf_write_equalities(sst_mjcf_writer *writer)
{
    const sst_mjcf *mjcf = writer->mjcf;
    for (int i = 0; i < (int)writer->scene->joint_count; i++) {
        const int *bodies = writer->scene->joints[i].bodies;
        if (mjcf->assembly.joints[i].active && !sst_mjcf_is_in_tree(mjcf, i) &&
            sst_mjcf_writes(writer, SST_MAX(bodies[0], bodies[1]))) {
            add_loop_joint(writer, i);
        }
    }

    for (size_t i = 0; i < mjcf->coordinates.count; i++) {
        const sst_mjcf_coordinate *coordinate = &mjcf->coordinates.items[i];
        if (!sst_mjcf_writes(writer, coordinate->element)) {
            continue;
        }
        if (coordinate->kind == SST_MJCF_COUPLING) {
            add_coupling(writer, coordinate);
        } else if (sst_mjcf_is_taut(mjcf, coordinate)) {
            add_taut_tendon(writer, coordinate);
        }
    }
}
