find_package(CLI11 REQUIRED)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
add_executable(plumbline_cli ${cli_sources})
set_target_properties(plumbline_cli PROPERTIES
  OUTPUT_NAME plumbline
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(plumbline_cli PRIVATE plumbline_internal CLI11::CLI11)
# CLI11 takes as long to compile as the rest of this directory. It is optimised all the same, since
# the linker would give its copies of std::string's members to the whole program.
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS "PLUMBLINE_VERSION=\"${PROJECT_VERSION}\""
  SKIP_UNITY_BUILD_INCLUSION ON)
