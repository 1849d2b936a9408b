#include "lang/modelica/run/sundials.h"

#include <dlfcn.h>

// The build's own copy comes first, since its version is that of the headers.
static void *open_library(mo_compiler *c, const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NODELETE);
    const char *slash = strrchr(path, '/');
    library = library || !slash ? library : dlopen(slash + 1, RTLD_LAZY | RTLD_NODELETE);
    if (!library) {
        mo_fail(c, &mo_rule_sundials, "%s", dlerror());
    }
    return library;
}

static void *symbol(mo_compiler *c, void *library, const char *name)
{
    void *found = dlsym(library, name);
    if (!found) {
        mo_fail(c, &mo_rule_sundials, "this SUNDIALS has no %s", name);
    }
    return found;
}

void mo_sundials_load(mo_compiler *c, mo_sundials *it, bool sparse)
{
    c->where = c->flat.where;
    if (!it->context) {
        it->library = it->library ? it->library : open_library(c, SST_CVODE_LIBRARY);
#define LOAD(name) it->name = symbol(c, it->library, #name);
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
    if (sparse && !it->sparse_library) {
        it->sparse_library = open_library(c, SST_KLU_LIBRARY);
        it->SUNLinSol_KLU = symbol(c, it->sparse_library, "SUNLinSol_KLU");
    }
}

void mo_sundials_free(mo_sundials *it)
{
    if (it->context) {
        it->SUNContext_Free(&it->context);
    }
    if (it->sparse_library) {
        dlclose(it->sparse_library);
    }
    if (it->library) {
        dlclose(it->library);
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
