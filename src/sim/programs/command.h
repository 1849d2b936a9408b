// Commands: the one way in which scripts, trees and front ends change or question a running scene.
// Each is defined once, and the world's host has the table of all.
#pragma once

#include "base/json.h"
#include "sim/ports/ports.h"

typedef enum {
    SST_TAKES_TEXT,
    SST_TAKES_NUMBER,
    SST_TAKES_FLAG,
    SST_TAKES_ENTITY, // An id or a path.
    SST_TAKES_VECTOR, // [x, y, z]
    SST_TAKES_TURN,   // [x, y, z, w]
    SST_TAKES_LIST,
    SST_TAKES_ANY
} sst_parameter_type;

extern const char *const sst_parameter_words[]; // "text", "number" and so on.

typedef struct {
    const char *name;
    sst_parameter_type type;
    bool required;
    const char *help;
} sst_parameter;

// The values of the failures are HTTP statuses.
typedef enum {
    SST_REQUEST_OK = 0,
    SST_REQUEST_UNKNOWN = 400,
    SST_REQUEST_FORBIDDEN = 403,
    SST_REQUEST_NO_ENTITY = 404,
    SST_REQUEST_CONFLICT = 409,
    SST_REQUEST_BAD_PARAMETERS = 422,
    SST_REQUEST_FAILED = 500,
    SST_REQUEST_NO_ROOM = 507
} sst_request_status;

struct sst_request {
    sst_runtime *runtime;
    sst_program *caller; // NULL from outside the scene.
    json_t *parameters;  // An object, borrowed; NULL for none.

    sst_request_status status;
    json_t *data; // The reply, for the caller to release; NULL where there is none.
    char error[512];
};

struct sst_command {
    const char *name;
    const char *summary;
    const sst_parameter *parameters;   // Ends with a NULL name; NULL for none.
    bool query;                        // It changes nothing.
    bool (*run)(sst_request *request); // Its parameters have been checked against the above.
};

#define SST_PARAMETERS(...) ((const sst_parameter[]){__VA_ARGS__, {0}})

typedef struct sst_command_state {
    int depth;           // Of the commands that are under way, one inside another.
    uint64_t sent;       // How many commands scripts have sent.
    json_t *lint_report; // The last of RunLint; may be NULL.
} sst_command_state;

// NULL where the host has no such command.
const sst_command *sst_command_find(const sst_runtime *runtime, const char *name);
const sst_parameter *sst_command_parameter(const sst_command *command, const char *name);

// For an unknown name. The first offers every command to `nearest`. The second gives "; did you
// mean" with the nearest parameter.
void sst_suggest_commands(const sst_runtime *runtime, sst_suggestion *nearest);
sst_phrase sst_command_advice(const sst_command *command, const char *unknown);

// Checks the parameters and runs the command. False leaves `status` and `error`.
bool sst_command_run(const char *name, sst_request *request);

// Sets the request's `status` and `error`, and returns false.
bool sst_request_fail(sst_request *request, sst_request_status status, const char *format, ...)
    SST_PRINTF(3, 4);

// Fails the request unless an object has only these keys, which end with NULL.
bool sst_request_keys(sst_request *request, const char *what, const json_t *object,
                      const char *const *keys);

// The value of a parameter, or where it is absent `otherwise` or NULL.
sst_entity *sst_request_entity(const sst_request *request, const char *name);
const char *sst_request_text(const sst_request *request, const char *name, const char *otherwise);
double sst_request_number(const sst_request *request, const char *name, double otherwise);
sst_vec3 sst_request_vector(const sst_request *request, const char *name, sst_vec3 otherwise);
sst_quat sst_request_turn(const sst_request *request, const char *name, sst_quat otherwise);
