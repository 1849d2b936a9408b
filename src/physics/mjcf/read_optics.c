// Cameras and lights. One that tracks or faces a body is fixed as it is at the start.
#include "physics/mjcf/reader.h"

static void report_tracking(sst_mjcf_reader *reader, mjtObj kind, int index)
{
    sst_mjcf_report(reader, &sst_rule_mjcf_left_out, kind, index,
                    "the mode is left out: it is fixed in its body, and tracks nothing");
}

// Width over height. A camera that states neither a sensor nor a resolution has the window's.
static double aspect_of(const mjModel *model, int index)
{
    const float *sensor = SST_MJCF_ROW(model->cam_sensorsize, 2, index);
    const int *pixels = SST_MJCF_ROW(model->cam_resolution, 2, index);
    if (sensor[0] > 0 && sensor[1] > 0) {
        return sensor[0] / sensor[1];
    }
    if (pixels[0] > 1 && pixels[1] > 1) {
        return (double)pixels[0] / pixels[1];
    }
    return sst_most(model->vis.global.offwidth, 1) / sst_most(model->vis.global.offheight, 1);
}

static void read_camera(sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    int body = model->cam_bodyid[index];
    sst_camera camera = {.label = sst_mjcf_label(reader, mjOBJ_CAMERA, index, "camera"),
                         .pose = sst_mjcf_pose(model->cam_pos, model->cam_quat, index),
                         .orthographic = model->cam_projection[index] == mjPROJ_ORTHOGRAPHIC,
                         .nearest = model->vis.map.znear * model->stat.extent,
                         .farthest = model->vis.map.zfar * model->stat.extent};
    double view = model->cam_fovy[index];
    camera.height = camera.orthographic ? view : 2 * tan(view * SST_DEGREE / 2);
    camera.width = aspect_of(model, index) * camera.height;

    if (model->cam_mode[index] != mjCAMLIGHT_FIXED) {
        const mjtNum *rows = SST_MJCF_ROW(model->cam_mat0, 9, index);
        sst_mat3 turned_back = {sst_mjcf_vector(rows, 0), sst_mjcf_vector(rows, 1),
                                sst_mjcf_vector(rows, 2)};
        sst_quat in_world = sst_quat_inverse(sst_mat3_rotation(turned_back));
        camera.pose.orientation =
            sst_quat_mul(sst_quat_inverse(reader->bodies[body].pose.orientation), in_world);
        report_tracking(reader, mjOBJ_CAMERA, index);
    }

    camera.body = sst_mjcf_attach(reader, body, &camera.pose);
    if (sst_camera_fault(&reader->physics->scene, &camera)) {
        sst_mjcf_report(reader, &sst_rule_mjcf_left_out, mjOBJ_CAMERA, index,
                        "the camera sees nothing, and is left out");
    } else {
        sst_physics_add_camera(reader->physics, &camera);
    }
}

// A light with no intensity is OpenGL's: a white surface that faces it shows its diffuse colour d,
// at any distance. That takes the irradiance π d, which it is made to give at the model's centre.
static sst_vec3 strength_of(const sst_mjcf_reader *reader, int index, const sst_light_source *light)
{
    const mjModel *model = reader->model;
    sst_vec3 colour = sst_mjcf_floats(model->light_diffuse, index);
    if (model->light_intensity[index] > 0) {
        return sst_scale(colour, model->light_intensity[index]);
    }

    sst_vec3 place =
        sst_pose_apply(reader->bodies[model->light_bodyid[index]].pose, light->pose.position);
    double distance = sst_most(sst_distance(place, sst_mjcf_vector(model->stat.center, 0)),
                               model->stat.extent / 2);
    return sst_scale(colour, light->distant ? M_PI : M_PI * distance * distance);
}

static void read_light(sst_mjcf_reader *reader, int index)
{
    const mjModel *model = reader->model;
    int type = model->light_type[index];
    if (type == mjLIGHT_IMAGE || !model->light_active[index]) {
        sst_mjcf_report(reader, &sst_rule_mjcf_left_out, mjOBJ_LIGHT, index,
                        "the light is left out: it is %s",
                        type == mjLIGHT_IMAGE ? "an image" : "not active");
        return;
    }

    int body = model->light_bodyid[index];
    sst_vec3 direction = sst_mjcf_vector(model->light_dir, index);
    if (model->light_mode[index] != mjCAMLIGHT_FIXED) {
        direction = sst_unrotate(reader->bodies[body].pose.orientation,
                                 sst_mjcf_vector(model->light_dir0, index));
        report_tracking(reader, mjOBJ_LIGHT, index);
    }

    sst_light_source light = {
        .label = sst_mjcf_label(reader, mjOBJ_LIGHT, index, "light"),
        .pose = {sst_mjcf_vector(model->light_pos, index),
                 sst_quat_facing(sst_unit(sst_scale(direction, -1)))},
        .distant = type == mjLIGHT_DIRECTIONAL,
        .cone = type == mjLIGHT_SPOT ? sst_clamp(model->light_cutoff[index] * SST_DEGREE, 0, M_PI)
                                     : M_PI,
        .shadows = model->light_castshadow[index]};
    light.radius = light.distant ? 0 : sst_most(model->light_bulbradius[index], 0);
    light.strength = sst_abs(strength_of(reader, index, &light));
    light.body = sst_mjcf_attach(reader, body, &light.pose);
    sst_physics_add_light(reader->physics, &light);
}

void sst_mjcf_read_optics(sst_mjcf_reader *reader)
{
    for (int i = 0; i < reader->model->ncam; i++) {
        read_camera(reader, i);
    }
    for (int i = 0; i < reader->model->nlight; i++) {
        read_light(reader, i);
    }
}
