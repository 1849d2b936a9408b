#include "render/camera/view.h"

#include "base/number.h"

// The tangent of half the angle that a framing camera sees from top to bottom.
#define HALF_VIEW 0.26
#define FILLED 0.86 // How much of the picture the subject may take up.

// In a scenery with more points than this, figures are framed by their boxes.
enum { MOST_POINTS = 1 << 19 };

sst_view sst_view_make(sst_viewpoint point, size_t width, size_t height)
{
    return (sst_view){point, width, height, sst_mat3_from_quat(point.pose.orientation),
                      sst_most(point.size[0] / (double)width, point.size[1] / (double)height)};
}

sst_vec3 sst_view_project(const sst_view *view, sst_vec3 point)
{
    sst_vec3 local =
        sst_mat3_apply(sst_mat3_transpose(view->axes), sst_sub(point, view->point.pose.position));
    double scale = view->point.orthographic ? 1 : -1 / local.z;
    return (sst_vec3){
        0.5 * (double)view->width + (local.x * scale - view->point.shift[0]) / view->pitch,
        0.5 * (double)view->height - (local.y * scale - view->point.shift[1]) / view->pitch,
        -local.z};
}

bool sst_bearing_parse(const char *text, sst_bearing *bearing)
{
    static const struct {
        const char *name;
        double azimuth, elevation;
    } sides[] = {{"front", 0, 0},  {"back", 180, 0}, {"left", -90, 0},
                 {"right", 90, 0}, {"top", 0, 90},   {"bottom", 0, -90}};
    for (size_t i = 0; i < SST_COUNT(sides); i++) {
        if (sst_equal(text, sides[i].name)) {
            *bearing =
                (sst_bearing){sides[i].azimuth * SST_DEGREE, sides[i].elevation * SST_DEGREE, true};
            return true;
        }
    }

    char *comma;
    char *end = NULL;
    double azimuth = sst_strtod(text, &comma);
    double elevation = comma > text && *comma == ',' ? sst_strtod(comma + 1, &end) : NAN;
    *bearing = (sst_bearing){azimuth * SST_DEGREE, elevation * SST_DEGREE, false};
    return fabs(azimuth) <= 360 && fabs(elevation) <= 90 && end > comma + 1 && !*end;
}

static void add_point(sst_subject *subject, sst_vec3 point)
{
    SST_PUSH(&subject->points, point);
    subject->bounds = sst_bounds_with(subject->bounds, point);
}

static void add_box(sst_subject *subject, sst_bounds box, sst_affine world)
{
    for (int i = 0; i < 8; i++) {
        sst_vec3 corner = box.low;
        if (i & 1) {
            corner.x = box.high.x;
        }
        if (i & 2) {
            corner.y = box.high.y;
        }
        if (i & 4) {
            corner.z = box.high.z;
        }
        add_point(subject, sst_affine_apply(world, corner));
    }
}

void sst_subject_add_box(sst_subject *subject, sst_bounds box)
{
    add_box(subject, box, (sst_affine){SST_UNIT_MATRIX, {0, 0, 0}});
}

static void add_points(sst_subject *subject, const sst_placement *placement)
{
    const sst_mesh *mesh = &placement->part->figure->surface.mesh;
    bool *used = sst_allocate(mesh->point_count, sizeof *used);
    for (size_t i = 0; i < 3 * mesh->triangle_count; i++) {
        if (!used[mesh->corners[i]]) {
            used[mesh->corners[i]] = true;
            add_point(subject, sst_affine_apply(placement->world, mesh->points[mesh->corners[i]]));
        }
    }
    free(used);

    // The summed normal tells from which side a flat subject can be seen.
    sst_vec3 sum = {0};
    for (size_t i = 0; i < mesh->triangle_count && !placement->part->double_sided; i++) {
        sum = sst_add(sum, sst_triangle_normal(mesh, i));
    }

    sst_mat3 linear = placement->world.linear;
    subject->facing =
        sst_add_scaled(subject->facing, sst_mat3_apply(sst_mat3_cofactors(linear), sum),
                       sst_determinant(linear) < 0 ? -1 : 1);
}

