#include "tools/cable/fitting.h"

#include "tools/cable/region.h"

// How far arcs may be from true, in mm: in the mesh, and in the collision hulls.
#define VISUAL_TOLERANCE 0.012
#define COLLISION_TOLERANCE 0.05

#define THINNEST_HULL 0.004 // mm
#define SWEEP_STEP (2 * SST_DEGREE)

// A stripped end shows its cores, and then their bare copper.
#define CORE_LENGTH 12.0    // mm
#define COPPER_LENGTH 6.0   // mm
#define CORE_DENSITY 3650   // kg/m3, with the copper inside.
#define COPPER_DENSITY 8960 // kg/m3

// A fitting is drawn twice: finely for its mesh and mass, and coarsely for its hulls.
typedef struct {
    sst_arena *arena;
    double tolerance;
    bool visual;
    sst_cable_mesh surface;
    SST_VECTOR(sst_prism) prisms;

    // The integrals of dm, r dm and r r^T dm, in kg and mm.
    double mass;
    sst_vec3 first;
    sst_mat3 second;
} fitting_builder;

static sst_vec3 in_metres(sst_point point, double z)
{
    return sst_scale((sst_vec3){point.x, point.y, z}, SST_MILLIMETRE);
}

static void add_caps(sst_cable_mesh *surface, const sst_prism *prism, bool with_normals)
{
    size_t count = prism->section.count;
    int32_t *corners = sst_allocate(count, sizeof *corners);
    for (int top = 0; top < 2; top++) {
        sst_vec3 normal = {0, 0, top ? 1 : -1};
        for (size_t i = 0; i < count; i++) {
            sst_vec3 point = in_metres(prism->section.points[i], top ? prism->to : prism->from);
            size_t corner = top ? i : count - 1 - i;
            corners[corner] =
                sst_cable_mesh_add_point(surface, point, with_normals ? &normal : NULL);
        }
        sst_cable_mesh_add_face(surface, corners, count);
    }
    free(corners);
}

static void add_walls(sst_cable_mesh *surface, const sst_region *region, double from, double to)
{
    sst_walls walls = {0};
    sst_region_walls(region, &walls);
    for (size_t i = 0; i < walls.count; i++) {
        const sst_wall *wall = &walls.items[i];
        if (hypot(wall->ends[1].x - wall->ends[0].x, wall->ends[1].y - wall->ends[0].y) < 1e-4) {
            continue;
        }

        int32_t corners[4];
        for (int k = 0; k < 4; k++) {
            int end = k == 1 || k == 2;
            corners[k] = sst_cable_mesh_add_point(
                surface, in_metres(wall->ends[end], k < 2 ? from : to),
                &(sst_vec3){wall->normals[end].x, wall->normals[end].y, 0});
        }
        sst_cable_mesh_add_face(surface, corners, 4);
    }
    free(walls.items);
}

// Adds a prism whose section has the moments m. Along the prism, z and zz are the means of z and
// z^2.
static void add_mass(fitting_builder *builder, sst_moments m, double from, double to,
                     double density)
{
    double each = density * 1e-9 * (to - from); // The mass of one square millimetre of section.
    double z = (from + to) / 2;
    double zz = (from * from + from * to + to * to) / 3;
    builder->mass += each * m.area;
    builder->first = sst_add_scaled(builder->first, (sst_vec3){m.x, m.y, m.area * z}, each);
    sst_mat3 second = {
        {m.xx, m.xy, m.x * z}, {m.xy, m.yy, m.y * z}, {m.x * z, m.y * z, m.area * zz}};
    builder->second = sst_mat3_add(builder->second, sst_mat3_scale(second, each));
}

// Adds the prism over a region. With a density of 0 it is only seen.
static void add_solid(fitting_builder *builder, const sst_region *region, double from, double to,
                      const char *look, double density)
{
    sst_contours pieces = {0};
    if (builder->visual || density > 0) {
        sst_region_pieces(region, builder->arena, &pieces);
    }
    if (builder->visual) {
        sst_cable_mesh_use_look(&builder->surface, look);
        add_walls(&builder->surface, region, from, to);
    }

    // Slivers are left out. Area divided by `across` is about a piece's thickness.
    for (size_t i = 0; i < pieces.count; i++) {
        sst_prism prism = {pieces.items[i], from, to};
        sst_moments moments = {0};
        sst_moments_add(&moments, &prism.section);
        double across = hypot(prism.section.high.x - prism.section.low.x,
                              prism.section.high.y - prism.section.low.y);
        if (builder->visual && moments.area > 1e-4 * across) {
            add_caps(&builder->surface, &prism, true);
            add_mass(builder, moments, from, to, density);
        } else if (!builder->visual && moments.area > THINNEST_HULL * across) {
            SST_PUSH(&builder->prisms, prism);
        }
    }
    free(pieces.items);
}

