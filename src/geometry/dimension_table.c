// The dimensions of other people's attributes are those that their schemas state.
#include "geometry/dimension_table.h"

// clang-format off
const sst_dimension_row sst_namespaced_dimensions[] = {
    // UsdPhysics, with what PhysX and Isaac Sim add to its namespaces. The readers ask for these
    // most.
    {"physics:", SST_IS_NUMBER,
     "staticFriction dynamicFriction restitution principalAxes gravityDirection"},
    {"physics:", SST_IS_MASS, "mass masses"},
    {"physics:", SST_IS_LENGTH,
     "velocity localPos0 localPos1 centerOfMass gravityMagnitude localPos0s localPos1s"},
    {"physics:", SST_IS_JOINT_POSITION, "lowerLimit upperLimit"},
    {"physics:", SST_IS_DENSITY, "density"},
    {"physics:", SST_IS_TORQUE, "diagonalInertia breakTorque"},
    {"physics:", SST_IS_FORCE, "breakForce"},
    {"physics:", SST_IS_DEGREES, "angularVelocity coneAngle0Limit coneAngle1Limit"},
    {"physics:", SST_IS_LENGTH_OR_UNSET, "minDistance maxDistance"},
    {"physics:", SST_IS_GEAR_RATIO, "gearRatio"},
    {"physics:", SST_IS_RACK_RATIO, "ratio"},
    {"physics:", SST_IS_JOINT_INERTIA, "JointEquivalentInertia"},
    {"drive:*:physics:", SST_IS_DRIVE_GAIN, "stiffness damping"},
    {"drive:*:physics:", SST_IS_DRIVE_TARGET, "targetPosition targetVelocity"},
    {"drive:*:physics:", SST_IS_JOINT_EFFORT, "maxForce"},
    {"limit:*:physics:", SST_IS_JOINT_POSITION, "low high"},
    {"state:*:physics:", SST_IS_JOINT_POSITION, "position velocity"},
    {"state:*:physics:", SST_IS_JOINT_EFFORT, "appliedForce"},
    {"isaac:physics:", SST_IS_JOINT_POSITION, "AccelerationLimit JerkLimit"},

    // Transforms and geometry.
    {"xformOp:translate", SST_IS_LENGTH, NULL},
    {"xformOp:transform", SST_IS_MATRIX, NULL},
    {"xformOp:", SST_IS_NUMBER, NULL},
    {"primvars:", SST_IS_LENGTH, "widths velocities accelerations"},
    {"primvars:skel:", SST_IS_MATRIX, "geomBindTransform"},
    {"omni:kit:", SST_IS_LENGTH, "centerOfInterest"},

    // PhysX: joints.
    {"physxJoint:", SST_IS_JOINT_INERTIA, "armature"},
    {"physxJoint:", SST_IS_JOINT_POSITION, "maxJointVelocity"},
    {"physxJoint:", SST_IS_NUMBER, "jointFriction"},
    {"physxJointAxis:*:", SST_IS_JOINT_INERTIA, "armature"},
    {"physxJointAxis:*:", SST_IS_JOINT_POSITION, "maxJointVelocity"},
    {"physxJointAxis:*:", SST_IS_JOINT_EFFORT, "staticFrictionEffort dynamicFrictionEffort"},
    {"physxJointAxis:*:", SST_IS_JOINT_GAIN, "viscousFrictionCoefficient"},
    {"physxMimicJoint:*:", SST_IS_MIMIC_GEARING, "gearing"},
    {"physxMimicJoint:*:", SST_IS_MIMIC_OFFSET, "offset"},
    {"physxMimicJoint:*:", SST_IS_NUMBER, "naturalFrequency dampingRatio"},
    {"physxGearJoint:", SST_IS_NUMBER, "gearRatio"},
    {"physxLimit:*:", SST_IS_JOINT_GAIN, "stiffness damping"},
    {"physxLimit:*:", SST_IS_JOINT_POSITION, "bounceThreshold contactDistance"},
    {"physxLimit:*:", SST_IS_NUMBER, "restitution"},
    {"physxDrivePerformanceEnvelope:*:", SST_IS_JOINT_POSITION, "maxActuatorVelocity"},
    {"physxDrivePerformanceEnvelope:*:", SST_IS_JOINT_GAIN, "velocityDependentResistance"},
    {"physxDrivePerformanceEnvelope:*:", SST_IS_JOINT_COMPLIANCE, "speedEffortGradient"},
    {"physxPhysicsDistanceJoint:", SST_IS_MASS, "springStiffness springDamping"},
    {"physxTendon:*:", SST_IS_TENDON_GEARING, "gearing"},
    {"physxTendon:*:", SST_IS_TENDON_LEVER, "forceCoefficient"},
    {"physxTendon:*:", SST_IS_MASS, "stiffness damping limitStiffness"},
    {"physxTendon:*:", SST_IS_LENGTH, "offset restLength lowerLimit upperLimit localPos"},

    // PhysX: scenes, bodies, colliders and materials.
    {"physxRigidBody:", SST_IS_NUMBER, "linearDamping angularDamping cfmScale"},
    {"physxRigidBody:", SST_IS_LENGTH,
     "maxLinearVelocity maxDepenetrationVelocity contactSlopCoefficient"},
    {"physxRigidBody:", SST_IS_DEGREES, "maxAngularVelocity"},
    {"physxRigidBody:", SST_IS_AREA, "sleepThreshold stabilizationThreshold"},
    {"physxRigidBody:", SST_IS_FORCE, "maxContactImpulse"},
    {"physxArticulation:", SST_IS_AREA, "sleepThreshold stabilizationThreshold"},
    {"physxScene:", SST_IS_LENGTH,
     "bounceThreshold frictionOffsetThreshold frictionCorrelationDistance"},
    {"physxScene:", SST_IS_NUMBER, "maxBiasCoefficient"},
    {"physxContactReport:", SST_IS_FORCE, "threshold"},
    {"physxCollision:", SST_IS_LENGTH,
     "contactOffset restOffset torsionalPatchRadius minTorsionalPatchRadius"},
    {"physxConvexHullCollision:", SST_IS_LENGTH, "minThickness"},
    {"physxConvexDecompositionCollision:", SST_IS_LENGTH, "minThickness"},
    {"physxConvexDecompositionCollision:", SST_IS_NUMBER, "errorPercentage"},
    {"physxTriangleMeshCollision:", SST_IS_LENGTH, "weldTolerance"},
    {"physxTriangleMeshSimplificationCollision:", SST_IS_LENGTH, "weldTolerance"},
    {"physxTriangleMeshSimplificationCollision:", SST_IS_NUMBER, "metric"},
    {"physxSDFMeshCollision:", SST_IS_NUMBER,
     "sdfNarrowBandThickness sdfMargin sdfTriangleCountReductionFactor"},
    {"physxSurfaceVelocity:", SST_IS_LENGTH, "surfaceVelocity"},
    {"physxSurfaceVelocity:", SST_IS_DEGREES, "surfaceAngularVelocity"},
    {"physxSplinesSurfaceVelocity:", SST_IS_LENGTH, "surfaceVelocityMagnitude"},
    {"physxMaterial:", SST_IS_CONTACT_GAIN, "compliantContactStiffness compliantContactDamping"},
    {"physxForce:", SST_IS_APPLIED_FORCE, "force"},
    {"physxForce:", SST_IS_APPLIED_TORQUE, "torque"},
    {"physxResidualReporting:", SST_IS_NUMBER, NULL},
    {"physxCharacterController:", SST_IS_LENGTH,
     "moveTarget invisibleWallHeight maxJumpHeight contactOffset stepOffset"},
    {"physxCharacterController:", SST_IS_NUMBER, "slopeLimit scaleCoeff volumeGrowth"},

    // PhysX: vehicles. Their angles are in radians.
    {"physxVehicleWheel:", SST_IS_LENGTH, "radius width"},
    {"physxVehicleWheel:", SST_IS_MASS, "mass"},
    {"physxVehicleWheel:", SST_IS_TORQUE, "moi dampingRate maxBrakeTorque maxHandBrakeTorque"},
    {"physxVehicleWheel:", SST_IS_NUMBER, "maxSteerAngle toeAngle"},
    {"physxVehicleTire:", SST_IS_TYRE_GRIP, "longitudinalStiffness"},
    {"physxVehicleTire:", SST_IS_NUMBER_AND_FORCE, "lateralStiffnessGraph"},
    {"physxVehicleTire:", SST_IS_FORCE, "restLoad"},
    {"physxVehicleTire:", SST_IS_FORCE_OR_UNSET, "camberStiffness"},
    {"physxVehicleTire:", SST_IS_MASS,
     "longitudinalStiffnessPerUnitGravity camberStiffnessPerUnitGravity"},
    {"physxVehicleTire:", SST_IS_NUMBER, "latStiffX latStiffY frictionVsSlipGraph"},
    {"physxVehicleSuspension:", SST_IS_MASS, "springStrength springDamperRate sprungMass"},
    {"physxVehicleSuspension:", SST_IS_LENGTH, "travelDistance maxCompression"},
    {"physxVehicleSuspension:", SST_IS_LENGTH_OR_UNSET, "maxDroop"},
    {"physxVehicleSuspension:", SST_IS_NUMBER,
     "camberAtRest camberAtMaxCompression camberAtMaxDroop"},
    {"physxVehicleSuspensionCompliance:", SST_IS_NUMBER_AND_POINT,
     "suspensionForceAppPoint tireForceAppPoint"},
    {"physxVehicleSuspensionCompliance:", SST_IS_NUMBER, "wheelToeAngle wheelCamberAngle"},
    {"physxVehicleWheelAttachment:", SST_IS_LENGTH,
     "suspensionFramePosition suspensionForceAppPointOffset wheelCenterOfMassOffset "
     "tireForceAppPointOffset wheelFramePosition"},
    {"physxVehicleWheelAttachment:", SST_IS_NUMBER, "index suspensionTravelDirection"},
    {"physxVehicleAckermannSteering:", SST_IS_LENGTH, "wheelBase trackWidth"},
    {"physxVehicleAckermannSteering:", SST_IS_NUMBER, "maxSteerAngle strength"},
    {"physxVehicleEngine:", SST_IS_TORQUE_OR_UNSET,
     "moi peakTorque dampingRateFullThrottle dampingRateZeroThrottleClutchEngaged "
     "dampingRateZeroThrottleClutchDisengaged"},
    {"physxVehicleEngine:", SST_IS_NUMBER, "maxRotationSpeed idleRotationSpeed torqueCurve"},
    {"physxVehicleClutch:", SST_IS_TORQUE, "strength"},
    {"physxVehicleDriveBasic:", SST_IS_TORQUE_OR_UNSET, "peakTorque"},
    {"physxVehicleBrakes:*:", SST_IS_TORQUE, "maxBrakeTorque"},
    {"physxVehicleBrakes:*:", SST_IS_NUMBER, "torqueMultipliers"},
    {"physxVehicleWheelController:", SST_IS_TORQUE, "driveTorque brakeTorque"},
    {"physxVehicleWheelController:", SST_IS_NUMBER, "steerAngle"},
    {"physxVehicleNCR:*:", SST_IS_SPEED_AND_NUMBER, "speedResponses"},
    {"physxVehicleNCR:*:", SST_IS_NUMBER, "commandValues"},
    {"physxVehicle:", SST_IS_LENGTH_OR_UNSET,
     "subStepThresholdLongitudinalSpeed minLongitudinalSlipDenominator "
     "minPassiveLongitudinalSlipDenominator minActiveLongitudinalSlipDenominator "
     "minLateralSlipDenominator longitudinalStickyTireThresholdSpeed "
     "lateralStickyTireThresholdSpeed"},
    {"physxVehicle:", SST_IS_NUMBER,
     "longitudinalStickyTireThresholdTime longitudinalStickyTireDamping "
     "lateralStickyTireThresholdTime lateralStickyTireDamping"},
    {"physxVehicleContext:", SST_IS_NUMBER, "upAxis forwardAxis"},
    {"physxVehicleGears:", SST_IS_NUMBER, "ratios ratioScale switchTime"},
    {"physxVehicleAutoGearBox:", SST_IS_NUMBER, "upRatios downRatios latency"},
    {"physxVehicleMultiWheelDifferential:", SST_IS_NUMBER, "torqueRatios averageWheelSpeedRatios"},
    {"physxVehicleSteering:", SST_IS_NUMBER, "maxSteerAngle angleMultipliers"},
    {"physxVehicleController:", SST_IS_NUMBER, NULL},
    {"physxVehicleTankController:", SST_IS_NUMBER, NULL},

    // PhysX: cameras that follow a body. The schema itself has the name with two "Follow"s.
    {"physxFollowCamera:", SST_IS_LENGTH,
     "slowPitchAngleSpeed velocityNormalMinSpeed followMinSpeed followMinDistance followMaxSpeed "
     "followMaxDistance positionOffset lookAheadMinSpeed lookAheadMinDistance lookAheadMaxSpeed "
     "lookAheadMaxDistance lookPositionHeight"},
    {"physxFollowFollowCamera:", SST_IS_LENGTH, "lookAheadMaxDistance"},
    {"physxFollowCamera:", SST_IS_NUMBER,
     "yawAngle pitchAngle pitchAngleTimeConstant slowSpeedPitchAngleScale yawRateTimeConstant "
     "followTurnRateGain cameraPositionTimeConstant lookAheadTurnRateGain "
     "lookPositionTimeConstant"},
    {"physxFollowLookCamera:", SST_IS_LENGTH, "followReverseSpeed followReverseDistance"},
    {"physxFollowLookCamera:", SST_IS_NUMBER,
     "downHillGroundAngle downHillGroundPitch upHillGroundAngle upHillGroundPitch "
     "velocityBlendTimeConstant"},
    {"physxDroneCamera:", SST_IS_LENGTH,
     "followHeight followDistance maxDistance maxSpeed positionOffset"},
    {"physxDroneCamera:", SST_IS_NUMBER,
     "horizontalVelocityGain verticalVelocityGain feedForwardVelocityGain "
     "velocityFilterTimeConstant rotationFilterTimeConstant"},

    // PhysX: particles and deformable bodies.
    {"physxParticle:", SST_IS_MASS, "springStiffnesses springDampings"},
    {"physxParticle:", SST_IS_LENGTH, "springRestLengths"},
    {"physxParticle:", SST_IS_NUMBER, "pressure"},
    {"physxParticleSampling:", SST_IS_LENGTH, "samplingDistance"},
    {"physxParticleIsosurface:", SST_IS_LENGTH, "gridSpacing surfaceDistance"},
    {"physxParticleIsosurface:", SST_IS_NUMBER, "gridSmoothingRadius"},
    {"physxParticleSmoothing:", SST_IS_NUMBER, "strength"},
    {"physxParticleAnisotropy:", SST_IS_NUMBER, "scale min max"},
    {"physxDiffuseParticles:", SST_IS_TORQUE, "threshold"},
    {"physxDiffuseParticles:", SST_IS_NUMBER,
     "maxDiffuseParticleMultiplier lifetime airDrag bubbleDrag buoyancy kineticEnergyWeight "
     "pressureWeight divergenceWeight collisionDecay"},
    {"physxAutoParticleCloth:", SST_IS_MASS,
     "springStretchStiffness springBendStiffness springShearStiffness springDamping"},
    {"physxPBDMaterial:", SST_IS_DENSITY, "density"},
    {"physxPBDMaterial:", SST_IS_PER_VOLUME, "surfaceTension"},
    {"physxPBDMaterial:", SST_IS_NUMBER,
     "friction particleFrictionScale damping viscosity vorticityConfinement cohesion adhesion "
     "particleAdhesionScale adhesionOffsetScale gravityScale lift drag cflCoefficient"},
    {"physxDeformable:", SST_IS_LENGTH,
     "sleepThreshold settlingThreshold maxDepenetrationVelocity selfCollisionFilterDistance"},
    {"physxDeformable:", SST_IS_NUMBER, "vertexVelocityDamping sleepDamping"},
    {"physxDeformableBody:", SST_IS_LENGTH,
     "maxLinearVelocity settlingThreshold sleepThreshold maxDepenetrationVelocity "
     "selfCollisionFilterDistance"},
    {"physxDeformableBody:", SST_IS_NUMBER, "linearDamping settlingDamping"},
    {"physxDeformableSurface:", SST_IS_LENGTH, "maxVelocity"},
    {"physxDeformableSurface:", SST_IS_NUMBER, "bendingStiffnessScale"},
    {"physxDeformableMaterial:", SST_IS_NUMBER, "elasticityDamping bendDamping"},
    {"physxDeformableBodyMaterial:", SST_IS_DENSITY, "density"},
    {"physxDeformableBodyMaterial:", SST_IS_PRESSURE, "youngsModulus"},
    {"physxDeformableBodyMaterial:", SST_IS_NUMBER,
     "elasticityDamping dynamicFriction poissonsRatio dampingScale"},
    {"physxDeformableSurfaceMaterial:", SST_IS_DENSITY, "density"},
    {"physxDeformableSurfaceMaterial:", SST_IS_PRESSURE, "youngsModulus"},
    {"physxDeformableSurfaceMaterial:", SST_IS_LENGTH, "thickness"},
    {"physxDeformableSurfaceMaterial:", SST_IS_NUMBER, "dynamicFriction poissonsRatio"},
    {"physxAutoAttachment:", SST_IS_LENGTH,
     "deformableVertexOverlapOffset rigidSurfaceSamplingDistance collisionFilteringOffset"},
    {"physxAutoDeformableAttachment:", SST_IS_LENGTH,
     "deformableVertexOverlapOffset rigidSurfaceSamplingDistance collisionFilteringOffset"},
    {"omniphysics:", SST_IS_MASS, "mass stiffness damping"},
    {"omniphysics:", SST_IS_DENSITY, "density"},
    {"omniphysics:", SST_IS_PRESSURE,
     "youngsModulus surfaceStretchStiffness surfaceShearStiffness surfaceBendStiffness "
     "curveStretchStiffness curveBendStiffness curveTwistStiffness"},
    {"omniphysics:", SST_IS_LENGTH, "surfaceThickness curveThickness"},
    {"omniphysics:", SST_IS_DEGREES, "restBendAngles"},
    {"omniphysics:", SST_IS_NUMBER,
     "dynamicFriction staticFriction poissonsRatio triCoordsSrc0 triCoordsSrc1 tetCoordsSrc0 "
     "tetCoordsSrc1"},

    // LunCoSim.
    {"lunco:raycast:", SST_IS_LENGTH, "offset maxDistance"},
    {"lunco:forceActuator:", SST_IS_FORCE, "maxForce"},
    {"lunco:forceActuator:", SST_IS_NUMBER, "direction"},
    {"lunco:torqueActuator:", SST_IS_TORQUE, "maxTorque"},
    {"lunco:torqueActuator:", SST_IS_NUMBER, "axis"},
    {"lunco:motor:", SST_IS_TORQUE, "stallTorque continuousTorque rotorInertia"},
    {"lunco:motor:", SST_IS_NUMBER, "noLoadSpeed"},
    {"lunco:gearbox:", SST_IS_TORQUE, "maxOutputTorque"},
    {"lunco:gearbox:", SST_IS_NUMBER, "ratio efficiency backlash"},
    {"lunco:wheel:", SST_IS_NUMBER, "driveDamping steerAxis"},
    {"lunco:suspension:", SST_IS_LENGTH, "restLength"},
    {"lunco:tire:", SST_IS_LENGTH, "minValidatedSpeed"},
    {"lunco:prismaticSuspension:", SST_IS_MASS, "stiffness damping"},
    {"lunco:prismaticSuspension:", SST_IS_FORCE, "maxForce yieldForce"},
    {"lunco:prismaticSuspension:", SST_IS_LENGTH, "restPosition"},
    {"lunco:jointDamping:", SST_IS_NUMBER, "angular linear"},
    {"lunco:lathe:", SST_IS_LENGTH,
     "apexRadius exitRadius focalLength length rimRadius throatRadius"},
    {"lunco:lathe:", SST_IS_NUMBER, "contour"},
    {"lunco:", SST_IS_LENGTH,
     "spawnLift cameraLookAt light:range shadow:firstCascadeFarBound billboard:fadeEnd "
     "billboard:offsetY"},

    // Newton.
    {"newton:", SST_IS_JOINT_INERTIA, "armature kp kd ki"},
    {"newton:", SST_IS_JOINT_GAIN, "damping limitStiffness limitDamping"},
    {"newton:", SST_IS_JOINT_EFFORT,
     "friction constEffort maxEffort maxMotorEffort saturationEffort lookupEfforts"},
    {"newton:", SST_IS_JOINT_POSITION, "velocityLimit mimicCoef0"},
    {"newton:", SST_IS_JOINT_POSITION_IN_RADIANS, "integralMax lookupPositions"},
    {"newton:", SST_IS_TORQUE, "inertia"},
    {"newton:", SST_IS_LENGTH,
     "shellThickness contactMargin contactGap contactAdhesion torsionalFriction rollingFriction "
     "sdfTargetVoxelSize sdfNarrowBandInner sdfNarrowBandOuter sdfPadding"},
    {"newton:", SST_IS_MASS, "contactStiffness contactDamping contactFrictionGain"},
    {"newton:", SST_IS_PRESSURE_PER_LENGTH, "hydroelasticStiffness"},
    {"newton:", SST_IS_NUMBER, "mimicCoef1"},
    {"newton:xpbd:", SST_IS_PER_MASS, "jointLinearCompliance"},
    {"newton:xpbd:", SST_IS_DEGREES_PER_TORQUE, "jointAngularCompliance"},
    {"newton:xpbd:", SST_IS_NUMBER,
     "softBodyRelaxation softContactRelaxation jointLinearRelaxation jointAngularRelaxation "
     "rigidContactRelaxation angularDamping"},
    {"newton:kamino:", SST_IS_NUMBER, NULL},

    // MuJoCo. What its actuators, tendons and keyframes measure depends on the whole model.
    {"mjc:", SST_IS_JOINT_INERTIA, "armature damping stiffness"},
    {"mjc:", SST_IS_JOINT_EFFORT, "frictionloss actuatorfrcrange:min actuatorfrcrange:max"},
    {"mjc:", SST_IS_JOINT_POSITION_IN_RADIANS, "ref springref"},
    {"mjc:", SST_IS_MARGIN, "margin"},
    {"mjc:", SST_IS_IMPEDANCE, "solimp solimplimit"},
    {"mjc:", SST_IS_LENGTH, "gap rollingfriction torsionalfriction option:wind option:o_margin"},
    {"mjc:", SST_IS_DENSITY, "option:density"},
    {"mjc:", SST_IS_PRESSURE, "option:viscosity"},
    {"mjc:", SST_IS_MASS, "compiler:boundMass compiler:setTotalMass"},
    {"mjc:", SST_IS_TORQUE, "compiler:boundInertia"},
    {"mjc:", SST_IS_NUMBER,
     "solmix solref solreflimit solreffriction solimpfriction springdamper option:timestep "
     "option:impratio option:tolerance option:ls_tolerance option:noslip_tolerance "
     "option:magnetic gravcomp"},

    // Ports, parameters and what packs record are in SI on every stage.
    {"inputs:", SST_IS_NUMBER, NULL},
    {"outputs:", SST_IS_NUMBER, NULL},
    {"lunco:param:", SST_IS_NUMBER, NULL},
    {"lunco:factor", SST_IS_NUMBER, NULL},
    {"lunco:offset:", SST_IS_NUMBER, NULL},
    {"lunco:program:", SST_IS_NUMBER, NULL},
    {"filaire:", SST_IS_NUMBER, NULL},
    {"primvaria:", SST_IS_NUMBER, NULL},

    // These name their own units, or have none.
    {"lunco:anchor:", SST_IS_NUMBER, NULL},
    {"lunco:env:", SST_IS_NUMBER, NULL},
    {"lunco:link:", SST_IS_NUMBER, NULL},
    {"lunco:marker:", SST_IS_NUMBER, NULL},
    {"lunco:mission:", SST_IS_NUMBER, NULL},
    {"lunco:orbit:", SST_IS_NUMBER, NULL},
    {"lunco:spacecraft:", SST_IS_NUMBER, NULL},
    {"lunco:time:", SST_IS_NUMBER, NULL},
    {"lunco:trajectory:", SST_IS_NUMBER, NULL},
    {"lunco:wifi:", SST_IS_NUMBER, NULL},
    {"colorSpaceDefinition:", SST_IS_NUMBER, NULL},
    {"exposure:", SST_IS_NUMBER, NULL},
    {"motion:", SST_IS_NUMBER, NULL},
    {"omni:rtx:", SST_IS_NUMBER, NULL},
    {"shutter:", SST_IS_NUMBER, NULL},
    {"trimCurve:", SST_IS_NUMBER, NULL},
    {"ui:", SST_IS_NUMBER, NULL},
    {0}};

