#include "cli/long_list.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void long_list_add(long_list *list, json_t *item)
{
    if (list->items) {
        (void)fputs(", ", list->items);
    } else {
        list->items = tmpfile();
    }
    list->failed |= !list->items || json_dumpf(item, list->items, 0) != 0;
    json_decref(item);
}

static bool print_items(long_list *list)
{
    bool whole = !list->failed;
    if (list->items) {
        whole &= fflush(list->items) == 0 && fseek(list->items, 0, SEEK_SET) == 0;
        char block[1 << 16];
        while (whole && !feof(list->items)) {
            size_t size = fread(block, 1, sizeof block, list->items);
            whole = !ferror(list->items) && fwrite(block, 1, size, stdout) == size;
        }
        (void)fclose(list->items);
    }
    *list = (long_list){0};
    return whole;
}

bool print_with_lists(const json_t *result, long_list *lists, size_t count)
{
    bool indented = isatty(STDOUT_FILENO);
    char *text = json_dumps(result, indented ? JSON_INDENT(2) : 0);
    if (!text) {
        return false;
    }

    // The closing brace waits for the lists.
    const char *closing = indented ? "\n}" : "}";
    (void)fwrite(text, 1, strlen(text) - strlen(closing), stdout);
    free(text);

    bool whole = true;
    for (size_t i = 0; i < count; i++) {
        if (lists[i].key) {
            printf(",%s\"%s\": [", indented ? "\n  " : " ", lists[i].key);
            whole &= print_items(&lists[i]);
            putchar(']');
        }
    }
    puts(closing);
    return whole;
}
