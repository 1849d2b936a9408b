// Connectors and collections that make no network at all.
#include "base/file.h"
#include "sim/programs/modelica/network.h"
#include "sim/rules.h"
#include "sim/scene/entities.h"
#include "usd/stage/schemas/schema.h"

static void audit_connectors(const sst_entity *entity, sst_arena *arena)
{
    const sst_prim *prim = entity->prim;
    const sst_program *program = entity->program;
    sst_names names = sst_prim_properties(prim, arena);
    for (size_t i = 0; i < names.count; i++) {
        if (!sst_connector_name(names.items[i])) {
            continue;
        }
        if (!sst_has_extension(sst_prim_text(prim, "info:sourceAsset", SST_DEFAULT_TIME, ""),
                               ".mo")) {
            sst_acausal_fault(program, prim, names.items[i], &sst_rule_network_language,
                              "only a program from a .mo file can have connectors");
        } else if (!entity->member && sst_prim_targets(prim, names.items[i], arena).count) {
            sst_acausal_fault(
                program, prim, names.items[i], &sst_rule_network_stranded,
                "%s is connected, but this prim is in no network, so the connection does nothing",
                names.items[i]);
        }
    }
}

void sst_acausal_audit(sst_runtime *runtime, size_t first)
{
    sst_arena arena = {0};
    for (size_t i = first; i < runtime->entities->all.count; i++) {
        const sst_entity *entity = runtime->entities->all.items[i];
        if (entity->prim && entity->program) {
            audit_connectors(entity, &arena);
        } else if (entity->prim && sst_prim_has_api(entity->prim, "CollectionAPI:components")) {
            sst_entity_report(runtime, entity, NULL, &sst_rule_network_empty,
                              "the collection `components` holds no program and no actuator");
        }
    }
    sst_arena_free(&arena);
}