static bool belongs(const sst_subject *subject, const sst_placement *placement)
{
    const sst_part *part = placement->part;
    return part->shown && part->figure->surface.mesh.triangle_count &&
           sst_path_within((part->instancer ? part->instancer : part->prim)->path,
                           subject->prim->path);
}

static bool is_level(sst_bounds bounds, int up)
{
    sst_vec3 half = sst_bounds_half(bounds);
    return sst_component(half, up) < 0.12 * sst_least(half.x, sst_component(half, 3 - up));
}

// A ground is level, lies under all that is not level, and is several times as wide.
static bool is_ground(sst_bounds bounds, sst_bounds rest, int up)
{
    return rest.low.x <= rest.high.x && is_level(bounds, up) &&
           sst_component(bounds.high, up) < sst_component(sst_bounds_centre(rest), up) &&
           sst_length(sst_bounds_half(bounds)) > 3 * sst_length(sst_bounds_half(rest));
}

// A sky is a shell of kilometres, far larger than the rest and around it. NULL where there is none.
static const sst_placement *find_sky(const sst_subject *subject, const sst_scenery *scenery)
{
    const sst_placement *largest = NULL;
    sst_bounds shell = SST_NO_BOUNDS;
    sst_bounds rest = SST_NO_BOUNDS;
    for (size_t i = 0; i < scenery->placements.count; i++) {
        const sst_placement *placement = &scenery->placements.items[i];
        if (belongs(subject, placement)) {
            sst_bounds bounds = sst_placement_bounds(placement);
            if (sst_smallest(sst_bounds_half(bounds)) > sst_smallest(sst_bounds_half(shell))) {
                rest = sst_bounds_join(rest, shell);
                shell = bounds;
                largest = placement;
            } else {
                rest = sst_bounds_join(rest, bounds);
            }
        }
    }

    double least = sst_most(1000, 4 * sst_length(sst_bounds_half(rest)));
    bool is_sky = sst_smallest(sst_bounds_half(shell)) >= least && sst_bounds_hold(&shell, &rest);
    return is_sky ? largest : NULL;
}

void sst_subject_add(sst_subject *subject, const sst_scenery *scenery)
{
    const sst_placement *end = scenery->placements.items + scenery->placements.count;
    const sst_placement *sky = find_sky(subject, scenery);
    int up = scenery->units.up;

    // Find the bounds of what is not level, against which a ground is told, and count the points.
    sst_bounds rest = SST_NO_BOUNDS;
    size_t points = subject->points.count;
    for (const sst_placement *placement = scenery->placements.items; placement != end;
         placement++) {
        if (placement != sky && belongs(subject, placement)) {
            sst_bounds bounds = sst_placement_bounds(placement);
            if (!is_level(bounds, up)) {
                rest = sst_bounds_join(rest, bounds);
            }
            points += placement->part->figure->surface.mesh.point_count;
        }
    }

    // Add the points if they are few enough, or else a box for each placement, or else one box for
    // all.
    sst_bounds all = SST_NO_BOUNDS;
    bool crowded = subject->points.count + 8 * scenery->placements.count > MOST_POINTS;
    for (const sst_placement *placement = scenery->placements.items; placement != end;
         placement++) {
        if (placement == sky || !belongs(subject, placement)) {
            continue;
        }
        if (is_ground(sst_placement_bounds(placement), rest, up)) {
            subject->grounded = true;
            continue;
        }

        all = sst_bounds_join(all, sst_placement_bounds(placement));
        if (points <= MOST_POINTS) {
            add_points(subject, placement);
        } else if (!crowded) {
            add_box(subject, placement->part->figure->bounds, placement->world);
        }
    }
    if (points > MOST_POINTS && crowded && all.low.x <= all.high.x) {
        sst_subject_add_box(subject, all);
    }
}

// The columns lead to the right, up, and to the front. The front is +z where y is up, and else -y.
static sst_mat3 stage_axes(int up)
{
    return (sst_mat3){sst_axis(0), sst_axis(up), sst_cross(sst_axis(0), sst_axis(up))};
}

bool sst_subject_is_flat(const sst_subject *subject)
{
    sst_vec3 half = sst_bounds_half(subject->bounds);
    double middle = half.x + half.y + half.z - sst_smallest(half) - sst_largest(half);
    return sst_smallest(half) < 0.04 * middle;
}

