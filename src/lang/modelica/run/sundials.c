#include "lang/modelica/run/sundials.h"

#include "base/file.h"
#include "base/shared_library.h"

static sst_library load(mo_compiler *c, const char *path)
{
    sst_library library;
    if (!sst_library_load(&library, path, sst_file_name(path))) {
        mo_fail(c, &mo_rule_sundials, "%s", library.problem);
    }
    return library;
}

static void *symbol(mo_compiler *c, const sst_library *library, const char *name)
{
    void *found = sst_library_find(library, name);
    if (!found) {
        mo_fail(c, &mo_rule_sundials, "this SUNDIALS has no %s", name);
    }
    return found;
}

void mo_sundials_load(mo_compiler *c, mo_sundials *sundials, bool sparse)
{
    c->where = c->flat.where;
    if (!sundials->context) {
        sst_library cvode = load(c, SST_CVODE_LIBRARY);
#define LOAD(name) sundials->name = symbol(c, &cvode, #name);
        MO_SUNDIALS_FUNCTIONS(LOAD)
#undef LOAD

        SUNLogger logger = NULL;
        if (sundials->SUNContext_Create(SUN_COMM_NULL, &sundials->context) ||
            sundials->SUNContext_GetLogger(sundials->context, &logger)) {
            mo_fail(c, &mo_rule_sundials, "SUNDIALS does not start");
        }

        // SUNDIALS must print nothing: its failures come back as statuses, and become findings.
        sundials->SUNContext_ClearErrHandlers(sundials->context);
        sundials->SUNLogger_SetWarningFilename(logger, "");
        sundials->SUNLogger_SetErrorFilename(logger, "");
    }

    if (sparse && !sundials->SUNLinSol_KLU) {
        sst_library klu = load(c, SST_KLU_LIBRARY);
        sundials->SUNLinSol_KLU = symbol(c, &klu, "SUNLinSol_KLU");
    }
}

void mo_sundials_free(mo_sundials *sundials)
{
    if (sundials->context) {
        sundials->SUNContext_Free(&sundials->context);
    }
}

double *mo_sparse_values(SUNMatrix matrix, const mo_pattern *pattern)
{
    for (int i = 0; i <= pattern->size; i++) {
        SM_INDEXPTRS_S(matrix)[i] = pattern->starts[i];
    }
    for (int i = 0; i < pattern->starts[pattern->size]; i++) {
        SM_INDEXVALS_S(matrix)[i] = pattern->rows[i];
    }
    return SM_DATA_S(matrix);
}
