// The C library's calls, one for one. Each takes a list that its findings are appended to, and
// returns its status, with any result after it. simstage/__init__.py makes that pleasant.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "simstage/cable.h"
#include "simstage/check.h"
#include "simstage/inspect.h"
#include "simstage/version.h"
#include "simstage/world.h"

// Other threads go on meanwhile.
#define UNLOCKED(statement)                                                                        \
    do {                                                                                           \
        PyThreadState *saved = PyEval_SaveThread();                                                \
        statement;                                                                                 \
        PyEval_RestoreThread(saved);                                                               \
    } while (0)

static void append(PyObject *list, PyObject *item)
{
    if (!item || PyList_Append(list, item)) {
        PyErr_WriteUnraisable(list);
    }
    Py_XDECREF(item);
}

static void hear(void *list, const sst_finding *it)
{
    PyGILState_STATE state = PyGILState_Ensure();
    append(list, Py_BuildValue("sssssNIII", it->rule, sst_severity_name(it->severity), it->message,
                               it->hint, it->path, PyUnicode_DecodeFSDefault(it->file), it->line,
                               it->column, it->count));
    PyGILState_Release(state);
}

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

static int to_open_options(PyObject *tuple, void *result)
{
    sst_open_options *it = result;
    PyObject *findings;
    words selections;
    words schemas;
    int lunco;
    *it = sst_open_defaults();
    if (!PyArg_ParseTuple(tuple, "OzO&O&p", &findings, &it->library, to_words, &selections,
                          to_words, &schemas, &lunco)) {
        return 0;
    }

    it->sink = (sst_sink){hear, findings};
    it->selections = selections.items;
    it->selection_count = selections.count;
    it->schemas = schemas.items;
    it->schema_count = schemas.count;
    it->loose_separators = lunco;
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

#define CALL(name)                                                                                 \
    static PyObject *name(PyObject *module __attribute__((unused)), PyObject *arguments)

CALL(stage_open)
{
    const char *file;
    sst_open_options options;
    if (!PyArg_ParseTuple(arguments, "yO&", &file, to_open_options, &options)) {
        return NULL;
    }
    sst_stage *stage;
    sst_status status;
    UNLOCKED(status = sst_stage_open(file, &options, &stage));
    return Py_BuildValue("iN", status, PyLong_FromVoidPtr(stage));
}

CALL(stage_close)
{
    sst_stage *stage;
    if (!PyArg_ParseTuple(arguments, "O&", to_handle, (void *)&stage)) {
        return NULL;
    }
    sst_stage_close(stage);
    Py_RETURN_NONE;
}

CALL(stage_inspect)
{
    sst_stage *stage;
    const char *prim;
    if (!PyArg_ParseTuple(arguments, "O&z", to_handle, (void *)&stage, &prim)) {
        return NULL;
    }
    char *json;
    sst_status status;
    UNLOCKED(status = sst_inspect(stage, prim, &json));
    return with_text(status, json);
}

CALL(stage_flatten)
{
    sst_stage *stage;
    const char *file;
    return PyArg_ParseTuple(arguments, "O&y", to_handle, (void *)&stage, &file)
               ? with_text(sst_stage_flatten(stage, file), NULL)
               : NULL;
}

CALL(check)
{
    sst_check_options it = sst_check_defaults();
    words paths;
    words profiles;
    words only;
    words ignored;
    int selected;
    int fix;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&pp", to_words, &paths, to_open_options, &it.open,
                          to_words, &profiles, to_words, &only, to_words, &ignored, &selected,
                          &fix)) {
        return NULL;
    }

    it.profiles = profiles.items;
    it.profile_count = profiles.count;
    it.only = only.items;
    it.only_count = only.count;
    it.ignored = ignored.items;
    it.ignored_count = ignored.count;
    it.variants = selected ? SST_VARIANTS_SELECTED : SST_VARIANTS_DEFAULT;
    it.fix = fix ? SST_FIX_FILES : SST_FIX_NOTHING;
    sst_status status;
    UNLOCKED(status = sst_check(paths.items, paths.count, &it, NULL));
    return with_text(status, NULL);
}

CALL(generate_cables)
{
    sst_cable_options it = sst_cable_defaults();
    const char *folder;
    PyObject *findings;
    int physics;
    int force;
    if (!PyArg_ParseTuple(arguments, "yOsiidzzpp", &folder, &findings, &it.preset, &it.count,
                          &it.seed, &it.length, &it.ends[0], &it.ends[1], &physics, &force)) {
        return NULL;
    }

    it.sink = (sst_sink){hear, findings};
    it.physics = physics;
    it.force = force;
    sst_status status;
    UNLOCKED(status = sst_cable_generate(&it, folder));
    return with_text(status, NULL);
}

