// Making worlds, running them, and reading what they hold.
#include "module.h"

static sst_status close_world(void *world)
{
    sst_status status = sst_world_finish(world);
    sst_world_close(world);
    return status;
}

static sst_status close_worlds(void *worlds)
{
    sst_status status = SST_OK;
    for (size_t i = 0; i < sst_worlds_count(worlds); i++) {
        sst_status finished = sst_world_finish(sst_worlds_at(worlds, i));
        status = status == SST_OK ? finished : status;
    }
    sst_worlds_close(worlds);
    return status;
}

const handle_kind world_kind = {"world", close_world};
static const handle_kind member_kind = {"world", NULL};
static const handle_kind worlds_kind = {"set of worlds", close_worlds};

world_group group_argument(native_call *call)
{
    PyObject *handle = object_argument(call, "world");
    if (!PyCapsule_IsValid(handle, worlds_kind.name)) {
        sst_world *world = handle_object(handle, &world_kind);
        return (world_group){world, .count = world != NULL};
    }

    sst_worlds *worlds = handle_object(handle, &worlds_kind);
    if (!worlds) {
        return (world_group){0};
    }
    return (world_group){sst_worlds_at(worlds, 0), worlds, sst_worlds_count(worlds)};
}

world_group even_group_argument(native_call *call)
{
    world_group group = group_argument(call);
    for (size_t i = 1; i < group.count; i++) {
        const sst_scene *first = sst_world_scene(group.first);
        const sst_scene *scene = sst_world_scene(world_at(group, i));
        if (scene->body_count != first->body_count || scene->joint_count != first->joint_count) {
            PyErr_Format(PyExc_ValueError,
                         "worlds 0 and %zu no longer have the same bodies, so they share no array",
                         i);
            return (world_group){0};
        }
    }
    return group;
}

// ---- Making ----

static void print(void *user, double time, const char *path, const char *line)
{
    (void)user, (void)time;
    PyGILState_STATE state = PyGILState_Ensure();
    PySys_FormatStdout("%s: %s\n", path, line);
    PyGILState_Release(state);
}

static sst_world_options world_arguments(native_call *call)
{
    sst_world_options options = sst_world_defaults();
    options.step = number_argument(call, "dt", options.step);
    options.ground = flag_argument(call, "ground");
    options.tick_rate = number_argument(call, "tick_rate", options.tick_rate);
    options.trust = flag_argument(call, "trust");
    options.lunco = flag_argument(call, "lunco");
    options.print = print;
    return options;
}

CALL(world_open)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    sst_world_options options = world_arguments(call);
    sst_world *world = NULL;
    TRY_UNLOCKED(call, sst_world_open(stage, &options, &world));
    give_handle(call, world, &world_kind);
}

CALL(worlds_open)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    sst_world_options options = world_arguments(call);
    size_t count = count_argument(call, "count", 0);
    unsigned threads = (unsigned)count_argument(call, "threads", 0);
    sst_worlds *worlds = NULL;
    TRY_UNLOCKED(call, sst_worlds_open(stage, &options, count, threads, &worlds));
    give_handle(call, worlds, &worlds_kind);
}

CALL(worlds_member)
{
    sst_worlds *worlds = handle_argument(call, "world", &worlds_kind);
    size_t index = count_argument(call, "index", 0);
    if (is_sound(call)) {
        give_handle(call, sst_worlds_at(worlds, index), &member_kind);
    }
}

// ---- Running ----

CALL(world_step)
{
    world_group group = group_argument(call);
    if (!group.first) {
        return;
    }

    double seconds = number_argument(call, "seconds", sst_world_step(group.first));
    if (group.many) {
        TRY_UNLOCKED(call, sst_worlds_step(group.many, seconds));
    } else {
        TRY_UNLOCKED(call, sst_world_run(group.first, sst_world_time(group.first) + seconds));
    }
}

CALL(world_step_mean)
{
    sst_world *world = handle_argument(call, "world", &world_kind);
    double seconds = number_argument(call, "seconds", 0);
    size_t count;
    const char *const *ports = texts_argument(call, "ports", &count);
    double *means = output_argument(call, "out", count * sizeof *means);
    TRY_UNLOCKED(call,
                 sst_world_run_mean(world, sst_world_time(world) + seconds, ports, count, means));
}

CALL(worlds_failed)
{
    world_group group = group_argument(call);
    bool *failed = output_argument(call, "out", group.count * sizeof *failed);
    TRY(call, sst_worlds_failed(group.many, failed, group.count));
}

CALL(world_get)
{
    world_group group = group_argument(call);
    const char *port = text_argument(call, "port");
    double *values = output_argument(call, "out", group.count * sizeof *values);
    for (size_t i = 0; i < group.count; i++) {
        TRY(call, sst_world_get(world_at(group, i), port, &values[i]));
    }
}

CALL(world_set)
{
    world_group group = group_argument(call);
    const char *port = text_argument(call, "port");
    const double *values = input_argument(call, "values", group.count * sizeof *values);
    for (size_t i = 0; i < group.count; i++) {
        TRY(call, sst_world_set(world_at(group, i), port, values[i]));
    }
}

CALL(world_command)
{
    sst_world *world = handle_argument(call, "world", &world_kind);
    const char *name = text_argument(call, "name");
    const char *parameters = text_argument(call, "parameters");
    char *reply = NULL;
    TRY_UNLOCKED(call, sst_world_command(world, name, parameters, &reply));

    // The reply tells of a refusal.
    if (reply) {
        call->status = SST_OK;
    }
    give_text(call, reply);
}

