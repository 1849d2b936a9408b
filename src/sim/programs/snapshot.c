// Saving and loading programs.
#include "sim/programs/lifecycle.h"

const sst_program *sst_unsavable_program(const sst_runtime *runtime, const char **reason)
{
    *reason = "keeps its state out of reach";
    for (size_t i = 0; i < runtime->programs->all.count; i++) {
        if (runtime->programs->all.items[i]->backend) {
            return runtime->programs->all.items[i];
        }
    }
    return NULL;
}
