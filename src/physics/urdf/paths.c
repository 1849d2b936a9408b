// Which file a URDF's `filename` names.
#include "base/reads.h"
#include "physics/urdf/reader.h"

enum {
    DEEPEST_CRAWL = 4,    // Folders, under an entry of ROS_PACKAGE_PATH or a workspace's src/.
    MOST_CRAWLED = 20000, // Entries of folders, for one URDF.
    HIGHEST_GUESS = 4,    // Folders above the URDF.
    LONGEST_GUESS = 8,    // Names at the end of a path.
    MOST_GUESSES = 2000   // Files that are guessed at, for one URDF.
};

// The folders that may be a package, with the likeliest first.
typedef struct package_folder package_folder;
struct package_folder {
    const char *path;
    package_folder *next;
};

typedef struct {
    sst_urdf_reader *reader;
    const char *name;
    package_folder *first, **end;
    bool reported, refused; // Whether a guess has been reported, and a failure.
} package_search;

static void consider(package_search *search, const char *folder)
{
    if (sst_folder_exists(folder)) {
        *search->end = SST_NEW(search->reader->arena, package_folder, 1);
        (*search->end)->path = folder;
        search->end = &(*search->end)->next;
    }
}

static const char *join(const package_search *search, const char *folder, const char *name)
{
    return sst_file_join(search->reader->arena, folder, name);
}

const char *sst_urdf_package_name(sst_arena *arena, const char *folder)
{
    sst_file manifest;
    if (sst_file_read(sst_file_join(arena, folder, "package.xml"), &manifest) != 0) {
        return NULL;
    }

    const char *name = strstr(manifest.bytes, "<name>");
    name = name ? name + strlen("<name>") : "";
    name += strspn(name, " \t\r\n");
    name = sst_arena_text(arena, name, strcspn(name, " \t\r\n<"));
    sst_file_close(&manifest);
    return name;
}

// Looks for the package under a folder, as rospack does: a package holds no other.
static void crawl(package_search *search, const char *folder, int depth)
{
    sst_urdf_reader *reader = search->reader;
    const char *name = sst_urdf_package_name(reader->arena, folder);
    if (name && sst_equal(name, search->name)) {
        consider(search, folder);
    }

    sst_folder_entries entries = {0};
    if (!name && depth < DEEPEST_CRAWL && reader->crawled < MOST_CRAWLED) {
        sst_folder_read(folder, reader->arena, &entries);
    }
    reader->crawled += entries.count;
    for (size_t i = 0; i < entries.count && !search->first; i++) {
        if (*entries.items[i].name != '.' && !entries.items[i].is_regular_file) {
            crawl(search, join(search, folder, entries.items[i].name), depth + 1);
        }
    }
}

static void search_around_file(package_search *search)
{
    sst_arena *arena = search->reader->arena;
    for (const char *folder = search->reader->import->path; folder[1];) {
        folder = sst_file_folder(arena, folder);
        const char *name = sst_urdf_package_name(arena, folder);
        if (sst_equal(name ? name : sst_file_name(folder), search->name)) {
            consider(search, folder);
        }
        consider(search, join(search, folder, search->name));
        consider(search, join(search, join(search, folder, "share"), search->name));
    }
}

static void search_workspace(package_search *search)
{
    sst_arena *arena = search->reader->arena;
    for (const char *folder = search->reader->import->path; folder[1] && !search->first;) {
        folder = sst_file_folder(arena, folder);
        if (sst_equal(sst_file_name(folder), "src")) {
            crawl(search, folder, 0);
        }
    }
}

// A prefix has its packages in share/, while an entry of ROS_PACKAGE_PATH has them anywhere.
static void search_variable(package_search *search, const char *variable, bool holds_prefixes)
{
    sst_arena *arena = search->reader->arena;
    sst_note_read(SST_READ_VARIABLE, sst_arena_format(arena, "/%s", variable));
    for (const char *list = getenv(variable); list && *list; list += *list == ':') {
        size_t length = strcspn(list, ":");
        const char *folder = sst_file_absolute(arena, sst_arena_text(arena, list, length));
        list += length;
        if (length && holds_prefixes) {
            consider(search, join(search, join(search, folder, "share"), search->name));
        } else if (length) {
            consider(search, join(search, folder, search->name));
            crawl(search, folder, search->first ? DEEPEST_CRAWL : 0);
        }
    }
}

static package_search *find_package(sst_urdf_reader *reader, const char *name)
{
    sst_word *known = sst_urdf_entry(reader, &reader->packages, name);
    if (known->pointer) {
        return known->pointer;
    }

    package_search *search = SST_NEW(reader->arena, package_search, 1);
    *search = (package_search){.reader = reader, .name = name, .end = &search->first};
    known->pointer = search;

    // The last option for a package is the only folder tried, even if that does not exist.
    const sst_import_options *options = reader->import->options;
    for (size_t i = options->package_count; i-- > 0;) {
        const char *option = options->packages[i];
        if (sst_starts_with(option, name) && option[strlen(name)] == '=') {
            search->first = SST_NEW(reader->arena, package_folder, 1);
            search->first->path = sst_file_absolute(reader->arena, option + strlen(name) + 1);
            return search;
        }
    }

    search_around_file(search);
    search_variable(search, "AMENT_PREFIX_PATH", true);
    search_variable(search, "ROS_PACKAGE_PATH", false);
    search_variable(search, "CMAKE_PREFIX_PATH", true);
    search_workspace(search);
    return search;
}

