// The work of the program's commands.
#include "module.h"

CALL(check)
{
    size_t count;
    const char *const *paths = texts_argument(call, "paths", &count);
    sst_check_options options = sst_check_defaults();
    options.open = open_arguments(call);
    options.profiles = texts_argument(call, "profiles", &options.profile_count);
    options.only = texts_argument(call, "only", &options.only_count);
    options.ignored = texts_argument(call, "ignore", &options.ignored_count);
    options.variants =
        flag_argument(call, "all_variants") ? SST_VARIANTS_DEFAULT : SST_VARIANTS_SELECTED;
    options.fix = flag_argument(call, "fix") ? SST_FIX_FILES : SST_FIX_NOTHING;
    TRY_UNLOCKED(call, sst_check(paths, count, &options, NULL));
}

CALL(convert)
{
    const char *file = text_argument(call, "file");
    const char *output = text_argument(call, "output");
    int layout = integer_argument(call, "layout", SST_NONE);
    sst_open_options options = open_arguments(call);
    if (layout == SST_NONE) {
        TRY_UNLOCKED(call, sst_convert(file, output, &options));
    } else {
        TRY_UNLOCKED(call, sst_convert_layout(file, output, (sst_layout)layout, &options));
    }
}

CALL(prepare)
{
    const char *file = text_argument(call, "file");
    const char *output = text_argument(call, "output");
    sst_open_options open = open_arguments(call);
    sst_prepare_options options = sst_prepare_defaults();
    options.up = open.import.up;
    open.import.up = 0;

    options.unit = number_argument(call, "unit", options.unit);
    options.size = number_argument(call, "size", options.size);
    options.collider = optional_text_argument(call, "collider", options.collider);
    options.tolerance = number_argument(call, "tolerance", options.tolerance);
    options.material = optional_text_argument(call, "material", options.material);
    options.mass = number_argument(call, "mass", options.mass);
    options.wall = number_argument(call, "wall", options.wall);
    options.label = optional_text_argument(call, "label", options.label);
    options.drop = number_argument(call, "drop", options.drop);

    char *json = NULL;
    TRY_UNLOCKED(call, sst_prepare(file, output, &options, &open, &json));
    give_text(call, json);
}

CALL(unit_length)
{
    const char *name = text_argument(call, "name");
    if (name) {
        call->result = PyFloat_FromDouble(sst_unit_length(name));
    }
}

CALL(generate_cables)
{
    const char *folder = text_argument(call, "folder");
    sst_cable_options options = sst_cable_defaults();
    options.sink = session_sink(call->session);
    options.preset = text_argument(call, "preset");
    options.count = integer_argument(call, "count", options.count);
    options.seed = integer_argument(call, "seed", options.seed);
    options.length = number_argument(call, "length", 0);
    options.ends[0] = optional_text_argument(call, "end_a", NULL);
    options.ends[1] = optional_text_argument(call, "end_b", NULL);
    options.physics = flag_argument(call, "physics");
    options.force = flag_argument(call, "force");
    TRY_UNLOCKED(call, sst_cable_generate(&options, folder));
}

CALL(render)
{
    static const char *const files[SST_RENDER_OUTPUTS] = {"output", "depth", "normals", "classes",
                                                          "instances"};
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    sst_render_options options = sst_render_defaults();
    for (int i = 0; i < SST_RENDER_OUTPUTS; i++) {
        options.files[i] = optional_text_argument(call, files[i], NULL);
    }

    options.width = integer_argument(call, "width", options.width);
    options.height = integer_argument(call, "height", options.height);
    options.samples = integer_argument(call, "samples", options.samples);
    options.camera = optional_text_argument(call, "camera", NULL);
    options.subject = optional_text_argument(call, "subject", NULL);
    options.sheet = flag_argument(call, "sheet");

    options.time = number_argument(call, "time", options.time);
    options.sequence = flag_argument(call, "sequence");
    options.end = number_argument(call, "end", options.end);
    options.step = number_argument(call, "step", options.step);
    options.in_seconds = flag_argument(call, "in_seconds");

    options.lights = (sst_render_lights)count_argument(call, "lights", options.lights);
    options.exposure = number_argument(call, "exposure", options.exposure);
    options.background = integer_argument(call, "background", options.background);
    options.physics = (unsigned)count_argument(call, "show", options.physics);
    options.purposes = (unsigned)count_argument(call, "purposes", options.purposes);
    options.taxonomy = optional_text_argument(call, "taxonomy", options.taxonomy);

    char *json = NULL;
    TRY_UNLOCKED(call, sst_render(stage, &options, &json));
    give_text(call, json);
}

