// What the parts of the URDF reader share.
#pragma once

#include "base/xml.h"
#include "physics/import/mesh_file.h"
#include "physics/urdf/rules.h"
#include "physics/urdf/urdf.h"

typedef enum {
    SST_URDF_FIXED,
    SST_URDF_REVOLUTE,
    SST_URDF_CONTINUOUS,
    SST_URDF_PRISMATIC,
    SST_URDF_PLANAR,
    SST_URDF_FLOATING,
    SST_URDF_SPHERICAL // An extension of Bullet, MuJoCo and Pinocchio.
} sst_urdf_joint_type;

typedef struct sst_urdf_link sst_urdf_link;
typedef struct sst_urdf_joint sst_urdf_joint;

struct sst_urdf_joint {
    sst_xml_element *element; // NULL for the joint that a root link is given.
    const char *name;
    sst_urdf_joint_type type;
    sst_urdf_link *parent, *child;
    sst_pose origin;     // The child in the parent, with the joint at zero.
    sst_vec3 axis;       // A unit vector, in the child.
    sst_freedom freedom; // Limits, losses and the start, for each way in which it moves.
    sst_xml_element *limit, *dynamics, *mimic; // Each may be NULL.

    sst_urdf_joint *leader; // position = multiplier · the leader's position + offset.
    double multiplier, offset;
    enum { SST_URDF_UNSTARTED, SST_URDF_STARTING, SST_URDF_STARTED } progress;

    int index; // In the description; SST_NONE where it has no joint for this one.
};

// A link with a mass becomes a body. A link with none becomes a site on the body to which it is
// fixed, and that body gets its shapes and its joints.
struct sst_urdf_link {
    sst_xml_element *element; // NULL for a world that the file does not declare.
    const char *name;
    sst_urdf_joint *joint; // To its parent; NULL for the world, and in a cycle until it is cut.
    sst_urdf_link *first_child, *last_child, *sibling;
    sst_pose pose; // In the world, at the start.

    bool has_mass;
    sst_mass mass;
    sst_xml_element *inertial; // May be NULL.

    // Links that fixed joints connect form a group, and the one nearest to the root is its top.
    // These members are those of the top.
    sst_urdf_link *top, *first_with_mass;
    bool group_has_inertia, group_has_colliders, group_has_branches;

    sst_urdf_link *host; // The link whose body stands for this one; the world for itself.
    int body;            // Of the host; SST_NONE for the world.
    bool anchored;       // Only fixed joints lie between it and the world.
};

// Everything is in the import's arena, but for the vector and the maps.
typedef struct {
    sst_import *import;
    sst_arena *arena;
    sst_xml_element *robot;

    sst_urdf_link *world;
    SST_VECTOR(sst_urdf_link *) order; // The world, and then each link after its parent.
    sst_map links, joints;             // By name.

    // These are of paths.c.
    sst_map packages;
    size_t crawled, guesses;
} sst_urdf_reader;

// The entry of a map for a name.
static inline sst_word *sst_urdf_entry(sst_urdf_reader *reader, sst_map *map, const char *name)
{
    return sst_map_at(map, SST_KEY(sst_name_of(reader->import->layer->context, name)), 0);
}

// ---- text.c and xacro.c ----

// The <robot> of the file; NULL after an error.
sst_xml_element *sst_urdf_parse(sst_import *import);

// What the user's xacro program makes of the file; NULL after an error.
const sst_source *sst_urdf_expand(sst_import *import);

// Reports that the file needs xacro, with the command to run.
void sst_urdf_ask_for_xacro(sst_import *import, sst_location where, const char *cause);

// ---- elements.c ----
// Each marks what it reads as taken. An element that is asked about may be NULL.

void sst_urdf_report(const sst_urdf_reader *reader, const sst_xml_element *element,
                     const sst_rule *rule, const char *format, ...) SST_PRINTF(4, 5);

// The first child of that name, or the next such sibling; NULL where there is none.
sst_xml_element *sst_urdf_child(sst_xml_element *element, const char *name);
sst_xml_element *sst_urdf_next(sst_xml_element *element);

// NULL where the attribute is missing. The second reports that.
const char *sst_urdf_text(sst_xml_element *element, const char *name);
const char *sst_urdf_required(const sst_urdf_reader *reader, sst_xml_element *element,
                              const char *name);

// Reads from `fewest` to `most` finite numbers, at most four. Returns how many, or 0 and leaves
// `numbers` alone where the attribute is missing, or after an error.
size_t sst_urdf_numbers(const sst_urdf_reader *reader, sst_xml_element *element, const char *name,
                        size_t fewest, size_t most, double *numbers);
double sst_urdf_number(const sst_urdf_reader *reader, sst_xml_element *element, const char *name,
                       double otherwise);
sst_vec3 sst_urdf_vector(const sst_urdf_reader *reader, sst_xml_element *element, const char *name,
                         sst_vec3 otherwise);

// A number that may be infinite, as a huge one is taken to be. NaN where there is none.
double sst_urdf_bound(const sst_urdf_reader *reader, sst_xml_element *element, const char *name);

// The pose of the element's <origin>.
sst_pose sst_urdf_origin(const sst_urdf_reader *reader, sst_xml_element *element);

// Reports an angle that seems to be in degrees.
void sst_urdf_doubt_degrees(const sst_urdf_reader *reader, const sst_xml_element *element,
                            double angle);

// Marks an element and all that is in it as taken.
void sst_urdf_skip(sst_xml_element *element);

void sst_urdf_report_untaken(sst_urdf_reader *reader);

// ---- paths.c ----

// The file that a `filename` names. Where there is none the result is NULL, after a finding of
// `missing`, or of the package.
const char *sst_urdf_find(sst_urdf_reader *reader, const sst_xml_element *element,
                          const char *filename, const sst_rule *missing);

// ---- The passes, in the order in which read.c calls them ----

// tree.c: fills `order`. False where there is no link to convert.
bool sst_urdf_read_tree(sst_urdf_reader *reader);

// read_joint.c: reads each joint's axis and limits, and places the links at the start.
void sst_urdf_place_links(sst_urdf_reader *reader);

bool sst_urdf_add_bodies(sst_urdf_reader *reader); // read_link.c. False if one is refused.
void sst_urdf_add_joints(sst_urdf_reader *reader); // read_joint.c
void sst_urdf_add_shapes(sst_urdf_reader *reader); // read_shape.c

// A link's frame in that of its body.
static inline sst_pose sst_urdf_in_body(const sst_urdf_link *link)
{
    return link->host == link ? SST_NO_MOVE : sst_pose_in(link->host->pose, link->pose);
}
