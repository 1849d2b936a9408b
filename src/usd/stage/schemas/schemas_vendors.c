// Which schemas come with those of the vendors. A prim with NewtonCollisionAPI alone is a collider.
#include "usd/stage/schemas/schema.h"

const char *sst_vendor_built_ins(const char *name, size_t length)
{
    static const struct {
        const char *schemas, *built_in;
    } rows[] = {
        {"NewtonArticulationRootAPI", "PhysicsArticulationRootAPI"},
        {"NewtonMassAPI", "PhysicsMassAPI"},
        {"NewtonCollisionAPI", "PhysicsCollisionAPI"},
        {"NewtonMeshCollisionAPI", "NewtonCollisionAPI PhysicsMeshCollisionAPI"},
        {"NewtonSDFCollisionAPI MjcCollisionAPI", "NewtonCollisionAPI"},
        {"NewtonMaterialAPI", "PhysicsMaterialAPI"},
        {"MjcMeshCollisionAPI", "NewtonMeshCollisionAPI"},
        {"MjcMaterialAPI", "NewtonMaterialAPI"},
        {"MjcSiteAPI", "NewtonSiteAPI"},
        {"MjcEqualityJointAPI", "NewtonMimicAPI"},
        {"PhysxTendonAxisRootAPI", "PhysxTendonAxisAPI"},
        {"PhysxTendonAttachmentRootAPI PhysxTendonAttachmentLeafAPI", "PhysxTendonAttachmentAPI"}};
    for (size_t i = 0; i < SST_COUNT(rows); i++) {
        if (sst_among_words(name, length, rows[i].schemas)) {
            return rows[i].built_in;
        }
    }
    return "";
}