static sst_polygon *polygons_of(const fitting_builder *builder, const sst_rounded_box *outlines,
                                size_t count)
{
    sst_polygon *polygons = SST_NEW(builder->arena, sst_polygon, count);
    for (size_t i = 0; i < count; i++) {
        polygons[i] = sst_outline_polygon(&outlines[i], builder->tolerance, builder->arena);
    }
    return polygons;
}

static void add_part(fitting_builder *builder, const sst_connector_part *part, double density)
{
    sst_section section = {polygons_of(builder, part->solids, part->solid_count),
                           polygons_of(builder, part->cuts, part->cut_count), part->solid_count,
                           part->cut_count};
    add_solid(builder, &(sst_region){.within = &section, .within_count = 1}, part->from, part->to,
              part->look, part->trim ? 0 : density);
}

// The part of a cut that stays cut all through a rotation by `twist`.
static sst_polygon swept_cut(const fitting_builder *builder, const sst_polygon *cut, double twist)
{
    sst_polygon left = *cut;
    int steps = (int)ceil(twist / SWEEP_STEP);
    for (int i = 1; i <= steps; i++) {
        sst_polygon turned = sst_polygon_rotated(cut, twist * i / steps, builder->arena);
        left = sst_polygon_intersection(&left, &turned, builder->arena);
    }
    return left;
}

// The room that a part needs, with its clearance, as it turns through `twist`.
static sst_section room_for(const fitting_builder *builder, const sst_connector_part *part,
                            sst_point gap, double clearance, double twist)
{
    sst_polygon *solids = polygons_of(builder, part->solids, part->solid_count);
    sst_polygon *cuts = polygons_of(builder, part->cuts, part->cut_count);
    for (size_t i = 0; i < part->solid_count; i++) {
        solids[i] = sst_polygon_offset(&solids[i], gap, builder->arena);
    }
    for (size_t i = 0; i < part->cut_count; i++) {
        const sst_rounded_box *cut = &part->cuts[i];
        if (!sst_outline_is_circle(cut) || hypot(cut->centre.x, cut->centre.y) > 0) {
            cuts[i] = swept_cut(builder, &cuts[i], twist);
        }
        cuts[i] = sst_polygon_offset(&cuts[i], (sst_point){-clearance, -clearance}, builder->arena);
    }
    return (sst_section){solids, cuts, part->solid_count, part->cut_count};
}

static bool enters(const sst_connector_part *part)
{
    return !part->trim && part->to > 0;
}

// One layer of a receptacle: the block, less each part that passes through it or turns in it.
static void add_layer(fitting_builder *builder, const sst_fitting *fitting,
                      const sst_housing *housing, double from, double to)
{
    const sst_connector *connector = fitting->end.connector;
    double clearance = connector->clearance;
    double z = (from + to) / 2;
    sst_section *rooms = SST_NEW(builder->arena, sst_section, connector->part_count + 1);
    sst_section within[2] = {{polygons_of(builder, &housing->outline, 1), NULL, 1, 0}};
    size_t count = 0;
    for (const sst_connector_part *part = connector->parts;
         part < connector->parts + connector->part_count; part++) {
        if (enters(part) && z < part->to + clearance) {
            sst_point gap =
                part == connector->parts ? fitting->gap : (sst_point){clearance, clearance};
            double twist = z > part->from - clearance ? connector->twist : 0;
            rooms[count++] = room_for(builder, part, gap, clearance, twist);
        }
    }

    // The pins, which stand inside the outline of the plug's first part, have a look of their own.
    if (z < connector->parts->to + clearance && connector->parts->cut_count) {
        within[1] = (sst_section){rooms->solids, NULL, rooms->solid_count, 0};
        add_solid(builder, &(sst_region){within, rooms, 2, count}, from, to, connector->pins,
                  connector->density);
        rooms[0] = within[1];
    }
    add_solid(builder, &(sst_region){within, rooms, 1, count}, from, to, housing->look,
              connector->density);
}

