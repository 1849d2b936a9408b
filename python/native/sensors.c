// Sensors. The library writes its structs straight into NumPy's arrays, which have their layout.
#include "module.h"

CALL(world_frame)
{
    world_group group = group_argument(call);
    const char *prim = text_argument(call, "prim");
    sst_frame_state *frames = output_argument(call, "out", group.count * sizeof *frames);
    for (size_t i = 0; i < group.count; i++) {
        TRY(call, sst_world_frame(world_at(group, i), prim, &frames[i]));
    }
}

CALL(world_imu)
{
    world_group group = group_argument(call);
    const char *prim = text_argument(call, "prim");
    sst_imu_reading *readings = output_argument(call, "out", group.count * sizeof *readings);
    for (size_t i = 0; i < group.count; i++) {
        TRY(call, sst_world_imu(world_at(group, i), prim, &readings[i]));
    }
}

CALL(world_reactions)
{
    world_group group = even_group_argument(call);
    size_t joints = group.first ? sst_world_scene(group.first)->joint_count : 0;
    sst_reaction *reactions =
        output_argument(call, "out", group.count * joints * sizeof *reactions);
    for (size_t i = 0; i < group.count && is_sound(call); i++) {
        sst_world_reactions(world_at(group, i), reactions + i * joints);
    }
}

// Gives a list of pairs, and the bytes of all their points.
CALL(world_contacts)
{
    sst_world *world = handle_argument(call, "world", &world_kind);
    if (!world) {
        return;
    }

    sst_contact_report report = sst_world_contact_report(world);
    PyObject *pairs = PyList_New(0);
    for (size_t i = 0; i < report.pair_count && is_sound(call); i++) {
        const sst_contact_pair *it = &report.pairs[i];
        append_to_list(pairs,
                       Py_BuildValue("(ii)(ii)((ddd)(ddd)(ddd))nn", it->colliders[0],
                                     it->colliders[1], it->bodies[0], it->bodies[1], it->force.x,
                                     it->force.y, it->force.z, it->centre.x, it->centre.y,
                                     it->centre.z, it->torque.x, it->torque.y, it->torque.z,
                                     (Py_ssize_t)it->first_point, (Py_ssize_t)it->point_count));
    }

    Py_ssize_t size = (Py_ssize_t)(report.point_count * sizeof *report.points);
    call->result = Py_BuildValue("NN", pairs,
                                 PyByteArray_FromStringAndSize((const char *)report.points, size));
}

static void add_force(sst_vec3 *forces, int body, sst_vec3 force, double sign)
{
    if (body != SST_NONE) {
        forces[body].x += sign * force.x;
        forces[body].y += sign * force.y;
        forces[body].z += sign * force.z;
    }
}

// Adds to each body's row the forces of its contacts.
CALL(world_contact_forces)
{
    world_group group = even_group_argument(call);
    size_t bodies = group.first ? sst_world_scene(group.first)->body_count : 0;
    sst_vec3 *forces = output_argument(call, "out", group.count * bodies * sizeof *forces);
    for (size_t i = 0; i < group.count && is_sound(call); i++, forces += bodies) {
        sst_contact_report report = sst_world_contact_report(world_at(group, i));
        for (size_t j = 0; j < report.pair_count; j++) {
            const sst_contact_pair *pair = &report.pairs[j];
            add_force(forces, pair->bodies[0], pair->force, -1);
            add_force(forces, pair->bodies[1], pair->force, 1);
        }
    }
}

static sst_status scan_all(world_group group, const char *prim, const sst_ray_pattern *pattern,
                           sst_ray_hit *hits)
{
    sst_status status = SST_OK;
    for (size_t i = 0; i < group.count && status == SST_OK; i++) {
        status = sst_world_scan(world_at(group, i), prim, pattern,
                                hits + i * pattern->rows * pattern->columns);
    }
    return status;
}

// Gives the rows and columns of a prim's own pattern, and whether that skips its mechanism.
CALL(world_ray_pattern)
{
    world_group group = group_argument(call);
    const char *prim = text_argument(call, "prim");
    sst_ray_pattern pattern = sst_ray_pattern_defaults();
    TRY(call, sst_world_ray_pattern(group.first, prim, &pattern));
    if (is_sound(call)) {
        call->result = Py_BuildValue("nnN", (Py_ssize_t)pattern.rows, (Py_ssize_t)pattern.columns,
                                     PyBool_FromLong(pattern.skip_mechanism));
    }
}

CALL(world_scan)
{
    world_group group = group_argument(call);
    const char *prim = text_argument(call, "prim");
    sst_ray_pattern pattern = sst_ray_pattern_defaults();
    TRY(call, sst_world_ray_pattern(group.first, prim, &pattern));
    pattern.columns = count_argument(call, "columns", pattern.columns);
    pattern.rows = count_argument(call, "rows", pattern.rows);
    copy_argument(call, "forward", &pattern.forward, sizeof pattern.forward);
    copy_argument(call, "up", &pattern.up, sizeof pattern.up);
    copy_argument(call, "azimuth", pattern.azimuth, sizeof pattern.azimuth);
    copy_argument(call, "elevation", pattern.elevation, sizeof pattern.elevation);
    copy_argument(call, "across", pattern.across, sizeof pattern.across);
    copy_argument(call, "along", pattern.along, sizeof pattern.along);
    pattern.reach = number_argument(call, "reach", pattern.reach);
    pattern.skip_mechanism = flag_argument(call, "skip_mechanism");

    size_t rays = group.count * pattern.rows * pattern.columns;
    sst_ray_hit *hits = output_argument(call, "out", rays * sizeof *hits);
    TRY_UNLOCKED(call, scan_all(group, prim, &pattern, hits));
}

PyMethodDef sensor_methods[] = {METHOD(world_frame),          METHOD(world_imu),
                                METHOD(world_reactions),      METHOD(world_contacts),
                                METHOD(world_contact_forces), METHOD(world_ray_pattern),
                                METHOD(world_scan),           {0}};
