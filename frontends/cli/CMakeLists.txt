find_package(CLI11 REQUIRED)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
add_executable(plumbline_cli ${cli_sources})
set_target_properties(plumbline_cli PROPERTIES
  OUTPUT_NAME plumbline
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(plumbline_cli PRIVATE plumbline CLI11::CLI11 fmt::fmt)
# Optimising CLI11 takes longer than compiling the rest of this directory, and it runs once.
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS "PLUMBLINE_VERSION=\"${PROJECT_VERSION}\""
  SKIP_UNITY_BUILD_INCLUSION ON)
