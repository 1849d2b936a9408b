// A URDF's joints: their axes, limits and losses, where they start, and what they mimic.
#include "physics/joint.h"
#include "physics/urdf/reader.h"

static bool has_one_freedom(const sst_urdf_joint *joint)
{
    return joint->type == SST_URDF_REVOLUTE || joint->type == SST_URDF_CONTINUOUS ||
           joint->type == SST_URDF_PRISMATIC;
}

static void read_axis(const sst_urdf_reader *reader, sst_urdf_joint *joint)
{
    sst_xml_element *element = sst_urdf_child(joint->element, "axis");
    joint->axis = sst_unit(sst_urdf_vector(reader, element, "xyz", sst_axis(0)));
    if (!(fabs(sst_length(joint->axis) - 1) < 1e-9)) {
        joint->axis = sst_axis(0);
        if (has_one_freedom(joint) || joint->type == SST_URDF_PLANAR) {
            sst_urdf_report(reader, element, &sst_rule_urdf_value, "the axis has no direction");
        }
    }
}

// Exporters write a range of 0 to 0 where the author has set none, so that range is no limit.
static void read_range(const sst_urdf_reader *reader, sst_urdf_joint *joint)
{
    double low = sst_urdf_bound(reader, joint->limit, "lower");
    double high = sst_urdf_bound(reader, joint->limit, "upper");
    const sst_xml_element *at = joint->limit ? joint->limit : joint->element;
    if (joint->type == SST_URDF_CONTINUOUS && low < high && isfinite(high - low)) {
        sst_urdf_report(reader, at, &sst_rule_urdf_limit,
                        "the joint '%s' is continuous, so its limits are ignored", joint->name);
    }
    if (joint->type != SST_URDF_REVOLUTE && joint->type != SST_URDF_PRISMATIC) {
        return;
    }

    const char *doubt = NULL;
    if (isnan(low) && isnan(high)) {
        doubt = "has no limits";
    } else if (low > high || low == INFINITY || high == -INFINITY) {
        doubt = "has a lower limit above its upper one";
    } else if (low == 0 && high == 0) {
        doubt = "has 0 for both limits";
    }
    if (doubt) {
        sst_urdf_report(reader, at, &sst_rule_urdf_limit, "the joint '%s' %s, so it moves freely",
                        joint->name, doubt);
        return;
    }

    if (isnan(low) || isnan(high)) {
        sst_urdf_report(reader, at, &sst_rule_urdf_limit,
                        "the joint '%s' has no %s limit, so it is free that way", joint->name,
                        isnan(low) ? "lower" : "upper");
    }
    if (joint->type == SST_URDF_REVOLUTE) {
        sst_urdf_doubt_degrees(reader, at, fmax(fabs(low), fabs(high)));
    }
    joint->freedom.low = isnan(low) ? -INFINITY : low;
    joint->freedom.high = isnan(high) ? INFINITY : high;
}

static double read_loss(const sst_urdf_reader *reader, sst_xml_element *dynamics, const char *name)
{
    double loss = sst_urdf_number(reader, dynamics, name, 0);
    if (loss < 0) {
        sst_urdf_report(reader, dynamics, &sst_rule_urdf_value, "the %s is negative", name);
    }
    return sst_most(loss, 0);
}

static void read_freedom(const sst_urdf_reader *reader, sst_urdf_joint *joint)
{
    sst_freedom *freedom = &joint->freedom;
    *freedom = sst_joint_defaults(SST_GENERIC_JOINT, 0).freedoms[0];
    joint->limit = sst_urdf_child(joint->element, "limit");
    joint->dynamics = sst_urdf_child(joint->element, "dynamics");
    read_range(reader, joint);

    // An effort or a velocity of zero is one that was left blank. The effort goes in a drive with
    // no gains, which does nothing until it is given some.
    double effort = fabs(sst_urdf_bound(reader, joint->limit, "effort"));
    double speed = fabs(sst_urdf_bound(reader, joint->limit, "velocity"));
    if (effort > 0 && isfinite(effort)) {
        freedom->drive.enabled = true;
        freedom->drive.max_force = effort;
    }
    if (speed > 0) {
        freedom->max_speed = speed;
    }

    freedom->damping = read_loss(reader, joint->dynamics, "damping");
    freedom->friction = read_loss(reader, joint->dynamics, "friction");
    if (joint->type == SST_URDF_FLOATING && freedom->damping + freedom->friction > 0) {
        sst_urdf_report(reader, joint->dynamics, &sst_rule_urdf_unread,
                        "the link floats freely, with no damping or friction");
    }
}

