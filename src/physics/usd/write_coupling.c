// Couplings, as PhysX's gears and mimics, or as MuJoCo's equalities.
#include "physics/usd/writer.h"

static bool is_linear(const sst_coupling *coupling)
{
    return coupling->higher[0] == 0 && coupling->higher[1] == 0 && coupling->higher[2] == 0;
}

static bool is_sprung(const sst_coupling *coupling)
{
    return coupling->stiffness + coupling->damping > 0;
}

static bool is_hinge_or_slider(const sst_joint *joint)
{
    return joint->type == SST_REVOLUTE_JOINT || joint->type == SST_PRISMATIC_JOINT;
}

// A joint has room for three mimics, rotX to rotZ, and `used` has a bit for each. A hinge or slider
// may take any of them, and another joint takes that of the axis. NULL where there is none left.
static const char *mimic_instance(const sst_joint *joint, int freedom, unsigned *used)
{
    for (int i = 0; i < (is_hinge_or_slider(joint) ? 3 : 1); i++) {
        int axis = (freedom + i) % 3;
        if (!(*used >> axis & 1)) {
            *used |= 1U << axis;
            return sst_freedom_words[SST_ROT_X + axis];
        }
    }
    return NULL;
}

// In USD's units u0 and u1 of the two joints, x0 + g x1 + c = 0 has the gearing g u1 / u0 and the
// offset c / u0. For each unit of inertia, the stiffness is ω² and the damping 2 ζ ω.
static void write_mimic(sst_writer *writer, const sst_coupling *coupling, unsigned *used)
{
    const sst_joint *joints = writer->scene->joints;
    int freedoms[2];
    double units[2];
    for (int side = 0; side < 2; side++) {
        freedoms[side] = sst_coupling_freedom(coupling, joints, side);
        units[side] = sst_is_angular(freedoms[side]) ? SST_DEGREE : 1;
        if (!sst_is_angular(freedoms[side]) &&
            !is_hinge_or_slider(&joints[coupling->joints[side]])) {
            sst_writer_refuse(writer, coupling->label, "a coupling of a generic joint's slide");
            return;
        }
    }

    const char *instance = mimic_instance(&joints[coupling->joints[0]], freedoms[0], used);
    if (!instance) {
        sst_writer_refuse(writer, coupling->label,
                          "a fourth coupling of one joint, or a second of one axis");
        return;
    }

    sst_arena *arena = &writer->arena;
    const char *prefix = sst_arena_format(arena, "physxMimicJoint:%s", instance);
    sst_draft prim = sst_draft_prim(writer->layer, writer->joints[coupling->joints[0]], NULL);
    sst_draft_schema(prim, sst_arena_format(arena, "PhysxMimicJointAPI:%s", instance));
    sst_draft_targets(prim, sst_arena_format(arena, "%s:referenceJoint", prefix),
                      &writer->joints[coupling->joints[1]], 1);
    sst_draft_real(prim, "float", sst_arena_format(arena, "%s:gearing", prefix),
                   coupling->gearing * units[1] / units[0]);
    sst_draft_real(prim, "float", sst_arena_format(arena, "%s:offset", prefix),
                   coupling->offset / units[0]);
    if (!is_hinge_or_slider(&joints[coupling->joints[1]])) {
        sst_draft_text(prim, "uniform token",
                       sst_arena_format(arena, "%s:referenceJointAxis", prefix),
                       sst_freedom_words[freedoms[1]]);
    }

    if (is_sprung(coupling)) {
        double frequency = sqrt(coupling->stiffness);
        sst_draft_real(prim, "float", sst_arena_format(arena, "%s:naturalFrequency", prefix),
                       frequency);
        sst_draft_real(prim, "float", sst_arena_format(arena, "%s:dampingRatio", prefix),
                       coupling->damping / (2 * frequency));
    }
}

