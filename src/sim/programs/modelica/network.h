// Acausal networks: the prims of a `components` collection, as one generated Modelica model.
#pragma once

#include "sim/programs/modelica/modelica.h"

extern const char sst_acausal_source_name[];

typedef struct {
    sst_text text;
    sst_model_links links;
    SST_VECTOR(const char *) files; // Of its members.
} sst_acausal_model;

// network.c

bool sst_has_connectors(const sst_prim *prim);
const char *sst_connector_name(const char *property); // NULL unless it is "connectors:name".

// The model of the network at a prim, which the caller frees; NULL where there is none.
char *sst_acausal_text(sst_runtime *runtime, const sst_prim *prim);

// network_audit.c: the faults that no network would find in itself.
void sst_acausal_audit(sst_runtime *runtime, size_t first);

// network_model.c. False after reporting why it cannot.
bool sst_acausal_generate(sst_program *program, sst_acausal_model *model);

// A prim's or a port's name in Modelica, quoted where it must be.
const char *sst_modelica_name(sst_arena *arena, const char *name);

// Reports a fault of the network at a prim, and returns false.
bool sst_acausal_fault(const sst_program *program, const sst_prim *prim, const char *property,
                       const sst_rule *rule, const char *format, ...) SST_PRINTF(5, 6);
