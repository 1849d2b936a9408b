// How a cable lies on the ground: a heading for each link, walked in steps of exactly one link.
#include "tools/cable/cable.h"

#define LONGEST_RAMP 0.08 // m
#define SPACING 0.001     // m, between parts that are not neighbours.

enum { SLACK_TRIES = 40, MOST_WAVES = 4 };

// A cable that is being laid.
typedef struct {
    sst_cable *cable;
    const sst_end_room *rooms;
    double width;
    double rest;      // The height of the cable's axis as it lies on the ground.
    double tightest;  // The least radius of a bend.
    double *headings; // Of each link, about z.
} cable_laying;

// Each end link is level with its connector. The next links ease down to the ground along a
// smoothstep: height = rest + rise (1 - 3 t^2 + 2 t^3).
static double height_at(const cable_laying *laying, int point)
{
    const sst_cable *cable = laying->cable;
    double height = laying->rest;
    for (int end = 0; end < 2; end++) {
        double rise = sst_most(0, laying->rooms[end].height - laying->rest);
        double ramp = sst_most(sst_least(LONGEST_RAMP, cable->length / 3), 3 * rise);
        int from_end = end ? cable->link_count - point : point;
        double t = sst_clamp((from_end - 1) * cable->link_length / ramp, 0, 1);
        height = sst_most(height, laying->rest + rise * (1 - t * t * (3 - 2 * t)));
    }
    return height;
}

// Sets the points and the frames from the headings.
static void walk(const cable_laying *laying)
{
    sst_cable *cable = laying->cable;
    cable->points[0] = (sst_vec3){0, 0, height_at(laying, 0)};
    for (int i = 0; i < cable->link_count; i++) {
        double slope = asin((height_at(laying, i + 1) - cable->points[i].z) / cable->link_length);
        cable->frames[i] = sst_quat_mul(sst_quat_from_turn((sst_vec3){0, 0, laying->headings[i]}),
                                        sst_quat_from_turn((sst_vec3){0, -slope, 0}));
        cable->points[i + 1] = sst_add(
            cable->points[i], sst_rotate(cable->frames[i], (sst_vec3){cable->link_length, 0, 0}));
    }
}

// A disc that covers the cable or an end, at a distance along it from the first point.
typedef struct {
    double x, y, radius;
} disc;

static disc disc_at(const cable_laying *laying, double distance)
{
    const sst_cable *cable = laying->cable;
    int link = (int)sst_clamp(floor(distance / cable->link_length), 0, cable->link_count - 1);
    sst_vec3 from = cable->points[link];
    sst_vec3 at = sst_add_scaled(from, sst_sub(cable->points[link + 1], from),
                                 distance / cable->link_length - link);
    bool on_end = distance < 0 || distance > cable->length;
    double radius = on_end ? laying->rooms[distance > 0].half_width : 0;
    return (disc){at.x, at.y, sst_most(radius, laying->width / 2)};
}

// Whether the cable keeps clear of itself: no two parts that are far apart along the cable come
// close on the ground. The inner search strides by as much as the present gap allows.
static bool is_clear(const cable_laying *laying)
{
    double last = laying->cable->length + laying->rooms[1].length;
    double widest = sst_most(laying->width / 2,
                             sst_most(laying->rooms[0].half_width, laying->rooms[1].half_width));
    double step = laying->width / 2;
    for (double s = -laying->rooms[0].length; s < last;) {
        disc a = disc_at(laying, s);
        double nearest = sst_most(laying->tightest, 4 * widest);
        for (double t = s + 2 * nearest; t < last + step;) {
            disc b = disc_at(laying, sst_least(t, last));
            double distance = hypot(a.x - b.x, a.y - b.y);
            if (distance < 1.2 * (a.radius + b.radius) + SPACING) {
                return false;
            }
            t += sst_most(step, distance - 3 * widest - SPACING);
        }
        s += step;
    }
    return true;
}