static void read_mimic(sst_urdf_reader *reader, sst_urdf_joint *joint)
{
    joint->mimic = sst_urdf_child(joint->element, "mimic");
    const char *name = sst_urdf_required(reader, joint->mimic, "joint");
    joint->multiplier = sst_urdf_number(reader, joint->mimic, "multiplier", 1);
    joint->offset = sst_urdf_number(reader, joint->mimic, "offset", 0);
    if (!name || joint->type == SST_URDF_FIXED) {
        return;
    }

    // A link in a cycle is left out, and so has no host.
    sst_urdf_joint *leader = sst_urdf_entry(reader, &reader->joints, name)->pointer;
    if (!leader || !leader->child->host) {
        sst_urdf_report(reader, joint->mimic, &sst_rule_urdf_mimic,
                        "there is no joint named '%s', so '%s' moves freely", name, joint->name);
    } else if (!has_one_freedom(joint) || !has_one_freedom(leader)) {
        sst_urdf_report(reader, joint->mimic, &sst_rule_urdf_mimic,
                        "the joint '%s' is no hinge or slider, so '%s' moves freely",
                        has_one_freedom(joint) ? name : joint->name, joint->name);
    } else {
        joint->leader = leader;
    }
}

// ---- The start ----

// A URDF draws its robot with every joint at zero. Only a robot that is to hold its pose starts
// elsewhere: at the nearest position that its limits and its leader allow.
static void start_joint(const sst_urdf_reader *reader, sst_urdf_joint *joint)
{
    sst_freedom *freedom = &joint->freedom;
    double allowed = sst_clamp(0, freedom->low, freedom->high);
    if (joint->leader) {
        double leading = joint->leader->freedom.position;
        allowed = joint->multiplier * (isnan(leading) ? 0 : leading) + joint->offset;
    }
    joint->progress = SST_URDF_STARTED;

    if (reader->import->options->hold) {
        freedom->position = allowed != 0 && fabs(allowed) < 1e12 ? allowed : NAN;
    } else if (freedom->low > 0 || freedom->high < 0) {
        sst_urdf_report(reader, joint->limit, &sst_rule_urdf_start,
                        "the joint '%s' starts at 0, outside its limits of %g to %g", joint->name,
                        freedom->low, freedom->high);
    } else if (allowed != 0) {
        sst_urdf_report(reader, joint->mimic, &sst_rule_urdf_start,
                        "the joint '%s' starts at 0, though its offset puts it at %g", joint->name,
                        allowed);
    }
}

// Starts a joint after all the joints that it follows, and cuts a ring of followers.
static void start_with_leaders(const sst_urdf_reader *reader, sst_urdf_joint *joint)
{
    SST_VECTOR(sst_urdf_joint *) chain = {0};
    for (; joint && joint->progress == SST_URDF_UNSTARTED; joint = joint->leader) {
        joint->progress = SST_URDF_STARTING;
        SST_PUSH(&chain, joint);
        if (joint->leader && joint->leader->progress == SST_URDF_STARTING) {
            sst_urdf_report(reader, joint->mimic, &sst_rule_urdf_mimic,
                            "the joint '%s' would follow itself, so this is ignored", joint->name);
            joint->leader = NULL;
        }
    }

    while (chain.count) {
        start_joint(reader, chain.items[--chain.count]);
    }
    free((void *)chain.items);
}

// The child in the joint's own frame, at the start.
static sst_pose starting_move(const sst_urdf_joint *joint)
{
    sst_pose move = SST_NO_MOVE;
    sst_vec3 along = sst_scale(joint->axis, joint->freedom.position);
    if (!has_one_freedom(joint) || isnan(joint->freedom.position)) {
        return move;
    }
    if (joint->type == SST_URDF_PRISMATIC) {
        move.position = along;
    } else {
        move.orientation = sst_quat_from_turn(along);
    }
    return move;
}

void sst_urdf_place_links(sst_urdf_reader *reader)
{
    sst_urdf_link **links = reader->order.items;
    size_t count = reader->order.count;
    for (size_t i = 0; i < count; i++) {
        links[i]->host = links[i];
    }

    for (size_t i = 1; i < count; i++) {
        read_axis(reader, links[i]->joint);
        read_freedom(reader, links[i]->joint);
        read_mimic(reader, links[i]->joint);
    }

    for (size_t i = 1; i < count; i++) {
        sst_urdf_joint *joint = links[i]->joint;
        start_with_leaders(reader, joint);
        sst_pose pose = sst_pose_mul(joint->origin, starting_move(joint));
        links[i]->pose = sst_pose_mul(joint->parent->pose, pose);
        links[i]->pose.orientation = sst_quat_unit(links[i]->pose.orientation);
    }
}

// ---- The description's joints ----

