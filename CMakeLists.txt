cmake_minimum_required(VERSION 3.21)
project(plumbline VERSION 0.1.0 DESCRIPTION "A parallel linearizability checker" LANGUAGES C CXX)

option(PLUMBLINE_CLI "Build the plumbline command" ${PROJECT_IS_TOP_LEVEL})
option(PLUMBLINE_INSTALL "Make install rules and packages" ${PROJECT_IS_TOP_LEVEL})
option(PLUMBLINE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PLUMBLINE_FUZZ "Build the libFuzzer targets; needs Clang" OFF)
option(PLUMBLINE_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_UNITY_BUILD)
  # GCC takes a source that a unity file includes for a header, and warns of its local types.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
if(PLUMBLINE_WERROR)
  add_compile_options(-Werror)
endif()

find_package(Boost 1.81 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
  engine/*.cpp frontends/explore/*.cpp frontends/ltl/*.cpp)
add_library(plumbline STATIC ${library_sources})
add_library(plumbline::plumbline ALIAS plumbline)
set_target_properties(plumbline PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Under CMAKE_UNITY_BUILD, the sources of one directory are compiled together.
set_target_properties(plumbline PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS library_sources)
  cmake_path(GET source PARENT_PATH directory)
  cmake_path(RELATIVE_PATH directory BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  string(MAKE_C_IDENTIFIER ${directory} group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  # A flattened function would inline all that its neighbours define, cold paths too.
  file(STRINGS ${source} flattened REGEX "gnu::flatten")
  if(flattened)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()
target_compile_features(plumbline PUBLIC cxx_std_20)
target_compile_options(plumbline PRIVATE -fno-semantic-interposition)
target_include_directories(plumbline
  PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/frontends/explore/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/frontends/ltl/include>
  PRIVATE engine)
target_link_libraries(plumbline PRIVATE
  $<BUILD_INTERFACE:Boost::headers> fmt::fmt OpenSSL::Crypto PkgConfig::xxhash PkgConfig::yaml
  simdjson::simdjson TBB::tbb)

add_subdirectory(frontends/c)
if(PLUMBLINE_CLI OR PLUMBLINE_TESTS)
  add_subdirectory(frontends/cli)
endif()
if(PLUMBLINE_INSTALL)
  include(cmake/install.cmake)
endif()

if(PLUMBLINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/c)
  add_subdirectory(tools/harness)
  add_subdirectory(tools/targets)
  add_subdirectory(bench)
endif()
if(PLUMBLINE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
