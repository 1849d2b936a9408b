// Writing a description in the format that a file name asks for.
#include "base/stop.h"
#include "physics/mjcf/mjcf.h"
#include "physics/urdf/urdf.h"
#include "physics/usd/writer.h"

static sst_status write_mjcf(sst_physics *physics, sst_output *output)
{
    sst_mjcf *mjcf = sst_mjcf_create(physics);
    if (!mjcf) {
        return sst_stop_requested() ? SST_CANCELLED : SST_ERROR_INPUT;
    }
    sst_mjcf_write(mjcf, &output->buffer);
    sst_mjcf_destroy(mjcf);
    return SST_OK;
}

static sst_status encode(sst_physics *physics, const char *name, sst_output *output)
{
    if (sst_has_extension(name, ".xml")) {
        return write_mjcf(physics, output);
    }
    if (sst_has_extension(name, ".urdf")) {
        return sst_write_urdf(physics, output->path ? name : NULL, &output->buffer);
    }
    return sst_write_usd(physics, name, output->path ? name : NULL, output);
}

sst_status sst_physics_encode(sst_physics *physics, const char *extension, void **bytes,
                              size_t *size)
{
    sst_output output = {0};
    sst_text name = {0};
    sst_text_format(&name, "memory%s%s", *extension == '.' ? "" : ".", extension);
    sst_status status = encode(physics, sst_text_string(&name), &output);
    free(name.items);

    if (status == SST_OK) {
        *bytes = sst_text_string(&output.buffer);
        *size = output.buffer.count;
    } else {
        *bytes = NULL;
        *size = 0;
        free(output.buffer.items);
    }
    sst_findings_flush(physics->findings);
    return status;
}

sst_status sst_physics_save(sst_physics *physics, const char *file)
{
    sst_output output;
    sst_status status = SST_OK;
    int error = sst_output_open(&output, file);
    if (!error) {
        status = encode(physics, file, &output);
        if (status == SST_OK) {
            error = sst_output_commit(&output);
        } else {
            sst_output_discard(&output);
        }
    }

    if (error) {
        status = sst_report_io(physics->findings, "write", file, error);
    }
    sst_findings_flush(physics->findings);
    return status;
}