CALL(world_open)
{
    sst_stage *stage;
    sst_world_options it = sst_world_defaults();
    int flags[3];
    if (!PyArg_ParseTuple(arguments, "O&dppp", to_handle, (void *)&stage, &it.step, &flags[0],
                          &flags[1], &flags[2])) {
        return NULL;
    }

    it.ground = flags[0];
    it.trust = flags[1];
    it.lunco = flags[2];
    it.print = print;
    sst_world *world;
    sst_status status;
    UNLOCKED(status = sst_world_open(stage, &it, &world));
    return Py_BuildValue("iN", status, PyLong_FromVoidPtr(world));
}

CALL(world_close)
{
    sst_world *world;
    if (!PyArg_ParseTuple(arguments, "O&", to_handle, (void *)&world)) {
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
    if (!PyArg_ParseTuple(arguments, "O&d", to_handle, (void *)&world, &time)) {
        return NULL;
    }
    sst_status status;
    UNLOCKED(status = sst_world_run(world, time));
    return with_text(status, NULL);
}

CALL(world_port)
{
    sst_world *world;
    const char *port;
    double value = 0;
    if (!PyArg_ParseTuple(arguments, "O&s|d", to_handle, (void *)&world, &port, &value)) {
        return NULL;
    }
    sst_status status = PyTuple_Size(arguments) > 2 ? sst_world_set(world, port, value)
                                                    : sst_world_get(world, port, &value);
    return Py_BuildValue("id", status, value);
}

CALL(world_command)
{
    sst_world *world;
    const char *name;
    const char *parameters;
    if (!PyArg_ParseTuple(arguments, "O&ss", to_handle, (void *)&world, &name, &parameters)) {
        return NULL;
    }
    char *reply = NULL;
    sst_status status = sst_world_command(world, name, parameters, &reply);
    return with_text(status, reply);
}

CALL(world_record)
{
    sst_world *world;
    const char *file;
    double rate;
    words ports;
    return PyArg_ParseTuple(arguments, "O&ydO&", to_handle, (void *)&world, &file, &rate, to_words,
                            &ports)
               ? with_text(sst_world_record(world, file, rate, ports.items, ports.count), NULL)
               : NULL;
}

CALL(world_names)
{
    sst_world *world;
    PyObject *bodies;
    PyObject *joints;
    if (!PyArg_ParseTuple(arguments, "O&OO", to_handle, (void *)&world, &bodies, &joints)) {
        return NULL;
    }

    const sst_scene *scene = sst_world_scene(world);
    for (size_t i = 0; i < scene->body_count + scene->joint_count; i++) {
        sst_label it = i < scene->body_count ? scene->bodies[i].label
                                             : scene->joints[i - scene->body_count].label;
        append(i < scene->body_count ? bodies : joints, PyUnicode_FromString(it.path   ? it.path
                                                                             : it.name ? it.name
                                                                                       : ""));
    }
    Py_RETURN_NONE;
}

// Fills 13 numbers for each body and 3 for each joint, if those are the sizes of the arrays.
CALL(world_state)
{
    sst_world *world;
    Py_buffer bodies;
    Py_buffer joints;
    if (!PyArg_ParseTuple(arguments, "O&w*w*", to_handle, (void *)&world, &bodies, &joints)) {
        return NULL;
    }

    const sst_scene *scene = sst_world_scene(world);
    bool fit = (size_t)bodies.len == scene->body_count * sizeof(double[13]) &&
               (size_t)joints.len == scene->joint_count * sizeof(double[3]);
    for (size_t i = 0; fit && i < scene->body_count; i++) {
        sst_body_state it = sst_world_body(world, (int)i);
        struct {
            sst_pose pose;
            sst_vec3 velocity, angular_velocity;
        } row = {it.pose, it.velocity, it.angular_velocity};
        memcpy((double *)bodies.buf + 13 * i, &row, sizeof row);
    }

    for (size_t i = 0; fit && i < scene->joint_count; i++) {
        sst_joint_state it = sst_world_joint(world, (int)i);
        memcpy((double *)joints.buf + 3 * i, (double[]){it.position, it.velocity, it.force},
               sizeof(double[3]));
    }
    PyBuffer_Release(&bodies);
    PyBuffer_Release(&joints);
    return Py_BuildValue("idd", fit, sst_world_time(world), sst_world_step(world));
}

#define METHOD(name) {#name, name, METH_VARARGS, NULL}

static PyMethodDef methods[] = {
    METHOD(stage_open),    METHOD(stage_close),   METHOD(stage_inspect),
    METHOD(stage_flatten), METHOD(check),         METHOD(generate_cables),
    METHOD(world_open),    METHOD(world_close),   METHOD(world_run),
    METHOD(world_port),    METHOD(world_command), METHOD(world_record),
    METHOD(world_names),   METHOD(world_state),   {0}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "simstage._native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    return module && PyModule_AddStringConstant(module, "version", sst_version()) == 0 ? module
                                                                                       : NULL;
}
