// A URDF's links: their masses, and which of them become bodies.
#include "physics/urdf/reader.h"

// Less than this is a placeholder for none.
#define LEAST_MASS 1e-12   // kg
#define LEAST_MOMENT 1e-15 // kg m²

// To UsdPhysics, zero means "work it out from the colliders". So what weighs nothing, or is only a
// point, gets these instead.
#define NEGLIGIBLE_MASS 1e-9    // kg
#define NEGLIGIBLE_MOMENT 1e-10 // kg m²

// A link with no mass that moves by itself gets this share of the robot's mass, in a small ball.
#define LIGHT_SHARE 1e-6
#define SMALL_RADIUS 0.01 // m

static sst_vec3 ball_moments(double mass)
{
    double moment = 0.4 * mass * SMALL_RADIUS * SMALL_RADIUS;
    return (sst_vec3){moment, moment, moment};
}

// ---- <inertial> ----

static sst_mat3 read_tensor(const sst_urdf_reader *reader, sst_xml_element *inertia)
{
    double xy = sst_urdf_number(reader, inertia, "ixy", 0);
    double xz = sst_urdf_number(reader, inertia, "ixz", 0);
    double yz = sst_urdf_number(reader, inertia, "iyz", 0);
    return (sst_mat3){{sst_urdf_number(reader, inertia, "ixx", 0), xy, xz},
                      {xy, sst_urdf_number(reader, inertia, "iyy", 0), yz},
                      {xz, yz, sst_urdf_number(reader, inertia, "izz", 0)}};
}

// The nearest moments that a solid can have, given ascending ones. A solid has Ix > 0 and
// Ix + Iy ≥ Iz. A shortfall is shared equally among the three, which is the least change.
static sst_vec3 possible_moments(sst_vec3 moments)
{
    const double least_ratio = 1e-10;
    double largest = sst_largest(sst_abs(moments));
    if (moments.z < largest) {
        return (sst_vec3){largest, largest, largest};
    }

    // A moment of zero is that of a thin rod, and stays as small as it can. A negative one is a
    // mistake, and becomes that of a rod that is thick enough to simulate.
    const double thick_ratio = 1e-3;
    if (moments.x < -least_ratio * moments.z) {
        moments.x = thick_ratio * moments.z;
    }
    moments.y = sst_most(moments.y, moments.x);

    double shortfall = sst_most(moments.z - moments.x - moments.y, 0) / 3;
    moments = sst_add(moments, (sst_vec3){shortfall, shortfall, -shortfall});
    moments.x = sst_most(moments.x, least_ratio * moments.z);
    moments.y = sst_most(moments.y, moments.x);
    return moments;
}

static void read_inertia(const sst_urdf_reader *reader, sst_urdf_link *link, sst_quat frame)
{
    sst_xml_element *element = sst_urdf_child(link->inertial, "inertia");
    sst_mat3 tensor = read_tensor(reader, element);
    sst_quat axes;
    sst_vec3 moments = sst_mat3_eigen(tensor, &axes);
    if (sst_largest(sst_abs(moments)) < LEAST_MOMENT) {
        return;
    }

    // A tensor that was rounded to a few digits may miss the triangle inequality by so much.
    const double rounding = 0.9995;
    if (moments.x < 1e-11 * moments.z || moments.x + moments.y < rounding * moments.z ||
        moments.z <= 0) {
        sst_vec3 possible = possible_moments(moments);
        sst_urdf_report(reader, element, &sst_rule_urdf_inertia,
                        "no solid has the principal moments %.4g, %.4g and %.4g kg m2, so '%s' "
                        "gets %.4g, %.4g and %.4g",
                        moments.x, moments.y, moments.z, link->name, possible.x, possible.y,
                        possible.z);
        moments = possible;
    } else if (tensor.x.y == 0 && tensor.x.z == 0 && tensor.y.z == 0) {
        // A diagonal tensor keeps the axes and the order that its author gave it.
        moments = (sst_vec3){tensor.x.x, tensor.y.y, tensor.z.z};
        axes = SST_NO_TURN;
    }
    link->mass.inertia = moments;
    link->mass.axes = sst_quat_mul(frame, axes);
}

