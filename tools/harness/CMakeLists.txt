# Each harness is built, and run by ctest, only where its store is installed.
find_package(Threads REQUIRED)
pkg_check_modules(rocksdb IMPORTED_TARGET rocksdb)
find_program(ETCD_PROGRAM etcd)

# The harness must exit with `status` and print `pattern`, and the CLI must agree on the saved file.
function(add_harness_test store mode amount status pattern)
  add_test(NAME ${store}-${mode} COMMAND ${PROJECT_SOURCE_DIR}/tests/api/programs/run-harness
    $<TARGET_FILE:plumbline_cli> ${status} ${pattern} $<TARGET_FILE:${store}_harness> ${mode} ${amount})
  set_tests_properties(${store}-${mode} PROPERTIES LABELS unsanitized TIMEOUT 400)
endfunction()

if(rocksdb_FOUND)
  add_executable(rocksdb_harness rocksdb.cpp)
  target_link_libraries(rocksdb_harness PRIVATE plumbline PkgConfig::rocksdb Threads::Threads)
  add_harness_test(rocksdb transactions 20000 0 "verdict: Linearizable")
  add_harness_test(rocksdb read-then-write 100000 1 "shrunk history: [0-9]{1,2} calls")
endif()

if(ETCD_PROGRAM)
  add_executable(etcd_harness etcd.cpp)
  target_compile_definitions(etcd_harness PRIVATE ETCD_PROGRAM="${ETCD_PROGRAM}")
  # It waits for the network, and optimising Asio doubles the time of its build.
  target_compile_options(etcd_harness PRIVATE -O0)
  target_link_libraries(etcd_harness PRIVATE plumbline Boost::headers Threads::Threads)
  add_harness_test(etcd linearizable 3 0 "[1-9][0-9]* unanswered")
  add_harness_test(etcd serializable 60 1 "verdict: Violation")
endif()
