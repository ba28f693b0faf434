# The SQLite target is built, and run by the tests of the command line, only where SQLite is installed.
pkg_check_modules(sqlite3 IMPORTED_TARGET sqlite3>=3.35)

if(sqlite3_FOUND)
  add_executable(sqlite_target sqlite.cpp)
  target_compile_options(sqlite_target PRIVATE -O0)
  target_link_libraries(sqlite_target PRIVATE plumbline PkgConfig::sqlite3)
  add_dependencies(cli_tests sqlite_target)
endif()
