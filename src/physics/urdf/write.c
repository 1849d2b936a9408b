// From a description to a URDF: its links, and the report of what it cannot hold.
#include "base/markup.h"
#include "base/number.h"
#include "physics/rules.h"
#include "physics/urdf/writer.h"

const char *sst_urdf_unique(sst_urdf_writer *writer, char kind, const char *name)
{
    // Characters that XML cannot hold become question marks, so names are compared as written.
    name = *name ? sst_printable(&writer->arena, name, strlen(name)) : "unnamed";
    uint64_t first = sst_hash_bytes(name, strlen(name)) | 1;
    const char *chosen = name;
    uint64_t key = first;
    while (sst_map_get(&writer->names, key, (uint64_t)kind).number) {
        size_t number = ++sst_map_at(&writer->names, first, (uint64_t)kind)->number;
        chosen = sst_arena_format(&writer->arena, "%s_%zu", name, number);
        key = sst_hash_bytes(chosen, strlen(chosen)) | 1;
    }
    sst_map_at(&writer->names, key, (uint64_t)kind)->number = 1;
    return chosen;
}

void sst_urdf_lose(sst_urdf_writer *writer, bool lost, sst_label label, const char *what)
{
    if (!lost) {
        return;
    }
    for (size_t i = 0; i < writer->losses.count; i++) {
        if (sst_equal(writer->losses.items[i].what, what)) {
            writer->losses.items[i].count++;
            return;
        }
    }
    SST_PUSH(&writer->losses, (sst_urdf_loss){what, label, 1});
}

void sst_urdf_put_text(sst_text *text, const char *name, const char *value)
{
    sst_text_format(text, " %s=\"", name);
    sst_text_add_xml(text, value);
    sst_text_add(text, "\"");
}

// Most of USD's numbers are floats, and printed as floats they have the digits that their author
// wrote. A large number gets more digits, so that a position is still good to a micrometre.
static void put_number(sst_text *text, double number)
{
    number += 0; // This turns -0 into 0.
    if (fabs(number) < 16 || (fabs(number) < 1e9 && (double)(float)number == number)) {
        char digits[SST_NUMBER_SIZE];
        sst_text_append(text, digits, (size_t)(sst_print_float(digits, (float)number) - digits));
    } else {
        sst_text_format(text, "%.10g", number);
    }
}

void sst_urdf_put_numbers(sst_text *text, const char *name, const double *numbers, size_t count)
{
    sst_text_format(text, " %s=\"", name);
    for (size_t i = 0; i < count; i++) {
        sst_text_add(text, i ? " " : "");
        put_number(text, numbers[i]);
    }
    sst_text_add(text, "\"");
}

// What rounding leaves of a zero is written as zero.
static double without_noise(double number)
{
    return fabs(number) < 1e-14 ? 0 : number;
}

void sst_urdf_put_vector(sst_text *text, const char *name, sst_vec3 v)
{
    const double numbers[] = {without_noise(v.x), without_noise(v.y), without_noise(v.z)};
    sst_urdf_put_numbers(text, name, numbers, 3);
}

// R = Rz(yaw) Ry(pitch) Rx(roll). Pitch and roll come from R with the yaw taken out, so the three
// give R exactly even at a pitch of 90 degrees, where any yaw will do.
static sst_vec3 roll_pitch_yaw(sst_quat turn)
{
    sst_vec3 forward = sst_rotate(turn, sst_axis(0));
    double yaw = hypot(forward.x, forward.y) > 1e-12 ? atan2(forward.y, forward.x) : 0;
    sst_mat3 rest =
        sst_mat3_from_quat(sst_quat_mul(sst_quat_from_turn((sst_vec3){0, 0, -yaw}), turn));
    return (sst_vec3){atan2(-rest.z.y, rest.y.y), atan2(-rest.x.z, rest.x.x), yaw};
}

void sst_urdf_put_origin(sst_text *text, const char *indent, sst_pose pose)
{
    sst_vec3 angles = roll_pitch_yaw(sst_quat_unit(pose.orientation));
    if (without_noise(sst_length(pose.position) + sst_length(angles)) != 0) {
        sst_text_format(text, "%s<origin", indent);
        sst_urdf_put_vector(text, "xyz", pose.position);
        sst_urdf_put_vector(text, "rpy", angles);
        sst_text_add(text, "/>\n");
    }
}

sst_pose sst_urdf_in_link(const sst_urdf_writer *writer, int body, sst_pose pose)
{
    // In ROS, z is up.
    if (body == SST_NONE && writer->scene->up == 1) {
        sst_pose upright = {.orientation = sst_quat_from_turn((sst_vec3){M_PI / 2, 0, 0})};
        return sst_pose_mul(upright, pose);
    }
    pose.position = sst_sub(pose.position, writer->links[body].anchor);
    return pose;
}

// ---- Links ----

