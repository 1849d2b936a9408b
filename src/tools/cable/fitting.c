#include "tools/cable/fitting.h"

#include "tools/cable/region.h"

// How far arcs may be from true, in mm: as they are seen, and as they collide.
#define SEEN_TOLERANCE 0.012
#define FELT_TOLERANCE 0.05

#define THINNEST_HULL 0.004 // mm
#define SWEEP_STEP (2 * SST_DEGREE)
#define CORE_LENGTH 12.0
#define COPPER_LENGTH 6.0

// A fitting is drawn twice: finely for its mesh and mass, and coarsely for its hulls.
typedef struct {
    sst_arena *arena;
    double tolerance;
    bool seen;
    sst_cable_mesh surface;
    SST_VECTOR(sst_prism) prisms;
    double mass; // These three in kg and mm, about the origin.
    sst_vec3 first;
    sst_mat3 second;
} builder;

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
            corners[top ? i : count - 1 - i] =
                sst_surface_point(surface, point, with_normals ? &normal : NULL);
        }
        sst_surface_face(surface, corners, count);
    }
    free(corners);
}

static void add_walls(sst_cable_mesh *surface, const sst_region *region, double from, double to)
{
    sst_walls walls = {0};
    sst_region_walls(region, &walls);
    for (size_t i = 0; i < walls.count; i++) {
        const sst_wall *it = &walls.items[i];
        if (hypot(it->ends[1].x - it->ends[0].x, it->ends[1].y - it->ends[0].y) < 1e-4) {
            continue;
        }

        int32_t corners[4];
        for (int k = 0; k < 4; k++) {
            int end = k == 1 || k == 2;
            corners[k] = sst_surface_point(surface, in_metres(it->ends[end], k < 2 ? from : to),
                                           &(sst_vec3){it->normals[end].x, it->normals[end].y, 0});
        }
        sst_surface_face(surface, corners, 4);
    }
    free(walls.items);
}

static void add_mass(builder *b, sst_moments m, double from, double to, double density)
{
    double each = density * 1e-9 * (to - from); // For a square millimetre.
    double z = (from + to) / 2;
    double zz = (from * from + from * to + to * to) / 3;
    b->mass += each * m.area;
    b->first = sst_add_scaled(b->first, (sst_vec3){m.x, m.y, m.area * z}, each);
    sst_mat3 second = {
        {m.xx, m.xy, m.x * z}, {m.xy, m.yy, m.y * z}, {m.x * z, m.y * z, m.area * zz}};
    b->second = sst_mat3_add(b->second, sst_mat3_scale(second, each));
}

// With no density, it is only seen.
static void add_solid(builder *b, const sst_region *region, double from, double to,
                      const char *look, double density)
{
    sst_contours pieces = {0};
    if (b->seen || density > 0) {
        sst_region_pieces(region, b->arena, &pieces);
    }
    if (b->seen) {
        sst_surface_use(&b->surface, look);
        add_walls(&b->surface, region, from, to);
    }

    for (size_t i = 0; i < pieces.count; i++) {
        sst_prism prism = {pieces.items[i], from, to};
        sst_moments moments = {0};
        sst_moments_add(&moments, &prism.section);
        double across = hypot(prism.section.high.x - prism.section.low.x,
                              prism.section.high.y - prism.section.low.y);
        if (b->seen && moments.area > 1e-4 * across) {
            add_caps(&b->surface, &prism, true);
            add_mass(b, moments, from, to, density);
        } else if (!b->seen && moments.area > THINNEST_HULL * across) {
            SST_PUSH(&b->prisms, prism);
        }
    }
    free(pieces.items);
}

static sst_polygon *polygons_of(const builder *b, const sst_rounded_box *outlines, size_t count)
{
    sst_polygon *polygons = SST_NEW(b->arena, sst_polygon, count);
    for (size_t i = 0; i < count; i++) {
        polygons[i] = sst_outline_polygon(&outlines[i], b->tolerance, b->arena);
    }
    return polygons;
}

static void add_part(builder *b, const sst_connector_part *part, double density)
{
    sst_section section = {polygons_of(b, part->solids, part->solid_count),
                           polygons_of(b, part->cuts, part->cut_count), part->solid_count,
                           part->cut_count};
    add_solid(b, &(sst_region){.within = &section, .within_count = 1}, part->from, part->to,
              part->look, part->trim ? 0 : density);
}

// What is left of a cut all through a turn.
static sst_polygon swept_cut(const builder *b, const sst_polygon *cut, double twist)
{
    sst_polygon left = *cut;
    int steps = (int)ceil(twist / SWEEP_STEP);
    for (int i = 1; i <= steps; i++) {
        sst_polygon turned = sst_polygon_turned(cut, twist * i / steps, b->arena);
        left = sst_polygon_shared(&left, &turned, b->arena);
    }
    return left;
}

