// A list of the JSON result that may be too long for memory, such as the events of a long run.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

// Zeroed is a list that the result does not have.
typedef struct {
    const char *key;
    FILE *items; // As JSON, with commas between them. NULL until there is one.
    bool failed;
} long_list;

// Takes `item`.
void long_list_add(long_list *list, json_t *item);

// Prints the result with the lists as its last members, and empties those. False if any is not
// whole.
bool print_with_lists(const json_t *result, long_list *lists, size_t count);
