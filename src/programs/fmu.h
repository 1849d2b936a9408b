// Functional Mock-up Units for co-simulation: FMI 2.0 and 3.0.
#pragma once

#include "base/file.h"
#include "layer/usdz.h"
#include "programs/program.h"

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

extern const char *const sst_fmi_type_names[SST_FMI_TYPES];

typedef struct {
    uint32_t reference;
    sst_fmi_type type;
    double value; // Of an input or a parameter.
    bool given;
} sst_fmu_slot;

typedef struct {
    // The archive, and what its modelDescription.xml says.
    sst_file file;
    sst_context *context;
    const sst_package *package;
    int version;
    const char *token, *identifier;
    SST_VECTOR(sst_variable) variables;
    SST_VECTOR(sst_fmu_slot) slots;

    // The running instance.
    char *folder;
    void *library, *instance;
    void *getters[SST_FMI_TYPES], *setters[SST_FMI_TYPES], *do_step;
    enum {
        SST_FMU_NEW,
        SST_FMU_INITIALISING,
        SST_FMU_STEPPING,
        SST_FMU_ENDED,
        SST_FMU_FAILED
    } phase;
    double time;
    char complaint[512]; // Its last warning or error.
} sst_fmu;

// fmu_archive.c. Each of the first two is false after reporting why it cannot.
bool sst_fmu_read(sst_program *program, sst_fmu *fmu);
const char *sst_fmu_unpack(sst_program *program, sst_fmu *fmu); // The path of its library, or NULL.
void sst_fmu_close_archive(sst_fmu *fmu);

// fmu_description.c
bool sst_fmu_describe(sst_program *program, sst_fmu *fmu, const char *xml, size_t size);
