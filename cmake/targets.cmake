# The build tree is laid out like an installed tree, so the program finds its files one way.
set(BUILD_BIN "${PROJECT_BINARY_DIR}/bin")
set(BUILD_LIB "${PROJECT_BINARY_DIR}/lib/cudastages")
set(BUILD_SHARE "${PROJECT_BINARY_DIR}/share/cudastages")

# What `./cudastages` builds: the program and all that it needs at run time.
add_custom_target(product ALL)

set(COMMON_HEADERS
    <algorithm> <filesystem> <functional> <map> <memory> <optional> <ranges> <set> <span> <string>
    <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)

add_custom_target(precompiled)

# precompile(NAME LIBRARY HEADER...): a target whose precompiled header others reuse.
function(precompile name library)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/${name}.cpp" CONTENT "")
  add_library(${name} OBJECT "${PROJECT_BINARY_DIR}/${name}.cpp")
  target_link_libraries(${name} PRIVATE fmt::fmt ${library})
  target_precompile_headers(${name} PRIVATE ${COMMON_HEADERS} ${ARGN})
  add_dependencies(precompiled ${name})
endfunction()
precompile(common_headers "")

# unity_groups(TARGET): under CMAKE_UNITY_BUILD, compiles each folder's sources as one file. That
# takes a third of the time, since the templates of the standard library are instantiated once.
# Larger files gain no more. The small folders of formats/ count as one.
function(unity_groups target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "(/stages/formats)/.*/" "\\1/" path "${source}")
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

# source_library(NAME SOURCES DEPENDENCY...): a static library.
function(source_library name sources)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC fmt::fmt ${ARGN})
  target_precompile_headers(${name} REUSE_FROM common_headers)
  unity_groups(${name})
endfunction()

# shared_data(FOLDER NAME): ships a source folder as share/cudastages/NAME.
function(shared_data folder name)
  file(MAKE_DIRECTORY "${BUILD_SHARE}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${BUILD_SHARE}/${name}" SYMBOLIC)
  install(DIRECTORY "${folder}/" DESTINATION "share/cudastages/${name}"
          PATTERN cudastages-out EXCLUDE)
endfunction()

# installed_search_path(FILE PATH): where the installed FILE looks for libraries. conda's gcc adds
# the environment to every search path, which CMake's own INSTALL_RPATH would leave there.
function(installed_search_path file path)
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${file}\" NEW_RPATH \"${path}\")")
endfunction()
