# One cmocka program for each tests/<folder>/*_test.c, with the helpers in tests/support.
if(SIMSTAGE_TESTS)
    file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
    add_library(test_support STATIC ${support_sources})
    target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src .)
    target_compile_definitions(test_support PUBLIC PROJECT_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(test_support PUBLIC simstage cmocka mujoco m)
    target_compile_options(test_support PUBLIC -Wno-unused-parameter) # cmocka passes a state.

    file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
    foreach(source ${test_sources})
        string(REGEX REPLACE "(.*)/(.*)_test.c" "\\1_\\2" name ${source})
        add_executable(test_${name} ${source})
        set_target_properties(test_${name} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        target_link_libraries(test_${name} PRIVATE test_support)
        add_test(NAME ${name} COMMAND test_${name})
    endforeach()

    add_executable(values_tool stage/values_tool.c)
    target_link_libraries(values_tool PRIVATE test_support)
endif()

if(SIMSTAGE_FUZZ)
    target_compile_options(simstage PRIVATE -fsanitize=fuzzer-no-link)
    foreach(format usda usdc usdz)
        add_executable(fuzz_${format} fuzz/target.c support/exercise.c)
        target_include_directories(fuzz_${format} PRIVATE ${PROJECT_SOURCE_DIR}/src .)
        target_compile_definitions(fuzz_${format} PRIVATE FORMAT="${format}")
        target_link_options(fuzz_${format} PRIVATE -fsanitize=fuzzer)
        target_link_libraries(fuzz_${format} PRIVATE simstage)
    endforeach()

    # Every other reader has a target of its own: fuzz/NAME_fuzz.c, seeded from fuzz/seeds/*.NAME.
    add_custom_target(fuzzers DEPENDS fuzz_usda fuzz_usdc fuzz_usdz)
    file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*_fuzz.c)
    foreach(source ${fuzz_sources})
        string(REGEX REPLACE ".*/(.*)_fuzz.c" "fuzz_\\1" name ${source})
        add_executable(${name} ${source})
        target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src .)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
        target_link_libraries(${name} PRIVATE simstage jansson)
        add_dependencies(fuzzers ${name})
    endforeach()
endif()

# pip builds the Python module; this puts it under the compiler's warnings and the linter.
find_path(python_HEADERS Python.h PATH_SUFFIXES python3.11)
if(python_HEADERS AND SIMSTAGE_TESTS)
    add_library(python_native OBJECT ../python/native.c)
    target_include_directories(python_native SYSTEM PRIVATE ${python_HEADERS})
    target_compile_options(python_native PRIVATE ${strict})
    target_link_libraries(python_native PRIVATE simstage)
endif()
