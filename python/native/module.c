// simstage._native has the C library's calls, one for one. Each takes a session (session.h) and a
// dict of keywords (arguments.h). The package in simstage/ makes that pleasant.
#include "module.h"

CALL(handle_close)
{
    PyObject *handle = object_argument(call, "handle");
    TRY(call, close_handle(handle));
}

static PyMethodDef methods[] = {METHOD(session_create), METHOD(handle_close), {0}};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "simstage._native", .m_methods = methods};

#define CONSTANT(name) {#name, SST_##name}

static const struct {
    const char *name;
    int value;
} constants[] = {CONSTANT(TIME),        CONSTANT(DOF_POSITIONS),   CONSTANT(DOF_VELOCITIES),
                 CONSTANT(DOF_EFFORTS), CONSTANT(BODY_POSES),      CONSTANT(BODY_VELOCITIES),
                 CONSTANT(FREE_POSES),  CONSTANT(FREE_VELOCITIES), CONSTANT(CONTROLS),
                 CONSTANT(MASSES),      CONSTANT(FRICTIONS),       CONSTANT(STIFFNESSES),
                 CONSTANT(DAMPINGS),    CONSTANT(NO_BACKGROUND),   {"JOINT_STATES", JOINT_STATES}};

static bool fill_module(PyObject *module)
{
    PyMethodDef *const tables[] = {stage_methods,     document_methods, tool_methods,
                                   world_methods,     control_methods,  sensor_methods,
                                   kinematic_methods, camera_methods};
    for (size_t i = 0; i < sizeof tables / sizeof tables[0]; i++) {
        if (PyModule_AddFunctions(module, tables[i])) {
            return false;
        }
    }

    for (size_t i = 0; i < sizeof constants / sizeof constants[0]; i++) {
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value)) {
            return false;
        }
    }
    return PyModule_AddStringConstant(module, "version", sst_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill_module(module)) {
        Py_CLEAR(module);
    }
    return module;
}