static void read_inertial(const sst_urdf_reader *reader, sst_urdf_link *link)
{
    link->inertial = sst_urdf_child(link->element, "inertial");
    sst_xml_element *element = sst_urdf_child(link->inertial, "mass");
    double mass = sst_urdf_required(reader, element, "value")
                      ? sst_urdf_number(reader, element, "value", 0)
                      : 0;
    sst_pose frame = sst_urdf_origin(reader, link->inertial);
    link->mass = (sst_mass){.mass = mass, .centre = frame.position, .axes = frame.orientation};
    read_inertia(reader, link, frame.orientation);

    bool has_inertia = link->mass.inertia.z > 0;
    if (mass < 0 || (has_inertia && mass < LEAST_MASS)) {
        sst_urdf_report(reader, element ? element : link->inertial, &sst_rule_urdf_inertia,
                        "no solid has %s, so '%s' weighs next to nothing",
                        mass < 0 ? "a negative mass" : "an inertia but no mass", link->name);
    }
    link->has_mass = mass >= LEAST_MASS || has_inertia;
    link->mass.mass = mass >= LEAST_MASS ? mass : NEGLIGIBLE_MASS;
}

// ---- Groups and hosts ----

static bool is_welded(const sst_urdf_reader *reader, const sst_urdf_link *link)
{
    return link->joint->type == SST_URDF_FIXED && link->joint->parent != reader->world;
}

// Returns the mass of the whole robot.
static double form_groups(sst_urdf_reader *reader)
{
    double total = 0;
    for (size_t i = 1; i < reader->order.count; i++) {
        sst_urdf_link *link = reader->order.items[i];
        sst_urdf_link *parent = link->joint->parent;
        read_inertial(reader, link);
        link->anchored = link->joint->type == SST_URDF_FIXED && parent->anchored;
        link->top = is_welded(reader, link) ? parent->top : link;
        parent->top->group_has_branches |= link->top == link;

        sst_urdf_link *top = link->top;
        top->group_has_colliders |= sst_urdf_child(link->element, "collision") != NULL;
        top->group_has_inertia |= link->mass.inertia.z > 0;
        if (link->has_mass && !top->first_with_mass) {
            top->first_with_mass = link;
        }
        total += link->has_mass ? link->mass.mass : 0;
    }
    return total;
}

static sst_urdf_link *host_of(const sst_urdf_reader *reader, sst_urdf_link *link)
{
    if (link->has_mass) {
        return link;
    }
    if (link->top != link) {
        return link->joint->parent->host;
    }
    if (link->first_with_mass) {
        return link->first_with_mass;
    }

    // A group with no mass that stands still, and that nothing needs for a body, is on the world.
    bool needed = link->group_has_colliders || link->group_has_branches;
    return link->anchored && !needed ? reader->world : link;
}

// ---- Bodies ----

// The mass of the top of a group in which no link has any.
static sst_mass stand_in_mass(const sst_urdf_reader *reader, const sst_urdf_link *link,
                              double robot_mass)
{
    if (link->group_has_colliders && !link->anchored) {
        sst_urdf_report(reader, link->element, &sst_rule_urdf_no_mass,
                        "the link '%s' moves but has no mass, so it weighs what its colliders "
                        "would as water",
                        link->name);
        return SST_NO_MASS;
    }

    // A link between two joints is how URDF says that they act together.
    if (!link->anchored && !link->group_has_branches) {
        sst_urdf_report(reader, link->element, &sst_rule_urdf_no_mass,
                        "the link '%s' moves but has no mass, so it weighs next to nothing",
                        link->name);
    }
    double mass = LIGHT_SHARE * (robot_mass > 0 ? robot_mass : 1);
    return (sst_mass){.mass = mass, .inertia = ball_moments(mass), .axes = SST_NO_TURN};
}

