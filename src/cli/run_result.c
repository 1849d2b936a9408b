#include "cli/run_result.h"

#include <math.h>
#include <string.h>

#include "base/json.h"

static const char *const event_words[] = {"enter", "leave", "touch", "part", "break"};

// The joint that broke, or else the first collider.
static const char *subject_of(const sst_scene *scene, const sst_event *event)
{
    if (event->kind == SST_BREAK) {
        return sst_label_text(scene->joints[event->joint].label);
    }
    return sst_label_text(scene->colliders[event->colliders[0]].label);
}

// The second collider; NULL for a break.
static const char *other_of(const sst_scene *scene, const sst_event *event)
{
    if (event->kind == SST_BREAK) {
        return NULL;
    }
    return sst_label_text(scene->colliders[event->colliders[1]].label);
}

static double port_value(sst_world *world, const char *port)
{
    double value = 0;
    sst_world_get(world, port, &value);
    return value;
}

// The links between stacked joints are no bodies of the stage.
static bool is_listed(const sst_body *body)
{
    return body->motion != SST_STATIC && body->carries == SST_NONE;
}

// ---- JSON ----

static json_t *bodies_json(const sst_world *world)
{
    const sst_scene *scene = sst_world_scene(world);
    json_t *bodies = json_object();
    for (int i = 0; i < (int)scene->body_count; i++) {
        if (!is_listed(&scene->bodies[i])) {
            continue;
        }
        sst_body_state body = sst_world_body(world, i);
        json_object_set_new(bodies, sst_label_text(scene->bodies[i].label),
                            json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "mass",
                                      sst_json_number(body.mass.mass), "inertia",
                                      sst_json_vector(body.mass.inertia), "position",
                                      sst_json_vector(body.pose.position), "orientation",
                                      sst_json_quat(body.pose.orientation), "velocity",
                                      sst_json_vector(body.velocity), "angular_velocity",
                                      sst_json_vector(body.angular_velocity)));
    }
    return bodies;
}

static json_t *joints_json(const sst_world *world)
{
    const sst_scene *scene = sst_world_scene(world);
    json_t *joints = json_object();
    for (int i = 0; i < (int)scene->joint_count; i++) {
        sst_joint_state joint = sst_world_joint(world, i);
        json_object_set_new(joints, sst_label_text(scene->joints[i].label),
                            json_pack("{s:o, s:o, s:o, s:b}", "position",
                                      sst_json_number(joint.position), "velocity",
                                      sst_json_number(joint.velocity), "gap",
                                      sst_json_number(joint.gap), "broken", joint.broken));
    }
    return joints;
}

static json_t *events_json(const sst_world *world)
{
    const sst_scene *scene = sst_world_scene(world);
    size_t count;
    const sst_event *events = sst_world_events(world, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const sst_event *event = &events[i];
        json_array_append_new(list,
                              json_pack("{s:f, s:s, s:s, s:s*}", "time", event->time, "kind",
                                        event_words[event->kind], "path", subject_of(scene, event),
                                        "other", other_of(scene, event)));
    }
    return list;
}

void add_world_json(json_t *result, sst_world *world, word_list watched)
{
    json_t *bodies = bodies_json(world);
    json_t *joints = joints_json(world);
    json_t *ports = json_object();
    for (size_t i = 0; i < watched.count; i++) {
        json_object_set_new(ports, watched.items[i],
                            sst_json_number(port_value(world, watched.items[i])));
    }

    json_object_update_new(result,
                           json_pack("{s:f, s:f, s:s, s:o, s:o, s:o, s:o}", "time",
                                     sst_world_time(world), "step", sst_world_step(world), "solver",
                                     sst_world_method(world), "bodies", bodies, "joints", joints,
                                     "ports", ports, "events", events_json(world)));
}

// ---- Text ----

// Without the sign of a value that four decimals show as zero.
static double tidy(double value)
{
    return fabs(value) < 5e-5 ? 0 : value;
}

// Of the column that names bodies and joints.
static int name_width(const sst_scene *scene)
{
    size_t width = 12;
    for (size_t i = 0; i < scene->body_count; i++) {
        width = SST_MAX(width, strlen(sst_label_text(scene->bodies[i].label)));
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        width = SST_MAX(width, strlen(sst_label_text(scene->joints[i].label)));
    }
    return (int)width;
}

static void print_bodies(const sst_world *world, int width)
{
    const sst_scene *scene = sst_world_scene(world);
    size_t listed = 0;
    for (int i = 0; i < (int)scene->body_count; i++) {
        if (!is_listed(&scene->bodies[i]) || !has_room(listed++)) {
            continue;
        }
        if (listed == 1) {
            printf("\n%-*s %10s %10s %10s %10s %12s\n", width + 2, "Bodies", "mass (kg)", "x (m)",
                   "y (m)", "z (m)", "speed (m/s)");
        }

        sst_body_state body = sst_world_body(world, i);
        sst_vec3 at = body.pose.position;
        double speed = hypot(hypot(body.velocity.x, body.velocity.y), body.velocity.z);
        printf("  %-*s %10.4g %10.4f %10.4f %10.4f %12.4f\n", width,
               sst_label_text(scene->bodies[i].label), body.mass.mass, tidy(at.x), tidy(at.y),
               tidy(at.z), speed);
    }
}

// A joint with several freedoms shows the angle between its frames.
static const char *position_unit(const sst_joint *joint)
{
    int freedom = sst_joint_freedom(joint);
    bool turns = freedom == SST_NONE || (freedom >= SST_ROT_X && freedom < SST_DISTANCE);
    return turns ? "rad" : "m";
}

static void print_joints(const sst_world *world, int width)
{
    const sst_scene *scene = sst_world_scene(world);
    size_t listed = 0;
    for (int i = 0; i < (int)scene->joint_count; i++) {
        sst_joint_state joint = sst_world_joint(world, i);
        bool holds_still = scene->joints[i].type == SST_FIXED_JOINT && !joint.broken;
        if (holds_still || !has_room(listed++)) {
            continue;
        }
        if (listed == 1) {
            printf("\n%-*s %10s     %10s\n", width + 2, "Joints", "position", "velocity");
        }

        const char *unit = position_unit(&scene->joints[i]);
        printf("  %-*s %10.4f %-3s %10.4f %s/s%s\n", width, sst_label_text(scene->joints[i].label),
               tidy(joint.position), unit, tidy(joint.velocity), unit,
               joint.broken ? "  broken" : "");
    }
}

static void print_events(const sst_world *world)
{
    const sst_scene *scene = sst_world_scene(world);
    size_t count;
    const sst_event *events = sst_world_events(world, &count);
    if (count) {
        puts("\nEvents");
    }
    for (size_t i = 0; i < count && has_room(i); i++) {
        const char *other = other_of(scene, &events[i]);
        printf("  %8.3f s  %-5s %s %s\n", events[i].time, event_words[events[i].kind],
               subject_of(scene, &events[i]), other ? other : "");
    }
}

void print_world(sst_world *world, word_list watched, double seconds)
{
    printf("Simulated %g s in %.2f s, with steps of %g ms\n(%s)\n", sst_world_time(world), seconds,
           1e3 * sst_world_step(world), sst_world_method(world));
    int width = name_width(sst_world_scene(world));
    print_bodies(world, width);
    print_joints(world, width);
    print_events(world);

    if (watched.count) {
        puts("\nPorts");
    }
    for (size_t i = 0; i < watched.count; i++) {
        printf("  %s = %g\n", watched.items[i], port_value(world, watched.items[i]));
    }
}