// The room that a part needs, with its clearance, as it turns through `twist`.
static sst_section room_for(const builder *b, const sst_connector_part *part, sst_point gap,
                            double clearance, double twist)
{
    sst_polygon *solids = polygons_of(b, part->solids, part->solid_count);
    sst_polygon *cuts = polygons_of(b, part->cuts, part->cut_count);
    for (size_t i = 0; i < part->solid_count; i++) {
        solids[i] = sst_polygon_grown(&solids[i], gap, b->arena);
    }
    for (size_t i = 0; i < part->cut_count; i++) {
        const sst_rounded_box *it = &part->cuts[i];
        if (!sst_outline_is_circle(it) || hypot(it->centre.x, it->centre.y) > 0) {
            cuts[i] = swept_cut(b, &cuts[i], twist);
        }
        cuts[i] = sst_polygon_grown(&cuts[i], (sst_point){-clearance, -clearance}, b->arena);
    }
    return (sst_section){solids, cuts, part->solid_count, part->cut_count};
}

static bool enters(const sst_connector_part *part)
{
    return !part->trim && part->to > 0;
}

// One layer of a receptacle: the block, less each part that passes through it or turns in it.
static void add_layer(builder *b, const sst_fitting *fitting, const sst_housing *housing,
                      double from, double to)
{
    const sst_connector *it = fitting->end.connector;
    double c = it->clearance;
    double z = (from + to) / 2;
    sst_section *rooms = SST_NEW(b->arena, sst_section, it->part_count + 1);
    sst_section within[2] = {{polygons_of(b, &housing->outline, 1), NULL, 1, 0}};
    size_t count = 0;
    for (const sst_connector_part *part = it->parts; part < it->parts + it->part_count; part++) {
        if (enters(part) && z < part->to + c) {
            rooms[count++] = room_for(b, part, part == it->parts ? fitting->gap : (sst_point){c, c},
                                      c, z > part->from - c ? it->twist : 0);
        }
    }

    // What stands inside the outline of the first part has a look of its own.
    if (z < it->parts->to + c && it->parts->cut_count) {
        within[1] = (sst_section){rooms->solids, NULL, rooms->solid_count, 0};
        add_solid(b, &(sst_region){within, rooms, 2, count}, from, to, it->pins, it->density);
        rooms[0] = within[1];
    }
    add_solid(b, &(sst_region){within, rooms, 1, count}, from, to, housing->look, it->density);
}

static void add_receptacle(builder *b, const sst_fitting *fitting)
{
    const sst_connector *it = fitting->end.connector;
    const sst_housing *housing = fitting->end.kind == SST_PANEL ? &it->panel : &it->in_line;
    for (double from = 0; from < housing->length;) {
        double to = housing->length;
        for (const sst_connector_part *part = it->parts; part < it->parts + it->part_count;
             part++) {
            double edges[] = {part->to + it->clearance,
                              it->twist > 0 ? part->from - it->clearance : 0};
            for (int i = 0; enters(part) && i < 2; i++) {
                to = edges[i] > from + THINNEST_HULL ? sst_least(to, edges[i]) : to;
            }
        }
        add_layer(b, fitting, housing, from, to);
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

// Cores side by side keep the jacket's colour; those of a round cable stand in a ring.
static void add_cores(builder *b, const sst_preset *preset)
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
                : sst_arena_format(b->arena, "core_%zu", (size_t)i % SST_COUNT(core_colours));
        for (int bare = 0; bare < 2; bare++) {
            double r = radius * (bare ? 0.55 : 0.98);
            sst_rounded_box circle = {.centre = centre, .size = {2 * r, 2 * r}, .radius = r};
            sst_connector_part part = {.from = bare * CORE_LENGTH,
                                       .to = CORE_LENGTH + bare * COPPER_LENGTH,
                                       .look = bare ? "copper" : look,
                                       .solids = &circle,
                                       .solid_count = 1};
            add_part(b, &part, bare ? 8960 : 3650); // The second is a core with its copper.
        }
    }
}

static void draw(builder *b, const sst_fitting *fitting, const sst_preset *preset)
{
    const sst_connector *connector = fitting->end.connector;
    if (!connector) {
        add_cores(b, preset);
    } else if (fitting->end.kind == SST_PLUG) {
        for (size_t i = 0; i < connector->part_count; i++) {
            add_part(b, &connector->parts[i], connector->density);
        }
    } else {
        add_receptacle(b, fitting);
    }
}

