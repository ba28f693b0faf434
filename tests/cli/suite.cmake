add_dependencies(cli_tests plumbline_cli)
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_compile_definitions(cli_tests PRIVATE PLUMBLINE_SANITIZED)
endif()
