// How a call from Python runs: in the task of its session, so that Ctrl+C can cancel it and a lack
// of memory becomes MemoryError. A stage and its worlds share a session.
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

// Returns a new reference, or NULL with an exception set.
typedef PyObject *native_function(native_call *call);

struct native_call {
    session *session;
    PyObject *arguments;   // Those after the session.
    PyThreadState *thread; // While the GIL is released; otherwise NULL.
    native_function *function;
    PyObject *result;
};

// Runs a function in the task of the session that is the first of the arguments.
PyObject *session_call(native_function *function, PyObject *arguments);

// session_create(findings, memory_limit) gives a capsule.
PyObject *session_create(PyObject *module, PyObject *arguments);

sst_sink session_sink(const session *owner);

// Whether a signal handler has raised an exception, which will replace the call's result.
bool session_is_interrupted(void *user);

// Other threads go on during the statement.
#define UNLOCKED(call, statement)                                                                  \
    do {                                                                                           \
        (call)->thread = PyEval_SaveThread();                                                      \
        statement;                                                                                 \
        PyEval_RestoreThread((call)->thread);                                                      \
        (call)->thread = NULL;                                                                     \
    } while (0)

// Takes `item`, which may be NULL after an error.
void append_to_list(PyObject *list, PyObject *item);
