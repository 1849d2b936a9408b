// The rigid links of a cable, and the sprung joints between them.
#include <stdio.h>

#include "tools/cable/writer.h"

// A capsule's caps overlap the neighbouring links, with which it never collides, but they do not
// reach the links beyond.
static void write_collider(const sst_asset_writer *writer, sst_pack_prim link,
                           const sst_cable *cable, bool is_coil)
{
    const sst_preset *preset = writer->recipe->preset;
    double height = (is_coil ? sst_preset_height(preset) : preset->diameter) * SST_MILLIMETRE;
    sst_pack_prim shape = sst_pack_child(link, preset->wires > 1 ? "Cube" : "Capsule", "Collision");
    sst_vec3 half = {0.5, 0.5, 0.5};
    if (preset->wires > 1) {
        sst_vec3 size = {cable->link_length, sst_preset_width(preset) * SST_MILLIMETRE, height};
        sst_draft_real(shape.draft, "double", "size", 1);
        sst_draft_vector(shape.draft, "double3", "xformOp:scale", size);
        sst_draft_order(shape.draft, (const char *[]){"xformOp:scale"}, 1);
    } else {
        double length = sst_clamp(2 * cable->link_length - 1.2 * height, cable->link_length / 10,
                                  cable->link_length);
        half = (sst_vec3){(length + height) / 2, height / 2, height / 2};
        sst_draft_text(shape.draft, "uniform token", "axis", "X");
        sst_draft_real(shape.draft, "double", "radius", height / 2);
        sst_draft_real(shape.draft, "double", "height", length);
    }

    sst_draft_reals(shape.draft, "float3[]", "extent",
                    (double[]){-half.x, -half.y, -half.z, half.x, half.y, half.z}, 2);
    sst_write_collision(shape, writer->jacket);
}

// A link of length l has the inertia m (gyration + (0, l^2 / 12, l^2 / 12)).
static void write_link(sst_asset_writer *writer, sst_pack_prim link, const sst_cable *cable,
                       int index)
{
    const sst_rod *rod = sst_link_rod(cable, index);
    double along = cable->link_length * cable->link_length / 12;
    sst_mass mass = {.mass = rod->density * cable->link_length, .axes = SST_NO_TURN};
    mass.inertia = sst_scale(sst_add(rod->gyration, (sst_vec3){0, along, along}), mass.mass);
    sst_write_body_mass(link, &mass);

    sst_baked_mesh mesh =
        sst_link_mesh(cable, writer->recipe->preset, index, &link.draft.layer->arena);
    sst_baked_mesh_write(&mesh, link, "Visual", &writer->palette);
    write_collider(writer, link, cable, sst_link_is_coil(cable, index));
}

// Half of each link bends, so the compliances add: 1 / k = (l / 2) (1 / a + 1 / b), where a and b
// are the rigidities of the two links.
sst_vec3 sst_joint_stiffness(const sst_cable *cable, int before, int after)
{
    sst_vec3 a = sst_link_rod(cable, before)->rigidity;
    sst_vec3 b = sst_link_rod(cable, after)->rigidity;
    return sst_scale(
        (sst_vec3){1 / (1 / a.x + 1 / b.x), 1 / (1 / a.y + 1 / b.y), 1 / (1 / a.z + 1 / b.z)},
        2 / cable->link_length);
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

// A limit whose low end is above its high end locks the axis.
static void lock_axis(sst_draft joint, const char *axis)
{
    write_limit(joint, axis, 1, -1);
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

// Only the joints within the coil stretch. They are in series, so each has the coil's stiffness
// times their number.
static void write_joint(sst_pack_prim joint, const sst_cable *cable, int index,
                        const sst_path *const bodies[2])
{
    sst_write_joint_ends(joint, bodies,
                         (sst_pose[]){{{cable->link_length / 2, 0, 0}, SST_NO_TURN},
                                      {{-cable->link_length / 2, 0, 0}, SST_NO_TURN}});

    bool stretches = sst_link_is_coil(cable, index) && sst_link_is_coil(cable, index + 1);
    if (stretches) {
        write_limit(joint.draft, "transX", 0, cable->link_length * (cable->winding - 1));
    } else {
        lock_axis(joint.draft, "transX");
    }
    lock_axis(joint.draft, "transY");
    lock_axis(joint.draft, "transZ");

    // USD's angular drives are per degree.
    sst_vec3 stiffness = sst_scale(sst_joint_stiffness(cable, index, index + 1), SST_DEGREE);
    write_spring(joint.draft, "rotX", stiffness.x);
    write_spring(joint.draft, "rotY", stiffness.y);
    write_spring(joint.draft, "rotZ", stiffness.z);
    if (stretches) {
        write_spring(joint.draft, "transX", cable->spring * (cable->coil_count - 1));
    }
}

// The first link or joint of each kind is written in full, and the others are copies of it.
void sst_write_links(sst_asset_writer *writer, const sst_cable *cable, const sst_path **links)
{
    sst_pack_prim segments = sst_pack_child(writer->root, "Scope", "Segments");
    sst_pack_prim joints = sst_pack_child(writer->root, "Scope", "Joints");
    const sst_spec *link_models[SST_LINK_KINDS] = {0};
    const sst_spec *joint_models[2][2] = {0};
    char name[32];
    for (int i = 0; i < cable->link_count; i++) {
        (void)snprintf(name, sizeof name, "seg_%03d", i);
        sst_pack_prim link = sst_pack_child(segments, "Xform", name);
        const sst_spec **model = &link_models[sst_link_kind(cable, i)];
        if (*model) {
            sst_pack_repeat(link, *model);
        } else {
            write_link(writer, link, cable, i);
            *model = link.draft.spec;
        }
        sst_vec3 middle = sst_scale(sst_add(cable->points[i], cable->points[i + 1]), 0.5);
        sst_draft_pose(link.draft, (sst_pose){middle, cable->frames[i]}, NULL);
        links[i] = link.path;
    }

    for (int i = 0; i + 1 < cable->link_count; i++) {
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
