# Turns each built-in script, catalog and scene into NAME.inc: its bytes and a NUL, for a C initialiser.
file(GLOB embedded_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/library/scripting/*.*
     ${PROJECT_SOURCE_DIR}/library/cables/*.toml ${PROJECT_SOURCE_DIR}/src/serve/twin/*.usda
     ${PROJECT_SOURCE_DIR}/src/tools/batch/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded_files})
foreach(file ${embedded_files})
    get_filename_component(name ${file} NAME)
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT "${bytes}0\n")
endforeach()
