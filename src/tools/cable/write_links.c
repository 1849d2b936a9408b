// The rigid links of a cable, and the sprung joints between them.
#include <stdio.h>

#include "tools/cable/writer.h"

enum { LINK_KINDS = 8 };

// A capsule's caps overlap its neighbours, with which it never collides, but reach no further.
static void write_collider(const sst_asset_writer *it, sst_pack_prim link, const sst_cable *cable,
                           bool is_coil)
{
    const sst_preset *preset = it->recipe->preset;
    double height = (is_coil ? sst_preset_height(preset) : preset->diameter) * SST_MILLIMETRE;
    sst_pack_prim shape = sst_pack_child(link, preset->wires > 1 ? "Cube" : "Capsule", "Collision");
    sst_vec3 half = {0.5, 0.5, 0.5};
    if (preset->wires > 1) {
        sst_vec3 size = {cable->link, sst_preset_width(preset) * SST_MILLIMETRE, height};
        sst_draft_real(shape.draft, "double", "size", 1);
        sst_draft_vector(shape.draft, "double3", "xformOp:scale", size);
        sst_draft_order(shape.draft, (const char *[]){"xformOp:scale"}, 1);
    } else {
        double length = sst_clamp(2 * cable->link - 1.2 * height, cable->link / 10, cable->link);
        half = (sst_vec3){(length + height) / 2, height / 2, height / 2};
        sst_draft_text(shape.draft, "uniform token", "axis", "X");
        sst_draft_real(shape.draft, "double", "radius", height / 2);
        sst_draft_real(shape.draft, "double", "height", length);
    }
    sst_draft_reals(shape.draft, "float3[]", "extent",
                    (double[]){-half.x, -half.y, -half.z, half.x, half.y, half.z}, 2);
    sst_write_collision(shape, it->jacket);
}

static void write_link(sst_asset_writer *it, sst_pack_prim link, const sst_cable *cable, int index)
{
    const sst_rod *rod = sst_link_rod(cable, index);
    double along = cable->link * cable->link / 12;
    sst_mass mass = {.mass = rod->density * cable->link, .axes = SST_NO_TURN};
    mass.inertia = sst_scale(sst_add(rod->gyration, (sst_vec3){0, along, along}), mass.mass);
    sst_write_body_mass(link, &mass);
    sst_baked mesh = sst_link_mesh(cable, it->recipe->preset, index, &link.draft.layer->arena);
    sst_baked_write(&mesh, link, "Visual", &it->palette);
    write_collider(it, link, cable, sst_link_is_coil(cable, index));
}

// Half of each link bends, so their compliances add.
sst_vec3 sst_joint_stiffness(const sst_cable *cable, int before, int after)
{
    sst_vec3 a = sst_link_rod(cable, before)->rigidity;
    sst_vec3 b = sst_link_rod(cable, after)->rigidity;
    return sst_scale(
        (sst_vec3){1 / (1 / a.x + 1 / b.x), 1 / (1 / a.y + 1 / b.y), 1 / (1 / a.z + 1 / b.z)},
        2 / cable->link);
}

static void write_bodies(sst_pack_prim joint, const sst_path *const bodies[2])
{
    sst_draft_targets(joint.draft, "physics:body0", &bodies[0], 1);
    sst_draft_targets(joint.draft, "physics:body1", &bodies[1], 1);
}

void sst_write_joint_ends(sst_pack_prim joint, const sst_path *const bodies[2],
                          const sst_pose frames[2])
{
    write_bodies(joint, bodies);
    sst_draft_vector(joint.draft, "point3f", "physics:localPos0", frames[0].position);
    sst_draft_vector(joint.draft, "point3f", "physics:localPos1", frames[1].position);
    sst_draft_quat(joint.draft, "quatf", "physics:localRot0", frames[0].orientation);
    sst_draft_quat(joint.draft, "quatf", "physics:localRot1", frames[1].orientation);
}

static const char *named(sst_draft prim, const char *before, const char *axis, const char *after)
{
    return sst_arena_format(&prim.layer->arena, "%s:%s%s", before, axis, after);
}