// A flat plate has Ix + Iy = Iz, which rounding can turn into moments that other readers refuse.
// So ascending moments that lie this near to that bound are moved inside it.
static sst_vec3 with_margin(sst_vec3 moments)
{
    double margin = 1e-6 * moments.z;
    double spare = moments.x + moments.y - moments.z;
    if (fabs(spare) < margin) {
        moments.x += margin;
        moments.y += margin;
    }
    return moments;
}

static void write_inertial(sst_urdf_writer *writer, int body)
{
    const sst_mass *mass = &writer->assembly.masses[body];
    sst_mat3 tensor = sst_mat3_rotated(sst_mat3_diagonal(with_margin(mass->inertia)), mass->axes);
    const struct {
        const char *name;
        double value;
    } entries[] = {{"ixx", tensor.x.x}, {"ixy", tensor.x.y}, {"ixz", tensor.x.z},
                   {"iyy", tensor.y.y}, {"iyz", tensor.y.z}, {"izz", tensor.z.z}};

    sst_text *text = writer->text;
    sst_text_add(text, "    <inertial>\n");
    sst_urdf_put_origin(text, "      ",
                        sst_urdf_in_link(writer, body, (sst_pose){mass->centre, SST_NO_TURN}));
    sst_text_add(text, "      <mass");
    sst_urdf_put_numbers(text, "value", &mass->mass, 1);
    sst_text_add(text, "/>\n      <inertia");
    for (size_t i = 0; i < SST_COUNT(entries); i++) {
        bool is_noise = without_noise(entries[i].value / mass->inertia.z) == 0;
        sst_urdf_put_numbers(text, entries[i].name, &(double){is_noise ? 0 : entries[i].value}, 1);
    }
    sst_text_add(text, "/>\n    </inertial>\n");
}

static void write_link(sst_urdf_writer *writer, int body)
{
    const sst_written_link *link = &writer->links[body];
    bool weighs = sst_motion_of(writer->scene, body) == SST_DYNAMIC;
    sst_text_add(writer->text, "  <link");
    sst_urdf_put_text(writer->text, "name", link->name);
    if (!weighs && !link->shapes.count) {
        sst_text_add(writer->text, "/>\n");
        return;
    }

    sst_text_add(writer->text, ">\n");
    if (weighs) {
        write_inertial(writer, body);
    }
    sst_text_append(writer->text, link->shapes.items, link->shapes.count);
    sst_text_add(writer->text, "  </link>\n");
}

static void place_links(sst_urdf_writer *writer)
{
    const sst_scene *scene = writer->scene;
    writer->links = SST_NEW(&writer->arena, sst_written_link, scene->body_count + 1) + 1;
    writer->links[SST_NONE].name = sst_urdf_unique(writer, 'l', "world");
    for (int body = 0; body < (int)scene->body_count; body++) {
        writer->links[body].name = sst_urdf_unique(writer, 'l', scene->bodies[body].label.name);

        int joint = writer->assembly.bodies[body].joint;
        if (joint != SST_NONE && scene->joints[joint].type != SST_FIXED_JOINT) {
            int side = scene->joints[joint].bodies[1] == body;
            writer->links[body].anchor = writer->assembly.joints[joint].frames[side].position;
        }
    }
}

// The body that can be the URDF's root in place of a link for the world: the only thing on the
// world, and fixed at its origin. Otherwise SST_NONE.
static int sole_root(const sst_urdf_writer *writer)
{
    const sst_scene *scene = writer->scene;
    size_t count = writer->links[SST_NONE].shapes.count;
    for (size_t i = 0; i < scene->site_count; i++) {
        count += scene->sites[i].body == SST_NONE;
    }

    int root = SST_NONE;
    for (int body = 0; body < (int)scene->body_count; body++) {
        if (writer->assembly.bodies[body].parent == SST_NONE) {
            root = body;
            count++;
        }
    }
    if (count != 1 || root == SST_NONE) {
        return SST_NONE;
    }

    const sst_placed_body *placed = &writer->assembly.bodies[root];
    sst_pose pose = sst_urdf_in_link(writer, SST_NONE, placed->pose);
    bool fixed = placed->joint != SST_NONE && scene->joints[placed->joint].type == SST_FIXED_JOINT;
    double moved = sst_length(pose.position) + sst_length(sst_quat_to_turn(pose.orientation));
    return fixed && without_noise(moved) == 0 ? root : SST_NONE;
}

// ---- What URDF cannot hold ----

