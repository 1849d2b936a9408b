// What the parts of the URDF writer share.
#pragma once

#include "physics/assembly.h"
#include "physics/urdf/rules.h"
#include "physics/urdf/urdf.h"

// URDF puts a link's origin on its joint, so a link's frame is its body's, moved to `anchor`.
typedef struct {
    const char *name;
    sst_vec3 anchor;
    sst_text shapes; // The lines of its visuals and colliders.
} sst_written_link;

// A kind of thing that URDF cannot hold. Each is reported once, at the first item that has it.
typedef struct {
    const char *what;
    sst_label first;
    size_t count;
} sst_urdf_loss;

// Lasts for one call of sst_write_urdf.
typedef struct {
    sst_physics *physics;
    const sst_scene *scene;
    sst_assembly assembly;
    sst_arena arena;
    sst_text *text;
    sst_status status;

    sst_written_link *links; // By body. links[SST_NONE] is the world.
    const char **joints;     // The name of each joint that is one hinge or slider; otherwise NULL.
    const char **materials;  // By look.
    sst_map names;           // Those in use, by their hash and their kind.
    sst_map mesh_files;      // What the URDF calls each, by the hash of its bytes.

    const char *mesh_folder; // NULL where no file may be written.
    const char *mesh_prefix; // What the URDF calls that folder.
    SST_VECTOR(sst_urdf_loss) losses;
} sst_urdf_writer;

// ---- write.c ----

// A name unlike any earlier one of its kind: 'l' link, 'j' joint, 'm' material or 's' shape.
const char *sst_urdf_unique(sst_urdf_writer *writer, char kind, const char *name);

// If `lost` is true, notes that URDF has no form for `what`, which is a constant.
void sst_urdf_lose(sst_urdf_writer *writer, bool lost, sst_label label, const char *what);

// Each writes an attribute, with a space before it.
void sst_urdf_put_text(sst_text *text, const char *name, const char *value);
void sst_urdf_put_numbers(sst_text *text, const char *name, const double *numbers, size_t count);
void sst_urdf_put_vector(sst_text *text, const char *name, sst_vec3 v);

// A line with an <origin>, unless the pose is the identity.
void sst_urdf_put_origin(sst_text *text, const char *indent, sst_pose pose);

// A pose that is given in a body, or in the world, as that of its link has it.
sst_pose sst_urdf_in_link(const sst_urdf_writer *writer, int body, sst_pose pose);

// ---- write_shape.c ----

// Writes the materials, and fills the `shapes` of each link.
void sst_urdf_write_shapes(sst_urdf_writer *writer);

// ---- write_joint.c ----

// Writes the joint of every body but `root`, which may be SST_NONE, and a link for every site.
void sst_urdf_write_joints(sst_urdf_writer *writer, int root);