const sst_dimension_row sst_plain_dimensions[] = {
    // UsdGeom and UsdSkel.
    {"", SST_IS_LENGTH,
     "extent extentsHint size radius radiusTop radiusBottom height width length widths points "
     "positions velocities accelerations tangents offsets translations"},
    {"", SST_IS_MATRIX, "bindTransforms restTransforms"},
    {"", SST_IS_DEGREES, "angularVelocities"},
    {"", SST_IS_NUMBER, "normals orientations orientationsf rotations"},
    {"", SST_IS_NUMBER,
     "scales normalOffsets blendShapeWeights cornerSharpnesses creaseSharpnesses knots ranges "
     "pointWeights uKnots vKnots uRange vRange"},

    // Cameras, rendering and sound.
    {"", SST_IS_LENGTH,
     "clippingRange focusDistance focalLength horizontalAperture verticalAperture "
     "horizontalApertureOffset verticalApertureOffset"},
    {"", SST_IS_PLANE, "clippingPlanes"},
    {"", SST_IS_NUMBER, "exposure fStop dataWindowNDC pixelAspectRatio gain mediaOffset"},

    // PhysX's particle systems and tables of friction.
    {"", SST_IS_LENGTH,
     "contactOffset restOffset particleContactOffset solidRestOffset fluidRestOffset "
     "maxDepenetrationVelocity maxVelocity wind"},
    {"", SST_IS_NUMBER, "neighborhoodScale frictionValues defaultFrictionValue"},
    {0}};

const sst_dimension_row sst_light_dimensions[] = {
    {"", SST_IS_INTENSITY, "intensity"},
    {"", SST_IS_LENGTH, "radius width height length guideRadius"},
    {"", SST_IS_LENGTH_OR_UNSET, "shadow:distance shadow:falloff"},
    {"", SST_IS_DEGREES, "angle shaping:cone:angle"},
    {"", SST_IS_NUMBER,
     "exposure diffuse specular colorTemperature shadow:falloffGamma shaping:focus "
     "shaping:cone:softness shaping:ies:angleScale"},
    {0}};
// clang-format on