// A file that ends as `path` does, in the URDF's folder or a little above it. The longest ending
// wins, and a bare name is sought only beside the URDF. NULL where there is none.
static const char *guess(sst_urdf_reader *reader, const char *path, bool whole)
{
    const char *endings[LONGEST_GUESS];
    size_t count = 0;
    for (const char *at = path + strlen(path); !whole && at > path && count < LONGEST_GUESS - 1;
         at--) {
        if (at[-1] == '/') {
            endings[count++] = at;
        }
    }
    if (*path != '/') {
        endings[count++] = path;
    }

    const char *found = NULL;
    sst_arena scratch = {0};
    for (count = reader->guesses++ < MOST_GUESSES ? count : 0; count-- > 0 && !found;) {
        const char *folder = reader->import->path;
        int highest = strchr(endings[count], '/') ? HIGHEST_GUESS : 0;
        for (int height = 0; height <= highest && !found; height++) {
            folder = sst_file_folder(&scratch, folder);
            found = sst_find_in_any_case(reader->arena,
                                         sst_file_join(&scratch, folder, endings[count]));
            found = found ? sst_name_of(reader->import->layer->context, found) : NULL;
        }
    }
    sst_arena_free(&scratch);
    return found;
}

// Cuts a path that starts with a package into its name, which it returns, and the rest. NULL for
// any other path.
static const char *split_package(char **path)
{
    static const char *const forms[][2] = {
        {"package://", "/"}, {"model://", "/"}, {"file://$(find ", ")"}, {"$(find ", ")"}};
    for (size_t i = 0; i < SST_COUNT(forms); i++) {
        if (sst_starts_with(*path, forms[i][0])) {
            char *name = *path + strlen(forms[i][0]);
            name += strspn(name, "/");
            char *end = name + strcspn(name, forms[i][1]);
            *path = end + strspn(end, ")/");
            *end = '\0';
            return name;
        }
    }
    return NULL;
}

static const char *find_in_package(sst_urdf_reader *reader, const sst_xml_element *element,
                                   package_search *package, const char *rest,
                                   const sst_rule *missing)
{
    sst_arena *arena = reader->arena;
    for (const package_folder *folder = package->first; folder; folder = folder->next) {
        const char *found = sst_find_in_any_case(arena, sst_file_join(arena, folder->path, rest));
        if (found) {
            return found;
        }
    }
    if (package->first) {
        const char *path = sst_file_join(arena, package->first->path, rest);
        sst_urdf_report(reader, element, missing, "'%s' does not exist",
                        sst_import_depend(reader->import, path));
        return NULL;
    }

    // A package is often unpacked into a folder of another name. Each is reported once.
    const char *guessed = guess(reader, rest, true);
    if (guessed && !package->reported) {
        sst_urdf_report(reader, element, &sst_rule_urdf_path_guessed,
                        "no folder is known as the package '%s', so files such as '%s' are used",
                        package->name, sst_import_depend(reader->import, guessed));
        package->reported = true;
    }
    if (!guessed && !package->refused) {
        sst_urdf_report(
            reader, element, missing->severity == SST_ERROR ? &sst_rule_urdf_package : missing,
            "the package '%s' is neither around the file nor in ROS's paths", package->name);
        package->refused = missing->severity == SST_ERROR;
    }
    return guessed;
}

const char *sst_urdf_find(sst_urdf_reader *reader, const sst_xml_element *element,
                          const char *filename, const sst_rule *missing)
{
    sst_arena *arena = reader->arena;
    char *path = sst_with_slashes(arena, filename + strspn(filename, " \t\r\n"));
    for (char *end = path + strlen(path); end > path && strchr(" \t\r\n", end[-1]);) {
        *--end = '\0';
    }

    const char *package = split_package(&path);
    if (package) {
        return find_in_package(reader, element, find_package(reader, package), path, missing);
    }

    path += sst_starts_with(path, "file://") ? strlen("file://") : 0;
    if (strstr(path, "://")) {
        sst_urdf_report(reader, element, missing, "'%s' is not a file, and is not fetched", path);
        return NULL;
    }

    const char *full = sst_file_join(arena, sst_file_folder(arena, reader->import->path), path);
    const char *found = sst_find_in_any_case(arena, full);
    if (*path == '/') {
        sst_note_read(SST_READ_ABSOLUTE, full);
    }
    if (found) {
        return found;
    }

    // xacro leaves absolute paths, which name nothing on another machine.
    const char *name = sst_import_depend(reader->import, full);
    found = guess(reader, sst_file_normalise(arena, path), false);
    if (found) {
        sst_urdf_report(reader, element, &sst_rule_urdf_path_guessed,
                        "'%s' does not exist, so '%s' is used", name,
                        sst_import_depend(reader->import, found));
    } else {
        sst_urdf_report(reader, element, missing, "'%s' does not exist", name);
    }
    return found;
}
