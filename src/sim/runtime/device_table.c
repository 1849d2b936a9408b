// Every type of device. The build lists them in device_list.inc.
#include "sim/runtime/runtime.h"

#define SST_ITEM(name) extern const sst_device_type name;
#include "device_list.inc"
#undef SST_ITEM

const sst_device_type *const sst_device_types[] = {
#define SST_ITEM(name) &(name),
#include "device_list.inc" // NOLINT(readability-duplicate-include)
    NULL};

const sst_device_port *sst_device_port_named(const char *name, size_t length)
{
    for (const sst_device_type *const *type = sst_device_types; *type; type++) {
        for (const sst_device_port *row = (*type)->ports; row->name; row++) {
            if (sst_among_words(name, length, row->name)) {
                return row;
            }
        }
    }
    return NULL;
}