static sst_mass mass_of(const sst_urdf_reader *reader, const sst_urdf_link *link, double robot_mass)
{
    sst_mass mass = link->has_mass ? link->mass : stand_in_mass(reader, link, robot_mass);
    if (!link->has_mass || mass.inertia.z > 0) {
        return mass;
    }

    // A point mass is possible on a solid, or at rest. By itself it could spin without limit.
    if (link->anchored || link->top->group_has_inertia) {
        mass.inertia = (sst_vec3){NEGLIGIBLE_MOMENT, NEGLIGIBLE_MOMENT, NEGLIGIBLE_MOMENT};
        return mass;
    }

    bool has_colliders = sst_urdf_child(link->element, "collision") != NULL;
    sst_urdf_report(reader, link->inertial, &sst_rule_urdf_inertia,
                    "the link '%s' has a mass but no inertia, so it gets that of %s", link->name,
                    has_colliders ? "its colliders" : "a ball of 1 cm radius");
    if (!has_colliders) {
        mass.inertia = ball_moments(mass.mass);
    }
    return mass;
}

static int add_body(sst_urdf_reader *reader, const sst_urdf_link *link, double robot_mass)
{
    static const char *const mass_properties[] = {
        "physics:mass", "physics:centerOfMass", "physics:diagonalInertia", "physics:principalAxes"};
    sst_body body = sst_body_defaults();
    body.label = sst_import_label(reader->import, link->name, link->element->where);
    body.pose = link->pose;
    body.mass = mass_of(reader, link, robot_mass);
    for (size_t i = 0; link->inertial && i < SST_COUNT(mass_properties); i++) {
        sst_import_place_property(reader->import, body.label, mass_properties[i],
                                  link->inertial->where);
    }
    return sst_physics_add_body(reader->import->physics, &body);
}

// Each tree that has a joint is an articulation. As in Gazebo, its links pass through each other,
// since the hulls of neighbouring parts mostly overlap.
static void mark_articulations(sst_urdf_reader *reader)
{
    sst_physics *physics = reader->import->physics;
    int *roots = SST_NEW(reader->arena, int, physics->scene.body_count);
    for (size_t i = 1; i < reader->order.count; i++) {
        const sst_urdf_link *link = reader->order.items[i];
        int parent = link->joint->parent->body;
        if (link->body == SST_NONE || link->body == parent) {
            continue;
        }

        bool floats = link->joint->type == SST_URDF_FLOATING;
        roots[link->body] = floats || parent == SST_NONE ? link->body : roots[parent];
        if (!floats && (parent != SST_NONE || link->joint->type != SST_URDF_FIXED)) {
            sst_body *root = sst_physics_edit_body(physics, roots[link->body]);
            root->articulation = true;
            root->self_collision = false;
        }
    }
}

bool sst_urdf_add_bodies(sst_urdf_reader *reader)
{
    sst_xml_element *unused = sst_urdf_child(reader->world->element, "inertial");
    if (unused) {
        sst_urdf_skip(unused); // The world does not move, whatever it weighs.
    }
    reader->world->anchored = true;
    double robot_mass = form_groups(reader);

    for (size_t i = 1; i < reader->order.count; i++) {
        sst_urdf_link *link = reader->order.items[i];
        link->host = host_of(reader, link);
        if (link->host == link) {
            link->body = add_body(reader, link, robot_mass);
            if (link->body == SST_NONE) {
                return false;
            }
        }
    }

    for (size_t i = 1; i < reader->order.count; i++) {
        sst_urdf_link *link = reader->order.items[i];
        link->body = link->host->body;
        if (link->host != link) {
            sst_site site = {sst_import_label(reader->import, link->name, link->element->where),
                             link->body, sst_urdf_in_body(link)};
            sst_physics_add_site(reader->import->physics, &site);
        }
    }
    mark_articulations(reader);
    return true;
}
