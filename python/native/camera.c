// Pictures of running worlds.
#include "module.h"

static sst_status close_renderer(void *renderer)
{
    sst_renderer_close(renderer);
    return SST_OK;
}

static const handle_kind renderer_kind = {"renderer", close_renderer};

CALL(renderer_open)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    sst_renderer *renderer = NULL;
    TRY_UNLOCKED(call, sst_renderer_open(stage, &renderer));
    give_handle(call, renderer, &renderer_kind);
}

static sst_draw_options draw_arguments(native_call *call)
{
    sst_draw_options options = sst_draw_defaults();
    options.width = (int)count_argument(call, "width", (size_t)options.width);
    options.height = (int)count_argument(call, "height", (size_t)options.height);
    options.camera = optional_text_argument(call, "camera", NULL);
    options.subject = optional_text_argument(call, "subject", NULL);
    options.samples = integer_argument(call, "samples", options.samples);
    options.lights = (sst_render_lights)count_argument(call, "lights", options.lights);
    options.exposure = number_argument(call, "exposure", options.exposure);
    options.background = integer_argument(call, "background", options.background);
    options.purposes = (unsigned)count_argument(call, "purposes", options.purposes);
    options.taxonomy = optional_text_argument(call, "taxonomy", options.taxonomy);
    return options;
}

static void *advance(void *image, size_t size)
{
    return image ? (char *)image + size : NULL;
}

static sst_status draw_all(sst_renderer *renderer, world_group group,
                           const sst_draw_options *options, sst_camera_images images,
                           sst_camera_view *views)
{
    size_t pixels = (size_t)options->width * (size_t)options->height;
    sst_status status = SST_OK;
    for (size_t i = 0; i < group.count && status == SST_OK; i++) {
        status = sst_renderer_draw(renderer, world_at(group, i), options, &images, &views[i]);
        images.color = advance(images.color, 3 * pixels);
        images.depth = advance(images.depth, pixels * sizeof(float));
        images.normals = advance(images.normals, 3 * pixels * sizeof(float));
        images.classes = advance(images.classes, pixels * sizeof(uint32_t));
        images.instances = advance(images.instances, pixels * sizeof(uint32_t));
    }
    return status;
}

CALL(renderer_draw)
{
    world_group group = group_argument(call);
    sst_renderer *renderer = handle_argument(call, "renderer", &renderer_kind);
    sst_draw_options options = draw_arguments(call);
    size_t pixels = group.count * (size_t)options.width * (size_t)options.height;

    sst_camera_images images = {.color = output_argument(call, "color", 3 * pixels)};
    images.depth = output_argument(call, "depth", pixels * sizeof(float));
    images.normals = output_argument(call, "normals", 3 * pixels * sizeof(float));
    images.classes = output_argument(call, "classes", pixels * sizeof(uint32_t));
    images.instances = output_argument(call, "instances", pixels * sizeof(uint32_t));
    sst_camera_view *views = output_argument(call, "views", group.count * sizeof *views);
    TRY_UNLOCKED(call, draw_all(renderer, group, &options, images, views));
}

static PyObject *list_legend(const sst_renderer *renderer,
                             const char *(*name_of)(const sst_renderer *renderer, uint32_t number))
{
    PyObject *names = PyList_New(0);
    for (uint32_t i = 0; name_of(renderer, i) && !PyErr_Occurred(); i++) {
        append_to_list(names, to_text(name_of(renderer, i)));
    }
    return names;
}

// Gives the names of the classes and the paths of the instances, by number.
CALL(renderer_legend)
{
    const sst_renderer *renderer = handle_argument(call, "renderer", &renderer_kind);
    if (renderer) {
        call->result = Py_BuildValue("NN", list_legend(renderer, sst_renderer_class_name),
                                     list_legend(renderer, sst_renderer_instance_path));
    }
}

PyMethodDef camera_methods[] = {
    METHOD(renderer_open), METHOD(renderer_draw), METHOD(renderer_legend), {0}};
