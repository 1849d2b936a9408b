# Tables that are gathered from the sources, so that adding an item touches only its own file.

# Writes OUTPUT with a line MACRO(name) for each `const TYPE name` that the files define.
function(simstage_list_constants type macro output)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    set(lines "")
    foreach(source ${ARGN})
        file(READ ${source} text)
        string(REGEX MATCHALL "\nconst ${type} [a-z0-9_]+" names "${text}")
        foreach(name ${names})
            string(REGEX REPLACE ".* " "" name ${name})
            string(APPEND lines "${macro}(${name})\n")
        endforeach()
    endforeach()
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${output} CONTENT "${lines}")
endfunction()

# Every rule, so that none can be missing from `check --explain`.
file(GLOB_RECURSE rule_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*/rules.c)
simstage_list_constants(sst_rule SST_RULE rule_list.inc ${rule_sources})

# Every type of device, in the order of the files' names.
file(GLOB device_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/sim/devices/*.c
     ${PROJECT_SOURCE_DIR}/src/sim/vehicles/devices.c)
simstage_list_constants(sst_device_type SST_ITEM device_list.inc ${device_sources})
