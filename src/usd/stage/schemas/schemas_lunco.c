// LunCoSim's classes, as far as its documents and assets show them. Its doctrine is that defaults
// belong in assets, so there are few fallbacks.
#include "usd/stage/schemas/schema.h"

const sst_schema sst_lunco_schemas[] = {
    {"LunCoAvatarAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "uniform bool lunco:avatar\n"
     "uniform token lunco:cameraMode\n"
     "uniform token lunco:cameraFollow\n"
     "double3 lunco:cameraLookAt\n"},
    {"LunCoCameraAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "uniform token lunco:cameraPose\n"
     "uniform token lunco:cameraRole\n"
     "double3 lunco:cameraLookAt\n"},
    {"LunCoCameraTrackAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "token lunco:activeCamera\n"},
    {"LunCoCatalogAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "uniform bool lunco:spawnable = false\n"
     "float lunco:spawnLift\n"},
    {"LunCoCelestialBodyAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "uniform int lunco:body\n"},
    {"LunCoDomeAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "bool lunco:dome:skybox\n"},
    {"LunCoDriveKernelAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "string lunco:driveKernel\n"},
    {"LunCoDriveMixTermAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "double lunco:factor:steer\n"
     "double lunco:factor:throttle\n"},
    {"LunCoEnvironment", SST_SCHEMA_CONCRETE, "", "", "float lunco:env:exposureEv100\n"},
    {"LunCoEnvironmentProbeAPI", SST_SCHEMA_SINGLE_APPLY, "", "", ""},
    {"LunCoEpochAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "double lunco:time:epochJd\n"},
    {"LunCoEvent", SST_SCHEMA_CONCRETE, "", "",
     "uniform token lunco:event:name\n"
     "uniform token lunco:event:severity\n"},
    {"LunCoForceActuatorAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "string lunco:forceActuator:commandOutput\n"
     "float3 lunco:forceActuator:direction\n"
     "double lunco:forceActuator:maxForce\n"},
    {"LunCoGearboxAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "float lunco:gearbox:backlash\n"
     "float lunco:gearbox:efficiency\n"
     "float lunco:gearbox:maxOutputTorque\n"
     "float lunco:gearbox:ratio\n"},
    {"LunCoJointDampingAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "float lunco:jointDamping:angular\n"},
    {"LunCoLightAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "float lunco:light:range\n"},
    {"LunCoLinkAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "string lunco:link:class\n"
     "double lunco:link:maxRangeM\n"
     "double lunco:link:minElevationDeg\n"
     "uniform bool lunco:linkNode\n"},
    {"LunCoMarkerAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "float lunco:marker:angularSizeDeg\n"
     "float lunco:marker:showBeyondM\n"},
    {"LunCoMissionTrajectoryAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "color4f lunco:trajectory:color\n"
     "double lunco:trajectory:endEpochJd\n"
     "string lunco:trajectory:name\n"
     "double lunco:trajectory:samplingDays\n"
     "double lunco:trajectory:samplingStep\n"
     "double lunco:trajectory:startEpochJd\n"
     "bool lunco:trajectory:userVisible\n"},
    {"LunCoMotorAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "float lunco:motor:continuousTorque\n"
     "uniform token lunco:motor:driveInstance\n"
     "rel lunco:motor:drivenWheel\n"
     "float lunco:motor:noLoadSpeed\n"
     "float lunco:motor:rotorInertia\n"
     "float lunco:motor:stallTorque\n"},
    {"LunCoMountPlugAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "rel lunco:mount:frame\n"
     "uniform token lunco:mount:plug\n"},
    {"LunCoMountSocketAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "uniform asset lunco:mount:asset\n"
     "uniform token lunco:mount:joint\n"
     "rel lunco:mount:part\n"
     "uniform token lunco:mount:socket\n"},
    {"LunCoOccluderAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "uniform bool lunco:occluder\n"},
    {"LunCoPrismaticSuspensionAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "float lunco:prismaticSuspension:damping\n"
     "float lunco:prismaticSuspension:maxForce\n"
     "float lunco:prismaticSuspension:restPosition\n"
     "float lunco:prismaticSuspension:stiffness\n"
     "float lunco:prismaticSuspension:yieldForce\n"},
    {"LunCoProgramAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "uniform token info:id\n"
     "uniform token info:implementationSource = \"sourceAsset\" ( allowedTokens = [\"id\", "
     "\"sourceAsset\", \"sourceCode\"] )\n"
     "uniform asset info:sourceAsset\n"
     "uniform token info:sourceAsset:subIdentifier\n"
     "uniform string info:sourceCode\n"
     "uniform double lunco:program:communicationPeriod\n"
     "uniform bool lunco:program:realtimeSafe = false\n"},
    {"LunCoRaycastAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "token lunco:raycast:axis\n"
     "float lunco:raycast:maxDistance\n"
     "double3 lunco:raycast:offset\n"},
    {"LunCoShadowAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "float lunco:shadow:firstCascadeFarBound\n"},
    {"LunCoSuspensionAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "float lunco:suspension:restLength\n"},
    {"LunCoSuspensionVisualAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "uniform token lunco:suspensionVisual:role\n"},
    {"LunCoTelemetryAPI", SST_SCHEMA_SINGLE_APPLY, "", "", ""},
    {"LunCoTerrainAPI", SST_SCHEMA_SINGLE_APPLY, "", "", ""},
    {"LunCoTireAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "float lunco:tire:minValidatedSpeed\n"},
    {"LunCoTutorialAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "string lunco:tutorial:blurb\n"
     "uniform token lunco:tutorial:difficulty\n"
     "uniform bool lunco:tutorial:firstStart\n"
     "uniform token lunco:tutorial:format\n"
     "rel lunco:tutorial:next\n"
     "string lunco:tutorial:title\n"},
    {"LunCoTutorialTrackAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "string lunco:track:label\n"},
    {"LunCoUiSchemaAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "int lunco:ui:schemaColumn\n"
     "bool lunco:ui:schemaNode\n"
     "string lunco:ui:schemaRole\n"
     "int lunco:ui:schemaRow\n"},
    {"LunCoWaypointAPI", SST_SCHEMA_SINGLE_APPLY, "", "", "bool lunco:waypoint\n"},
    {"LunCoWheelAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "double lunco:wheel:driveDamping\n"
     "double3 lunco:wheel:steerAxis\n"},
    {"LunCoWifiAPI", SST_SCHEMA_SINGLE_APPLY, "", "",
     "double lunco:wifi:maxRangeM\n"
     "bool lunco:wifiNode\n"},
};

const size_t sst_lunco_schema_count = SST_COUNT(sst_lunco_schemas);