static sst_mass mass_of(const builder *b)
{
    sst_vec3 centre = sst_scale(b->first, 1 / b->mass);
    sst_mat3 spread = sst_mat3_add(b->second, sst_mat3_outer(centre, -b->mass));
    double trace = spread.x.x + spread.y.y + spread.z.z;
    sst_mat3 inertia =
        sst_mat3_add(sst_mat3_scale(SST_UNIT_MATRIX, trace), sst_mat3_scale(spread, -1));
    sst_mass mass = {.mass = b->mass, .centre = sst_scale(centre, SST_MILLIMETRE)};
    mass.inertia = sst_scale(sst_mat3_eigen(inertia, &mass.axes), SST_MILLIMETRE * SST_MILLIMETRE);
    return mass;
}

static sst_baked hull_of(const sst_prism *prism, sst_arena *arena)
{
    sst_cable_mesh surface = {0};
    add_caps(&surface, prism, false);
    int32_t count = (int32_t)prism->section.count;
    for (int32_t i = 0; i < count; i++) {
        int32_t next = (i + 1) % count;
        sst_surface_face(&surface, (int32_t[]){i, next, next + count, i + count}, 4);
    }
    return sst_surface_bake(&surface, arena);
}

static sst_pose cable_seat(const sst_fitting *it)
{
    if (it->end.connector &&
        it->end.kind == SST_INLINE) { // It faces away from its cable: half a turn about y.
        return (sst_pose){{0, 0, it->end.connector->in_line.length * SST_MILLIMETRE}, {0, 0, 1, 0}};
    }
    sst_pose seat = SST_NO_MOVE;
    for (size_t i = 0; i < it->hull_count; i++) {
        seat.position.z = sst_least(seat.position.z, it->hulls[i].bounds.low.z);
    }
    return seat;
}

const sst_fitting *sst_fitting_make(sst_end end, const sst_preset *preset, const double *opening,
                                    sst_arena *arena)
{
    sst_fitting *it = SST_NEW(arena, sst_fitting, 1);
    const sst_connector *connector = end.connector;
    double clearance = connector ? connector->clearance : 1;
    it->end = end;
    it->gap = (sst_point){clearance, clearance};
    if (connector && connector->opening[0][1] > 0) {
        sst_point size = connector->parts->solids->size;
        it->gap = (sst_point){((opening ? opening[0] : connector->opening[0][1]) - size.x) / 2,
                              ((opening ? opening[1] : connector->opening[1][1]) - size.y) / 2};
    }

    builder seen = {.arena = arena, .tolerance = SEEN_TOLERANCE, .seen = true};
    builder felt = {.arena = arena, .tolerance = sst_least(FELT_TOLERANCE, 0.8 * clearance)};
    draw(&seen, it, preset);
    draw(&felt, it, preset);
    it->visual = sst_surface_bake(&seen.surface, arena);
    it->mass = mass_of(&seen);
    it->prisms = SST_KEEP(arena, &felt.prisms);
    it->hull_count = felt.prisms.count;
    sst_baked *hulls = SST_NEW(arena, sst_baked, it->hull_count);
    for (size_t i = 0; i < it->hull_count; i++) {
        hulls[i] = hull_of(&it->prisms[i], arena);
    }

    it->hulls = hulls;
    it->cable = cable_seat(it);
    free(felt.prisms.items);
    return it;
}

// Each piece of the plug passes through all of the receptacle that lies before its tip.
static bool fits(const sst_fitting *plug, const sst_fitting *receptacle, int degrees)
{
    sst_arena arena = {0};
    bool clear = true;
    for (size_t i = 0; clear && i < plug->hull_count; i++) {
        sst_polygon turned =
            sst_polygon_turned(&plug->prisms[i].section, degrees * SST_DEGREE, &arena);
        for (size_t k = 0; clear && k < receptacle->hull_count; k++) {
            const sst_prism *other = &receptacle->prisms[k];
            clear = other->from >= plug->prisms[i].to ||
                    !sst_polygons_near(&turned, &other->section) ||
                    !sst_polygon_shared(&turned, &other->section, &arena).count;
        }
    }
    sst_arena_free(&arena);
    return clear;
}

bool sst_fitting_keying(const sst_fitting *plug, const sst_fitting *receptacle, sst_keying *keying)
{
    *keying = !fits(plug, receptacle, 180)  ? SST_KEYED
              : !fits(plug, receptacle, 90) ? SST_REVERSIBLE
                                            : SST_UNKEYED;
    for (int degrees = 15; *keying == SST_UNKEYED && degrees < 360; degrees += 15) {
        *keying = fits(plug, receptacle, degrees) ? *keying : SST_SQUARE;
    }
    return fits(plug, receptacle, 0);
}