static void write_limit(sst_draft joint, const char *axis, double low, double high)
{
    sst_draft_schema(joint, named(joint, "PhysicsLimitAPI", axis, ""));
    sst_draft_real(joint, "float", named(joint, "limit", axis, ":physics:low"), low);
    sst_draft_real(joint, "float", named(joint, "limit", axis, ":physics:high"), high);
}

static void write_spring(sst_draft joint, const char *axis, double stiffness)
{
    sst_draft_schema(joint, named(joint, "PhysicsDriveAPI", axis, ""));
    sst_draft_text(joint, "uniform token", named(joint, "drive", axis, ":physics:type"), "force");
    sst_draft_real(joint, "float", named(joint, "drive", axis, ":physics:stiffness"), stiffness);
    sst_draft_real(joint, "float", named(joint, "drive", axis, ":physics:damping"),
                   stiffness * SST_DAMPING_TIME);
    sst_draft_real(joint, "float", named(joint, "drive", axis, ":physics:targetPosition"), 0);
}

// Only joints within the coil stretch, and they alone share its spring.
static void write_joint(sst_pack_prim joint, const sst_cable *cable, int index,
                        const sst_path *const bodies[2])
{
    sst_write_joint_ends(joint, bodies,
                         (sst_pose[]){{{cable->link / 2, 0, 0}, SST_NO_TURN},
                                      {{-cable->link / 2, 0, 0}, SST_NO_TURN}});
    bool stretches = sst_link_is_coil(cable, index) && sst_link_is_coil(cable, index + 1);
    write_limit(joint.draft, "transX", stretches ? 0 : 1,
                stretches ? cable->link * (cable->winding - 1) : -1);
    write_limit(joint.draft, "transY", 1, -1);
    write_limit(joint.draft, "transZ", 1, -1);
    sst_vec3 stiffness = sst_scale(sst_joint_stiffness(cable, index, index + 1), SST_DEGREE);
    write_spring(joint.draft, "rotX", stiffness.x);
    write_spring(joint.draft, "rotY", stiffness.y);
    write_spring(joint.draft, "rotZ", stiffness.z);
    if (stretches) {
        write_spring(joint.draft, "transX", cable->spring * (cable->coil_count - 1));
    }
}

// The first link or joint of each kind is written in full, and the others are copies of it.
void sst_write_links(sst_asset_writer *it, const sst_cable *cable, const sst_path **links)
{
    sst_pack_prim segments = sst_pack_child(it->root, "Scope", "Segments");
    sst_pack_prim joints = sst_pack_child(it->root, "Scope", "Joints");
    const sst_spec *link_models[LINK_KINDS] = {0};
    const sst_spec *joint_models[2][2] = {0};
    char name[32];
    for (int i = 0; i < cable->count; i++) {
        (void)snprintf(name, sizeof name, "seg_%03d", i);
        sst_pack_prim link = sst_pack_child(segments, "Xform", name);
        const sst_spec **model = &link_models[sst_link_kind(cable, i)];
        if (*model) {
            sst_pack_repeat(link, *model);
        } else {
            write_link(it, link, cable, i);
            *model = link.draft.spec;
        }
        sst_vec3 middle = sst_scale(sst_add(cable->points[i], cable->points[i + 1]), 0.5);
        sst_draft_pose(link.draft, (sst_pose){middle, cable->frames[i]}, NULL);
        links[i] = link.path;
    }

    for (int i = 0; i + 1 < cable->count; i++) {
        (void)snprintf(name, sizeof name, "joint_%03d", i);
        sst_pack_prim joint = sst_pack_child(joints, "PhysicsJoint", name);
        const sst_spec **model =
            &joint_models[sst_link_is_coil(cable, i)][sst_link_is_coil(cable, i + 1)];
        if (*model) {
            sst_pack_repeat(joint, *model);
            write_bodies(joint, links + i);
        } else {
            write_joint(joint, cable, i, links + i);
            *model = joint.draft.spec;
        }
    }
}
