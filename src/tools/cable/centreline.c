// How a cable lies on the ground: a heading for each link, walked in steps of exactly one link.
#include "tools/cable/cable.h"

#define LONGEST_RAMP 0.08 // m
#define SPACING 0.001     // m, between parts that are not neighbours.

enum { SLACK_TRIES = 40, MOST_WAVES = 4 };

typedef struct {
    sst_cable *cable;
    const sst_end_room *rooms;
    double width, rest; // `rest` is the height of the axis as it lies.
    double tightest;    // Radius.
    double *headings;
} layout;

// Each end link is level with its connector, and the next ones ease down to the ground.
static double height_at(const layout *self, int point)
{
    const sst_cable *cable = self->cable;
    double height = self->rest;
    for (int end = 0; end < 2; end++) {
        double rise = sst_most(0, self->rooms[end].height - self->rest);
        double ramp = sst_most(sst_least(LONGEST_RAMP, cable->length / 3), 3 * rise);
        double t = sst_clamp(((end ? cable->count - point : point) - 1) * cable->link / ramp, 0, 1);
        height = sst_most(height, self->rest + rise * (1 - t * t * (3 - 2 * t)));
    }
    return height;
}

static void walk(const layout *self)
{
    sst_cable *cable = self->cable;
    cable->points[0] = (sst_vec3){0, 0, height_at(self, 0)};
    for (int i = 0; i < cable->count; i++) {
        double slope = asin((height_at(self, i + 1) - cable->points[i].z) / cable->link);
        cable->frames[i] = sst_quat_mul(sst_quat_from_turn((sst_vec3){0, 0, self->headings[i]}),
                                        sst_quat_from_turn((sst_vec3){0, -slope, 0}));
        cable->points[i + 1] =
            sst_add(cable->points[i], sst_rotate(cable->frames[i], (sst_vec3){cable->link, 0, 0}));
    }
}

// A disc that covers the cable or an end, at a distance along it from the first point.
typedef struct {
    double x, y, radius;
} disc;

static disc disc_at(const layout *self, double distance)
{
    const sst_cable *cable = self->cable;
    int link = (int)sst_clamp(floor(distance / cable->link), 0, cable->count - 1);
    sst_vec3 from = cable->points[link];
    sst_vec3 at =
        sst_add_scaled(from, sst_sub(cable->points[link + 1], from), distance / cable->link - link);
    bool on_end = distance < 0 || distance > cable->length;
    double radius = on_end ? self->rooms[distance > 0].half_width : 0;
    return (disc){at.x, at.y, sst_most(radius, self->width / 2)};
}

// Whether no two parts come close that are far apart along the cable. Both searches stride by as
// much as the present gap allows.
static bool is_clear(const layout *self)
{
    double last = self->cable->length + self->rooms[1].length;
    double widest =
        sst_most(self->width / 2, sst_most(self->rooms[0].half_width, self->rooms[1].half_width));
    double step = self->width / 2;
    for (double s = -self->rooms[0].length; s < last;) {
        disc a = disc_at(self, s);
        double nearest = sst_most(self->tightest, 4 * widest);
        for (double t = s + 2 * nearest; t < last + step;) {
            disc b = disc_at(self, sst_least(t, last));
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
static void head_slack(const layout *self, sst_random *stream)
{
    const sst_cable *cable = self->cable;
    uint32_t waves = 2 + sst_stream_below(stream, MOST_WAVES - 1);
    memset(self->headings, 0, (size_t)cable->count * sizeof *self->headings);
    for (uint32_t k = 0; k < waves; k++) {
        double cycles = sst_stream_between(stream, 0.4, 3);
        double phase = sst_stream_between(stream, 0, 2 * M_PI);
        double amplitude = sst_stream_between(stream, 0.3, 1) / sqrt(cycles);
        for (int i = 0; i < cable->count; i++) {
            self->headings[i] +=
                amplitude * sin(2 * M_PI * cycles * (i + 0.5) / cable->count + phase);
        }
    }

    double allowed = sst_least(cable->link / self->tightest, 0.5);
    double sharpest = allowed;
    for (int i = 1; i < cable->count; i++) {
        sharpest = sst_most(sharpest, fabs(self->headings[i] - self->headings[i - 1]));
    }
    for (int i = 0; i < cable->count; i++) {
        self->headings[i] *= allowed / sharpest;
    }
}

// Half a circle out of the centre, then the spiral r = r0 + b angle, and a straight run that takes
// the last connector clear of the turn before. False where the cable is too short for that.
static bool head_wound(const layout *self, double widening)
{
    const sst_cable *cable = self->cable;
    double r0 = sst_most(sst_most(0.07, 1.3 * self->rooms[0].length),
                         sst_most(2 * self->tightest, 2 * cable->link));
    double pitch = widening * sst_most(2.2 * self->width, self->width + 0.006);
    double b = pitch / (2 * M_PI);
    double outermost = sqrt(r0 * r0 + 2 * b * cable->length);
    double run =
        sqrt(2 * outermost * sst_most(0, 1.5 * self->rooms[1].half_width + self->width - pitch));
    for (int i = 0; i < cable->count; i++) {
        double s = sst_least((i + 0.5) * cable->link, cable->length - run) - M_PI * r0 / 2;
        self->headings[i] = s < 0 ? 2 * s / r0 : (sqrt(r0 * r0 + 2 * b * s) - r0) / b;
    }
    return cable->length >= 2.5 * M_PI * r0;
}

void sst_cable_lay(sst_cable *cable, const sst_preset *preset, const sst_end_room rooms[2],
                   sst_random *stream, sst_arena *arena)
{
    size_t count = (size_t)cable->count;
    layout self = {.cable = cable,
                   .rooms = rooms,
                   .width = sst_preset_width(preset) * SST_MILLIMETRE,
                   .rest = sst_preset_height(preset) * SST_MILLIMETRE / 2,
                   .headings = SST_NEW(arena, double, count)};
    self.tightest = sst_most(6 * self.width, 0.03);
    cable->points = SST_NEW(arena, sst_vec3, count + 1);
    cable->frames = SST_NEW(arena, sst_quat, count);
    for (int attempt = 0; cable->layout != SST_STRAIGHT && attempt < SLACK_TRIES; attempt++) {
        if (cable->layout == SST_SLACK) {
            head_slack(&self, stream);
        } else if (!head_wound(&self, pow(1.15, attempt))) { // Long links need a wider pitch.
            break;
        }
        walk(&self);
        if (is_clear(&self)) {
            return;
        }
    }
    cable->layout = SST_STRAIGHT;
    memset(self.headings, 0, count * sizeof *self.headings);
    walk(&self);
}
