// The C library's calls, one for one. Each takes a session (session.h) first, and returns its
// status and a result. The package in simstage/ makes that pleasant.
#include "session.h"
#include "simstage/simstage.h"

static void print(void *user, double time, const char *path, const char *line)
{
    (void)user, (void)time;
    PyGILState_STATE state = PyGILState_Ensure();
    PySys_FormatStdout("%s: %s\n", path, line);
    PyGILState_Release(state);
}

typedef struct {
    const char *const *items;
    size_t count;
} words;

// From a count, room for that many pointers, and the words, each with a NUL after it.
static int to_words(PyObject *packed, void *result)
{
    Py_ssize_t count;
    PyObject *room;
    const char *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(packed, "nYy#", &count, &room, &text, &size)) {
        return 0;
    }
    const char **items = (const char **)PyByteArray_AsString(room);
    for (Py_ssize_t i = 0; i < count; text += strlen(text) + 1) {
        items[i++] = text;
    }
    *(words *)result = (words){items, (size_t)count};
    return 1;
}

// From (library, selections, schemas, lunco). The sink is left to the caller.
static int to_open_options(PyObject *tuple, void *result)
{
    sst_open_options *options = result;
    words selections;
    words schemas;
    words packages = {0};
    int lunco;
    int base = SST_BASE_AS_WRITTEN;
    int hold = false;
    int trust = false;
    *options = sst_open_defaults();
    if (!PyArg_ParseTuple(tuple, "zO&O&p|ipO&p", &options->library, to_words, &selections, to_words,
                          &schemas, &lunco, &base, &hold, to_words, &packages, &trust)) {
        return 0;
    }

    options->selections = selections.items;
    options->selection_count = selections.count;
    options->schemas = schemas.items;
    options->schema_count = schemas.count;
    options->loose_separators = lunco;
    options->import.base = (sst_base)base;
    options->import.hold = hold;
    options->import.trust = trust;
    options->import.packages = packages.items;
    options->import.package_count = packages.count;
    return 1;
}

static int to_handle(PyObject *number, void *result)
{
    *(void **)result = PyLong_AsVoidPtr(number);
    if (!*(void **)result && !PyErr_Occurred()) {
        PyErr_SetString(PyExc_ValueError, "it has been closed");
    }
    return *(void **)result != NULL;
}

static PyObject *with_text(sst_status status, char *text)
{
    PyObject *result = Py_BuildValue("iz", status, text);
    free(text);
    return result;
}