// x0 = c0 + c1 x1 + ... + c4 x1⁴. Newton's c0 is in degrees, and the rest are in radians.
static void write_polynomial(sst_writer *writer, const sst_coupling *coupling, int count)
{
    static const char *const names[] = {"mjc:coef2", "mjc:coef3", "mjc:coef4"};
    const sst_joint *own = &writer->scene->joints[coupling->joints[0]];
    if (count > 1 || !is_hinge_or_slider(own) ||
        !is_hinge_or_slider(&writer->scene->joints[coupling->joints[1]])) {
        sst_writer_refuse(writer, coupling->label,
                          "higher powers, unless the coupling is a hinge's or slider's only one");
        return;
    }

    sst_draft prim = sst_draft_prim(writer->layer, writer->joints[coupling->joints[0]], NULL);
    sst_draft_schema(prim, "MjcEqualityJointAPI");
    sst_draft_targets(prim, "newton:mimicJoint", &writer->joints[coupling->joints[1]], 1);
    sst_draft_real(prim, "float", "newton:mimicCoef0",
                   -coupling->offset / (own->type == SST_REVOLUTE_JOINT ? SST_DEGREE : 1));
    sst_draft_real(prim, "float", "newton:mimicCoef1", -coupling->gearing);
    for (size_t i = 0; i < SST_COUNT(names); i++) {
        sst_draft_unless(prim, "uniform double", names[i], -coupling->higher[i], 0);
    }
}

// vendors/physx_coupling.c has the equations.
static void write_gears(sst_writer *writer, const sst_path *scope, const sst_coupling *coupling)
{
    const sst_joint *joints = writer->scene->joints;
    int first = coupling->joints[0];
    int second = coupling->joints[1];
    if (joints[first].type != SST_REVOLUTE_JOINT) {
        sst_writer_refuse(writer, coupling->label,
                          "a meshed coupling whose first joint is not revolute");
        return;
    }

    if (joints[second].type != SST_REVOLUTE_JOINT && joints[second].type != SST_PRISMATIC_JOINT) {
        sst_writer_refuse(writer, coupling->label,
                          "a meshed coupling of a spherical or generic joint");
        return;
    }

    bool rack = joints[second].type == SST_PRISMATIC_JOINT;
    sst_draft prim = sst_writer_define(
        writer->layer, sst_writer_path(writer, scope, coupling->label.name),
        rack ? "PhysxPhysicsRackAndPinionJoint" : "PhysxPhysicsGearJoint", coupling->label);
    int geared[2] = {rack ? first : second, rack ? second : first};
    int bodies[2];
    for (int side = 0; side < 2; side++) {
        const int *ends = writer->stacks[geared[side]].bodies;
        bodies[side] = ends[1] != SST_NONE ? ends[1] : ends[0];
        sst_draft_targets(prim, sst_joint_ends[side].body, &writer->bodies[bodies[side]], 1);
    }

    double ratio = coupling->gearing * sst_gear_direction(writer->scene, geared, bodies);
    sst_draft_targets(prim, rack ? "physics:hinge" : "physics:hinge0", &writer->joints[geared[0]],
                      1);
    sst_draft_targets(prim, rack ? "physics:prismatic" : "physics:hinge1",
                      &writer->joints[geared[1]], 1);
    if (rack) {
        sst_draft_real(prim, "float", "physics:ratio", -ratio / SST_DEGREE);
    } else {
        sst_draft_real(prim, "float", "physics:gearRatio", ratio);
    }
}

void sst_write_couplings(sst_writer *writer, const sst_path *scope)
{
    const sst_scene *scene = writer->scene;
    unsigned *instances = SST_NEW(&writer->arena, unsigned, scene->joint_count);
    int *mimics = SST_NEW(&writer->arena, int, scene->joint_count);
    for (size_t i = 0; i < scene->coupling_count; i++) {
        mimics[scene->couplings[i].joints[0]] += !scene->couplings[i].meshed;
    }

    for (size_t i = 0; i < scene->coupling_count; i++) {
        const sst_coupling *coupling = &scene->couplings[i];
        bool is_compliant_mimic = !coupling->meshed && is_linear(coupling) &&
                                  coupling->per_inertia && coupling->stiffness > 0 &&
                                  coupling->damping > 0;
        if (is_sprung(coupling) && !is_compliant_mimic) {
            sst_writer_refuse(
                writer, coupling->label,
                "a sprung coupling, but for a linear mimic with both gains per_inertia");
        } else if (coupling->meshed && !is_linear(coupling)) {
            sst_writer_refuse(writer, coupling->label, "higher powers in a meshed coupling");
        } else if (coupling->meshed) {
            write_gears(writer, scope, coupling);
        } else if (is_linear(coupling)) {
            write_mimic(writer, coupling, &instances[coupling->joints[0]]);
        } else {
            write_polynomial(writer, coupling, mimics[coupling->joints[0]]);
        }
    }
}