// ---- Probes ----

// A trial that fails has results too, so each appends tuples to lists that it is given.

static sst_probe_options trial_arguments(native_call *call)
{
    sst_probe_options options = sst_probe_defaults();
    options.seconds = number_argument(call, "seconds", options.seconds);
    options.drop = number_argument(call, "height", options.drop);
    return options;
}

static void list_checks(native_call *call, const sst_probe_check *checks, size_t count)
{
    PyObject *list = object_argument(call, "checks");
    for (const sst_probe_check *it = checks; it < checks + count && it->name; it++) {
        append_to_list(list, Py_BuildValue("ssNdd", it->name, it->unit, to_text(it->path),
                                           it->value, it->limit));
    }
}

CALL(probe_settling)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    sst_probe_options options = trial_arguments(call);
    sst_probe_check checks[SST_PROBE_CHECKS] = {0};
    TRY_UNLOCKED(call, sst_probe(stage, &options, checks));
    list_checks(call, checks, SST_PROBE_CHECKS);
}

CALL(probe_mujoco)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    sst_probe_options options = trial_arguments(call);
    sst_probe_check checks[SST_MUJOCO_CHECKS] = {0};
    TRY_UNLOCKED(call, sst_probe_mujoco(stage, &options, checks));
    list_checks(call, checks, SST_MUJOCO_CHECKS);
}

static void list_sweep(void *list, const sst_joint_sweep *it)
{
    PyGILState_STATE state = PyGILState_Ensure();
    report_to_list(list, Py_BuildValue("Nssdddddy#(NN)", to_text(it->path), it->axis, it->unit,
                                       it->low, it->high, it->error, it->tolerance, it->overshoot,
                                       (const char *)it->failed, (Py_ssize_t)sizeof it->failed,
                                       to_text(it->colliders[0]), to_text(it->colliders[1])));
    PyGILState_Release(state);
}

CALL(probe_joints)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    sst_joint_sweep_sink sink = {list_sweep, object_argument(call, "sweeps")};
    sst_probe_check checks[SST_JOINT_CHECKS] = {0};
    TRY_UNLOCKED(call, sst_probe_joints(stage, sink, checks));
    list_checks(call, checks, SST_JOINT_CHECKS);
}

static void list_measurement(void *list, const sst_measurement *it)
{
    PyGILState_STATE state = PyGILState_Ensure();
    report_to_list(list, Py_BuildValue("NsNdddd", to_text(it->name), it->unit, to_text(it->path),
                                       it->measured, it->theory, it->low, it->high));
    PyGILState_Release(state);
}

CALL(probe_cables)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    sst_cable_trial trial = (sst_cable_trial)count_argument(call, "trial", 0);
    const char *cable = optional_text_argument(call, "cable", NULL);
    sst_probe_options options = trial_arguments(call);
    sst_measurement_sink sink = {list_measurement, object_argument(call, "measurements")};
    TRY_UNLOCKED(call, sst_probe_cables(stage, trial, cable, &options, sink));
}

CALL(has_cables)
{
    const sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    if (stage) {
        call->result = PyBool_FromLong(sst_has_cables(stage));
    }
}

PyMethodDef tool_methods[] = {METHOD(check),          METHOD(convert),         METHOD(prepare),
                              METHOD(unit_length),    METHOD(generate_cables), METHOD(render),
                              METHOD(probe_settling), METHOD(probe_mujoco),    METHOD(probe_joints),
                              METHOD(probe_cables),   METHOD(has_cables),      {0}};
