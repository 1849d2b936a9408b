// The text form of `inspect --physics`, drawn from the same JSON that --json prints.
#include <math.h>
#include <string.h>

#include "cli/cli.h"

static bool is_blank(const json_t *value)
{
    return json_is_false(value) || json_is_null(value);
}

static void print_value(json_t *value);

static void print_members(json_t *object)
{
    const char *key;
    json_t *member;
    const char *gap = "";
    json_object_foreach(object, key, member)
    {
        if (!is_blank(member)) {
            printf("%s%s%s", gap, key, json_is_true(member) ? "" : " ");
            print_value(member);
            gap = ", ";
        }
    }
}

static void print_elements(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        putchar(i ? ' ' : '(');
        print_value(json_array_get(array, i));
    }
    putchar(')');
}

// On one line. What is true shows by its key alone.
static void print_value(json_t *value)
{
    if (json_is_object(value)) {
        print_members(value);
    } else if (json_is_array(value)) {
        print_elements(value);
    } else if (json_is_number(value)) {
        printf("%.5g", fabs(json_number_value(value)) < 1e-14 ? 0 : json_number_value(value));
    } else if (!json_is_true(value)) {
        (void)fputs(json_is_null(value) ? "none" : json_string_value(value), stdout);
    }
}

// Each object has a line of its own, under the first.
static void print_rows(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i) {
            printf("\n    %-19s", "");
        }
        print_value(json_array_get(array, i));
    }
}

static bool says_nothing(const json_t *value)
{
    if (json_is_object(value)) {
        return json_object_size(value) == 0;
    }
    if (json_is_array(value)) {
        return json_array_size(value) == 0 ||
               (json_is_null(json_array_get(value, 0)) && json_is_null(json_array_get(value, 1)));
    }
    return is_blank(value);
}

static void print_item(const char *path, json_t *item)
{
    const char *key;
    json_t *value;
    printf("  %s\n", path);
    json_object_foreach(item, key, value)
    {
        if (json_is_false(value) && strcmp(key, "enabled") == 0) {
            puts("    disabled");
        }
        if (says_nothing(value)) {
            continue;
        }

        printf("    %-19s", key);
        if (json_is_object(json_array_get(value, 0))) {
            print_rows(value);
        } else {
            print_value(value);
        }
        puts(json_is_true(value) ? "yes" : "");
    }
}

void print_physics(json_t *scene)
{
    const char *section;
    json_t *items;
    puts("In metres, kilograms, seconds and radians.");
    json_object_foreach(scene, section, items)
    {
        if (json_object_size(items)) {
            const char *path;
            json_t *item;
            printf("\n%s\n", section);
            json_object_foreach(items, path, item)
            {
                print_item(path, item);
            }
        } else if (!json_is_object(items)) {
            printf("\n%s ", section);
            print_value(items);
        }
    }
    putchar('\n');
}
