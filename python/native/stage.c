// Stages and their prims. A prim crosses to Python as its path.
#include "module.h"

static sst_status close_stage(void *stage)
{
    sst_stage_close(stage);
    return SST_OK;
}

const handle_kind stage_kind = {"stage", close_stage};

CALL(stage_open)
{
    const char *file = text_argument(call, "file");
    sst_open_options options = open_arguments(call);
    sst_stage *stage = NULL;
    TRY_UNLOCKED(call, sst_stage_open(file, &options, &stage));

    // Under keep_going, what did compose is a result.
    if (stage) {
        call->status = SST_OK;
    }
    give_handle(call, stage, &stage_kind);
}

CALL(stage_inspect)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    const char *prim = optional_text_argument(call, "prim", NULL);
    bool physics = flag_argument(call, "physics");
    char *json = NULL;
    TRY_UNLOCKED(call, (physics ? sst_inspect_physics : sst_inspect)(stage, prim, &json));
    give_text(call, json);
}

CALL(stage_write)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    const char *output = text_argument(call, "output");
    bool physics = flag_argument(call, "physics");
    TRY_UNLOCKED(call, (physics ? sst_stage_export_physics : sst_stage_flatten)(stage, output));
}

// ---- Prims ----

// NULL after an error, which is a KeyError where the stage has no such prim.
static const sst_prim *prim_argument(native_call *call)
{
    sst_stage *stage = handle_argument(call, "stage", &stage_kind);
    const char *path = text_argument(call, "prim");
    if (!is_sound(call)) {
        return NULL;
    }

    const sst_prim *prim = sst_stage_find(stage, path);
    if (!prim) {
        PyErr_Format(PyExc_KeyError, "the stage has no prim %R", object_argument(call, "prim"));
    }
    return prim;
}

// Gives its path, its type, and whether it is in the scene.
CALL(prim_describe)
{
    const sst_prim *prim = prim_argument(call);
    if (prim) {
        call->result =
            Py_BuildValue("NNN", to_text(sst_prim_path(prim)), to_text(sst_prim_type(prim)),
                          PyBool_FromLong(sst_prim_in_scene(prim)));
    }
}

// Gives the paths of its children, or of all under it; with a schema, only of those that have it.
CALL(prim_walk)
{
    const sst_prim *top = prim_argument(call);
    const char *schema = optional_text_argument(call, "schema", NULL);
    bool descend = flag_argument(call, "descend");
    if (!is_sound(call)) {
        return;
    }

    call->result = PyList_New(0);
    for (const sst_prim *prim = sst_prim_first_child(top); prim && is_sound(call);
         prim = sst_prim_walk(prim, top, descend)) {
        if (!schema || sst_prim_has_schema(prim, schema)) {
            append_to_list(call->result, to_text(sst_prim_path(prim)));
        }
    }
}

CALL(prim_has_schema)
{
    const sst_prim *prim = prim_argument(call);
    const char *schema = text_argument(call, "schema");
    if (is_sound(call)) {
        call->result = PyBool_FromLong(sst_prim_has_schema(prim, schema));
    }
}

CALL(prim_property_type)
{
    const sst_prim *prim = prim_argument(call);
    const char *property = text_argument(call, "property");
    if (is_sound(call)) {
        call->result = to_text(sst_prim_property_type(prim, property));
    }
}

CALL(prim_world_matrix)
{
    const sst_prim *prim = prim_argument(call);
    double time = number_argument(call, "time", SST_DEFAULT_TIME);
    double *matrix = output_argument(call, "out", sizeof(double[16]));
    if (is_sound(call)) {
        sst_prim_world_matrix(prim, time, matrix);
    }
}

CALL(prim_metadata)
{
    const sst_prim *prim = prim_argument(call);
    const char *property = optional_text_argument(call, "property", NULL);
    const char *key = text_argument(call, "key");
    if (!is_sound(call)) {
        return;
    }

    double number = sst_prim_metadata_number(prim, property, key);
    call->result = isnan(number) ? to_text(sst_prim_metadata_text(prim, property, key))
                                 : PyFloat_FromDouble(number);
}

// A request for one of the lists of prim.h. `what` is the end of the name of its function.
typedef struct {
    const sst_prim *prim;
    const char *what, *property;
    double time;
} prim_request;

static prim_request request_argument(native_call *call)
{
    prim_request request = {.prim = prim_argument(call)};
    request.what = text_argument(call, "what");
    request.property = text_argument(call, "property");
    request.time = number_argument(call, "time", SST_DEFAULT_TIME);
    return request;
}

static size_t read_texts(const prim_request *it, const char **texts, size_t room)
{
    if (strcmp(it->what, "schemas") == 0) {
        return sst_prim_read_schemas(it->prim, texts, room);
    }
    if (strcmp(it->what, "properties") == 0) {
        return sst_prim_read_properties(it->prim, texts, room);
    }
    if (strcmp(it->what, "targets") == 0) {
        return sst_prim_read_targets(it->prim, it->property, texts, room);
    }
    return sst_prim_read_texts(it->prim, it->property, it->time, texts, room);
}

CALL(prim_texts)
{
    prim_request request = request_argument(call);
    size_t count = is_sound(call) ? read_texts(&request, NULL, 0) : 0;
    const char **texts = (const char **)scratch(call, count, sizeof *texts);
    if (!texts) {
        return;
    }

    read_texts(&request, texts, count);
    call->result = PyList_New(0);
    for (size_t i = 0; i < count && is_sound(call); i++) {
        append_to_list(call->result, to_text(texts[i]));
    }
}

static size_t read_numbers(const prim_request *it, void *numbers, size_t room)
{
    if (strcmp(it->what, "times") == 0) {
        return sst_prim_read_times(it->prim, it->property, numbers, room);
    }
    if (strcmp(it->what, "integers") == 0) {
        return sst_prim_read_integers(it->prim, it->property, it->time, numbers, room);
    }
    return sst_prim_read_numbers(it->prim, it->property, it->time, numbers, room);
}

// Gives a bytearray, with eight bytes for each number.
CALL(prim_numbers)
{
    prim_request request = request_argument(call);
    if (!is_sound(call)) {
        return;
    }

    size_t count = read_numbers(&request, NULL, 0);
    call->result = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof(double)));
    if (call->result) {
        read_numbers(&request, PyByteArray_AsString(call->result), count);
    }
}

PyMethodDef stage_methods[] = {
    METHOD(stage_open),         METHOD(stage_inspect),     METHOD(stage_write),
    METHOD(prim_describe),      METHOD(prim_walk),         METHOD(prim_has_schema),
    METHOD(prim_property_type), METHOD(prim_world_matrix), METHOD(prim_metadata),
    METHOD(prim_texts),         METHOD(prim_numbers),      {0}};
