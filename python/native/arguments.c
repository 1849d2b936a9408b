#include "arguments.h"

#include <limits.h>

PyObject *object_argument(native_call *call, const char *name)
{
    PyObject *value = PyErr_Occurred() ? NULL : PyDict_GetItemString(call->keywords, name);
    return value == Py_None ? NULL : value;
}

// Takes a new reference, or NULL after an error, and lends it until the call ends.
static PyObject *keep(native_call *call, PyObject *object)
{
    append_to_list(call->kept, object);
    return PyErr_Occurred() ? NULL : object;
}

// ---- Numbers ----

bool flag_argument(native_call *call, const char *name)
{
    PyObject *value = object_argument(call, name);
    return value && PyObject_IsTrue(value) == 1;
}

static long integer_within(native_call *call, const char *name, long least, long fallback)
{
    PyObject *value = object_argument(call, name);
    if (!value) {
        return fallback;
    }
    if (!PyIndex_Check(value)) {
        PyErr_Format(PyExc_TypeError, "%s must be a whole number, not %R", name, value);
        return fallback;
    }

    int overflow;
    long number = PyLong_AsLongAndOverflow(value, &overflow);
    if (!PyErr_Occurred() && (overflow || number < least || number > INT_MAX)) {
        PyErr_Format(PyExc_ValueError, "%s must be from %ld to %d, not %R", name, least, INT_MAX,
                     value);
    }
    return PyErr_Occurred() ? fallback : number;
}

int integer_argument(native_call *call, const char *name, int fallback)
{
    return (int)integer_within(call, name, INT_MIN, fallback);
}

size_t count_argument(native_call *call, const char *name, size_t fallback)
{
    return (size_t)integer_within(call, name, 0, (long)fallback);
}

double number_argument(native_call *call, const char *name, double fallback)
{
    PyObject *value = object_argument(call, name);
    if (value && !PyNumber_Check(value)) {
        PyErr_Format(PyExc_TypeError, "%s must be a number, not %R", name, value);
        return fallback;
    }
    return value ? PyFloat_AsDouble(value) : fallback;
}

// ---- Texts ----

static const char *text_of(native_call *call, const char *name, PyObject *value)
{
    if (PyUnicode_Check(value)) {
        value = keep(call, PyUnicode_AsEncodedString(value, "utf-8", "surrogateescape"));
    } else if (PyBytes_Check(value)) {
        value = keep(call, Py_NewRef(value));
    } else {
        PyErr_Format(PyExc_TypeError, "%s must be a str, not %R", name, value);
        return NULL;
    }

    // With no place for the length, this refuses a text that holds a NUL.
    char *text;
    return value && PyBytes_AsStringAndSize(value, &text, NULL) == 0 ? text : NULL;
}

const char *text_argument(native_call *call, const char *name)
{
    PyObject *value = object_argument(call, name);
    return PyErr_Occurred() ? NULL : text_of(call, name, value ? value : Py_None);
}

const char *optional_text_argument(native_call *call, const char *name, const char *fallback)
{
    return object_argument(call, name) ? text_argument(call, name) : fallback;
}

const char *const *texts_argument(native_call *call, const char *name, size_t *count)
{
    *count = 0;
    PyObject *value = object_argument(call, name);
    PyObject *items = value ? keep(call, PySequence_Tuple(value)) : NULL;
    if (!items) {
        return NULL;
    }

    Py_ssize_t length = PyTuple_Size(items);
    const char **texts = (const char **)scratch(call, (size_t)length, sizeof *texts);
    for (Py_ssize_t i = 0; texts && i < length && !PyErr_Occurred(); i++) {
        texts[(*count)++] = text_of(call, name, PyTuple_GetItem(items, i));
    }
    return texts;
}

// ---- Arrays ----

void *array_memory(native_call *call, PyObject *array, bool writable, size_t *size)
{
    // While the view lasts, no thread can move the array's memory.
    *size = 0;
    PyObject *view = array && !PyErr_Occurred() ? keep(call, PyMemoryView_FromObject(array)) : NULL;
    Py_buffer buffer;
    if (!view || PyObject_GetBuffer(view, &buffer, writable ? PyBUF_WRITABLE : PyBUF_SIMPLE)) {
        return NULL;
    }

    void *memory = buffer.buf;
    *size = (size_t)buffer.len;
    PyBuffer_Release(&buffer);
    return memory;
}