static void lose_of_body(sst_urdf_writer *writer, const sst_body *body)
{
    sst_label label = body->label;
    sst_urdf_lose(writer, body->motion == SST_KINEMATIC, label,
                  "a kinematic body, which is fixed where it starts");
    sst_urdf_lose(writer, sst_length(body->velocity) + sst_length(body->angular_velocity) > 0,
                  label, "a starting velocity");
    sst_urdf_lose(writer, body->linear_damping + body->angular_damping > 0, label,
                  "the damping of a body");
    sst_urdf_lose(writer, body->gravity_scale != 1 || body->asleep, label,
                  "a body that is weightless or starts asleep");
    sst_urdf_lose(writer, body->locked || isfinite(body->max_speed) || isfinite(body->max_spin),
                  label, "a body's locked axes or greatest speeds");
    sst_urdf_lose(writer, sst_length(body->surface_velocity) + sst_length(body->surface_spin) > 0,
                  label, "a conveyor");
    sst_urdf_lose(writer, body->articulation && body->self_collision, label,
                  "the choice that a robot collides with itself");
}

#define LOSE_EACH(array, count, what)                                                              \
    for (size_t i = 0; i < scene->count; i++) {                                                    \
        sst_urdf_lose(writer, true, scene->array[i].label, what);                                  \
    }

static void report_losses(sst_urdf_writer *writer)
{
    const sst_scene *scene = writer->scene;
    for (size_t i = 0; i < scene->body_count; i++) {
        lose_of_body(writer, &scene->bodies[i]);
    }
    LOSE_EACH(groups, group_count, "a collision group")
    LOSE_EACH(cameras, camera_count, "a camera")
    LOSE_EACH(lights, light_count, "a light")
    LOSE_EACH(tendons, tendon_count, "a tendon")
    LOSE_EACH(actuators, actuator_count, "an actuator")
    LOSE_EACH(states, state_count, "a named state")
    sst_urdf_lose(writer, scene->filter_count > 0, (sst_label){0}, "filtered pairs");
    sst_urdf_lose(writer,
                  sst_distance(scene->gravity, sst_scale(sst_axis(scene->up), -9.81)) > 0.01,
                  (sst_label){0}, "gravity other than the Earth's");

    for (size_t i = 0; i < writer->losses.count; i++) {
        const sst_urdf_loss *loss = &writer->losses.items[i];
        const char *others =
            loss->count > 1 ? sst_arena_format(&writer->arena, " (%zu times)", loss->count) : "";
        sst_physics_report(writer->physics, loss->first, &sst_rule_no_urdf_form,
                           "URDF has no form for %s%s", loss->what, others);
    }
}

// ---- The file ----

// Inside a ROS package, meshes are named through the package, as RViz needs.
static void choose_mesh_folder(sst_urdf_writer *writer, const char *file)
{
    sst_arena *arena = &writer->arena;
    const char *path = sst_file_absolute(arena, file);
    writer->mesh_folder = sst_file_join(arena, sst_file_folder(arena, path), "meshes");
    writer->mesh_prefix = "meshes";
    for (const char *folder = path; folder[1];) {
        folder = sst_file_folder(arena, folder);
        const char *package = sst_urdf_package_name(arena, folder);
        if (package && *package) {
            const char *inner = sst_file_relative(arena, folder, writer->mesh_folder);
            writer->mesh_prefix =
                sst_arena_format(arena, "package://%s/%s", package, inner + strlen("./"));
            return;
        }
    }
}

// The description's own name; else that of the first root prim; else that of the file.
static const char *robot_name(sst_urdf_writer *writer, const char *file)
{
    const sst_scene *scene = writer->scene;
    const char *path = scene->body_count ? scene->bodies->label.path : NULL;
    if (scene->name) {
        return scene->name;
    }
    if (path && !sst_starts_with(path, "/World/")) {
        return sst_arena_text(&writer->arena, path + 1, strcspn(path + 1, "/"));
    }
    return file ? sst_file_stem(&writer->arena, file) : "robot";
}

sst_status sst_write_urdf(sst_physics *physics, const char *file, sst_text *text)
{
    sst_urdf_writer writer = {.physics = physics, .scene = &physics->scene, .text = text};
    writer.assembly = sst_assemble(physics, &writer.arena);
    sst_findings_withdraw(physics->findings, &sst_rule_loop_cut); // The joint is reported as lost.
    place_links(&writer);
    if (file) {
        choose_mesh_folder(&writer, file);
    }

    sst_text_add(text, "<?xml version=\"1.0\"?>\n<robot");
    sst_urdf_put_text(text, "name", robot_name(&writer, file));
    sst_text_add(text, ">\n");
    sst_urdf_write_shapes(&writer);

    int root = sole_root(&writer);
    for (int body = root == SST_NONE ? SST_NONE : 0; body < (int)writer.scene->body_count; body++) {
        write_link(&writer, body);
    }
    sst_urdf_write_joints(&writer, root);
    sst_text_add(text, "</robot>\n");
    report_losses(&writer);

    for (int body = SST_NONE; body < (int)writer.scene->body_count; body++) {
        free(writer.links[body].shapes.items);
    }
    free(writer.losses.items);
    sst_map_free(&writer.names);
    sst_map_free(&writer.mesh_files);
    sst_arena_free(&writer.arena);
    return writer.status;
}
