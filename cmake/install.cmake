# The shared library, and all that `cmake --install` puts in place.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# It exports the functions of the public headers, and nothing else.
file(GLOB public_headers CONFIGURE_DEPENDS include/simstage/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_headers})
set(exports "")
foreach(header ${public_headers})
    file(STRINGS ${header} lines REGEX "^[a-z].*sst_[a-z_]+\\(")
    list(FILTER lines EXCLUDE REGEX "^(static|typedef) ")
    string(REGEX MATCHALL "sst_[a-z_]+\\(" names "${lines}")
    list(APPEND exports ${names})
endforeach()
string(REPLACE "(" "" exports "${exports}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/exports.map
     CONTENT "SIMSTAGE_0 {\nglobal: @exports@;\nlocal: *;\n};\n" @ONLY)

file(STRINGS cmake/abi.txt abi_lines REGEX "^[0-9]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/abi.txt)
list(GET abi_lines -1 abi)
string(REGEX MATCH "^[0-9]+" abi "${abi}")

get_target_property(libraries simstage LINK_LIBRARIES)
add_library(simstage_shared SHARED $<TARGET_OBJECTS:simstage>)
target_link_libraries(simstage_shared PRIVATE ${libraries})
target_include_directories(simstage_shared INTERFACE $<INSTALL_INTERFACE:include>)
target_link_options(simstage_shared PRIVATE -Wl,--version-script=${PROJECT_BINARY_DIR}/exports.map)
set_target_properties(simstage_shared PROPERTIES OUTPUT_NAME simstage EXPORT_NAME simstage
    SOVERSION ${abi} LINKER_LANGUAGE C)

# Libraries beside the installed one come first; then, unless they are to be bundled, those that it
# was built with.
set(programs simstage_cli)
if(TARGET simstage_mpi)
    list(APPEND programs simstage_mpi)
endif()
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
set_target_properties(simstage_shared PROPERTIES INSTALL_RPATH "$ORIGIN")
if(NOT SIMSTAGE_BUNDLED)
    # CMake leaves out a folder that lies inside the project, as that of `make` does.
    get_filename_component(environment ${qhull_LIBRARY} DIRECTORY)
    set_property(TARGET ${programs} simstage_shared APPEND PROPERTY INSTALL_RPATH ${environment})
    set_target_properties(${programs} simstage_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/simstage)
write_basic_package_version_file(simstage-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(packaging/simstage.pc.in simstage.pc @ONLY)

install(TARGETS ${programs})
install(TARGETS simstage_shared EXPORT simstage)
install(EXPORT simstage FILE simstage-config.cmake NAMESPACE simstage:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/simstage-config-version.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/simstage.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY include/simstage TYPE INCLUDE)
install(DIRECTORY library examples DESTINATION share/simstage)
install(DIRECTORY docs/ DESTINATION share/doc/simstage/docs)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/simstage)
install(FILES packaging/simstage.bash DESTINATION share/bash-completion/completions RENAME simstage)
install(FILES packaging/simstage.zsh DESTINATION share/zsh/site-functions RENAME _simstage)
install(FILES packaging/simstage.fish DESTINATION share/fish/vendor_completions.d)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:simstage_cli>\" --man
    OUTPUT_FILE \"${PROJECT_BINARY_DIR}/simstage.1\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/simstage.1 DESTINATION share/man/man1)
