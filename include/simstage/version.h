// Which simstage this is.
#ifndef SIMSTAGE_VERSION_H
#define SIMSTAGE_VERSION_H

#ifdef __cplusplus
extern "C" {
#endif

const char *sst_version(void); // "0.1.0"

// A line for each library in use, with its version. The caller frees the result.
char *sst_libraries(void);

#ifdef __cplusplus
}
#endif
#endif