// The heading is a sum of sines, scaled down where it would bend too tightly.
static void head_slack(const cable_laying *laying, sst_random *stream)
{
    const sst_cable *cable = laying->cable;
    uint32_t waves = 2 + sst_stream_below(stream, MOST_WAVES - 1);
    memset(laying->headings, 0, (size_t)cable->link_count * sizeof *laying->headings);
    for (uint32_t k = 0; k < waves; k++) {
        double cycles = sst_stream_between(stream, 0.4, 3);
        double phase = sst_stream_between(stream, 0, 2 * M_PI);
        double amplitude = sst_stream_between(stream, 0.3, 1) / sqrt(cycles);
        for (int i = 0; i < cable->link_count; i++) {
            laying->headings[i] +=
                amplitude * sin(2 * M_PI * cycles * (i + 0.5) / cable->link_count + phase);
        }
    }

    double allowed = sst_least(cable->link_length / laying->tightest, 0.5);
    double sharpest = allowed;
    for (int i = 1; i < cable->link_count; i++) {
        sharpest = sst_most(sharpest, fabs(laying->headings[i] - laying->headings[i - 1]));
    }
    for (int i = 0; i < cable->link_count; i++) {
        laying->headings[i] *= allowed / sharpest;
    }
}

// Half a circle out of the centre, then the spiral r = r0 + b angle, and a straight run that takes
// the last connector clear of the turn before. False where the cable is too short for that.
static bool head_wound(const cable_laying *laying, double widening)
{
    const sst_cable *cable = laying->cable;
    double r0 = sst_most(sst_most(0.07, 1.3 * laying->rooms[0].length),
                         sst_most(2 * laying->tightest, 2 * cable->link_length));
    double pitch = widening * sst_most(2.2 * laying->width, laying->width + 0.006);
    double b = pitch / (2 * M_PI);
    double outermost = sqrt(r0 * r0 + 2 * b * cable->length);
    double run = sqrt(2 * outermost *
                      sst_most(0, 1.5 * laying->rooms[1].half_width + laying->width - pitch));

    // Along the spiral, ds = r d(angle), so r^2 = r0^2 + 2 b s and angle = (r - r0) / b.
    for (int i = 0; i < cable->link_count; i++) {
        double s = sst_least((i + 0.5) * cable->link_length, cable->length - run) - M_PI * r0 / 2;
        laying->headings[i] = s < 0 ? 2 * s / r0 : (sqrt(r0 * r0 + 2 * b * s) - r0) / b;
    }
    return cable->length >= 2.5 * M_PI * r0;
}

void sst_cable_lay(sst_cable *cable, const sst_preset *preset, const sst_end_room rooms[2],
                   sst_random *stream, sst_arena *arena)
{
    size_t count = (size_t)cable->link_count;
    cable_laying laying = {.cable = cable,
                           .rooms = rooms,
                           .width = sst_preset_width(preset) * SST_MILLIMETRE,
                           .rest = sst_preset_height(preset) * SST_MILLIMETRE / 2,
                           .headings = SST_NEW(arena, double, count)};
    laying.tightest = sst_most(6 * laying.width, 0.03);
    cable->points = SST_NEW(arena, sst_vec3, count + 1);
    cable->frames = SST_NEW(arena, sst_quat, count);

    for (int attempt = 0; cable->layout != SST_STRAIGHT && attempt < SLACK_TRIES; attempt++) {
        if (cable->layout == SST_SLACK) {
            head_slack(&laying, stream);
        } else if (!head_wound(&laying, pow(1.15, attempt))) { // Long links need a wider pitch.
            break;
        }
        walk(&laying);
        if (is_clear(&laying)) {
            return;
        }
    }

    // The cable was meant to lie straight, or no attempt kept clear of itself.
    cable->layout = SST_STRAIGHT;
    memset(laying.headings, 0, count * sizeof *laying.headings);
    walk(&laying);
}
