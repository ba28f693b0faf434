find_package(CLI11 REQUIRED)

# All of the command but its main(), so that a user's own model can have it too.
set(cli_sources
  arguments.cpp
  artifacts.cpp
  check_verb.cpp
  command.cpp
  command_line.cpp
  console.cpp
  digest_verb.cpp
  explore_verb.cpp
  import_verb.cpp
  junit.cpp
  ltl_verb.cpp
  merge_verb.cpp
  report_printer.cpp
  shared_flags.cpp
  web_verb.cpp)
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