// A receptacle is a stack of layers. A layer ends wherever the room for a part starts or ends.
static void add_receptacle(fitting_builder *builder, const sst_fitting *fitting)
{
    const sst_connector *connector = fitting->end.connector;
    const sst_housing *housing =
        fitting->end.kind == SST_PANEL ? &connector->panel : &connector->in_line;
    for (double from = 0; from < housing->length;) {
        double to = housing->length;
        for (const sst_connector_part *part = connector->parts;
             part < connector->parts + connector->part_count; part++) {
            double edges[] = {part->to + connector->clearance,
                              connector->twist > 0 ? part->from - connector->clearance : 0};
            for (int i = 0; enters(part) && i < 2; i++) {
                if (edges[i] > from + THINNEST_HULL) {
                    to = sst_least(to, edges[i]);
                }
            }
        }
        add_layer(builder, fitting, housing, from, to);
        from = to;
    }
}

// Red, black, white and green first, as in a USB cable.
static const uint32_t core_colours[] = {0xc0392b, 0x1c1c1c, 0xf0f0ee, 0x2e8b3a, 0x2a6fbf,
                                        0xe3c22a, 0xe88a2a, 0x7b4a2a, 0x7d4fa0, 0x8a8d91};

uint32_t sst_core_colour(const char *look)
{
    return core_colours[look[strlen("core_")] - '0'];
}

static void add_cylinder(fitting_builder *builder, sst_point centre, double radius, double from,
                         double to, const char *look, double density)
{
    sst_rounded_box circle = {.centre = centre, .size = {2 * radius, 2 * radius}, .radius = radius};
    sst_connector_part part = {
        .from = from, .to = to, .look = look, .solids = &circle, .solid_count = 1};
    add_part(builder, &part, density);
}

// Cores that lie side by side keep the jacket's colour. The cores of a round cable stand in a ring,
// where n circles that touch inside a radius R have the radius R / (1 + 1 / sin(pi / n)).
static void add_cores(fitting_builder *builder, const sst_preset *preset)
{
    int count = preset->cores;
    bool ring = preset->wires == 1 && count > 1;
    double outer = preset->diameter * (preset->wires > 1 ? 0.5 : 0.39);
    double radius = ring ? outer / (1 + 1 / sin(M_PI / count)) : outer;
    for (int i = 0; i < count; i++) {
        double angle = 2 * M_PI * i / count;
        sst_point centre =
            ring ? (sst_point){(outer - radius) * cos(angle), (outer - radius) * sin(angle)}
                 : (sst_point){(i - (count - 1) / 2.0) * preset->pitch, 0};
        const char *look =
            preset->wires > 1
                ? "body"
                : sst_arena_format(builder->arena, "core_%zu", (size_t)i % SST_COUNT(core_colours));
        double insulated = radius * 0.98;
        double bare = radius * 0.55;
        add_cylinder(builder, centre, insulated, 0, CORE_LENGTH, look, CORE_DENSITY);
        add_cylinder(builder, centre, bare, CORE_LENGTH, CORE_LENGTH + COPPER_LENGTH, "copper",
                     COPPER_DENSITY);
    }
}

static void draw(fitting_builder *builder, const sst_fitting *fitting, const sst_preset *preset)
{
    const sst_connector *connector = fitting->end.connector;
    if (!connector) {
        add_cores(builder, preset);
    } else if (fitting->end.kind == SST_PLUG) {
        for (size_t i = 0; i < connector->part_count; i++) {
            add_part(builder, &connector->parts[i], connector->density);
        }
    } else {
        add_receptacle(builder, fitting);
    }
}

// About the centre c, the second moment is S = second - m c c^T, and the inertia is tr(S) 1 - S.
static sst_mass mass_of(const fitting_builder *builder)
{
    sst_vec3 centre = sst_scale(builder->first, 1 / builder->mass);
    sst_mat3 spread = sst_mat3_add(builder->second, sst_mat3_outer(centre, -builder->mass));
    double trace = spread.x.x + spread.y.y + spread.z.z;
    sst_mat3 inertia =
        sst_mat3_add(sst_mat3_scale(SST_UNIT_MATRIX, trace), sst_mat3_scale(spread, -1));
    sst_mass mass = {.mass = builder->mass, .centre = sst_scale(centre, SST_MILLIMETRE)};
    mass.inertia = sst_scale(sst_mat3_eigen(inertia, &mass.axes), SST_MILLIMETRE * SST_MILLIMETRE);
    return mass;
}

