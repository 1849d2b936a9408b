#include "simstage/version.h"

#include <embree4/rtcore_config.h>
#include <expat.h>
#include <jansson.h>
#include <libqhull_r/libqhull_r.h>
#include <lz4.h>
#include <microhttpd.h>
#include <mujoco/mujoco.h>
#include <png.h>
#include <sundials/sundials_config.h>
#include <zlib.h>

#include "base/text.h"

const char *sst_version(void)
{
    return SST_VERSION;
}

char *sst_libraries(void)
{
    sst_text text = {0};
    sst_text_format(&text,
                    "Qhull %.*s\nJansson %s\nExpat %s\nLZ4 %s\nzlib %s\nlibpng %s\nlibjpeg-turbo\n",
                    (int)strcspn(qh_version, " "), qh_version, jansson_version_str(),
                    XML_ExpatVersion() + strlen("expat_"), LZ4_versionString(), zlibVersion(),
                    png_get_libpng_ver(NULL));
    sst_text_add(&text, "Loaded on first use, and built for:\nEmbree " RTC_VERSION_STRING
                        "\nSUNDIALS " SUNDIALS_VERSION "\n");
    sst_text_format(&text, "libmicrohttpd %x.%x.%x\n", MHD_VERSION >> 24, MHD_VERSION >> 16 & 0xff,
                    MHD_VERSION >> 8 & 0xff);
    sst_text_format(&text, "MuJoCo %d.%d.%d\n", mjVERSION_HEADER / 1000000,
                    mjVERSION_HEADER / 1000 % 1000, mjVERSION_HEADER % 1000);
    sst_text_add(&text, "assimp, as " SST_ASSIMP_SONAME "\n");
    return sst_text_string(&text);
}
