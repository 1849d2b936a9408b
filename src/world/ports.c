// The numbers that bodies, joints and colliders offer by name.
#include "world/rules.h"
#include "world/world.h"

#define SERVO_RATE (2 * M_PI * 3) // Of the drive that a joint gets if it is set and has none.

enum { MOST_PLOTTED = 8 };

typedef enum { BODY, HINGE, SLIDER, COLLIDER } owner_kind;

typedef struct sst_port_kind {
    const char *name, *unit;
    owner_kind owner;
    enum { POSITION, TURN, VELOCITY, SPIN, SPEED, FORCE, GAP, TOUCH } what;
    int axis;
} port_kind;

// The first seven are a body's pose.
static const port_kind kinds[] = {{"position_x", "m", BODY, POSITION, 0},
                                  {"position_y", "m", BODY, POSITION, 1},
                                  {"position_z", "m", BODY, POSITION, 2},
                                  {"quat_w", "", BODY, TURN, 3},
                                  {"quat_x", "", BODY, TURN, 0},
                                  {"quat_y", "", BODY, TURN, 1},
                                  {"quat_z", "", BODY, TURN, 2},
                                  {"angle", "rad", HINGE, POSITION, 0},
                                  {"displacement", "m", SLIDER, POSITION, 0},
                                  {"velocity_x", "m/s", BODY, VELOCITY, 0},
                                  {"velocity_y", "m/s", BODY, VELOCITY, 1},
                                  {"velocity_z", "m/s", BODY, VELOCITY, 2},
                                  {"angvel_x", "rad/s", BODY, SPIN, 0},
                                  {"angvel_y", "rad/s", BODY, SPIN, 1},
                                  {"angvel_z", "rad/s", BODY, SPIN, 2},
                                  {"speed", "m/s", BODY, SPEED, 0},
                                  {"velocity", "rad/s", HINGE, VELOCITY, 0},
                                  {"velocity", "m/s", SLIDER, VELOCITY, 0},
                                  {"force", "N m", HINGE, FORCE, 0},
                                  {"force", "N", SLIDER, FORCE, 0},
                                  {"gap", "m", HINGE, GAP, 0},
                                  {"gap", "m", SLIDER, GAP, 0},
                                  {"contact", "", COLLIDER, TOUCH, 0},
                                  {"contact_force", "N", COLLIDER, FORCE, 0}};

enum { POSE_PORTS = 7, ANGLE_PORT = 7, DISPLACEMENT_PORT = 8 };

static owner_kind kind_of_joint(const sst_joint *joint)
{
    int freedom = sst_joint_freedom(joint);
    return freedom == SST_NONE || sst_is_angular(freedom) ? HINGE : SLIDER;
}

// NULL past the last of that kind; empty for a joint of the other kind.
static const char *owner_name(const sst_scene *scene, owner_kind kind, size_t index)
{
    if (kind == BODY) {
        return index < scene->body_count ? sst_label_text(scene->bodies[index].label) : NULL;
    }
    if (kind == COLLIDER) {
        return index < scene->collider_count ? sst_label_text(scene->colliders[index].label) : NULL;
    }
    if (index >= scene->joint_count) {
        return NULL;
    }
    return kind_of_joint(&scene->joints[index]) == kind ? sst_label_text(scene->joints[index].label)
                                                        : "";
}

static int find_owner(const sst_scene *scene, owner_kind kind, sst_suggestion *nearest)
{
    const char *name;
    for (size_t i = 0; (name = owner_name(scene, kind, i)); i++) {
        if (*name && sst_equal(name, nearest->wanted)) {
            return (int)i;
        }
    }
    for (size_t i = 0; (name = owner_name(scene, kind, i)); i++) {
        sst_suggest(nearest, name);
    }
    return SST_NONE;
}

bool sst_port_find(sst_world *world, const char *name, sst_port *port)
{
    char *prim = sst_duplicate(name);
    char *dot = strrchr(prim, '.');
    const char *word = dot ? dot + 1 : "";
    word = sst_starts_with(word, "inputs:") || sst_starts_with(word, "outputs:")
               ? strchr(word, ':') + 1
               : word;
    if (dot) {
        *dot = '\0';
    }
    sst_suggestion nearest = {.wanted = prim};
    int owners[COLLIDER + 1];
    for (owner_kind kind = BODY; kind <= COLLIDER; kind++) {
        owners[kind] = find_owner(&world->physics->scene, kind, &nearest);
    }
    sst_text offered = {0};
    port->kind = NULL;
    for (const port_kind *it = kinds; it < kinds + SST_COUNT(kinds); it++) {
        if (owners[it->owner] != SST_NONE) {
            sst_text_format(&offered, "%s%s", offered.count ? ", " : "", it->name);
            *port = sst_equal(word, it->name) ? (sst_port){it, owners[it->owner]} : *port;
        }
    }
    if (!port->kind && offered.count) {
        sst_world_refuse(world, &sst_rule_port, "%s has no port '%s'; it has %s", prim, word,
                         sst_text_string(&offered));
    } else if (!port->kind) {
        sst_world_refuse(world, &sst_rule_port, "no body, joint or collider is called %s%s%s", prim,
                         nearest.best ? "; the nearest is " : "", nearest.best ? nearest.best : "");
    }
    free(offered.items);
    free(prim);
    return port->kind != NULL;
}

