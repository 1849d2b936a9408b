#include "session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char capsule_name[] = "simstage.session";

PyObject *to_text(const char *text)
{
    if (!text) {
        Py_RETURN_NONE;
    }
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
}

void append_to_list(PyObject *list, PyObject *item)
{
    if (list && item) {
        PyList_Append(list, item);
    }
    Py_XDECREF(item);
}

void report_to_list(PyObject *list, PyObject *item)
{
    append_to_list(list, item);
    if (PyErr_Occurred()) {
        PyErr_WriteUnraisable(list);
    }
}

static void hear(void *list, const sst_finding *finding)
{
    PyGILState_STATE state = PyGILState_Ensure();
    report_to_list(list,
                   Py_BuildValue("ssNNNNIII", finding->rule, sst_severity_name(finding->severity),
                                 to_text(finding->message), to_text(finding->hint),
                                 to_text(finding->path), PyUnicode_DecodeFSDefault(finding->file),
                                 finding->line, finding->column, finding->count));
    PyGILState_Release(state);
}

sst_sink session_sink(const session *owner)
{
    return (sst_sink){hear, owner->findings};
}

// Runs Python's signal handlers, which only the main thread may do. Their exception is kept until
// the call has wound up.
bool session_is_interrupted(void *user)
{
    session *owner = user;
    if (owner->interruption || gettid() != getpid()) {
        return owner->interruption != NULL;
    }

    PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() != 0) {
        PyObject *type;
        PyObject *traceback;
        PyErr_Fetch(&type, &owner->interruption, &traceback);
        PyErr_NormalizeException(&type, &owner->interruption, &traceback);
        Py_XDECREF(type);
        Py_XDECREF(traceback);
    }
    PyGILState_Release(state);
    return owner->interruption != NULL;
}

static void destroy(PyObject *capsule)
{
    session *owner = PyCapsule_GetPointer(capsule, capsule_name);
    sst_task_destroy(owner->task);
    Py_DECREF(owner->findings);
    free(owner);
}

PyObject *session_create(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *findings;
    Py_ssize_t limit;
    if (!PyArg_ParseTuple(arguments, "O!n", &PyList_Type, &findings, &limit)) {
        return NULL;
    }
    if (limit < 0) {
        return PyErr_Format(PyExc_ValueError, "memory_limit must not be negative");
    }

    session *owner = calloc(1, sizeof *owner);
    sst_task *task =
        sst_task_create(&(sst_task_options){(size_t)limit, session_is_interrupted, owner});
    PyObject *capsule = owner && task ? PyCapsule_New(owner, capsule_name, destroy) : NULL;
    if (!capsule) {
        sst_task_destroy(task);
        free(owner);
        return PyErr_NoMemory();
    }
    *owner = (session){.task = task, .findings = Py_NewRef(findings)};
    return capsule;
}

static sst_status perform(void *user)
{
    native_call *call = user;
    call->function(call);
    return SST_OK;
}

static PyObject *raise_memory_error(void)
{
    return PyErr_Format(PyExc_MemoryError,
                        "simstage ran out of memory, and has closed what the call was using");
}

// The call's status and result, or else NULL with an exception set.
static PyObject *conclude(const native_call *call, sst_status of_task)
{
    session *owner = call->session;
    if (of_task == SST_ERROR_MEMORY) {
        sst_task_destroy(owner->task);
        owner->task = NULL;
        Py_CLEAR(owner->interruption);
        return raise_memory_error();
    }
    if (owner->interruption) {
        PyErr_SetObject((PyObject *)Py_TYPE(owner->interruption), owner->interruption);
        Py_CLEAR(owner->interruption);
    }
    if (PyErr_Occurred()) {
        return NULL;
    }
    return Py_BuildValue("iO", call->status, call->result ? call->result : Py_None);
}

PyObject *session_call(native_function *function, PyObject *capsule, PyObject *keywords)
{
    session *owner = PyCapsule_GetPointer(capsule, capsule_name);
    if (!owner) {
        return NULL;
    }
    if (!owner->task) {
        return raise_memory_error();
    }

    native_call call = {owner, keywords, .kept = PyList_New(0), .function = function};
    if (!call.kept) {
        return NULL;
    }
    sst_status status = sst_task_run(owner->task, perform, &call);
    if (call.thread) {
        PyEval_RestoreThread(call.thread);
    }

    PyObject *outcome = conclude(&call, status);
    Py_XDECREF(call.result);
    Py_DECREF(call.kept);
    return outcome;
}
