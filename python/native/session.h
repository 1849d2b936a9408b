// How a call from Python runs: in the task of its session, so that Ctrl+C can cancel it and a lack
// of memory becomes MemoryError. A stage and its worlds share a session, and simstage/_session.py
// lets them make one call at a time.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "simstage/task.h"

typedef struct {
    sst_task *task;         // NULL once memory has run out.
    PyObject *findings;     // A list that gets a tuple for each finding.
    PyObject *interruption; // What a signal handler has raised during this call; or NULL.
} session;

typedef struct native_call native_call;

// It leaves a status and a result in the call, or else sets an exception.
typedef void native_function(native_call *call);

// A lack of memory leaves a function by longjmp, so the call owns all that the function needs.
struct native_call {
    session *session;
    PyObject *keywords;
    PyObject *kept;        // A list of the objects that must last until the call ends.
    PyThreadState *thread; // While the GIL is released; otherwise NULL.
    native_function *function;
    sst_status status;
    PyObject *result; // NULL stands for None.
};

// Runs a function in the task of a session, and gives the tuple (status, result).
PyObject *session_call(native_function *function, PyObject *capsule, PyObject *keywords);

// session_create(findings, memory_limit) gives a capsule.
PyObject *session_create(PyObject *module, PyObject *arguments);

sst_sink session_sink(const session *owner);

// Whether a signal handler has raised an exception, which will replace the call's result.
bool session_is_interrupted(void *user);

// Defines a function of the module, whose body follows. Python calls it with a session and a dict.
#define CALL(name)                                                                                 \
    static void name##_body(native_call *call);                                                    \
    static PyObject *name(PyObject *module __attribute__((unused)), PyObject *arguments)           \
    {                                                                                              \
        PyObject *capsule;                                                                         \
        PyObject *keywords;                                                                        \
        if (!PyArg_ParseTuple(arguments, "OO!", &capsule, &PyDict_Type, &keywords)) {              \
            return NULL;                                                                           \
        }                                                                                          \
        return session_call(name##_body, capsule, keywords);                                       \
    }                                                                                              \
    static void name##_body(native_call *call)

#define METHOD(name) {#name, name, METH_VARARGS, NULL}

// Whether nothing has gone wrong so far, in the arguments or in the library.
static inline bool is_sound(const native_call *call)
{
    return call->status == SST_OK && !PyErr_Occurred();
}

// If the call is sound, these evaluate a status of the library and keep it. During the second,
// other threads go on, so its expression must not touch Python.
#define TRY(call, expression)                                                                      \
    do {                                                                                           \
        if (is_sound(call)) {                                                                      \
            (call)->status = (expression);                                                         \
        }                                                                                          \
    } while (0)

#define TRY_UNLOCKED(call, expression)                                                             \
    do {                                                                                           \
        if (is_sound(call)) {                                                                      \
            (call)->thread = PyEval_SaveThread();                                                  \
            (call)->status = (expression);                                                         \
            PyEval_RestoreThread((call)->thread);                                                  \
            (call)->thread = NULL;                                                                 \
        }                                                                                          \
    } while (0)

// A str, in which bytes that are no UTF-8 survive; None for NULL.
PyObject *to_text(const char *text);

// Both take `item`, which may be NULL after an error. The second is for the library's callbacks,
// which cannot raise an exception.
void append_to_list(PyObject *list, PyObject *item);
void report_to_list(PyObject *list, PyObject *item);
