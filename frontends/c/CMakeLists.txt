add_library(plumbline_c SHARED
  callbacks.cpp checking.cpp histories.cpp own_cells.cpp own_model.cpp own_states.cpp recording.cpp)
add_library(plumbline::c ALIAS plumbline_c)
set_target_properties(plumbline_c PROPERTIES
  EXPORT_NAME c
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  UNITY_BUILD ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT PLUMBLINE_INSTALL)
  set_target_properties(plumbline_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_include_directories(plumbline_c PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(plumbline_c PRIVATE plumbline_internal)
# Only the C functions are exported, on every system whose linker takes such a script.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  target_link_options(plumbline_c PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
