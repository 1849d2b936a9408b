// Functional Mock-up Units for co-simulation: FMI 2.0 and 3.0.
//
// simstage reads the description and unpacks the archive. A child process loads the library and
// makes every call of FMI. Numbers pass through memory that the two processes share.
#pragma once

#include "base/file.h"
#include "sim/programs/child.h"
#include "usd/layer/usdz.h"

// FMI 2 has only Real, Integer and Boolean; its enumerations are integers.
typedef enum {
    SST_FMI_FLOAT64,
    SST_FMI_FLOAT32,
    SST_FMI_INT8,
    SST_FMI_UINT8,
    SST_FMI_INT16,
    SST_FMI_UINT16,
    SST_FMI_INT32,
    SST_FMI_UINT32,
    SST_FMI_INT64,
    SST_FMI_UINT64,
    SST_FMI_BOOLEAN,
    SST_FMI_TYPES
} sst_fmi_type;

typedef struct {
    const char *name; // In FMI 3.
    size_t size;
    double least, most;
} sst_fmi_type_facts;

extern const sst_fmi_type_facts sst_fmi_types[SST_FMI_TYPES];

typedef enum {
    SST_FMI_INPUT,
    SST_FMI_PARAMETER,
    SST_FMI_TUNABLE_PARAMETER,
    SST_FMI_OUTPUT,
    SST_FMI_LOCAL // Or anything else that can only be read.
} sst_fmi_causality;

// A scalar or an array of the FMU, which one call of FMI gets or sets whole.
typedef struct {
    const char *name;
    uint32_t reference;
    sst_fmi_type type;
    sst_fmi_causality causality;
    double min, max;
    size_t first, count; // Its elements.
    bool left_range;     // A value outside min and max has been reported.
} sst_fmu_variable;

// One number. Several ports stand for it where its variable has aliases.
typedef struct {
    size_t variable;
    double value;       // Its start value; for an input or a parameter, the latest that was set.
    const char *set_by; // The port that set it in this period, or NULL.
    bool is_set;        // A port has set it at some time.
    bool is_dirty;      // It has changed since it was last handed to the child.
} sst_fmu_element;

// What the child is to do with a variable.
typedef struct {
    bool to_set; // Before the next step.
    bool to_get; // After each request.
} sst_fmu_marks;

typedef struct {
    // The archive, and what its modelDescription.xml says.
    sst_file file;
    sst_context *context;
    const sst_package *package;
    int version;
    const char *token, *identifier;
    double tolerance, internal_step; // Each is 0 where none is given.
    bool takes_any_step;
    SST_VECTOR(sst_fmu_variable) variables;
    SST_VECTOR(sst_fmu_element) elements;
    SST_VECTOR(sst_variable) ports;
    SST_VECTOR(size_t) element_of_port;

    // Where it is unpacked.
    char *folder;
    const char *library;

    // Shared with the child.
    double *values;       // By element.
    sst_fmu_marks *marks; // By variable.
    size_t shared_size;
} sst_fmu;

// What simstage sends to the child. The first request also loads and instantiates the FMU.
typedef struct {
    enum { SST_FMU_SETTLE, SST_FMU_START, SST_FMU_STEP, SST_FMU_GET, SST_FMU_TERMINATE } action;
    double time;    // At which it starts, or at which the first step begins.
    double length;  // Of one step.
    uint64_t steps; // How many.
} sst_fmu_request;

// The child answers with lines that begin with one of these. The last four end an answer.
enum {
    SST_FMU_NOTE = 'n',
    SST_FMU_WARNING = 'w',
    SST_FMU_DONE = 'D',
    SST_FMU_ENDED = 'E', // The FMU has ended its own simulation.
    SST_FMU_UNLOADABLE = 'U',
    SST_FMU_FAILED = 'F'
};

// archive.c. Each of the first two is false after reporting why it cannot.
bool sst_fmu_read(sst_program *program, sst_fmu *fmu);
bool sst_fmu_unpack(sst_program *program, sst_fmu *fmu);
void sst_fmu_close_archive(sst_fmu *fmu);

// description.c
bool sst_fmu_describe(sst_program *program, sst_fmu *fmu, const char *xml, size_t size);

// calls.c: the child's work, for an sst_fmu. It returns after a request fails, or after the
// last.
void sst_fmu_serve(void *fmu, int channel);
