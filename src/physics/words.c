#include "physics/words.h"

const char *const sst_joint_types[] = {"PhysicsFixedJoint",     "PhysicsRevoluteJoint",
                                       "PhysicsPrismaticJoint", "PhysicsSphericalJoint",
                                       "PhysicsDistanceJoint",  "PhysicsJoint"};
const sst_joint_end_names sst_joint_ends[2] = {
    {"physics:body0", "physics:localPos0", "physics:localRot0"},
    {"physics:body1", "physics:localPos1", "physics:localRot1"}};
const char *const sst_axis_words[] = {"X", "Y", "Z", NULL};
const char *const sst_approximation_words[] = {"none",
                                               "convexHull",
                                               "convexDecomposition",
                                               "boundingSphere",
                                               "boundingCube",
                                               "meshSimplification",
                                               "sdf",
                                               NULL};
const char *const sst_combine_words[] = {"average", "min", "multiply", "max", NULL};
const char *const sst_freedom_words[SST_FREEDOMS] = {"transX", "transY", "transZ",  "rotX",
                                                     "rotY",   "rotZ",   "distance"};
const char *const sst_joint_words[] = {"fixed",     "revolute", "prismatic",
                                       "spherical", "distance", "generic"};
const char *const sst_motion_words[] = {"dynamic", "kinematic", "static"};
const char *const sst_form_words[] = {"box",  "sphere", "capsule", "cylinder",
                                      "cone", "plane",  "mesh"};
const char *const sst_map_inputs[SST_MAPS] = {
    "inputs:diffuseColor", "inputs:emissiveColor", "inputs:normal", "inputs:roughness",
    "inputs:metallic",     "inputs:occlusion",     "inputs:opacity"};

bool sst_joint_describes(const sst_joint *joint, int freedom)
{
    return joint->type == SST_GENERIC_JOINT || freedom == sst_joint_freedom(joint) ||
           (joint->type == SST_SPHERICAL_JOINT && sst_is_angular(freedom));
}

const char *sst_freedom_instance(const sst_joint *joint, int freedom)
{
    if (joint->type == SST_GENERIC_JOINT || freedom != sst_joint_freedom(joint)) {
        return sst_freedom_words[freedom];
    }
    return sst_is_angular(freedom) ? "angular" : "linear";
}
