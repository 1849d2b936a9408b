// The keywords of a call, as C values that last until the call ends. A keyword that is None counts
// as absent. A bad one sets an exception, and from then on each function here gives zero or its
// fallback. So a call reads all of its keywords, and asks is_sound once.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "session.h"
#include "simstage/simstage.h"

PyObject *object_argument(native_call *call, const char *name); // Borrowed; NULL if absent.

bool flag_argument(native_call *call, const char *name);
int integer_argument(native_call *call, const char *name, int fallback);
size_t count_argument(native_call *call, const char *name, size_t fallback);
double number_argument(native_call *call, const char *name, double fallback);

// From str or bytes. The first is required, and the last is from a list.
const char *text_argument(native_call *call, const char *name);
const char *optional_text_argument(native_call *call, const char *name, const char *fallback);
const char *const *texts_argument(native_call *call, const char *name, size_t *count);

// The memory of a contiguous array, with no copy; NULL if it is absent.
void *array_memory(native_call *call, PyObject *array, bool writable, size_t *size);
sst_doubles doubles_argument(native_call *call, const char *name);

// The same for an array that must have exactly `size` bytes.
const void *input_argument(native_call *call, const char *name, size_t size);
void *output_argument(native_call *call, const char *name, size_t size);

// Copies an array of exactly `size` bytes over a value, unless it is absent.
void copy_argument(native_call *call, const char *name, void *value, size_t size);

// Zeroed memory; NULL after an error.
void *scratch(native_call *call, size_t count, size_t size);

// The keywords that every call takes which opens a file.
sst_open_options open_arguments(native_call *call);

// Makes a text, which the library has allocated, the call's result. Accepts NULL.
void give_text(native_call *call, char *text);

// ---- Handles ----

// A handle is a capsule that knows what it holds, and whether that has been closed.
typedef struct {
    const char *name;
    sst_status (*close)(void *object); // NULL for an object that belongs to another.
} handle_kind;

extern const handle_kind stage_kind, world_kind;

// Required. Any kind of the same name will do.
void *handle_argument(native_call *call, const char *name, const handle_kind *kind);
void *handle_object(PyObject *handle, const handle_kind *kind);

// Makes a handle the call's result. If the call has failed, this closes the object, which may then
// be NULL.
void give_handle(native_call *call, void *object, const handle_kind *kind);

// Does nothing the second time.
sst_status close_handle(PyObject *handle);
