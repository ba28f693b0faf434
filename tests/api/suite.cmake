set(programs ${CMAKE_CURRENT_LIST_DIR}/programs)

add_test(NAME compile-errors
  COMMAND ${programs}/compile-errors ${CMAKE_CXX_COMPILER}
    "-I$<JOIN:$<TARGET_PROPERTY:plumbline,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
  COMMAND_EXPAND_LISTS)
set_tests_properties(compile-errors PROPERTIES LABELS unsanitized)

if(PLUMBLINE_INSTALL)
  add_test(NAME install COMMAND ${programs}/install-and-use ${PROJECT_BINARY_DIR})
  set_tests_properties(install PROPERTIES LABELS unsanitized
    ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
endif()

# Only the code that threads share is instrumented; the rest comes from the library. ThreadSanitizer
# cannot be combined with another.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_executable(recorder_races ${programs}/recorder_races.cpp
    ${PROJECT_SOURCE_DIR}/engine/core/history/journal.cpp
    ${PROJECT_SOURCE_DIR}/engine/core/history/recorder.cpp)
  set_target_properties(recorder_races PROPERTIES UNITY_BUILD ON)
  target_compile_options(recorder_races PRIVATE -O0 -fsanitize=thread)
  # A unity build has these sources in one object with others; the instrumented ones come first.
  target_link_options(recorder_races PRIVATE -fsanitize=thread LINKER:--allow-multiple-definition)
  target_link_libraries(recorder_races PRIVATE plumbline_internal)
  add_test(NAME recorder-races COMMAND recorder_races)
endif()