static sst_baked_mesh hull_of(const sst_prism *prism, sst_arena *arena)
{
    sst_cable_mesh surface = {0};
    add_caps(&surface, prism, false);
    int32_t count = (int32_t)prism->section.count;
    for (int32_t i = 0; i < count; i++) {
        int32_t next = (i + 1) % count;
        sst_cable_mesh_add_face(&surface, (int32_t[]){i, next, next + count, i + count}, 4);
    }
    return sst_cable_mesh_bake(&surface, arena);
}

static sst_pose cable_seat(const sst_fitting *fitting)
{
    // An inline receptacle faces away from its cable, by half a revolution about y.
    if (fitting->end.connector && fitting->end.kind == SST_INLINE) {
        return (sst_pose){{0, 0, fitting->end.connector->in_line.length * SST_MILLIMETRE},
                          {0, 0, 1, 0}};
    }

    sst_pose seat = SST_NO_MOVE;
    for (size_t i = 0; i < fitting->hull_count; i++) {
        seat.position.z = sst_least(seat.position.z, fitting->hulls[i].bounds.low.z);
    }
    return seat;
}

const sst_fitting *sst_fitting_make(sst_end end, const sst_preset *preset, const double *opening,
                                    sst_arena *arena)
{
    sst_fitting *fitting = SST_NEW(arena, sst_fitting, 1);
    const sst_connector *connector = end.connector;
    double clearance = connector ? connector->clearance : 1;
    fitting->end = end;
    fitting->gap = (sst_point){clearance, clearance};
    if (connector && connector->opening[0][1] > 0) {
        const double nominal[2] = {connector->opening[0][1], connector->opening[1][1]};
        const double *chosen = opening ? opening : nominal;
        sst_point size = connector->parts->solids->size;
        fitting->gap = (sst_point){(chosen[0] - size.x) / 2, (chosen[1] - size.y) / 2};
    }

    fitting_builder fine = {.arena = arena, .tolerance = VISUAL_TOLERANCE, .visual = true};
    fitting_builder coarse = {.arena = arena,
                              .tolerance = sst_least(COLLISION_TOLERANCE, 0.8 * clearance)};
    draw(&fine, fitting, preset);
    draw(&coarse, fitting, preset);
    fitting->visual = sst_cable_mesh_bake(&fine.surface, arena);
    fitting->mass = mass_of(&fine);

    fitting->prisms = SST_KEEP(arena, &coarse.prisms);
    fitting->hull_count = coarse.prisms.count;
    free(coarse.prisms.items);
    sst_baked_mesh *hulls = SST_NEW(arena, sst_baked_mesh, fitting->hull_count);
    for (size_t i = 0; i < fitting->hull_count; i++) {
        hulls[i] = hull_of(&fitting->prisms[i], arena);
    }
    fitting->hulls = hulls;
    fitting->cable = cable_seat(fitting);
    return fitting;
}

// Whether the plug goes in at an angle. Each piece of the plug must clear every piece of the
// receptacle that it passes on the way.
static bool fits(const sst_fitting *plug, const sst_fitting *receptacle, int degrees)
{
    sst_arena arena = {0};
    bool clear = true;
    for (size_t i = 0; clear && i < plug->hull_count; i++) {
        sst_polygon turned =
            sst_polygon_rotated(&plug->prisms[i].section, degrees * SST_DEGREE, &arena);
        for (size_t k = 0; clear && k < receptacle->hull_count; k++) {
            const sst_prism *other = &receptacle->prisms[k];
            clear = other->from >= plug->prisms[i].to ||
                    !sst_polygons_near(&turned, &other->section) ||
                    !sst_polygon_intersection(&turned, &other->section, &arena).count;
        }
    }
    sst_arena_free(&arena);
    return clear;
}

static sst_keying keying_of(const sst_fitting *plug, const sst_fitting *receptacle)
{
    enum { STEP_DEGREES = 15 };
    if (!fits(plug, receptacle, 180)) {
        return SST_KEYED;
    }
    if (!fits(plug, receptacle, 90)) {
        return SST_REVERSIBLE;
    }
    for (int degrees = STEP_DEGREES; degrees < 360; degrees += STEP_DEGREES) {
        if (!fits(plug, receptacle, degrees)) {
            return SST_SQUARE;
        }
    }
    return SST_UNKEYED;
}

bool sst_fitting_keying(const sst_fitting *plug, const sst_fitting *receptacle, sst_keying *keying)
{
    *keying = keying_of(plug, receptacle);
    return fits(plug, receptacle, 0);
}
