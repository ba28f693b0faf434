# The example of a model with its own command goes beside plumbline, where the tests find both.
add_executable(stock ${PROJECT_SOURCE_DIR}/tools/example/stock.cpp)
set_target_properties(stock PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(stock PRIVATE plumbline::command)
add_dependencies(cli_tests plumbline_cli stock)
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_compile_definitions(cli_tests PRIVATE PLUMBLINE_SANITIZED)
endif()