static double read_body(sst_body_state state, const port_kind *kind)
{
    sst_quat q = state.pose.orientation;
    const sst_vec3 vectors[] = {[POSITION] = state.pose.position,
                                [TURN] = {q.x, q.y, q.z},
                                [VELOCITY] = state.velocity,
                                [SPIN] = state.angular_velocity};
    return kind->what == SPEED ? sst_length(state.velocity)
           : kind->axis == 3   ? q.w
                               : sst_component(vectors[kind->what], kind->axis);
}

double sst_port_read(const sst_world *world, sst_port port)
{
    if (port.kind->owner == BODY) {
        return read_body(sst_world_body(world, port.owner), port.kind);
    }
    if (port.kind->owner != COLLIDER) {
        sst_joint_state state = sst_world_joint(world, port.owner);
        const double values[] = {[POSITION] = state.position,
                                 [VELOCITY] = state.velocity,
                                 [FORCE] = state.force,
                                 [GAP] = state.gap};
        return values[port.kind->what];
    }
    size_t count;
    const sst_contact *contacts = sst_world_contacts(world, &count);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        if (contacts[i].colliders[0] == port.owner || contacts[i].colliders[1] == port.owner) {
            total = port.kind->what == TOUCH ? 1 : total + contacts[i].force;
        }
    }
    return total;
}

const char *sst_port_unit(sst_port port)
{
    return port.kind->unit;
}

void sst_port_print(const sst_world *world, sst_port port, sst_text *text)
{
    sst_text_format(text, "%s.%s",
                    owner_name(&world->physics->scene, port.kind->owner, (size_t)port.owner),
                    port.kind->name);
}

void sst_ports_default(const sst_world *world, bool few, sst_ports *ports)
{
    const sst_scene *scene = &world->physics->scene;
    size_t most = few ? MOST_PLOTTED : SIZE_MAX;
    for (int i = 0; i < (int)scene->joint_count && ports->count < most; i++) {
        if (scene->joints[i].type != SST_FIXED_JOINT) {
            bool turns = kind_of_joint(&scene->joints[i]) == HINGE;
            SST_PUSH(ports, (sst_port){&kinds[turns ? ANGLE_PORT : DISPLACEMENT_PORT], i});
        }
    }
    for (int i = 0; i < (int)scene->body_count && ports->count < most; i++) {
        for (int k = 0; k < POSE_PORTS && scene->bodies[i].motion != SST_STATIC; k++) {
            if (!few || k == scene->up) {
                SST_PUSH(ports, (sst_port){&kinds[k], i});
            }
        }
    }
}

sst_status sst_world_get(sst_world *world, const char *port, double *value)
{
    sst_port found;
    if (!sst_port_find(world, port, &found)) {
        return SST_ERROR_ARGUMENT;
    }
    *value = sst_port_read(world, found);
    return SST_OK;
}

sst_status sst_world_set(sst_world *world, const char *port, double value)
{
    sst_port found;
    if (!sst_port_find(world, port, &found)) {
        return SST_ERROR_ARGUMENT;
    }
    bool of_joint = found.kind->owner == HINGE || found.kind->owner == SLIDER;
    int freedom =
        of_joint ? sst_joint_freedom(&world->physics->scene.joints[found.owner]) : SST_NONE;
    if (freedom == SST_NONE || found.kind->what == GAP) {
        return sst_world_refuse(world, &sst_rule_port, "%s can only be read", port);
    }
    sst_drive drive = world->physics->scene.joints[found.owner].freedoms[freedom].drive;
    bool places = found.kind->what == POSITION;
    if (found.kind->what != FORCE &&
        !(drive.enabled && (places ? drive.stiffness : drive.damping) > 0)) {
        drive.acceleration = true;
        drive.stiffness = places ? SERVO_RATE * SERVO_RATE : 0;
        drive.damping = 4 * SERVO_RATE;
    }
    drive.enabled = true;
    *(places                         ? &drive.position
      : found.kind->what == VELOCITY ? &drive.velocity
                                     : &drive.effort) = value;
    return sst_world_drive(world, found.owner, freedom, &drive);
}
