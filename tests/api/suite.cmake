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
