// The values of a URDF's elements, and the report of those that nothing has read.
#include "base/number.h"
#include "physics/urdf/reader.h"

// USD keeps most numbers as floats, and products of a few of these still fit one.
#define LARGEST_NUMBER 1e12

static const char blanks[] = " \t\r\n";

void sst_urdf_report(const sst_urdf_reader *reader, const sst_xml_element *element,
                     const sst_rule *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sst_vreport(reader->import->findings, rule, (element ? element : reader->robot)->where, NULL,
                format, arguments);
    va_end(arguments);
}

static sst_xml_element *take_from(sst_xml_element *element, const char *name)
{
    while (element && !sst_equal(element->name, name)) {
        element = element->next;
    }
    if (element) {
        element->taken = true;
    }
    return element;
}

sst_xml_element *sst_urdf_child(sst_xml_element *element, const char *name)
{
    return element ? take_from(element->first, name) : NULL;
}

sst_xml_element *sst_urdf_next(sst_xml_element *element)
{
    return take_from(element->next, element->name);
}

const char *sst_urdf_text(sst_xml_element *element, const char *name)
{
    for (size_t i = 0; element && i < element->attribute_count; i++) {
        if (sst_equal(element->attributes[i].name, name)) {
            element->attributes[i].taken = true;
            return element->attributes[i].text;
        }
    }
    return NULL;
}

const char *sst_urdf_required(const sst_urdf_reader *reader, sst_xml_element *element,
                              const char *name)
{
    const char *text = sst_urdf_text(element, name);
    if (element && (!text || !*text)) {
        sst_urdf_report(reader, element, &sst_rule_urdf_value, "<%s> has no %s", element->name,
                        name);
        return NULL;
    }
    return text;
}

// Returns how many numbers the text has, or 0 if it has anything else or too many. A comma may
// follow a number where a space follows the comma, since that cannot be a decimal comma.
static size_t parse_numbers(const char *text, size_t most, double *numbers)
{
    size_t count = 0;
    for (text += strspn(text, blanks); *text; text += strspn(text, blanks)) {
        char *end;
        double number = sst_strtod(text, &end);
        if (end != text && end[0] == ',' && end[1] == ' ') {
            end++;
        }
        if (end == text || !strchr(blanks, *end) || isnan(number) || count == most) {
            return 0;
        }
        numbers[count++] = number;
        text = end;
    }
    return count;
}

static void report_numbers(const sst_urdf_reader *reader, const sst_xml_element *element,
                           const char *name, const char *text, size_t count)
{
    static const char *const amounts[] = {"a number", "two numbers", "three numbers",
                                          "four numbers"};
    if (strstr(text, "${") || strstr(text, "$(")) {
        sst_urdf_ask_for_xacro(reader->import, element->where, "a value is an expression of xacro");
        return;
    }
    sst_urdf_report(reader, element, &sst_rule_urdf_value, "%s of <%s> is '%.80s', not %s", name,
                    element->name, text, amounts[count - 1]);
}

size_t sst_urdf_numbers(const sst_urdf_reader *reader, sst_xml_element *element, const char *name,
                        size_t fewest, size_t most, double *numbers)
{
    const char *text = sst_urdf_text(element, name);
    if (!text) {
        return 0;
    }

    double parsed[4];
    SST_ASSERT(most <= SST_COUNT(parsed));
    size_t count = parse_numbers(text, most, parsed);
    if (count != fewest && count != most) {
        report_numbers(reader, element, name, text, most);
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (fabs(parsed[i]) > LARGEST_NUMBER) {
            sst_urdf_report(reader, element, &sst_rule_urdf_value, "%s of <%s> is beyond %g", name,
                            element->name, LARGEST_NUMBER);
            return 0;
        }
    }
    sst_copy(numbers, parsed, count * sizeof *numbers);
    return count;
}

double sst_urdf_number(const sst_urdf_reader *reader, sst_xml_element *element, const char *name,
                       double otherwise)
{
    sst_urdf_numbers(reader, element, name, 1, 1, &otherwise);
    return otherwise;
}

sst_vec3 sst_urdf_vector(const sst_urdf_reader *reader, sst_xml_element *element, const char *name,
                         sst_vec3 otherwise)
{
    double numbers[] = {otherwise.x, otherwise.y, otherwise.z};
    sst_urdf_numbers(reader, element, name, 3, 3, numbers);
    return (sst_vec3){numbers[0], numbers[1], numbers[2]};
}

double sst_urdf_bound(const sst_urdf_reader *reader, sst_xml_element *element, const char *name)
{
    const char *text = sst_urdf_text(element, name);
    double bound = NAN;
    if (text && !parse_numbers(text, 1, &bound)) {
        report_numbers(reader, element, name, text, 1);
        return NAN;
    }
    return fabs(bound) > LARGEST_NUMBER ? copysign(INFINITY, bound) : bound;
}

// Round numbers such as 50 or 100 often stand for no limit, so only the usual angles are doubted.
void sst_urdf_doubt_degrees(const sst_urdf_reader *reader, const sst_xml_element *element,
                            double angle)
{
    if (angle != 0 && fabs(angle) <= 360 && fmod(angle, 15) == 0) {
        sst_urdf_report(reader, element, &sst_rule_urdf_degrees,
                        "the angle %g looks like degrees, but is read as radians", fabs(angle));
    }
}

