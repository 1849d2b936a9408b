# Bundles web/ into workbench.inc, the table of files that `serve` sends. Without Node.js the table
# is empty, and `serve` shows a page that says so.
option(SIMSTAGE_WORKBENCH "Build the browser workbench, which needs Node.js and npm" ON)
find_program(NODE node)
find_program(NPM npm)

set(web ${PROJECT_SOURCE_DIR}/web)
set(workbench_files ${PROJECT_BINARY_DIR}/generated/workbench.inc)
if(SIMSTAGE_WORKBENCH AND NODE AND NPM)
    set(install "cmp -s package-lock.json node_modules/.installed || ( \"$0\" ci --omit=dev \
--loglevel=error && cp package-lock.json node_modules/.installed )")
    file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
    add_custom_command(OUTPUT ${workbench_files}
        COMMAND sh -c "${install}" ${NPM}
        COMMAND ${NODE} build.js ${workbench_files}
        DEPENDS ${web_sources} ${web}/build.js ${web}/package-lock.json
        WORKING_DIRECTORY ${web}
        COMMENT "Bundling the workbench"
        VERBATIM)
else()
    message(STATUS "The workbench is left out: it needs Node.js, npm and SIMSTAGE_WORKBENCH")
    file(CONFIGURE OUTPUT ${workbench_files} CONTENT "// No files.\n")
endif()
