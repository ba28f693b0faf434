# Each harness is built only where its store is installed. Elsewhere its test shows as skipped.
find_package(Threads REQUIRED)
pkg_check_modules(rocksdb IMPORTED_TARGET rocksdb)
pkg_check_modules(hiredis IMPORTED_TARGET hiredis)
find_program(ETCD_PROGRAM etcd)
find_program(REDIS_PROGRAM redis-server)

# Given the arguments that follow `pattern`, the harness must exit with `status` and print `pattern`.
# The CLI must agree on the saved file.
function(add_harness_test store model status pattern)
  string(JOIN - name ${store} ${ARGN})
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/api/programs/run-harness
    $<TARGET_FILE:plumbline_cli> ${model} ${status} ${pattern} $<TARGET_FILE:${store}_harness> ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS unsanitized TIMEOUT 400)
endfunction()

function(add_skipped_test store)
  add_test(NAME ${store} COMMAND sh -c "exit 77")
  set_tests_properties(${store} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(rocksdb_FOUND)
  add_executable(rocksdb_harness rocksdb.cpp)
  target_link_libraries(rocksdb_harness PRIVATE plumbline PkgConfig::rocksdb Threads::Threads)
  add_harness_test(rocksdb cas-register 0 "verdict: Linearizable" transactions 20000)
  add_harness_test(rocksdb cas-register 1 "shrunk history: [0-9]{1,2} calls" read-then-write 100000)
else()
  add_skipped_test(rocksdb)
endif()

if(ETCD_PROGRAM)
  add_executable(etcd_harness etcd.cpp)
  target_compile_definitions(etcd_harness PRIVATE ETCD_PROGRAM="${ETCD_PROGRAM}")
  # It waits for the network, and optimising Asio doubles the time of its build.
  target_compile_options(etcd_harness PRIVATE -O0)
  target_link_libraries(etcd_harness PRIVATE plumbline Boost::headers Threads::Threads)
  add_harness_test(etcd cas-register 0 "[1-9][0-9]* unanswered" linearizable 3)
  add_harness_test(etcd cas-register 1 "verdict: Violation" serializable 60)
else()
  add_skipped_test(etcd)
endif()

if(REDIS_PROGRAM AND hiredis_FOUND)
  add_executable(redis_harness redis.cpp)
  target_compile_definitions(redis_harness PRIVATE REDIS_PROGRAM="${REDIS_PROGRAM}")
  target_link_libraries(redis_harness PRIVATE plumbline PkgConfig::hiredis Threads::Threads)
  foreach(model log revisioned-kv)
    add_harness_test(redis ${model} 0 "[1-9][0-9]* unanswered" ${model} primary 10000)
    add_harness_test(redis ${model} 1 "verdict: Violation" ${model} stale-replica 10000)
  endforeach()
else()
  add_skipped_test(redis)
endif()

# It reads what etcd's own tests recorded, so it needs no server. tests/cells tests its model.
add_executable(etcd_report EXCLUDE_FROM_ALL etcd_report.cpp)
target_link_libraries(etcd_report PRIVATE plumbline)
