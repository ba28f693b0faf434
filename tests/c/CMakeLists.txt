find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

add_executable(c_tests api_test.c)
set_target_properties(c_tests PROPERTIES C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY ..)
target_link_libraries(c_tests PRIVATE plumbline::c Threads::Threads)
add_test(NAME c COMMAND c_tests)

add_executable(c_model_tests model_test.c)
set_target_properties(c_model_tests PROPERTIES C_STANDARD 99 RUNTIME_OUTPUT_DIRECTORY ..)
target_link_libraries(c_model_tests PRIVATE plumbline::c)
add_test(NAME c-model COMMAND c_model_tests)

add_test(NAME ctypes COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/ctypes_test.py
  $<TARGET_FILE:plumbline_c> $<TARGET_FILE:plumbline_cli>)
set_tests_properties(ctypes PROPERTIES LABELS unsanitized)
