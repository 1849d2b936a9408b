#include "sim/ports/device.h"

#include "sim/ports/ports.h"
#include "sim/rules.h"
#include "usd/stage/schemas/schema.h"

typedef SST_VECTOR(sst_device *) device_list;

// The devices last until the scene is next edited, when a new set takes over.
struct sst_device_set {
    const sst_device_type *const *types;
    sst_arena arena;
    sst_map shared; // By type.
    device_list all, sampled, committed;
    sst_ports driven; // The inputs that have been given a value.
};

sst_device_set *sst_devices_create(const sst_device_type *const *types)
{
    sst_device_set *devices = sst_allocate(1, sizeof *devices);
    *devices = (sst_device_set){.types = types};
    return devices;
}

void sst_devices_destroy(sst_device_set *devices)
{
    for (size_t i = 0; i < devices->all.count; i++) {
        sst_device *device = devices->all.items[i];
        if (device->type->release) {
            device->type->release(device);
        }
    }
    for (const sst_device_type *const *type = devices->types; *type; type++) {
        void *shared = sst_map_get(&devices->shared, SST_KEY(*type), 0).pointer;
        if (shared && (*type)->release_shared) {
            (*type)->release_shared(shared);
        }
    }

    free((void *)devices->all.items);
    free((void *)devices->sampled.items);
    free((void *)devices->committed.items);
    free((void *)devices->driven.items);
    sst_map_free(&devices->shared);
    sst_arena_free(&devices->arena);
    free(devices);
}

// ---- Which entities have which devices ----

sst_device *sst_device_of(const sst_entity *entity, const sst_device_type *type)
{
    sst_device *device = entity->first_device;
    while (device && device->type != type) {
        device = device->next;
    }
    return device;
}

sst_device *sst_device_add(sst_runtime *runtime, sst_entity *entity, const sst_device_type *type)
{
    SST_ASSERT(!sst_device_of(entity, type));
    sst_device_set *devices = runtime->devices;
    sst_device *device = SST_NEW(&devices->arena, sst_device, 1);
    *device = (sst_device){.type = type,
                           .runtime = runtime,
                           .entity = entity,
                           .state = sst_arena_zeroed(&devices->arena, 1, type->state_size)};
    SST_PUSH(&devices->all, device);

    sst_device **end = &entity->first_device;
    while (*end) {
        end = &(*end)->next;
    }
    *end = device;

    if (type->configure) {
        type->configure(device);
    }
    return device;
}

static bool fits(const sst_runtime *runtime, const sst_entity *entity, const sst_device_type *type)
{
    if (type->schema) {
        return entity->prim && sst_prim_has_api(entity->prim, type->schema);
    }
    return type->fits && type->fits(runtime, entity);
}

void sst_devices_attach(sst_runtime *runtime)
{
    const sst_entity_list *entities = &runtime->entities->all;
    for (size_t i = 1; i < entities->count; i++) {
        sst_entity *entity = entities->items[i];
        for (const sst_device_type *const *type = runtime->devices->types; *type; type++) {
            if (fits(runtime, entity, *type) && !sst_device_of(entity, *type)) {
                sst_device_add(runtime, entity, *type);
            }
        }
    }
}

void sst_devices_inherit(sst_device_set *earlier)
{
    for (size_t i = 0; i < earlier->all.count; i++) {
        sst_device *old = earlier->all.items[i];
        sst_device *device = old->type->inherit ? sst_device_of(old->entity, old->type) : NULL;
        if (device) {
            SST_ASSERT(device != old);
            device->type->inherit(device, old);
        }
    }
}

void *sst_device_shared(sst_runtime *runtime, const sst_device_type *type)
{
    sst_word *slot = sst_map_at(&runtime->devices->shared, SST_KEY(type), 0);
    if (!slot->pointer) {
        slot->pointer = sst_arena_zeroed(&runtime->devices->arena, 1, type->shared_size);
    }
    return slot->pointer;
}

static bool has_side(const sst_device *device, const sst_device_port *row, bool input)
{
    if (row->exists && !row->exists(device, row->component)) {
        return false;
    }
    if (!input) {
        return row->read != NULL;
    }
    return row->apply && (!row->accepts || row->accepts(device));
}

const sst_device_port *sst_device_port_find(const sst_entity *entity, const char *name, bool input,
                                            sst_device **device)
{
    for (sst_device *own = entity->first_device; own; own = own->next) {
        for (const sst_device_port *row = own->type->ports; row->name; row++) {
            if (sst_equal(row->name, name) && has_side(own, row, input)) {
                if (device) {
                    *device = own;
                }
                return row;
            }
        }
    }
    return NULL;
}

// ---- Sensing ----

void sst_device_start_sampling(sst_device *device)
{
    if (!device->sampled && sst_engine_of(device->runtime)) {
        device->sampled = true;
        SST_PUSH(&device->runtime->devices->sampled, device);
        device->type->sample(device);
    }
}

void sst_devices_sample(sst_runtime *runtime)
{
    const device_list *sampled = &runtime->devices->sampled;
    for (size_t i = 0; i < sampled->count; i++) {
        sampled->items[i]->type->sample(sampled->items[i]);
    }
}

// ---- Acting ----

void sst_keep_input(sst_device *device, const sst_port *port)
{
    (void)device;
    (void)port;
}

void sst_device_commit_from_now_on(sst_device *device)
{
    if (!device->committed) {
        device->committed = true;
        SST_PUSH(&device->runtime->devices->committed, device);
    }
}

void sst_devices_note_input(sst_runtime *runtime, sst_port *port)
{
    runtime->dynamics->needs_inputs = true;
    if (!port->driven) {
        port->driven = true;
        SST_PUSH(&runtime->devices->driven, port);
    }
}

bool sst_devices_are_driven(const sst_device_set *devices)
{
    return devices->driven.count > 0;
}

void sst_devices_relax(sst_runtime *runtime)
{
    const sst_ports *driven = &runtime->devices->driven;
    for (size_t i = 0; i < driven->count; i++) {
        sst_port *port = driven->items[i];
        if (sst_port_has_trait(port, SST_PORT_FORCE) && !sst_port_is_held(runtime, port)) {
            port->value = isnan(port->authored) || port->wired ? 0 : port->authored;
        }
    }
}

static void apply(sst_runtime *runtime, sst_port *port)
{
    if (!isfinite(port->value)) {
        sst_entity_report(runtime, port->entity, NULL, &sst_rule_port_value,
                          "%s is not finite at %g s", port->name, runtime->time);
        sst_runtime_fault(runtime, "non-finite-input", true);
    } else if (sst_port_has_trait(port, SST_PORT_SUMMED) || port->value != port->applied) {
        port->row->apply(port->device, port);
        port->applied = port->value;
    }
}

void sst_devices_apply(sst_runtime *runtime)
{
    const sst_device_set *devices = runtime->devices;
    for (size_t i = 0; i < devices->driven.count && !runtime->halted; i++) {
        if (!devices->driven.items[i]->entity->removed) {
            apply(runtime, devices->driven.items[i]);
        }
    }

    for (size_t i = 0; i < devices->committed.count; i++) {
        devices->committed.items[i]->type->commit(devices->committed.items[i]);
    }
    runtime->dynamics->needs_inputs = false;
}
