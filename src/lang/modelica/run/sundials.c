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

void mo_sundials_load(mo_compiler *c, mo_sundials *it, bool sparse)
{
    c->where = c->flat.where;
    if (!it->context) {
        sst_library cvode = load(c, SST_CVODE_LIBRARY);
#define LOAD(name) it->name = symbol(c, &cvode, #name);
        MO_SUNDIALS_FUNCTIONS(LOAD)
#undef LOAD

        SUNLogger logger = NULL;
        if (it->SUNContext_Create(SUN_COMM_NULL, &it->context) ||
            it->SUNContext_GetLogger(it->context, &logger)) {
            mo_fail(c, &mo_rule_sundials, "SUNDIALS does not start");
        }
        // Its failures come back as statuses, and are reported as findings.
        it->SUNContext_ClearErrHandlers(it->context);
        it->SUNLogger_SetWarningFilename(logger, "");
        it->SUNLogger_SetErrorFilename(logger, "");
    }

    if (sparse && !it->SUNLinSol_KLU) {
        sst_library klu = load(c, SST_KLU_LIBRARY);
        it->SUNLinSol_KLU = symbol(c, &klu, "SUNLinSol_KLU");
    }
}

void mo_sundials_free(mo_sundials *it)
{
    if (it->context) {
        it->SUNContext_Free(&it->context);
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
