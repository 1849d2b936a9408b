cmake_minimum_required(VERSION 3.22)
project(simstage VERSION 0.1.0 LANGUAGES C)

option(SIMSTAGE_TESTS "Build the unit tests, which need cmocka" OFF)
option(SIMSTAGE_WERROR "Treat warnings as errors" OFF)
option(SIMSTAGE_PORTABLE "Use no vector instructions" OFF)
option(SIMSTAGE_FUZZ "Build the libFuzzer targets, which need Clang" OFF)
option(SIMSTAGE_BUNDLED "The installed tree will be given its own copies of the libraries" OFF)
set(SIMSTAGE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/tables.cmake)
include(cmake/workbench.cmake)

# Fused multiply-adds would make results depend on the processor.
add_compile_options(-Wall -Wextra -ffp-contract=off)
add_compile_definitions(_GNU_SOURCE $<$<BOOL:${SIMSTAGE_PORTABLE}>:SST_PORTABLE>)
if(SIMSTAGE_TESTS OR SIMSTAGE_SANITIZE)
    add_compile_definitions(SST_ASSERTIONS)
endif()
set(strict -Wconversion -Wshadow -Wmissing-prototypes $<$<BOOL:${SIMSTAGE_WERROR}>:-Werror>)
if(SIMSTAGE_SANITIZE)
    # The sanitizers' own code hides from gcc that a value is in range.
    list(REMOVE_ITEM strict -Wconversion)
    # MuJoCo's hooks for ASan suit only a MuJoCo that was built with it, and gcc cannot read them.
    add_compile_definitions(MUJOCO_INCLUDE_MJSAN_H_)
    add_compile_options(-O1 -fsanitize=${SIMSTAGE_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    # A sanitizer calls dlopen in the program's place, and sees its RPATH but not its RUNPATH.
    add_link_options(-fsanitize=${SIMSTAGE_SANITIZE} -Wl,--disable-new-dtags)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/(mpi/)?[^/]*$")

add_library(simstage STATIC ${library_sources} ${workbench_files})
target_include_directories(simstage PUBLIC include PRIVATE src ${PROJECT_BINARY_DIR}/generated)
add_library(simstage::simstage ALIAS simstage)
set_target_properties(simstage PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(simstage PRIVATE ${strict} -fno-semantic-interposition)
target_link_libraries(simstage PRIVATE qhull expat jansson lz4 zlib Threads::Threads m
                                       ${CMAKE_DL_LIBS})
set_source_files_properties(src/usd/stage/assets/assets.c PROPERTIES
    COMPILE_DEFINITIONS SST_LIBRARY="${PROJECT_SOURCE_DIR}/library")
# The engine never reads errno, so a square root can be one instruction. It passes and copies many
# small structs, for which calls and x86's string instructions are slow. The flags against those are
# GCC's alone, and the linter reads the commands of a build with tests. No flag changes a result.
file(GLOB_RECURSE engine_sources src/engine/*.c)
set(engine_options -fno-math-errno $<$<CONFIG:Release>:-O3>)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64" AND NOT SIMSTAGE_TESTS)
    list(APPEND engine_options -finline-limit=1000 -mstringop-strategy=vector_loop)
endif()
if(NOT SIMSTAGE_SANITIZE)
    set_source_files_properties(${engine_sources} PROPERTIES COMPILE_OPTIONS "${engine_options}")
endif()
file(GLOB_RECURSE modelica_sources src/lang/modelica/*.c)
set_source_files_properties(${modelica_sources} PROPERTIES COMPILE_OPTIONS "-isystem;${cvode_INCLUDE}")
set_source_files_properties(src/lang/modelica/run/sundials.c PROPERTIES
    COMPILE_DEFINITIONS "SST_CVODE_LIBRARY=\"${cvode_LIBRARY}\";SST_KLU_LIBRARY=\"${klu_LIBRARY}\"")
target_link_libraries(simstage PRIVATE png turbojpeg)
target_include_directories(simstage SYSTEM PRIVATE ${embree_INCLUDE})
set_source_files_properties(src/render/trace/embree.c PROPERTIES
    COMPILE_DEFINITIONS SST_EMBREE_LIBRARY="${embree_LIBRARY}")
target_include_directories(simstage SYSTEM PRIVATE ${assimp_INCLUDE})
set_source_files_properties(src/physics/import/assimp.c PROPERTIES COMPILE_DEFINITIONS
    "SST_ASSIMP_LIBRARY=\"${assimp_LIBRARY}\";SST_ASSIMP_SONAME=\"${assimp_SONAME}\"")
target_include_directories(simstage SYSTEM PRIVATE ${mujoco_INCLUDE})
set_source_files_properties(src/physics/mjcf/library.c PROPERTIES COMPILE_DEFINITIONS
    "SST_MUJOCO_LIBRARY=\"${mujoco_LIBRARY}\";SST_MUJOCO_SONAME=\"${mujoco_SONAME}\"")
set_source_files_properties(src/tools/pack/author.c src/tools/pack/save.c PROPERTIES
    COMPILE_DEFINITIONS SST_VERSION="${PROJECT_VERSION}")
target_include_directories(simstage SYSTEM PRIVATE ${microhttpd_INCLUDE})
set_source_files_properties(src/serve/http/http.c src/serve/http/api.c PROPERTIES COMPILE_DEFINITIONS
    "SST_MICROHTTPD_LIBRARY=\"${microhttpd_LIBRARY}\";SST_VERSION=\"${PROJECT_VERSION}\"")

set_source_files_properties(src/tools/version/version.c PROPERTIES COMPILE_DEFINITIONS
    "SST_VERSION=\"${PROJECT_VERSION}\";SST_ASSIMP_SONAME=\"${assimp_SONAME}\"")

add_executable(simstage_cli ${cli_sources})
set_target_properties(simstage_cli PROPERTIES OUTPUT_NAME simstage)
target_include_directories(simstage_cli PRIVATE src)
target_compile_options(simstage_cli PRIVATE ${strict})
target_link_libraries(simstage_cli PRIVATE simstage jansson m)

# Only this program links MPI: the cluster's own, or that of `make mpi`.
find_path(mpi_HEADERS mpi.h PATH_SUFFIXES openmpi mpich)
find_library(mpi_IMPLEMENTATION mpi)
if(mpi_HEADERS AND mpi_IMPLEMENTATION AND NOT SIMSTAGE_BUNDLED)
    add_executable(simstage_mpi src/cli/mpi/main.c src/cli/arguments.c src/cli/batch.c src/cli/manual.c
                                src/cli/long_list.c src/cli/report.c)
    set_target_properties(simstage_mpi PROPERTIES OUTPUT_NAME simstage-mpi)
    target_include_directories(simstage_mpi PRIVATE src)
    target_include_directories(simstage_mpi SYSTEM PRIVATE ${mpi_HEADERS})
    target_compile_options(simstage_mpi PRIVATE ${strict})
    target_link_libraries(simstage_mpi PRIVATE simstage jansson m ${mpi_IMPLEMENTATION})
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()
include(cmake/install.cmake)

file(GLOB example_sources CONFIGURE_DEPENDS examples/*.c)
foreach(source ${example_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(example_${name} ${source})
    target_compile_options(example_${name} PRIVATE ${strict})
    target_link_libraries(example_${name} PRIVATE simstage)
endforeach()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
add_custom_target(benchmarks)
foreach(source ${bench_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
    target_include_directories(bench_${name} PRIVATE src)
    target_include_directories(bench_${name} SYSTEM PRIVATE ${embree_INCLUDE})
    target_compile_options(bench_${name} PRIVATE ${strict})
    target_link_libraries(bench_${name} PRIVATE simstage m)
    add_dependencies(benchmarks bench_${name})
endforeach()

if(SIMSTAGE_TESTS OR SIMSTAGE_FUZZ)
    enable_testing()
    add_subdirectory(tests)
endif()
