#include "usd/layer/metadata.h"

// Sets of sst_spec_kind.
enum {
    LAYER = 1 << SST_SPEC_ROOT,
    PRIM = 1 << SST_SPEC_PRIM | 1 << SST_SPEC_VARIANT,
    ATTRIBUTE = 1 << SST_SPEC_ATTRIBUTE,
    RELATIONSHIP = 1 << SST_SPEC_RELATIONSHIP,
    PROPERTY = ATTRIBUTE | RELATIONSHIP,
    OBJECT = PRIM | PROPERTY
};

#define ONE(key, specs, type) {key, specs, SST_TYPE_##type, SST_SINGLE}
#define MANY(key, specs, type, shape) {key, specs, SST_TYPE_##type, SST_##shape}

const sst_metadata sst_registered_metadata[] = {
    MANY("apiSchemas", PRIM, TOKEN, LIST_OP),
    ONE("interpolation", ATTRIBUTE, TOKEN),
    ONE("customData", OBJECT, DICTIONARY),
    ONE("kind", PRIM, TOKEN),
    ONE("active", PRIM, BOOL),
    ONE("instanceable", PRIM, BOOL),
    ONE("documentation", LAYER | OBJECT, STRING),
    ONE("assetInfo", OBJECT, DICTIONARY),
    ONE("displayName", OBJECT, STRING),
    ONE("hidden", OBJECT, BOOL),
    ONE("prefix", OBJECT, STRING),
    ONE("suffix", OBJECT, STRING),
    ONE("symmetricPeer", OBJECT, STRING),
    ONE("symmetryArguments", OBJECT, DICTIONARY),
    ONE("symmetryFunction", OBJECT, TOKEN),
    ONE("permission", OBJECT, PERMISSION),
    ONE("uiHints", OBJECT, DICTIONARY),
    ONE("sdrMetadata", PRIM | ATTRIBUTE, DICTIONARY),

    ONE("clips", PRIM, DICTIONARY),
    MANY("clipSets", PRIM, STRING, LIST_OP),
    MANY("displayGroupOrder", PRIM, STRING, ARRAY),
    MANY("inactiveIds", PRIM, INT64, LIST_OP),
    MANY("payloadAssetDependencies", PRIM, ASSET, ARRAY),
    ONE("prefixSubstitutions", PRIM, DICTIONARY),
    ONE("suffixSubstitutions", PRIM, DICTIONARY),
    ONE("typeName", PRIM, TOKEN),

    ONE("displayGroup", PROPERTY, STRING),
    ONE("renderType", PROPERTY, TOKEN),
    MANY("allowedTokens", ATTRIBUTE, TOKEN, ARRAY),
    ONE("arraySizeConstraint", ATTRIBUTE, INT64),
    ONE("colorSpace", ATTRIBUTE, TOKEN),
    ONE("connectability", ATTRIBUTE, TOKEN),
    ONE("constraintTargetIdentifier", ATTRIBUTE, TOKEN),
    ONE("displayUnit", ATTRIBUTE, UNIT),
    ONE("elementSize", ATTRIBUTE, INT),
    ONE("faceIndexPrimvar", ATTRIBUTE, TOKEN),
    ONE("faceOffsetPrimvar", ATTRIBUTE, TOKEN),
    ONE("limits", ATTRIBUTE, DICTIONARY),
    ONE("unauthoredValuesIndex", ATTRIBUTE, INT),
    ONE("uvPrimvar", ATTRIBUTE, TOKEN),
    ONE("weight", ATTRIBUTE, FLOAT),
    ONE("bindMaterialAs", RELATIONSHIP, TOKEN),
    ONE("noLoadHint", RELATIONSHIP, BOOL),
    ONE("outputName", RELATIONSHIP, TOKEN),

    ONE("colorConfiguration", LAYER, ASSET),
    ONE("colorManagementSystem", LAYER, TOKEN),
    ONE("customLayerData", LAYER, DICTIONARY),
    ONE("defaultPrim", LAYER, TOKEN),
    ONE("endFrame", LAYER, DOUBLE),
    ONE("endTimeCode", LAYER, DOUBLE),
    ONE("expressionVariables", LAYER, DICTIONARY),
    ONE("fallbackPrimTypes", LAYER, DICTIONARY),
    ONE("framePrecision", LAYER, INT),
    ONE("framesPerSecond", LAYER, DOUBLE),
    ONE("hasOwnedSubLayers", LAYER, BOOL),
    ONE("kilogramsPerUnit", LAYER, DOUBLE),
    ONE("metersPerUnit", LAYER, DOUBLE),
    ONE("owner", LAYER, STRING),
    ONE("renderSettingsPrimPath", LAYER, STRING),
    ONE("sessionOwner", LAYER, STRING),
    ONE("startFrame", LAYER, DOUBLE),
    ONE("startTimeCode", LAYER, DOUBLE),
    ONE("timeCodesPerSecond", LAYER, DOUBLE),
    ONE("upAxis", LAYER, TOKEN),

    // Fields that have syntax of their own, and cannot be written as metadata.
    ONE("comment", LAYER | OBJECT, NONE),
    ONE("connectionChildren", ATTRIBUTE, NONE),
    ONE("connectionPaths", ATTRIBUTE, NONE),
    ONE("inheritPaths", PRIM, NONE),
    ONE("layerRelocates", LAYER, NONE),
    ONE("primChildren", LAYER | PRIM, NONE),
    ONE("primOrder", LAYER | PRIM, NONE),
    ONE("propertyOrder", PRIM, NONE),
    ONE("specifier", PRIM, NONE),
    ONE("subLayerOffsets", LAYER, NONE),
    ONE("targetChildren", RELATIONSHIP, NONE),
    ONE("targetPaths", RELATIONSHIP, NONE),
    ONE("typeName", ATTRIBUTE, NONE),
    ONE("variability", PROPERTY, NONE),
    ONE("variantSelection", PRIM, NONE),
    ONE("variantSetChildren", PRIM, NONE),
    ONE("variantSetNames", PRIM, NONE),
    {0}};

const sst_metadata *sst_metadata_find(sst_spec_kind kind, const char *key)
{
    for (const sst_metadata *metadata = sst_registered_metadata; metadata->key; metadata++) {
        if (metadata->specs >> kind & 1 && sst_equal(metadata->key, key)) {
            return metadata;
        }
    }
    return NULL;
}
