#include "physics/import/rules.h"

const sst_rule sst_rule_import_unavailable = {
    "import/unavailable", SST_ERROR,
    "Install the library where the loader finds it; docs/installing.md lists the versions."};
const sst_rule sst_rule_import_limit = {
    "import/limit", SST_ERROR, "Divide or simplify the model; docs/limits.md lists the limits."};
const sst_rule sst_rule_missing_mesh = {
    "import/missing-mesh", SST_ERROR,
    "Correct the path, or fetch the file. With --keep-going, convert leaves the shape out."};
const sst_rule sst_rule_unreadable_mesh = {
    "import/unreadable-mesh", SST_ERROR,
    "Export the mesh again, as STL, OBJ, Collada, glTF or PLY with triangles or polygons."};
const sst_rule sst_rule_texture_dropped = {
    "import/texture-left-out", SST_WARNING,
    "Put the file where its path says. An image must be PNG, JPEG, EXR or AVIF."};
const sst_rule sst_rule_mesh_detail = {
    "import/mesh-detail-left-out", SST_INFO,
    "Only a mesh's faces, materials and textures are read. Bake anything else into those."};
const sst_rule sst_rule_weak_joint = {
    "import/weak-joint", SST_WARNING,
    "Check the joint's greatest effort, and the masses of the links that it carries."};
const sst_rule sst_rule_overlay_of_model = {"import/recorded-over-model", SST_WARNING,
                                            "For other programs, convert the recording with "
                                            "--flatten; or convert the model, and run that."};
const sst_rule sst_rule_import_option = {
    "import/option-unused", SST_WARNING,
    "Give the option when the URDF or MJCF is converted, or author the same in the USD."};

const sst_rule sst_rule_mjcf_invalid = {
    "mjcf/invalid", SST_ERROR,
    "Correct the element as MuJoCo's XML reference says. A file that is only a part of a model "
    "needs the file that includes it."};
const sst_rule sst_rule_mjcf_file = {
    "mjcf/missing-file", SST_ERROR,
    "Fetch the file, or correct its path or the compiler's meshdir, texturedir or assetdir."};
const sst_rule sst_rule_mjcf_doubtful = {
    "mjcf/doubtful", SST_WARNING,
    "Change what MuJoCo names. The model is read as it was compiled."};
const sst_rule sst_rule_mjcf_unsupported = {
    "mjcf/not-simulated", SST_WARNING,
    "Expect the motion to differ from MuJoCo's here; docs/mujoco.md lists what is simulated."};
const sst_rule sst_rule_mjcf_base = {
    "mjcf/base-unchanged", SST_WARNING,
    "Leave out --base, or give the root body a <freejoint> or no joint."};
const sst_rule sst_rule_mjcf_left_out = {"mjcf/left-out", SST_INFO,
                                         "Nothing is needed: it does not describe the mechanism."};