// Defines a function of the module, whose body follows.
#define CALL(name)                                                                                 \
    static PyObject *name##_body(native_call *call);                                               \
    static PyObject *name(PyObject *module __attribute__((unused)), PyObject *arguments)           \
    {                                                                                              \
        return session_call(name##_body, arguments);                                               \
    }                                                                                              \
    static PyObject *name##_body(native_call *call)

CALL(stage_open)
{
    const char *file;
    sst_open_options options;
    if (!PyArg_ParseTuple(call->arguments, "yO&", &file, to_open_options, &options)) {
        return NULL;
    }

    options.sink = session_sink(call->session);
    sst_stage *stage;
    sst_status status;
    UNLOCKED(call, status = sst_stage_open(file, &options, &stage));
    if (session_is_interrupted(call->session)) {
        sst_stage_close(stage);
        Py_RETURN_NONE;
    }
    return Py_BuildValue("iN", status, PyLong_FromVoidPtr(stage));
}

CALL(stage_close)
{
    sst_stage *stage;
    if (!PyArg_ParseTuple(call->arguments, "O&", to_handle, (void *)&stage)) {
        return NULL;
    }
    sst_stage_close(stage);
    return with_text(SST_OK, NULL);
}

CALL(stage_inspect)
{
    sst_stage *stage;
    const char *prim;
    if (!PyArg_ParseTuple(call->arguments, "O&z", to_handle, (void *)&stage, &prim)) {
        return NULL;
    }
    char *json;
    sst_status status;
    UNLOCKED(call, status = sst_inspect(stage, prim, &json));
    return with_text(status, json);
}

CALL(stage_flatten)
{
    sst_stage *stage;
    const char *file;
    if (!PyArg_ParseTuple(call->arguments, "O&y", to_handle, (void *)&stage, &file)) {
        return NULL;
    }
    sst_status status;
    UNLOCKED(call, status = sst_stage_flatten(stage, file));
    return with_text(status, NULL);
}

CALL(check)
{
    sst_check_options options = sst_check_defaults();
    words paths;
    words profiles;
    words only;
    words ignored;
    int selected;
    int fix;
    if (!PyArg_ParseTuple(call->arguments, "O&O&O&O&O&pp", to_words, &paths, to_open_options,
                          &options.open, to_words, &profiles, to_words, &only, to_words, &ignored,
                          &selected, &fix)) {
        return NULL;
    }

    options.open.sink = session_sink(call->session);
    options.profiles = profiles.items;
    options.profile_count = profiles.count;
    options.only = only.items;
    options.only_count = only.count;
    options.ignored = ignored.items;
    options.ignored_count = ignored.count;
    options.variants = selected ? SST_VARIANTS_SELECTED : SST_VARIANTS_DEFAULT;
    options.fix = fix ? SST_FIX_FILES : SST_FIX_NOTHING;
    sst_status status;
    UNLOCKED(call, status = sst_check(paths.items, paths.count, &options, NULL));
    return with_text(status, NULL);
}

CALL(generate_cables)
{
    sst_cable_options options = sst_cable_defaults();
    const char *folder;
    int physics;
    int force;
    if (!PyArg_ParseTuple(call->arguments, "ysiidzzpp", &folder, &options.preset, &options.count,
                          &options.seed, &options.length, &options.ends[0], &options.ends[1],
                          &physics, &force)) {
        return NULL;
    }

    options.sink = session_sink(call->session);
    options.physics = physics;
    options.force = force;
    sst_status status;
    UNLOCKED(call, status = sst_cable_generate(&options, folder));
    return with_text(status, NULL);
}

CALL(world_open)
{
    sst_stage *stage;
    sst_world_options options = sst_world_defaults();
    int ground;
    int trust;
    int lunco;
    if (!PyArg_ParseTuple(call->arguments, "O&dppp", to_handle, (void *)&stage, &options.step,
                          &ground, &trust, &lunco)) {
        return NULL;
    }

    options.ground = ground;
    options.trust = trust;
    options.lunco = lunco;
    options.print = print;
    sst_world *world;
    sst_status status;
    UNLOCKED(call, status = sst_world_open(stage, &options, &world));
    if (session_is_interrupted(call->session)) {
        sst_world_close(world);
        Py_RETURN_NONE;
    }
    return Py_BuildValue("iN", status, PyLong_FromVoidPtr(world));
}

CALL(world_close)
{
    sst_world *world;
    if (!PyArg_ParseTuple(call->arguments, "O&", to_handle, (void *)&world)) {
        return NULL;
    }
    sst_status status = sst_world_finish(world);
    sst_world_close(world);
    return with_text(status, NULL);
}

CALL(world_run)
{
    sst_world *world;
    double time;
    if (!PyArg_ParseTuple(call->arguments, "O&d", to_handle, (void *)&world, &time)) {
        return NULL;
    }
    sst_status status;
    UNLOCKED(call, status = sst_world_run(world, time));
    return with_text(status, NULL);
}

CALL(world_get)
{
    sst_world *world;
    const char *port;
    if (!PyArg_ParseTuple(call->arguments, "O&s", to_handle, (void *)&world, &port)) {
        return NULL;
    }
    double value = 0;
    sst_status status = sst_world_get(world, port, &value);
    return Py_BuildValue("id", status, value);
}

CALL(world_set)
{
    sst_world *world;
    const char *port;
    double value;
    if (!PyArg_ParseTuple(call->arguments, "O&sd", to_handle, (void *)&world, &port, &value)) {
        return NULL;
    }
    return with_text(sst_world_set(world, port, value), NULL);
}

CALL(world_command)
{
    sst_world *world;
    const char *name;
    const char *parameters;
    if (!PyArg_ParseTuple(call->arguments, "O&ss", to_handle, (void *)&world, &name, &parameters)) {
        return NULL;
    }
    char *reply = NULL;
    sst_world_command(world, name, parameters, &reply);
    return with_text(SST_OK, reply); // The reply tells of a refusal.
}

CALL(world_record)
{
    sst_world *world;
    const char *file;
    double rate;
    words ports;
    if (!PyArg_ParseTuple(call->arguments, "O&ydO&", to_handle, (void *)&world, &file, &rate,
                          to_words, &ports)) {
        return NULL;
    }
    return with_text(sst_world_record(world, file, rate, ports.items, ports.count), NULL);
}

static PyObject *name_of(sst_label label)
{
    const char *name = sst_label_text(label);
    return PyUnicode_FromString(name ? name : "");
}

// Appends to two lists.
CALL(world_names)
{
    sst_world *world;
    PyObject *bodies;
    PyObject *joints;
    if (!PyArg_ParseTuple(call->arguments, "O&OO", to_handle, (void *)&world, &bodies, &joints)) {
        return NULL;
    }

    const sst_scene *scene = sst_world_scene(world);
    for (size_t i = 0; i < scene->body_count; i++) {
        append_to_list(bodies, name_of(scene->bodies[i].label));
    }
    for (size_t i = 0; i < scene->joint_count; i++) {
        append_to_list(joints, name_of(scene->joints[i].label));
    }
    return with_text(SST_OK, NULL);
}

// Fills 13 numbers for each body and 3 for each joint, if those are the sizes of the arrays.
CALL(world_state)
{
    sst_world *world;
    Py_buffer bodies;
    Py_buffer joints;
    if (!PyArg_ParseTuple(call->arguments, "O&w*w*", to_handle, (void *)&world, &bodies, &joints)) {
        return NULL;
    }

    const sst_scene *scene = sst_world_scene(world);
    bool fit = (size_t)bodies.len == scene->body_count * sizeof(double[13]) &&
               (size_t)joints.len == scene->joint_count * sizeof(double[3]);
    for (size_t i = 0; fit && i < scene->body_count; i++) {
        sst_body_state body = sst_world_body(world, (int)i);
        struct {
            sst_pose pose;
            sst_vec3 velocity, angular_velocity;
        } row = {body.pose, body.velocity, body.angular_velocity};
        memcpy((double *)bodies.buf + 13 * i, &row, sizeof row);
    }

    for (size_t i = 0; fit && i < scene->joint_count; i++) {
        sst_joint_state joint = sst_world_joint(world, (int)i);
        memcpy((double *)joints.buf + 3 * i,
               (double[]){joint.position, joint.velocity, joint.force}, sizeof(double[3]));
    }
    PyBuffer_Release(&bodies);
    PyBuffer_Release(&joints);
    return Py_BuildValue("i(idd)", SST_OK, fit, sst_world_time(world), sst_world_step(world));
}

#define METHOD(name) {#name, name, METH_VARARGS, NULL}

static PyMethodDef methods[] = {METHOD(session_create),
                                METHOD(stage_open),
                                METHOD(stage_close),
                                METHOD(stage_inspect),
                                METHOD(stage_flatten),
                                METHOD(check),
                                METHOD(generate_cables),
                                METHOD(world_open),
                                METHOD(world_close),
                                METHOD(world_run),
                                METHOD(world_get),
                                METHOD(world_set),
                                METHOD(world_command),
                                METHOD(world_record),
                                METHOD(world_names),
                                METHOD(world_state),
                                {0}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "simstage._native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    return module && PyModule_AddStringConstant(module, "version", sst_version()) == 0 ? module
                                                                                       : NULL;
}