sst_bearing sst_subject_bearing(const sst_subject *subject, int up)
{
    if (!sst_subject_is_flat(subject)) {
        return SST_USUAL_BEARING;
    }

    // Look along the thinnest axis, from the side that the subject faces.
    sst_mat3 to_view = sst_mat3_transpose(stage_axes(up));
    sst_vec3 half = sst_abs(sst_mat3_apply(to_view, sst_bounds_half(subject->bounds)));
    sst_vec3 facing = sst_mat3_apply(to_view, subject->facing);
    double slight = -1e-3 * sst_dot(half, half);
    if (half.y == sst_smallest(half)) {
        return (sst_bearing){0, facing.y < slight ? -M_PI / 2 : M_PI / 2, false};
    }
    if (half.z < half.x) {
        return (sst_bearing){facing.z < slight ? M_PI : 0, 0, false};
    }
    return (sst_bearing){facing.x < slight ? -M_PI / 2 : M_PI / 2, 0, false};
}

// Where the sides of a view with these slopes cross z = 0, when each is pushed in to touch a point.
static sst_bounds enclose(const sst_subject *subject, sst_mat3 to_view, sst_vec3 slopes)
{
    sst_vec3 centre = sst_bounds_centre(subject->bounds);
    sst_bounds reach = SST_NO_BOUNDS;
    for (size_t i = 0; i < subject->points.count; i++) {
        sst_vec3 at = sst_mat3_apply(to_view, sst_sub(subject->points.items[i], centre));
        reach = sst_bounds_join(reach, (sst_bounds){sst_add_scaled(at, slopes, -at.z),
                                                    sst_add_scaled(at, slopes, at.z)});
    }
    return reach;
}

// The camera's place, in the view's axes. It goes back to where the sides of the view meet, and
// then the looser pair of sides closes in to centre the subject.
static sst_vec3 stand_back(const sst_subject *subject, sst_mat3 to_view, double aspect,
                           double radius)
{
    sst_vec3 slopes = {HALF_VIEW * FILLED * aspect, HALF_VIEW * FILLED, 0};
    sst_bounds reach = enclose(subject, to_view, slopes);
    sst_vec3 half = sst_bounds_half(reach);
    double distance =
        sst_most(sst_most(half.x / slopes.x, half.y / slopes.y), reach.high.z + 0.1 * radius);
    for (int step = 0; step < 3; step++) {
        reach = enclose(subject, to_view, (sst_vec3){half.x / distance, half.y / distance, 0});
        half = sst_bounds_half(reach);
    }
    sst_vec3 place = sst_bounds_centre(reach);
    place.z = distance;
    return place;
}

sst_viewpoint sst_subject_frame(const sst_subject *subject, sst_bearing bearing, int up,
                                double aspect)
{
    sst_quat turn = sst_quat_mul(sst_quat_from_turn((sst_vec3){0, bearing.azimuth, 0}),
                                 sst_quat_from_turn((sst_vec3){-bearing.elevation, 0, 0}));
    turn = sst_quat_mul(sst_mat3_rotation(stage_axes(up)), turn);
    sst_mat3 to_view = sst_mat3_transpose(sst_mat3_from_quat(turn));
    sst_viewpoint view = {.pose.orientation = turn,
                          .orthographic = bearing.orthographic,
                          .size = {2 * HALF_VIEW * aspect, 2 * HALF_VIEW},
                          .farthest = INFINITY,
                          .gain = 1};
    if (!subject->points.count) {
        return view;
    }

    double radius = sst_most(sst_length(sst_bounds_half(subject->bounds)), 1e-9);
    sst_vec3 place;
    if (bearing.orthographic) {
        sst_bounds reach = enclose(subject, to_view, (sst_vec3){0});
        sst_vec3 half = sst_bounds_half(reach);
        view.size[1] = 2 * sst_most(sst_most(half.x / aspect, half.y), 1e-3 * radius) / FILLED;
        view.size[0] = view.size[1] * aspect;
        place = sst_bounds_centre(reach);
        place.z = reach.high.z + radius;
    } else {
        place = stand_back(subject, to_view, aspect, radius);
    }
    view.pose.position = sst_add(sst_bounds_centre(subject->bounds), sst_rotate(turn, place));
    return view;
}