sst_doubles doubles_argument(native_call *call, const char *name)
{
    size_t size;
    const double *values = array_memory(call, object_argument(call, name), false, &size);
    return (sst_doubles){values, size / sizeof *values};
}

static void *sized_argument(native_call *call, const char *name, bool writable, size_t size)
{
    size_t given;
    void *memory = array_memory(call, object_argument(call, name), writable, &given);
    if (memory && given != size) {
        PyErr_Format(PyExc_ValueError, "%s has %zu bytes, and needs %zu", name, given, size);
        return NULL;
    }
    return memory;
}

const void *input_argument(native_call *call, const char *name, size_t size)
{
    return sized_argument(call, name, false, size);
}

void *output_argument(native_call *call, const char *name, size_t size)
{
    return sized_argument(call, name, true, size);
}

void copy_argument(native_call *call, const char *name, void *value, size_t size)
{
    const void *given = input_argument(call, name, size);
    if (given) {
        memcpy(value, given, size);
    }
}

void *scratch(native_call *call, size_t count, size_t size)
{
    if (PyErr_Occurred()) {
        return NULL;
    }

    // The spare item keeps an empty array from being Python's shared one, which is not aligned.
    size_t total = (count + 1) * size;
    PyObject *bytes = keep(call, PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)total));
    return bytes ? memset(PyByteArray_AsString(bytes), 0, total) : NULL;
}

// ---- What many calls share ----

sst_open_options open_arguments(native_call *call)
{
    sst_open_options options = sst_open_defaults();
    options.sink = session_sink(call->session);
    options.library = optional_text_argument(call, "library", NULL);
    options.selections = texts_argument(call, "select", &options.selection_count);
    options.load_rules = texts_argument(call, "load", &options.load_rule_count);
    options.schemas = texts_argument(call, "schemas", &options.schema_count);
    options.threads = (unsigned)count_argument(call, "threads", options.threads);
    options.keep_going = flag_argument(call, "keep_going");
    options.loose_separators = flag_argument(call, "lunco");

    options.import.base = (sst_base)count_argument(call, "base", SST_BASE_AS_WRITTEN);
    options.import.hold = flag_argument(call, "hold");
    options.import.trust = flag_argument(call, "trust");
    options.import.packages = texts_argument(call, "packages", &options.import.package_count);
    options.import.up = (char)count_argument(call, "up", 0);
    return options;
}

void give_text(native_call *call, char *text)
{
    call->result = text ? to_text(text) : NULL;
    free(text);
}

// ---- Handles ----

void *handle_object(PyObject *handle, const handle_kind *kind)
{
    if (PyErr_Occurred()) {
        return NULL;
    }
    if (!handle || !PyCapsule_IsValid(handle, kind->name)) {
        PyErr_Format(PyExc_TypeError, "a %s is needed", kind->name);
        return NULL;
    }
    if (!PyCapsule_GetContext(handle)) {
        PyErr_Format(PyExc_ValueError, "the %s has been closed", kind->name);
        return NULL;
    }
    return PyCapsule_GetPointer(handle, kind->name);
}

void *handle_argument(native_call *call, const char *name, const handle_kind *kind)
{
    return handle_object(object_argument(call, name), kind);
}

void give_handle(native_call *call, void *object, const handle_kind *kind)
{
    if (is_sound(call) && !session_is_interrupted(call->session)) {
        call->result = PyCapsule_New(object, kind->name, NULL);
    }

    if (call->result) {
        PyCapsule_SetContext(call->result, (void *)kind);
    } else if (object && kind->close) {
        kind->close(object);
    }
}

sst_status close_handle(PyObject *handle)
{
    const handle_kind *kind = PyCapsule_GetContext(handle);
    if (!kind) {
        return SST_OK;
    }
    PyCapsule_SetContext(handle, NULL);
    return kind->close ? kind->close(PyCapsule_GetPointer(handle, kind->name)) : SST_OK;
}
