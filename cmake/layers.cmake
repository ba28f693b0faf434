# The library is built from layers. Each is an object library that sees its own headers and those of
# the layers that it uses, so an include from any other layer does not compile. All their objects go
# into the one archive that users link, plumbline::plumbline.

add_library(plumbline STATIC)
add_library(plumbline::plumbline ALIAS plumbline)
target_compile_features(plumbline PUBLIC cxx_std_20)
set(common_libraries fmt::fmt PkgConfig::xxhash TBB::tbb)
target_link_libraries(plumbline PRIVATE ${common_libraries})

# The library with the headers that are not installed, for the command, the tests and the benchmarks.
add_library(plumbline_internal INTERFACE)
target_link_libraries(plumbline_internal INTERFACE plumbline Boost::headers ${common_libraries})

# add_layer(<directory> [USES <layer>...] [LIBRARIES <target>...])
#
# Makes the target plumbline_<last name of the directory>. The layer's installed headers are in
# <directory>/include, and the others are included by their path from <directory>.
# <directory>/sources.cmake lists its `sources`. Those with a flattened function are also listed as
# `compiled_alone`, because in a unity build that function would inline all that its neighbours
# define, cold paths too.
function(add_layer directory)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  cmake_path(GET directory FILENAME name)
  set(layer plumbline_${name})
  set(root ${PROJECT_SOURCE_DIR}/${directory})
  set(compiled_alone "")
  include(${root}/sources.cmake)
  list(TRANSFORM sources PREPEND ${root}/)

  add_library(${layer} OBJECT ${sources})
  set_target_properties(${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD_MODE GROUP)
  target_compile_features(${layer} PRIVATE cxx_std_20)
  target_compile_options(${layer} PRIVATE -fno-semantic-interposition)
  target_link_libraries(${layer} PRIVATE Boost::headers ${common_libraries} ${arg_LIBRARIES})

  # The headers are a target of their own, so that no layer waits for another to be compiled.
  list(TRANSFORM arg_USES REPLACE ".+" "plumbline_\\0_headers")
  add_library(${layer}_headers INTERFACE)
  target_include_directories(${layer}_headers INTERFACE ${root}/include ${root})
  target_link_libraries(${layer}_headers INTERFACE ${arg_USES})
  target_link_libraries(${layer} PRIVATE ${layer}_headers)

  # Under CMAKE_UNITY_BUILD, the sources of one directory are compiled together.
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH group)
    cmake_path(RELATIVE_PATH group BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  list(TRANSFORM compiled_alone PREPEND ${root}/)
  set_source_files_properties(${compiled_alone} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

  target_sources(plumbline PRIVATE $<TARGET_OBJECTS:${layer}>)
  target_include_directories(plumbline PUBLIC $<BUILD_INTERFACE:${root}/include>)
  target_link_libraries(plumbline PRIVATE ${arg_LIBRARIES})
  target_link_libraries(plumbline_internal INTERFACE ${layer}_headers)
endfunction()
