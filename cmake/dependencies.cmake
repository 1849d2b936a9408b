# Finds each library by its header and name, since not every packaging ships CMake files for them.
set(missing "")

function(simstage_find target header library package)
    find_path(${target}_INCLUDE ${header})
    find_library(${target}_LIBRARY ${library})
    if(${target}_INCLUDE AND ${target}_LIBRARY)
        add_library(${target} UNKNOWN IMPORTED GLOBAL)
        set_target_properties(${target} PROPERTIES
            IMPORTED_LOCATION ${${target}_LIBRARY}
            INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE})
    else()
        set(missing ${missing} "${package}" PARENT_SCOPE)
    endif()
endfunction()

find_package(Threads REQUIRED)
simstage_find(qhull libqhull_r/libqhull_r.h qhull_r qhull)
simstage_find(jansson jansson.h jansson jansson)
simstage_find(expat expat.h expat expat)
simstage_find(lz4 lz4.h lz4 lz4)
simstage_find(zlib zlib.h z zlib)
simstage_find(png png.h png libpng)
simstage_find(turbojpeg turbojpeg.h turbojpeg libjpeg-turbo)
simstage_find(embree embree4/rtcore.h embree4 "Embree 4.3") # Loaded on first use.
# These are loaded on first use too, but their headers are needed.
simstage_find(mujoco mujoco/mujoco.h mujoco "MuJoCo 3.12")
simstage_find(cvode cvode/cvode.h sundials_cvode "SUNDIALS 7")
simstage_find(klu sunlinsol/sunlinsol_klu.h sundials_sunlinsolklu "SUNDIALS 7 with KLU")
simstage_find(assimp assimp/cimport.h assimp "assimp 5.3") # Loaded on first use.
simstage_find(microhttpd microhttpd.h microhttpd libmicrohttpd) # Loaded on first use.
if(SIMSTAGE_TESTS)
    simstage_find(cmocka cmocka.h cmocka cmocka)
endif()

if(TARGET mujoco)
    file(STRINGS ${mujoco_INCLUDE}/mujoco/mujoco.h version REGEX "define mjVERSION_HEADER")
    string(REGEX MATCH "[0-9]+" version "${version}")
    if(NOT version GREATER_EQUAL 3012000)
        list(APPEND missing "MuJoCo 3.12")
    endif()
endif()

# The Makefile shows this one line in place of CMake's report.
if(missing)
    list(JOIN missing ", " missing)
    set(advice "simstage: install micromamba, mamba or conda; or else these libraries: ${missing}")
    file(WRITE ${PROJECT_BINARY_DIR}/missing.txt "${advice}\n")
    message(FATAL_ERROR "${advice}")
endif()

# assimp's structs change between major versions, so only that of the headers will do.
file(REAL_PATH ${assimp_LIBRARY} path)
string(REGEX MATCH "lib[^/]*\\.so(\\.[0-9]+)?" assimp_SONAME "${path}")

# MuJoCo's soname has its whole version.
file(REAL_PATH ${mujoco_LIBRARY} path)
get_filename_component(mujoco_SONAME ${path} NAME)

# A bundle finds the libraries that are loaded on first use beside itself, by their sonames.
if(SIMSTAGE_BUNDLED)
    set(mujoco_LIBRARY ${mujoco_SONAME})
    foreach(name assimp cvode embree klu microhttpd)
        if(${name}_LIBRARY)
            file(REAL_PATH ${${name}_LIBRARY} path)
            string(REGEX MATCH "lib[^/]*\\.so(\\.[0-9]+)?" ${name}_LIBRARY "${path}")
        endif()
    endforeach()
endif()