sst_pose sst_urdf_origin(const sst_urdf_reader *reader, sst_xml_element *element)
{
    sst_xml_element *origin = sst_urdf_child(element, "origin");
    sst_pose pose = {sst_urdf_vector(reader, origin, "xyz", (sst_vec3){0, 0, 0}), SST_NO_TURN};

    double q[4];
    if (sst_urdf_numbers(reader, origin, "quat_xyzw", 4, 4, q)) {
        pose.orientation = sst_quat_unit((sst_quat){q[3], q[0], q[1], q[2]});
        return pose;
    }

    // Roll, pitch and yaw turn about the fixed axes x, y and z, in that order.
    sst_vec3 angles = sst_urdf_vector(reader, origin, "rpy", (sst_vec3){0, 0, 0});
    for (int axis = 0; axis < 3; axis++) {
        sst_urdf_doubt_degrees(reader, origin, sst_component(angles, axis));
        sst_quat turn = sst_quat_from_turn(sst_scale(sst_axis(axis), sst_component(angles, axis)));
        pose.orientation = sst_quat_mul(turn, pose.orientation);
    }
    return pose;
}

void sst_urdf_skip(sst_xml_element *element)
{
    element->taken = true;
    for (size_t i = 0; i < element->attribute_count; i++) {
        element->attributes[i].taken = true;
    }
    for (sst_xml_element *child = element->first; child; child = child->next) {
        sst_urdf_skip(child);
    }
}

// ---- What was not read ----

// A file may have hundreds of one kind, so each kind is one finding, at the first of them.
typedef struct {
    const sst_xml_element *first;
    const char *what, *explanation;
    const sst_rule *rule;
    size_t count;
} unread_kind;

typedef struct {
    sst_urdf_reader *reader;
    SST_VECTOR(unread_kind) kinds;
    sst_map by_name; // Indices plus one.
} unread_census;

static void count_unread(unread_census *census, unread_kind kind)
{
    sst_word *known = sst_urdf_entry(census->reader, &census->by_name, kind.what);
    if (!known->number) {
        SST_PUSH(&census->kinds, kind);
        known->number = census->kinds.count;
    }
    census->kinds.items[known->number - 1].count++;
}

static void count_element(unread_census *census, const sst_xml_element *element)
{
    static const struct {
        const char *parent, *name;
        const sst_rule *rule;
        const char *explanation;
    } known[] = {
        {"robot", "gazebo", &sst_rule_urdf_unread,
         ", so Gazebo's friction, sensors and plug-ins are left out"},
        {"robot", "mujoco", &sst_rule_urdf_unread, ", so MuJoCo's settings are left out"},
        {"robot", "transmission", &sst_rule_urdf_other_tool, "; it is for ros_control"},
        {"robot", "ros2_control", &sst_rule_urdf_other_tool, "; it is for ROS's controllers"},
        {"joint", "safety_controller", &sst_rule_urdf_other_tool, "; it is for ROS's controllers"},
        {"joint", "calibration", &sst_rule_urdf_other_tool, "; it is for a robot's drivers"},
        {"collision", "material", &sst_rule_urdf_other_tool, "; a collider is not drawn"}};

    const char *parent = element->parent->name;
    unread_kind kind = {
        element, sst_arena_format(census->reader->arena, "<%s> in <%s>", element->name, parent), "",
        &sst_rule_urdf_unread, 0};
    for (size_t i = 0; i < SST_COUNT(known); i++) {
        if (sst_equal(known[i].parent, parent) && sst_equal(known[i].name, element->name)) {
            kind.rule = known[i].rule;
            kind.explanation = known[i].explanation;
        }
    }
    count_unread(census, kind);
}

static void count_attributes(unread_census *census, const sst_xml_element *element)
{
    sst_text names = {0};
    for (size_t i = 0; i < element->attribute_count; i++) {
        const char *name = element->attributes[i].name;
        if (!element->attributes[i].taken && !sst_starts_with(name, "xmlns") &&
            !sst_starts_with(name, "xsi:")) {
            sst_text_format(&names, "%s%s", names.count ? ", " : "", name);
        }
    }

    if (names.count) {
        const char *what = sst_arena_format(census->reader->arena, "what <%s> gives as %s",
                                            element->name, sst_text_string(&names));
        count_unread(census, (unread_kind){element, what, "", &sst_rule_urdf_unread, 0});
    }
    free(names.items);
}

static void count_within(unread_census *census, const sst_xml_element *element)
{
    count_attributes(census, element);
    for (const sst_xml_element *child = element->first; child; child = child->next) {
        if (child->taken) {
            count_within(census, child);
        } else {
            count_element(census, child);
        }
    }
}

void sst_urdf_report_untaken(sst_urdf_reader *reader)
{
    unread_census census = {.reader = reader};
    count_within(&census, reader->robot);
    for (size_t i = 0; i < census.kinds.count; i++) {
        const unread_kind *kind = &census.kinds.items[i];
        const char *others =
            kind->count > 1 ? sst_arena_format(reader->arena, " (%zu times)", kind->count) : "";
        sst_urdf_report(reader, kind->first, kind->rule, "%s is not read%s%s", kind->what, others,
                        kind->explanation);
    }
    free(census.kinds.items);
    sst_map_free(&census.by_name);
}
