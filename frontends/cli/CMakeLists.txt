find_package(CLI11 REQUIRED)

# All of the command but its main(), so that a user's own model can have it too.
file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main[.]cpp$")
add_library(plumbline_command STATIC ${cli_sources})
add_library(plumbline::command ALIAS plumbline_command)
set_target_properties(plumbline_command PROPERTIES EXPORT_NAME command POSITION_INDEPENDENT_CODE ON)
target_link_libraries(plumbline_command PUBLIC plumbline
  PRIVATE $<BUILD_INTERFACE:plumbline_internal> $<BUILD_INTERFACE:CLI11::CLI11>)
# CLI11 takes as long to compile as the rest of this directory. It is optimised all the same, since
# the linker would give its copies of std::string's members to the whole program.
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS "PLUMBLINE_VERSION=\"${PROJECT_VERSION}\""
  SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(plumbline_cli main.cpp)
set_target_properties(plumbline_cli PROPERTIES
  OUTPUT_NAME plumbline
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(plumbline_cli PRIVATE plumbline_command)
