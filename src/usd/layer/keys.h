// The names of the fields that code asks for. Each context interns these very strings, so
// `field->key == sst_key_typeName` needs no look-up.
#pragma once

#include <stdbool.h>

// clang-format off
#define SST_KEYS(X)                                                                                \
    X(active) X(allowedTokens) X(apiSchemas) X(clips) X(clipSets) X(comment) X(connectionPaths)    \
    X(custom) X(customData) X(customLayerData) X(default) X(defaultPrim) X(displayUnit)            \
    X(documentation) X(endTimeCode) X(expressionVariables) X(framesPerSecond) X(inheritPaths)      \
    X(instanceable) X(kind) X(layerRelocates) X(payload) X(permission) X(prefixSubstitutions)      \
    X(primChildren) X(primOrder) X(properties) X(propertyOrder) X(references) X(relocates)         \
    X(specializes) X(specifier) X(spline) X(startTimeCode) X(subLayerOffsets) X(subLayers)         \
    X(suffixSubstitutions) X(symmetryFunction) X(targetPaths) X(timeCodesPerSecond)                \
    X(timeSamples) X(typeName) X(variability) X(variantChildren) X(variantSelection)               \
    X(variantSetChildren) X(variantSetNames)
// clang-format on

#define SST_DECLARE_KEY(name) extern const char sst_key_##name[];
SST_KEYS(SST_DECLARE_KEY)

extern const char sst_empty_name[];

// The fields that give a property its value or targets, as opposed to its metadata.
static inline bool sst_is_value_key(const char *key)
{
    return key == sst_key_default || key == sst_key_timeSamples || key == sst_key_spline ||
           key == sst_key_targetPaths || key == sst_key_connectionPaths;
}

static inline bool sst_is_arc_key(const char *key)
{
    return key == sst_key_references || key == sst_key_payload || key == sst_key_inheritPaths ||
           key == sst_key_specializes || key == sst_key_variantSetNames ||
           key == sst_key_subLayers || key == sst_key_subLayerOffsets || key == sst_key_relocates ||
           key == sst_key_layerRelocates;
}