// USD's joints move along x, y or z. This gives the nearest of those to a direction, and the least
// turn that takes that axis to the direction.
static int nearest_axis(sst_vec3 direction, sst_quat *turn)
{
    int axis = 0;
    while (fabs(sst_component(direction, axis)) < sst_largest(sst_abs(direction))) {
        axis++;
    }

    // For unit vectors a and b, that turn is the quaternion (1 + a·b, a × b), normalised. A
    // direction that points backwards is first reached by half a turn about the next axis.
    sst_vec3 from = sst_axis(axis);
    sst_quat half_turn = SST_NO_TURN;
    if (sst_dot(from, direction) < 0) {
        sst_vec3 about = sst_axis((axis + 1) % 3);
        half_turn = (sst_quat){0, about.x, about.y, about.z};
        from = sst_scale(from, -1);
    }
    sst_vec3 normal = sst_cross(from, direction);
    sst_quat rest = {1 + sst_dot(from, direction), normal.x, normal.y, normal.z};
    *turn = sst_quat_mul(sst_quat_unit(rest), half_turn);
    return axis;
}

static sst_joint shape_joint(const sst_urdf_joint *source, int axis)
{
    static const sst_joint_type types[] = {
        [SST_URDF_FIXED] = SST_FIXED_JOINT,         [SST_URDF_REVOLUTE] = SST_REVOLUTE_JOINT,
        [SST_URDF_CONTINUOUS] = SST_REVOLUTE_JOINT, [SST_URDF_PRISMATIC] = SST_PRISMATIC_JOINT,
        [SST_URDF_PLANAR] = SST_GENERIC_JOINT,      [SST_URDF_SPHERICAL] = SST_SPHERICAL_JOINT};
    sst_joint joint = sst_joint_defaults(types[source->type], axis);

    // A planar joint slides across its axis, and turns about it.
    if (source->type == SST_URDF_PLANAR) {
        sst_lock_freedom(&joint.freedoms[SST_TRANS_X + axis]);
        sst_lock_freedom(&joint.freedoms[SST_ROT_X + (axis + 1) % 3]);
        sst_lock_freedom(&joint.freedoms[SST_ROT_X + (axis + 2) % 3]);
    }

    for (int i = 0; i < SST_DISTANCE; i++) {
        if (!sst_is_locked(&joint.freedoms[i])) {
            joint.freedoms[i] = source->freedom;
        }
    }
    return joint;
}

static void place_properties(sst_import *import, sst_label label, const sst_xml_element *element,
                             const char *const *prefixes)
{
    for (; element && *prefixes; prefixes++) {
        sst_import_place_property(import, label, *prefixes, element->where);
    }
}

static void add_joint(sst_urdf_reader *reader, sst_urdf_joint *source)
{
    sst_pose turn = SST_NO_MOVE;
    int axis = source->type == SST_URDF_FIXED ? 0 : nearest_axis(source->axis, &turn.orientation);
    sst_joint joint = shape_joint(source, axis);
    joint.bodies[0] = source->parent->body;
    joint.bodies[1] = source->child->body;
    joint.frames[0] =
        sst_pose_mul(sst_urdf_in_body(source->parent), sst_pose_mul(source->origin, turn));
    joint.frames[1] = sst_pose_mul(sst_urdf_in_body(source->child), turn);

    sst_import *import = reader->import;
    const sst_xml_element *element = source->element ? source->element : source->child->element;
    joint.label = sst_import_label(import, source->name, element->where);
    place_properties(import, joint.label, source->limit,
                     (const char *[]){"physics:lowerLimit", "physics:upperLimit", "drive:", NULL});
    place_properties(import, joint.label, source->mimic, (const char *[]){"physxMimic", NULL});
    source->index = sst_physics_add_joint(import->physics, &joint);
}

void sst_urdf_add_joints(sst_urdf_reader *reader)
{
    for (size_t i = 1; i < reader->order.count; i++) {
        sst_urdf_joint *joint = reader->order.items[i]->joint;
        if (joint->type != SST_URDF_FLOATING && joint->parent->host != joint->child->host) {
            add_joint(reader, joint);
        }
    }

    // x = multiplier y + offset is the coupling x - offset - multiplier y = 0.
    for (size_t i = 1; i < reader->order.count; i++) {
        const sst_urdf_joint *joint = reader->order.items[i]->joint;
        if (joint->leader && joint->index != SST_NONE && joint->leader->index != SST_NONE) {
            sst_coupling coupling = {
                .label = sst_import_label(reader->import, joint->name, joint->mimic->where),
                .joints = {joint->index, joint->leader->index},
                .gearing = 0 - joint->multiplier,
                .offset = 0 - joint->offset};
            sst_physics_add_coupling(reader->import->physics, &coupling);
        }
    }
}
