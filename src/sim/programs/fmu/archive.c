// An FMU is a zip archive. Its description is read in place; to run, it is unpacked into a folder
// of its own, so that two instances never share the files that they write there.
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "sim/programs/adapter.h"
#include "sim/programs/fmu/fmu.h"
#include "sim/rules.h"

enum { LARGEST_DESCRIPTION = 64 << 20, LARGEST_UNPACKED = 1 << 30 };

#ifdef __aarch64__
static const char *const platforms[] = {"aarch64-linux", "linux64"};
#else
static const char *const platforms[] = {"x86_64-linux", "linux64"};
#endif

static void pass_on(void *program, const sst_finding *finding)
{
    if (finding->severity == SST_ERROR) {
        sst_program_report(program, &sst_rule_fmu_file, (sst_location){0}, "%s: %s", finding->file,
                           finding->message);
    }
}

static const sst_member *member_named(const sst_fmu *fmu, const char *name)
{
    for (size_t i = 0; i < fmu->package->count; i++) {
        if (sst_equal(fmu->package->members[i].name, name)) {
            return &fmu->package->members[i];
        }
    }
    return NULL;
}

bool sst_fmu_read(sst_program *program, sst_fmu *fmu)
{
    const char *name = program->source.name;
    int error = program->file ? sst_file_read(program->file, &fmu->file) : ENOENT;
    if (error) {
        return sst_program_report(program, &sst_rule_program_source, (sst_location){0},
                                  "cannot read %s: %s", name, strerror(error));
    }

    fmu->context = sst_context_create((sst_sink){pass_on, program}, 1);
    fmu->package =
        sst_package_open(fmu->context, &program->arena, name, fmu->file.bytes, fmu->file.size);
    if (!fmu->package) {
        sst_findings_flush(&fmu->context->findings);
        return false;
    }

    const sst_member *member = member_named(fmu, "modelDescription.xml");
    if (!member || member->size > LARGEST_DESCRIPTION) {
        return sst_program_report(program, &sst_rule_fmu_file, (sst_location){0},
                                  "%s has no modelDescription.xml of at most %d MiB", name,
                                  LARGEST_DESCRIPTION >> 20);
    }

    sst_arena arena = {0};
    const char *xml = sst_package_read(fmu->context, &arena, fmu->package, member);
    sst_findings_flush(&fmu->context->findings);
    bool fine = xml && sst_fmu_describe(program, fmu, xml, member->size);
    sst_arena_free(&arena);
    return fine;
}

// Returns 0 or an errno value.
static int write_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file) {
        return errno;
    }
    bool written = fwrite(bytes, 1, size, file) == size;
    bool closed = fclose(file) == 0;
    return written && closed ? 0 : errno;
}

static int write_member(const sst_fmu *fmu, const sst_member *member)
{
    sst_arena arena = {0};
    char *path = sst_file_join(&arena, fmu->folder, member->name);
    (void)sst_folder_make(sst_file_folder(&arena, path));
    const char *bytes = sst_package_read(fmu->context, &arena, fmu->package, member);
    int error = bytes ? write_file(path, bytes, member->size) : EILSEQ;
    if (!error && member->executable && chmod(path, S_IRWXU) != 0) {
        error = errno;
    }
    sst_arena_free(&arena);
    return error;
}

bool sst_fmu_unpack(sst_program *program, sst_fmu *fmu)
{
    const char *library = sst_arena_format(&program->arena, "binaries/%s/%s.so",
                                           platforms[fmu->version == 2], fmu->identifier);
    if (!member_named(fmu, library)) {
        sst_program_report(program, &sst_rule_fmu_file, (sst_location){0},
                           "%s was not built for this machine: it has no %s", program->source.name,
                           library);
        return false;
    }

    const char *temporary = getenv("TMPDIR");
    char *pattern = sst_arena_format(
        &program->arena, "%s/simstage-fmu-XXXXXX",
        sst_file_absolute(&program->arena, temporary && *temporary ? temporary : "/tmp"));
    fmu->folder = mkdtemp(pattern);
    int error = fmu->folder ? 0 : errno;
    if (!error) {
        fmu->library = sst_file_join(&program->arena, fmu->folder, library);
        error = sst_folder_make(sst_file_join(&program->arena, fmu->folder, "resources"));
    }

    size_t total = 0;
    for (size_t i = 0; !error && i < fmu->package->count; i++) {
        const sst_member *member = &fmu->package->members[i];
        if (!sst_starts_with(member->name, "sources/") &&
            !sst_starts_with(member->name, "documentation/")) {
            total += member->size;
            error = total > LARGEST_UNPACKED ? EFBIG : write_member(fmu, member);
        }
    }

    sst_findings_flush(&fmu->context->findings);
    if (error) {
        sst_program_report(program, &sst_rule_fmu_file, (sst_location){0}, "cannot unpack %s: %s",
                           program->source.name, strerror(error));
    }
    return !error;
}

void sst_fmu_close_archive(sst_fmu *fmu)
{
    if (fmu->folder) {
        sst_remove_tree(fmu->folder);
    }
    if (fmu->context) {
        sst_context_destroy(fmu->context);
        sst_file_close(&fmu->file);
    }
}