CALL(world_record)
{
    sst_world *world = handle_argument(call, "world", &world_kind);
    const char *file = text_argument(call, "file");
    double rate = number_argument(call, "rate", 0);
    size_t count;
    const char *const *ports = texts_argument(call, "ports", &count);
    TRY(call, sst_world_record(world, file, rate, ports, count));
}

// ---- Reading ----

static PyObject *name_of(sst_label label)
{
    const char *name = sst_label_text(label);
    return to_text(name ? name : "");
}

// Each item of a description starts with its label.
static PyObject *list_names(const void *items, size_t count, size_t size)
{
    PyObject *names = PyList_New(0);
    for (size_t i = 0; i < count && !PyErr_Occurred(); i++) {
        append_to_list(names, name_of(*(const sst_label *)((const char *)items + i * size)));
    }
    return names;
}

static PyObject *list_dofs(sst_world *world)
{
    size_t count;
    const sst_world_dof *dofs = sst_world_dofs(world, &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; i < count && !PyErr_Occurred(); i++) {
        append_to_list(list, Py_BuildValue("Ndddd", to_text(dofs[i].name), dofs[i].low,
                                           dofs[i].high, dofs[i].max_speed, dofs[i].max_effort));
    }
    return list;
}

static PyObject *list_bodies(const sst_scene *scene, const int *bodies, size_t count)
{
    PyObject *names = PyList_New(0);
    for (size_t i = 0; i < count && !PyErr_Occurred(); i++) {
        append_to_list(names, name_of(scene->bodies[bodies[i]].label));
    }
    return names;
}

CALL(world_names)
{
    sst_world *world = group_argument(call).first;
    if (!world) {
        return;
    }

    const sst_scene *scene = sst_world_scene(world);
    size_t count;
    const int *free_bodies = sst_world_free_bodies(world, &count);
    call->result = Py_BuildValue(
        "{sNsNsNsNsNsN}", "bodies", list_names(scene->bodies, scene->body_count, sizeof(sst_body)),
        "joints", list_names(scene->joints, scene->joint_count, sizeof(sst_joint)), "colliders",
        list_names(scene->colliders, scene->collider_count, sizeof(sst_collider)), "actuators",
        list_names(scene->actuators, scene->actuator_count, sizeof(sst_actuator)), "free_bodies",
        list_bodies(scene, free_bodies, count), "dofs", list_dofs(world));
}

// A number that changes when the names may have. It is cheap enough for every step.
static unsigned long long layout_of(sst_world *world)
{
    const unsigned long long prime = 0x100000001b3;
    const sst_scene *scene = sst_world_scene(world);
    unsigned long long hash = scene->body_count;
    hash = hash * prime + scene->joint_count;
    hash = hash * prime + scene->collider_count;
    hash = hash * prime + scene->actuator_count;
    hash = hash * prime + sst_world_size(world, SST_FREE_POSES);
    for (size_t i = 0; i < scene->body_count; i++) {
        hash = hash * prime + (uintptr_t)sst_label_text(scene->bodies[i].label);
    }
    return hash;
}

static void read_joints(native_call *call, double *values, size_t count)
{
    world_group group = even_group_argument(call);
    size_t joints = group.first ? sst_world_scene(group.first)->joint_count : 0;
    if (is_sound(call) && count != 3 * joints * group.count) {
        PyErr_SetString(PyExc_ValueError, "the array does not fit the joints");
    }

    for (size_t i = 0; i < group.count && is_sound(call); i++) {
        for (size_t j = 0; j < joints; j++) {
            sst_joint_state joint = sst_world_joint(world_at(group, i), (int)j);
            *values++ = joint.position;
            *values++ = joint.velocity;
            *values++ = joint.force;
        }
    }
}

static void read_quantity(native_call *call, world_group group, long quantity, PyObject *array)
{
    size_t size;
    double *values = array_memory(call, array, true, &size);
    size_t count = size / sizeof *values;
    if (quantity == JOINT_STATES) {
        read_joints(call, values, count);
    } else if (group.many) {
        TRY(call, sst_worlds_read(group.many, (sst_quantity)quantity, values, count));
    } else {
        TRY(call, sst_world_read(group.first, (sst_quantity)quantity, values, count));
    }
}

// Gives the layout, the time and the step of the first world. If that layout is the one that it is
// given, it also fills `arrays`, which is a dict by quantity.
CALL(world_read)
{
    world_group group = group_argument(call);
    PyObject *known = object_argument(call, "layout");
    PyObject *arrays = object_argument(call, "arrays");
    if (!is_sound(call)) {
        return;
    }

    unsigned long long layout = layout_of(group.first);
    bool fits = arrays && known && PyLong_AsUnsignedLongLong(known) == layout;
    PyObject *quantity;
    PyObject *array;
    for (Py_ssize_t at = 0;
         fits && is_sound(call) && PyDict_Next(arrays, &at, &quantity, &array);) {
        read_quantity(call, group, PyLong_AsLong(quantity), array);
    }
    call->result =
        Py_BuildValue("Kdd", layout, sst_world_time(group.first), sst_world_step(group.first));
}

PyMethodDef world_methods[] = {METHOD(world_open),
                               METHOD(worlds_open),
                               METHOD(worlds_member),
                               METHOD(world_step),
                               METHOD(world_step_mean),
                               METHOD(worlds_failed),
                               METHOD(world_get),
                               METHOD(world_set),
                               METHOD(world_command),
                               METHOD(world_record),
                               METHOD(world_names),
                               METHOD(world_read),
                               {0}};
